"""Assigning units to squads, and summarizing each squad and the enemies that it faces."""

from broodmind_core.agent.interface import SquadId, UnitState
from broodmind_core.agent.state import Agent, ArmyOrder, Squad
from broodmind_core.agent.threats import get_combat_weight
from broodmind_core.agent.unit_table import add_to_group, find_nearest, get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.unit_types import UNIT_TYPES

BATTLE_RADIUS = 14.0
FRONT_RADIUS = 10.0
LEADER_CANDIDATES = 10  # sampled from one squad
LEADER_VALUE_PER_CELL = 3.0  # in selecting a leader, what one cell nearer to the goal is worth
MOVING_SQUADS = (SquadId.FIELD, SquadId.RAID, SquadId.SCOUT, SquadId.SPOTTER)


def is_combat_squad(squad_id: SquadId) -> bool:
    return squad_id == SquadId.HOME or squad_id == SquadId.FIELD or squad_id == SquadId.RAID


def select_squad(agent: Agent, unit: UnitState) -> SquadId:
    army = agent.army
    if is_combat_squad(unit.squad):
        if army.pending_order == ArmyOrder.HARASS:
            return SquadId.RAID if unit.squad == SquadId.HOME and unit.flags & flags.RAIDER else unit.squad
        is_air_hunter = unit.flags & flags.FLYING and UNIT_TYPES[unit.unit_type].target_layers & flags.AIR
        if is_air_hunter and (
            agent.enemy.has_only_flying_structures or army.is_searching and unit.squad != SquadId.HOME
        ):
            return SquadId.RAID
        if army.pending_order != ArmyOrder.NONE:
            return SquadId.FIELD if army.pending_order == army.attack_order else SquadId.HOME
    return SquadId.HOME if army.squads[unit.squad].is_recalled else unit.squad


def _add_member(agent: Agent, unit: UnitState) -> None:
    squad, data = agent.army.squads[unit.squad], UNIT_TYPES[unit.unit_type]
    squad.count, squad.value = squad.count + 1, squad.value + data.combat_value
    squad.anti_air_count += data.target_layers & flags.AIR != 0
    squad.flyer_count += unit.flags & flags.FLYING != 0
    squad.is_fighting |= unit.weapon_cooldown > 0
    if unit.squad != SquadId.HOME:
        unit.combat_weight = get_combat_weight(unit)
        add_to_group(agent.groups.deployed, unit)


def _sum_members_near(agent: Agent, squad_id: SquadId, x: float, y: float, radius: float) -> float:
    total = 0.0
    for member in get_units(agent, agent.groups.deployed):
        if member.squad == squad_id and (member.x - x) ** 2 + (member.y - y) ** 2 < radius * radius:
            total += member.combat_weight
    return total


def _select_leader(agent: Agent, squad_id: SquadId) -> None:
    """The leader is in the densest forward group. A centroid would lag behind whenever reinforcements set out."""
    squad = agent.army.squads[squad_id]
    best_score, ordinal, stride = -1e9, 0, 1 + squad.count // LEADER_CANDIDATES
    for member in get_units(agent, agent.groups.deployed):
        if member.squad != squad_id:
            continue
        if ordinal % stride == 0:
            front_value = _sum_members_near(agent, squad_id, member.x, member.y, FRONT_RADIUS)
            goal_distance = get_distance(member, squad.goal_x, squad.goal_y) if squad.has_goal else 0.0
            score = front_value - LEADER_VALUE_PER_CELL * goal_distance
            if score > best_score:
                best_score, squad.x, squad.y, squad.front_value = score, member.x, member.y, front_value
        ordinal += 1


def _assess_battle(agent: Agent, squad: Squad, squad_id: SquadId) -> None:
    nearest = find_nearest(agent, agent.groups.targets, squad.x, squad.y)
    if not nearest.row or get_distance(nearest, squad.x, squad.y) >= 2 * BATTLE_RADIUS:
        return
    squad.enemy_x, squad.enemy_y, squad.enemy_layers = nearest.x, nearest.y, nearest.flags & flags.LAYERS
    is_ground_defense = nearest.flags & flags.STRUCTURE and nearest.ground_range > 0
    squad.enemy_defense_radius = nearest.radius + nearest.ground_range if is_ground_defense else 0.0
    for enemy in get_units(agent, agent.groups.targets):
        if get_distance(enemy, nearest.x, nearest.y) < BATTLE_RADIUS:
            squad.enemy_value += enemy.combat_weight
    squad.engaged_value = _sum_members_near(agent, squad_id, nearest.x, nearest.y, 2 * BATTLE_RADIUS)


def assign_squads(agent: Agent) -> bool:
    """Return whether any unit has changed its squad."""
    has_changed = False
    for unit in get_units(agent, agent.groups.own):
        if unit.flags & flags.SQUAD_UNIT or unit.squad != SquadId.HOME:
            squad_id = select_squad(agent, unit)
            if squad_id != unit.squad:
                unit.squad, has_changed = squad_id, True
    return has_changed


def summarize_squads(agent: Agent) -> None:
    agent.groups.deployed.count = 0
    for squad in agent.army.squads:
        squad.count, squad.anti_air_count, squad.flyer_count, squad.is_fighting = 0, 0, 0, False
        squad.value = squad.x = squad.y = squad.enemy_value = squad.engaged_value = 0.0
    for unit in get_units(agent, agent.groups.own):
        if unit.flags & flags.SQUAD_UNIT or unit.squad != SquadId.HOME:
            _add_member(agent, unit)
    for squad_id in MOVING_SQUADS:
        if agent.army.squads[squad_id].count:
            _select_leader(agent, squad_id)
            if is_combat_squad(squad_id) and agent.config.uses_automation:
                _assess_battle(agent, agent.army.squads[squad_id], squad_id)


def update_squads(agent: Agent) -> None:
    assign_squads(agent)
    summarize_squads(agent)
