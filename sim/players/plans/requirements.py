"""Checks that a build order contains everything that its own items require.

The order of items is not checked, since an item waits until its requirements are met. Supply is not checked, since a
computer player builds it as needed.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY, AbilityData
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import UNIT_TYPE_NAMES, UPGRADE_NAMES, ZERG
from broodmind_core.gamedata.unit_types import (
    DRONE,
    GAS_BUILDING_OF,
    LARVA,
    OVERLORD,
    PYLON,
    TOWNHALL_OF,
    UNIT_TYPES,
    WORKER_OF,
)
from sim.engine.melee_start import START_WORKERS

_TECH_LAB_BY_PRODUCER = {
    ability.producer: ability.product
    for ability in ABILITIES
    if ability.ability_type == AbilityType.ADD_ON and UNIT_TYPES[ability.product].flags & flags.TECH_LAB
}

AbilityCounts = Mapping[int, int]  # the number of items, by ability index


def _get_product_name(ability: AbilityData) -> str:
    return (UPGRADE_NAMES if ability.ability_type == AbilityType.RESEARCH else UNIT_TYPE_NAMES)[ability.product]


def _count_units(race: int, ability_counts: AbilityCounts) -> Counter[int]:
    """Count the starting units and the listed units, by unit type."""
    unit_counts = Counter({int(TOWNHALL_OF[race]): 1, int(WORKER_OF[race]): START_WORKERS})
    if race == ZERG:
        unit_counts.update((OVERLORD, LARVA))
    for index, item_count in ability_counts.items():
        if (ability := ABILITIES[index]).ability_type != AbilityType.RESEARCH:
            unit_counts[ability.product] += item_count * ability.count
    return unit_counts


def _list_requirements(race: int, ability: AbilityData) -> Iterator[str]:
    """Yield the names of the unit types and upgrades without which `ability` cannot be used."""
    if ability.ability_type != AbilityType.MERGE:
        yield UNIT_TYPE_NAMES[ability.producer]
    if ability.tech_requirement:
        yield UNIT_TYPE_NAMES[ability.tech_requirement]
    if ability.needs_tech_lab:
        yield UNIT_TYPE_NAMES[_TECH_LAB_BY_PRODUCER[ability.producer]]
    if ability.upgrade:
        yield UPGRADE_NAMES[ability.upgrade]
    if ability.gas:
        yield UNIT_TYPE_NAMES[GAS_BUILDING_OF[race]]


def _count_producers_used(ability: AbilityData, item_count: int) -> int:
    """Return how many producers the items consume or occupy. A repeated add-on may be a replacement for a lost one."""
    if ability.ability_type == AbilityType.ADD_ON:
        return 1
    if ability.ability_type in (AbilityType.MORPH, AbilityType.HATCH) and ability.producer != LARVA:
        return item_count
    return item_count if ability.producer == DRONE else 0


def _check_tech(race: int, ability_counts: AbilityCounts, unit_counts: Counter[int]) -> None:
    abilities = [ABILITIES[index] for index in ability_counts]
    available = {UNIT_TYPE_NAMES[unit_type] for unit_type in unit_counts} | set(map(_get_product_name, abilities))
    for ability in abilities:
        if missing := [name for name in _list_requirements(race, ability) if name not in available]:
            raise ValueError(f"{_get_product_name(ability)} requires {' and '.join(missing)}, which the list lacks.")


def _check_producer_counts(ability_counts: AbilityCounts, unit_counts: Counter[int]) -> None:
    for producer, available_count in unit_counts.items():
        consumers = {
            _get_product_name(ability): used_count
            for index, item_count in ability_counts.items()
            if (ability := ABILITIES[index]).producer == producer
            and (used_count := _count_producers_used(ability, item_count))
        }
        if (required_count := sum(consumers.values())) > available_count:
            raise ValueError(
                f"making {' and '.join(consumers)} requires {required_count} of {UNIT_TYPE_NAMES[producer]}, "
                f"and the player gets only {available_count}."
            )


def _check_merge_sources(ability_counts: AbilityCounts, unit_counts: Counter[int]) -> None:
    for index in ability_counts:
        if ABILITIES[index].ability_type == AbilityType.MERGE:
            sources = EXACT_ABILITY[:, index].nonzero()[0].tolist()
            if sum(unit_counts[source] for source in sources) < 2:
                names = " or ".join(UNIT_TYPE_NAMES[source] for source in sources)
                raise ValueError(f"{_get_product_name(ABILITIES[index])} requires 2 of {names}, which the list lacks.")


def _check_proxy_power(proxy_counts: AbilityCounts) -> None:
    structures = [
        ABILITIES[index].product for index in proxy_counts if ABILITIES[index].ability_type == AbilityType.BUILD
    ]
    for unit_type in structures:
        if UNIT_TYPES[unit_type].flags & flags.NEEDS_POWER and PYLON not in structures:
            raise ValueError(
                f'a proxy {UNIT_TYPE_NAMES[unit_type]} requires a Pylon with "proxy", which the list lacks.'
            )


def check_requirements(race: int, ability_counts: AbilityCounts, proxy_counts: AbilityCounts) -> None:
    """Raise a ValueError that names an item that cannot start. `proxy_counts` is the proxy part of `ability_counts`."""
    unit_counts = _count_units(race, ability_counts)
    _check_tech(race, ability_counts, unit_counts)
    _check_producer_counts(ability_counts, unit_counts)
    _check_merge_sources(ability_counts, unit_counts)
    _check_proxy_power(proxy_counts)
