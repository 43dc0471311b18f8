"""What each member of a squad does about the squad's goal. A behavior returns True if it has handled the unit."""

from broodmind_core.agent.army.ranged_micro import fight_towards
from broodmind_core.agent.army.squads import BATTLE_RADIUS, is_combat_squad
from broodmind_core.agent.commands import attack_unit, move_to, use_ability, use_ability_at
from broodmind_core.agent.interface import SquadId, UnitState
from broodmind_core.agent.state import Agent, Squad
from broodmind_core.agent.unit_table import find_nearest, get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import MOVE, STOP
from broodmind_core.gamedata.ability_types import AbilityType, is_basic, is_harvest
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import prioritize

RETREAT_RADIUS, HOLD_BACK_RADIUS, REGROUP_RADIUS = 25.0, 8.0, 6.0  # this near its goal, a withdrawing unit fights again
MAX_LEAD, MAX_SUPPORT_LEAD = 6.0, 1.0  # ahead of the leader, for units that can and cannot hit the ground
FINAL_APPROACH_RADIUS = 16.0  # from the goal, within which no unit waits
MIN_ASSAULT_VALUE = 700.0  # a weaker front stays out of the range of static defense, from where spells still reach
DEFENSE_CLEARANCE = 1.0
DISGUISED_ENEMY_RADIUS = 8.0


def _get_squad(agent: Agent, unit: UnitState) -> Squad:
    return agent.army.squads[unit.squad]


def _get_goal_distance(agent: Agent, unit: UnitState) -> float:
    squad = _get_squad(agent, unit)
    return get_distance(unit, squad.goal_x, squad.goal_y)


def _can_engage(agent: Agent, unit: UnitState) -> bool:
    squad = _get_squad(agent, unit)
    if unit.squad != SquadId.FIELD or not agent.config.uses_micro or agent.player.loop < agent.army.unreachable_until:
        return False
    return squad.enemy_value > 0 and UNIT_TYPES[unit.unit_type].target_layers & squad.enemy_layers != 0


def return_home(agent: Agent, unit: UnitState) -> bool:
    if not _get_squad(agent, unit).is_recalled:
        return False
    move_to(agent, unit, agent.army.squads[SquadId.HOME].goal_x, agent.army.squads[SquadId.HOME].goal_y)
    return True


def await_goal(agent: Agent, unit: UnitState) -> bool:
    return not _get_squad(agent, unit).has_goal


def move_as_scout(agent: Agent, unit: UnitState) -> bool:
    if is_combat_squad(unit.squad):
        return False
    move_to(agent, unit, _get_squad(agent, unit).goal_x, _get_squad(agent, unit).goal_y)
    return True


def flee_to_goal(agent: Agent, unit: UnitState) -> bool:
    army, is_retreating = agent.army, agent.player.loop < agent.army.retreat_until
    if unit.squad != SquadId.HOME or not (is_retreating or army.is_holding_back):
        return False
    if _get_goal_distance(agent, unit) <= (HOLD_BACK_RADIUS if army.is_holding_back else RETREAT_RADIUS):
        return False
    move_to(agent, unit, _get_squad(agent, unit).goal_x, _get_squad(agent, unit).goal_y)
    return True


def fall_back_to_regroup(agent: Agent, unit: UnitState) -> bool:
    if unit.squad != SquadId.FIELD or agent.player.loop >= agent.army.regroup_until:
        return False
    squad = _get_squad(agent, unit)
    if (
        get_distance(unit, squad.enemy_x, squad.enemy_y) < BATTLE_RADIUS
        and _get_goal_distance(agent, unit) > REGROUP_RADIUS
    ):
        move_to(agent, unit, squad.goal_x, squad.goal_y)
    else:
        fight_towards(agent, unit, squad.goal_x, squad.goal_y)
    return True


def stay_outside_static_defense(agent: Agent, unit: UnitState) -> bool:
    squad = _get_squad(agent, unit)
    if not (squad.enemy_defense_radius > 0 and squad.front_value < MIN_ASSAULT_VALUE and _can_engage(agent, unit)):
        return False
    dx, dy = unit.x - squad.enemy_x, unit.y - squad.enemy_y
    safe_distance = squad.enemy_defense_radius + UNIT_TYPES[unit.unit_type].radius + DEFENSE_CLEARANCE
    if hypot(dx, dy) >= safe_distance + 5:
        return False
    scale = safe_distance / (hypot(dx, dy) + 1e-3)
    use_ability_at(agent, unit, MOVE, squad.enemy_x + scale * dx, squad.enemy_y + scale * dy)
    return True


def engage_defenders(agent: Agent, unit: UnitState) -> bool:
    """Attack the enemy's army and static defense before its other structures."""
    if not _can_engage(agent, unit):
        return False
    fight_towards(agent, unit, _get_squad(agent, unit).enemy_x, _get_squad(agent, unit).enemy_y)
    return True


def attack_disguised_enemy(agent: Agent, unit: UnitState) -> bool:
    """An attack-move ignores a Changeling, so it needs a direct order, when nothing else is to be fought."""
    if not agent.groups.disguised_enemies.count or agent.threat.value or _get_squad(agent, unit).enemy_value:
        return False
    enemy = find_nearest(agent, agent.groups.disguised_enemies, unit.x, unit.y)
    can_hit = UNIT_TYPES[unit.unit_type].target_layers & enemy.flags != 0
    if not can_hit or get_distance(unit, enemy.x, enemy.y) > DISGUISED_ENEMY_RADIUS:
        return False
    attack_unit(agent, unit, enemy)
    return True


def wait_for_leader(agent: Agent, unit: UnitState) -> bool:
    squad = _get_squad(agent, unit)
    if unit.squad != SquadId.FIELD or not agent.config.uses_automation:
        return False
    if squad.enemy_value or squad.is_fighting or agent.army.is_searching:
        return False
    goal_distance = _get_goal_distance(agent, unit)
    lead = hypot(squad.goal_x - squad.x, squad.goal_y - squad.y) - goal_distance
    max_lead = MAX_LEAD if UNIT_TYPES[unit.unit_type].target_layers & flags.GROUND else MAX_SUPPORT_LEAD
    if lead <= max_lead or goal_distance <= FINAL_APPROACH_RADIUS:
        return False
    if unit.order != AbilityType.IDLE:
        use_ability(agent, unit, STOP)
    return True


def advance_to_goal(agent: Agent, unit: UnitState) -> bool:
    fight_towards(agent, unit, _get_squad(agent, unit).goal_x, _get_squad(agent, unit).goal_y)
    return True


MOVEMENT_BEHAVIORS = [
    return_home,
    await_goal,
    move_as_scout,
    flee_to_goal,
    fall_back_to_regroup,
    stay_outside_static_defense,
    engage_defenders,
    attack_disguised_enemy,
    wait_for_leader,
    advance_to_goal,
]
_control_member = prioritize(MOVEMENT_BEHAVIORS)


def _is_squad_controlled(unit: UnitState) -> bool:
    if unit.squad == SquadId.HOME:
        return unit.flags & flags.SQUAD_UNIT != 0
    return unit.squad != SquadId.WORKER_DEFENSE and unit.squad != SquadId.PROXY


def control_squads(agent: Agent) -> None:
    agent.army.is_skirmishing = False
    for unit in get_units(agent, agent.groups.own):
        if (
            _is_squad_controlled(unit)
            and unit.flags & flags.MOBILE
            and (is_basic(unit.order) or is_harvest(unit.order))
        ):
            _control_member(agent, unit)
