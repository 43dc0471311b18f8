"""Opponent files: a build order, attack times, and parameters for proxies and worker rushes."""

from collections import Counter
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY, RESEARCH_ABILITY
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND, RACE_NAMES, RACES, UNIT_TYPE, UPGRADE
from broodmind_core.gamedata.unit_types import TOWNHALL_OF, UNIT_TYPES, WORKER_OF
from broodmind_core.utils.names import find_name, resolve_name, suggest_names
from broodmind_core.utils.records import pack_records
from broodmind_core.utils.toml import StrictModel
from sim.engine.melee_start import START_WORKERS
from sim.players.plans.records import (
    CURVE_POINTS,
    MAX_ATTACKS,
    MAX_ITEMS,
    MAX_MIX,
    STAGES,
    AttackWave,
    BuildItem,
    MixEntry,
    Plan,
)
from sim.players.plans.requirements import check_requirements

# These depend on abilities that a computer player does not use.
_UNUSABLE_TYPES = {
    "Carrier",
    "Mothership",
    "Oracle",
    "Disruptor",
    "Viper",
    "SwarmHostMP",
    "NydusNetwork",
    "NydusCanal",
    "OverlordTransport",
}
ABILITY_BY_PRODUCT = {
    name: int(CREATION_ABILITY[index])
    for name, index in UNIT_TYPE.items()
    if CREATION_ABILITY[index] and name not in _UNUSABLE_TYPES
}
ABILITY_BY_PRODUCT |= {name: int(RESEARCH_ABILITY[index]) for name, index in UPGRADE.items() if index}
DEFAULT_ARMY_UNIT = {"terran": "Marine", "zerg": "Zergling", "protoss": "Zealot"}
MAX_ARMY_VALUE = 15000.0  # the constant army curve of an opponent file

Second = Annotated[float, Field(ge=0, le=3600)]


class BuildEntry(NamedTuple):
    second: float
    name: str
    quantity: int
    proxy: bool


def _parse_entry(item: Any) -> BuildEntry:
    """Parse [second, name], optionally followed by a count and the word "proxy"."""
    if not (isinstance(item, list | tuple) and len(item) >= 2 and isinstance(item[1], str)):
        raise ValueError(f'{item!r} should be a second and a name, such as [18, "SupplyDepot"].')
    second, name, *extras = item
    if isinstance(second, bool) or not isinstance(second, int | float) or not 0 <= second <= 3600:
        raise ValueError(f"the time of {name} should be a number of seconds from 0 to 3600, not {second!r}.")
    if (match := find_name(name, ABILITY_BY_PRODUCT)) is None:
        raise ValueError(f"a computer player cannot make {name!r}. {suggest_names(name, ABILITY_BY_PRODUCT)}")
    counts = [extra for extra in extras if type(extra) is int and 0 < extra <= MAX_ITEMS]
    proxies = [extra for extra in extras if find_name(str(extra), ["proxy"])]
    if len(counts) > 1 or len(counts) + len(proxies) < len(extras):
        raise ValueError(f'after {name} may come a count from 1 to {MAX_ITEMS} and the word "proxy", not {extras!r}.')
    return BuildEntry(second, match, sum(counts) or 1, bool(proxies))


class BuildOrder(StrictModel):
    race: Annotated[str, AfterValidator(lambda name: resolve_name(name, RACES, "race"))]
    build: list[Annotated[Any, BeforeValidator(_parse_entry)]]
    attack_at: Annotated[list[Second], Field(max_length=MAX_ATTACKS)] = []
    attack_every: Annotated[float, Field(ge=1, le=3600)] = 45  # seconds between attacks after the last listed one
    pull_workers: Annotated[int, Field(ge=0, le=200)] = 0  # workers that join the first attack
    proxy_distance: Annotated[float, Field(ge=4, le=300)] = 50  # ground path length from the enemy's start
    skill: Annotated[str, AfterValidator(lambda name: resolve_name(name, list(LEVELS)[:7], "level"))] = "very_hard"

    @model_validator(mode="after")
    def _check_build(self) -> Self:
        for entry in self.build:
            if (race := RACE_NAMES[UNIT_TYPES[ABILITIES[ABILITY_BY_PRODUCT[entry.name]].producer].race]) != self.race:
                raise ValueError(f"build: {entry.name} is {race}, but the race is {self.race}.")
        ability_counts, proxy_counts = Counter[int](), Counter[int]()
        for entry in self.build:
            ability_counts[ABILITY_BY_PRODUCT[entry.name]] += entry.quantity
            if entry.proxy:
                proxy_counts[ABILITY_BY_PRODUCT[entry.name]] += entry.quantity
        if ability_counts.total() > MAX_ITEMS:
            raise ValueError(f"build: it has {ability_counts.total()} items, and the limit is {MAX_ITEMS}.")
        try:
            check_requirements(RACES[self.race], ability_counts, proxy_counts)
        except ValueError as error:
            raise ValueError(f"build: {error}") from None
        return self

    def _create_items(self) -> list[BuildItem]:
        items, structure_counts = [], Counter({int(TOWNHALL_OF[RACES[self.race]]): 1})
        for entry in sorted(self.build, key=lambda entry: entry.second):
            index = ABILITY_BY_PRODUCT[entry.name]
            is_structure = ABILITIES[index].ability_type in (
                AbilityType.BUILD,
                AbilityType.ADD_ON,
                AbilityType.MORPH,
            )  # rebuilt if lost
            for _ in range(entry.quantity):
                structure_counts[ABILITIES[index].product] += is_structure
                count = structure_counts[ABILITIES[index].product] * is_structure
                items.append(
                    BuildItem(loop=entry.second * LOOPS_PER_SECOND, ability=index, count=count, proxy=entry.proxy)
                )
        return items

    def _create_mix(self) -> list[MixEntry]:
        unit_values: Counter[int] = Counter()
        for entry in self.build:
            if UNIT_TYPES[unit_type := UNIT_TYPE.get(entry.name, 0)].flags & flags.SQUAD_UNIT:
                unit_values[unit_type] += int(
                    UNIT_TYPES[unit_type].combat_value * entry.quantity * ABILITIES[CREATION_ABILITY[unit_type]].count
                )
        shares = unit_values.most_common(MAX_MIX) or [(UNIT_TYPE[DEFAULT_ARMY_UNIT[self.race]], 1)]
        return [MixEntry(unit_type=unit_type, shares=[share] * STAGES) for unit_type, share in shares]

    def create_plan(self) -> np.ndarray:
        items, mix, worker = self._create_items(), self._create_mix(), CREATION_ABILITY[WORKER_OF[RACES[self.race]]]
        seconds = sorted(self.attack_at) or [max((entry.second for entry in self.build), default=0) + self.attack_every]
        plan = Plan(
            skill=LEVELS[self.skill],
            is_literal=True,
            pulled_workers=self.pull_workers,
            proxy_distance=self.proxy_distance * any(entry.proxy for entry in self.build),
            attack_every=self.attack_every * LOOPS_PER_SECOND,
            workers=[START_WORKERS + sum(item.ability == worker for item in items)] * CURVE_POINTS,
            army=[MAX_ARMY_VALUE] * CURVE_POINTS,
            item_count=len(items),
            mix_count=len(mix),
            attack_count=len(seconds),
        )
        plan.items[: len(items)], plan.mix[: len(mix)] = items, mix
        plan.attacks[: len(seconds)] = [AttackWave(loop=second * LOOPS_PER_SECOND) for second in seconds]
        return pack_records([plan])
