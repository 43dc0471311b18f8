"""The macro actions of `data/actions.csv`, and which of them are legal."""

from enum import IntEnum, auto
from pathlib import Path
from typing import Any

from broodmind_core.agent.army.scouting import get_scout_type
from broodmind_core.agent.bases import find_vacant_base
from broodmind_core.agent.interface import SquadId, UnitState
from broodmind_core.agent.production import can_afford, has_supply_for, has_tech_for
from broodmind_core.agent.state import Agent, ArmyOrder, get_total_count
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import (
    ABILITIES,
    CREATION_ABILITY,
    EXACT_ABILITY,
    RESEARCH_ABILITY,
    AbilityData,
    UpgradeState,
)
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE, UPGRADE, Row, get_int, read_rows
from broodmind_core.gamedata.unit_types import SUPPLY_OF, UNIT_TYPES
from broodmind_core.utils.records import Record, create_index_enum

MAX_SUPPLY = 200.0
NO_LIMIT = 400
MAX_GROUPED_FRACTION = 0.8  # of a squad's value at its front, above which there is nothing to regroup
CLASSIC_ACTION_COUNT = 11  # the thesis's actions, at its indices


class ActionType(IntEnum):
    WAIT = 0
    PRODUCE = auto()
    RESEARCH = auto()
    CAST_ON_TOWNHALL = auto()
    ORDER_ARMY = auto()
    SEND_SCOUT = auto()
    RESUME_GAS = auto()
    PAUSE_GAS = auto()


class ActionData(Record):
    action_type: ActionType
    object: int  # a unit type, upgrade, ability, army order or squad, according to `action_type`
    limit: int  # of finished and pending units


def _parse_action(row: Row) -> ActionData:
    action_type, name = ActionType[row["type"].upper()], row["object"]
    tables: dict[ActionType, Any] = {
        ActionType.PRODUCE: UNIT_TYPE,
        ActionType.RESEARCH: UPGRADE,
        ActionType.CAST_ON_TOWNHALL: ABILITY,
        ActionType.ORDER_ARMY: {order.name.lower(): order for order in ArmyOrder},
        ActionType.SEND_SCOUT: {squad.name.lower(): squad for squad in SquadId},
    }
    target = int(tables[action_type][name]) if name else 0
    return ActionData(action_type=action_type, object=target, limit=get_int(row, "limit", NO_LIMIT))


ACTION_ROWS = read_rows(Path(__file__).parent / "data" / "actions.csv")
ACTIONS = [_parse_action(row) for row in ACTION_ROWS]
ACTION_NAMES = tuple(row["name"] for row in ACTION_ROWS)
ACTION = {name: index for index, name in enumerate(ACTION_NAMES)}
ACTION_COUNT = len(ACTIONS)
ACTION_SETS = {"classic": ACTION_NAMES[:CLASSIC_ACTION_COUNT], "full": ACTION_NAMES}
Action = create_index_enum("Action", ACTION_NAMES)


def is_purchase(action: int) -> bool:
    return ACTIONS[action].action_type == ActionType.PRODUCE or ACTIONS[action].action_type == ActionType.RESEARCH


def get_purchase_ability(agent: Agent, action: int) -> int:
    """Return the ability for a purchase. For an upgrade it is that of the first unresearched level, or of the last."""
    data = ACTIONS[action]
    if data.action_type == ActionType.PRODUCE:
        return int(CREATION_ABILITY[data.object])
    index = int(RESEARCH_ABILITY[data.object])
    while ABILITIES[index].next_level and agent.counts.upgrades[ABILITIES[index].product] == UpgradeState.RESEARCHED:
        index = ABILITIES[index].next_level
    return index


def get_purchase_data(agent: Agent, action: int) -> AbilityData:
    return agent.game_data.abilities[get_purchase_ability(agent, action)]


