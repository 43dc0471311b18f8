"""The functions with which an adapter fills the unit table, and those with which the agent reads it."""

from collections.abc import Sequence

from broodmind_core.agent.interface import MAX_ENEMY_STRUCTURES, MAX_HAZARDS, UnitGroup, UnitState
from broodmind_core.agent.spells.table import SPELL_BITS
from broodmind_core.agent.state import Agent
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import HAZARDS
from broodmind_core.gamedata.unit_types import POWER_SOURCE_OF, UNIT_TYPES
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import clear, gather


def get_units(agent: Agent, group: UnitGroup) -> Sequence[UnitState]:
    return gather(agent.units, group.rows, group.count)


def add_to_group(group: UnitGroup, unit: UnitState) -> None:
    group.rows[group.count] = unit.row
    group.count += 1


def get_distance(unit: UnitState, x: float, y: float) -> float:
    return hypot(unit.x - x, unit.y - y)


def find_nearest(agent: Agent, group: UnitGroup, x: float, y: float) -> UnitState:
    """Return the member of `group` that is nearest to (`x`, `y`), or the null unit."""
    nearest, min_distance = agent.units[0], 1e9
    for unit in get_units(agent, group):
        squared_distance = (unit.x - x) ** 2 + (unit.y - y) ** 2
        if squared_distance < min_distance:
            nearest, min_distance = unit, squared_distance
    return nearest


def begin_update(agent: Agent) -> None:
    """Empty the lists of own units, enemies and hazards. Resources stay until `begin_resource_update`."""
    groups = agent.groups
    groups.own.count = groups.workers.count = groups.townhalls.count = groups.gas_buildings.count = 0
    groups.casters.count = groups.site_reservers.count = groups.enemies.count = 0
    agent.enemy_structure_count = agent.hazard_count = 0


def begin_resource_update(agent: Agent) -> None:
    agent.groups.mineral_fields.count = agent.groups.geysers.count = 0


def claim_row(agent: Agent, row: int, tag: int) -> UnitState:
    """Return `row` of the unit table, which is reset if it held a unit with another tag."""
    unit = agent.units[row]
    if unit.tag != tag:
        clear(unit)
        unit.row, unit.tag, agent.row_limit = row, tag, max(agent.row_limit, row + 1)
    return unit


def _derive_fields(unit: UnitState) -> None:
    unit.flags = UNIT_TYPES[unit.unit_type].flags
    unit.health = (float(unit.hp) + unit.shields) / unit.max_life if unit.max_life else 0.0


def add_own_unit(agent: Agent, unit: UnitState) -> None:
    groups = agent.groups
    _derive_fields(unit)
    unit.order = ABILITIES[unit.order_ability].ability_type
    add_to_group(groups.own, unit)
    if unit.flags & flags.WORKER:
        add_to_group(groups.workers, unit)
    elif unit.flags & flags.GAS_BUILDING:
        add_to_group(groups.gas_buildings, unit)
    elif unit.flags & flags.TOWNHALL and unit.build_progress == 1:
        add_to_group(groups.townhalls, unit)
    if (UNIT_TYPES[unit.unit_type].energy_max or SPELL_BITS[unit.unit_type]) and unit.build_progress == 1:
        add_to_group(groups.casters, unit)
    if unit.order == AbilityType.BUILD or (unit.flags & flags.STRUCTURE and _needs_spacing(agent, unit)):
        add_to_group(groups.site_reservers, unit)


def _needs_spacing(agent: Agent, structure: UnitState) -> bool:
    return structure.flags & flags.TAKES_ADD_ON != 0 or structure.unit_type == POWER_SOURCE_OF[agent.config.race]


def add_enemy(agent: Agent, unit: UnitState) -> None:
    _derive_fields(unit)
    add_to_group(agent.groups.enemies, unit)
    if unit.flags & flags.STRUCTURE and unit.is_targetable:
        add_enemy_structure(agent, unit.unit_type, unit.x, unit.y)


def add_enemy_structure(agent: Agent, unit_type: int, x: float, y: float) -> None:
    """An adapter calls this for each snapshot, after it has added the visible enemies."""
    if agent.enemy_structure_count < MAX_ENEMY_STRUCTURES and not UNIT_TYPES[unit_type].flags & flags.TUMOR:
        structure = agent.enemy_structures[agent.enemy_structure_count]
        structure.unit_type, structure.x, structure.y = unit_type, x, y
        agent.enemy_structure_count += 1


def add_resource(agent: Agent, unit: UnitState) -> None:
    unit.flags = UNIT_TYPES[unit.unit_type].flags
    add_to_group(agent.groups.mineral_fields if unit.flags & flags.MINERAL else agent.groups.geysers, unit)


def add_hazard(agent: Agent, hazard_type: int, is_own: bool, x: float, y: float) -> None:
    data = HAZARDS[hazard_type]
    if agent.hazard_count < MAX_HAZARDS and (data.has_friendly_fire or not is_own):
        hazard = agent.hazards[agent.hazard_count]
        hazard.layers, hazard.radius, hazard.x, hazard.y = data.layers, data.radius, x, y
        agent.hazard_count += 1


def record_enemy_death(agent: Agent, unit: UnitState) -> None:
    """An adapter calls this for each enemy of the previous update that has died since."""
    alias = UNIT_TYPES[unit.unit_type].unit_alias
    agent.enemy.estimated_counts[alias] = max(agent.enemy.estimated_counts[alias] - 1, 0)
