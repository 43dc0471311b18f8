"""The goals of the attacking squads: FIELD and RAID."""

from broodmind_core.agent.army.goals import (
    ANY_DISTANCE,
    STALL_LOOPS,
    mark_if_visited,
    search_map,
    set_goal,
    target_structure,
    update_progress,
)
from broodmind_core.agent.enemy_memory import get_enemy_main, get_enemy_natural
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.map_analysis import find_route_index
from broodmind_core.agent.state import Agent, ArmyOrder, Squad
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import take

TARGET_BASE_RADIUS = 16.0
OUTMATCHED_RATIO = 1.9  # a squad leaves a fight against this many times its value
MIN_ENGAGED_FRACTION = 0.65  # of a squad's value, so that one straggler in trouble does not turn all of it back
RETREAT_LOOPS = 180
COMMITMENT_LOOPS = 60  # after an order to attack, for which the squad does not retreat
COMMITMENT_SUPPLY = 185  # from which an army is better traded than kept
REGROUP_LOOPS = 110
REGROUP_ROUTE_POINTS = 4


def regroup(agent: Agent) -> None:
    """The front units fall back on their reinforcements, which would otherwise arrive and die one by one."""
    squad = agent.army.squads[SquadId.FIELD]
    point = agent.map.route[max(find_route_index(agent.map, squad.x, squad.y) - REGROUP_ROUTE_POINTS, 0)]
    set_goal(agent, squad, point.x, point.y)
    agent.army.regroup_until = agent.player.loop + REGROUP_LOOPS


def retreat_if_outmatched(agent: Agent, squad_id: SquadId) -> bool:
    army, player, squad = agent.army, agent.player, agent.army.squads[squad_id]
    if not agent.config.retreats or player.loop < army.attack_loop + COMMITMENT_LOOPS:
        return False
    own_value = max(squad.engaged_value, MIN_ENGAGED_FRACTION * squad.value)
    squad.is_recalled = player.supply_used < COMMITMENT_SUPPLY and squad.enemy_value > OUTMATCHED_RATIO * own_value
    if squad.is_recalled and squad_id == SquadId.FIELD:
        army.retreat_until = player.loop + RETREAT_LOOPS
    return squad.is_recalled


def direct_attack(agent: Agent, squad: Squad) -> None:
    """Attack the ordered base first, then any other known structure, and then search the map."""
    army, main, natural = agent.army, get_enemy_main(agent), get_enemy_natural(agent)
    is_stalled = update_progress(agent, squad)
    if is_stalled:
        army.unreachable_x, army.unreachable_y = squad.goal_x, squad.goal_y
        army.unreachable_until = agent.player.loop + 4 * STALL_LOOPS
    mark_if_visited(agent, squad, main, is_stalled)
    mark_if_visited(agent, squad, natural, is_stalled)
    is_general_attack, army.is_searching = army.attack_order == ArmyOrder.ATTACK, False
    base = (
        main if army.attack_order == ArmyOrder.ATTACK_MAIN or (is_general_attack and natural.visited_loop) else natural
    )
    if target_structure(agent, squad, base, ANY_DISTANCE if is_general_attack else TARGET_BASE_RADIUS):
        return
    if not base.visited_loop:
        set_goal(agent, squad, base.x, base.y)
    elif target_structure(agent, squad, base, ANY_DISTANCE):
        return
    elif not main.visited_loop:
        set_goal(agent, squad, main.x, main.y)
    else:
        army.is_searching = True
        search_map(agent, squad, is_stalled)


def direct_raid(agent: Agent, squad: Squad) -> None:
    """Attack the known townhall that is farthest from the enemy's main."""
    main, is_stalled = get_enemy_main(agent), update_progress(agent, squad)
    goal_x, goal_y, max_distance = 0.0, 0.0, -1.0
    for structure in take(agent.enemy_structures, agent.enemy_structure_count):
        distance = hypot(structure.x - main.x, structure.y - main.y)
        if UNIT_TYPES[structure.unit_type].flags & flags.TOWNHALL and distance > max_distance:
            goal_x, goal_y, max_distance = structure.x, structure.y, distance
    mark_if_visited(agent, squad, main, is_stalled)
    if max_distance >= 0 and not is_stalled:
        set_goal(agent, squad, goal_x, goal_y)
    elif target_structure(agent, squad, main, ANY_DISTANCE):
        return
    elif main.visited_loop:
        search_map(agent, squad, is_stalled)
    else:
        set_goal(agent, squad, main.x, main.y)