def get_planned_supply_cap(agent: Agent) -> float:
    """Return the supply cap with the pending supply units, which may exceed `MAX_SUPPLY`."""
    supply_type = SUPPLY_OF[agent.config.race]
    return agent.player.supply_cap + int(UNIT_TYPES[supply_type].supply_provided) * agent.counts.pending[supply_type]


def _has_room_for(agent: Agent, data: ActionData, ability: AbilityData) -> bool:
    type_flags = UNIT_TYPES[data.object].flags
    if data.object == SUPPLY_OF[agent.config.race]:
        return get_planned_supply_cap(agent) < MAX_SUPPLY
    if get_total_count(agent, data.object) >= data.limit:
        return False
    if ability.ability_type != AbilityType.BUILD:
        return True
    if agent.player.loop < agent.site_search.retry_loops[data.object]:
        return False
    if type_flags & flags.TOWNHALL:
        return find_vacant_base(agent, 0) >= 0
    return agent.groups.townhalls.count > 0 and (
        not type_flags & flags.GAS_BUILDING or agent.groups.open_geysers.count > 0
    )


def is_available(agent: Agent, action: int) -> bool:
    """Whether a purchase would be legal with enough minerals and gas."""
    ability = get_purchase_data(agent, action)
    if not (agent.counts.idle[ability.producer] and has_tech_for(agent, ability) and has_supply_for(agent, ability)):
        return False
    if ACTIONS[action].action_type == ActionType.RESEARCH:
        return agent.counts.upgrades[ability.product] == UpgradeState.NOT_STARTED
    return _has_room_for(agent, ACTIONS[action], ability)


def find_caster(agent: Agent, ability: int) -> UnitState:
    """Return the unit with the most energy among those that could use `ability`, or the null unit."""
    best = agent.units[0]
    for caster in get_units(agent, agent.groups.casters):
        if EXACT_ABILITY[caster.unit_type, ability] and caster.energy >= ABILITIES[ability].energy:
            best = caster if caster.energy > best.energy else best
    return best


def _has_raider(agent: Agent) -> bool:
    for unit in get_units(agent, agent.groups.own):
        if unit.flags & flags.RAIDER:
            return True
    return False


def _can_order_army(agent: Agent, order: int) -> bool:
    squads = agent.army.squads
    field, home_count = squads[SquadId.FIELD], squads[SquadId.HOME].count
    deployed_count = field.count + squads[SquadId.RAID].count
    if order == ArmyOrder.HARASS:
        return home_count > 0 and _has_raider(agent)
    if order == ArmyOrder.REGROUP:
        return field.enemy_value > 0 and field.front_value < MAX_GROUPED_FRACTION * field.value
    if order == ArmyOrder.RETREAT:
        return deployed_count > 0
    if order == ArmyOrder.DEFEND:
        return deployed_count > 0 or (home_count > 0 and agent.army.defense_order != ArmyOrder.DEFEND)
    return home_count + deployed_count > 0


def is_legal(agent: Agent, action: int) -> bool:
    """Whether the action can be carried out now and would have an effect. No strategy enters into this."""
    action_type, target = ACTIONS[action].action_type, ACTIONS[action].object
    if is_purchase(action):
        return can_afford(agent, get_purchase_data(agent, action)) and is_available(agent, action)
    if action_type == ActionType.CAST_ON_TOWNHALL:
        return agent.groups.townhalls.count > 0 and find_caster(agent, target).row != 0
    if action_type == ActionType.ORDER_ARMY:
        return _can_order_army(agent, target)
    if action_type == ActionType.SEND_SCOUT:
        return agent.army.squads[target].count == 0 and agent.counts.ready[get_scout_type(agent, SquadId(target))] > 0
    if action_type == ActionType.RESUME_GAS or action_type == ActionType.PAUSE_GAS:
        return agent.economy.gas_slots > 0 and agent.economy.is_gas_paused == (action_type == ActionType.RESUME_GAS)
    return True
