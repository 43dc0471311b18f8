"""Setting a squad's goal: a point, a known enemy structure, or the next waypoint of a search."""

from broodmind_core.agent.map_analysis import Waypoint
from broodmind_core.agent.state import Agent, Squad
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import take

ARRIVAL_RADIUS = 6.0
PROGRESS_DISTANCE = 8.0
STALL_LOOPS = 560  # without a fight, or a move of PROGRESS_DISTANCE
UNREACHABLE_RADIUS = 10.0
SEARCH_LOOPS_PER_CELL = 10  # how much longer unvisited a waypoint must be, for each cell that it is farther
ANY_DISTANCE = 1e9


def set_goal(agent: Agent, squad: Squad, x: float, y: float) -> None:
    if not squad.has_goal or x != squad.goal_x or y != squad.goal_y:
        squad.progress_loop = agent.player.loop
    squad.has_goal, squad.goal_x, squad.goal_y, squad.waypoint = True, x, y, 0


def update_progress(agent: Agent, squad: Squad) -> bool:
    """Return whether the squad has stalled on the way to its goal."""
    if squad.is_fighting or hypot(squad.x - squad.progress_x, squad.y - squad.progress_y) > PROGRESS_DISTANCE:
        squad.progress_x, squad.progress_y, squad.progress_loop = squad.x, squad.y, agent.player.loop
    return squad.has_goal and agent.player.loop - squad.progress_loop > STALL_LOOPS


def mark_if_visited(agent: Agent, squad: Squad, waypoint: Waypoint, is_stalled: bool) -> None:
    is_goal = squad.goal_x == waypoint.x and squad.goal_y == waypoint.y
    if hypot(squad.x - waypoint.x, squad.y - waypoint.y) < ARRIVAL_RADIUS or (is_stalled and is_goal):
        waypoint.visited_loop = agent.player.loop


def _can_reach(agent: Agent, squad: Squad, x: float, y: float) -> bool:
    army = agent.army
    if squad.flyer_count == squad.count or agent.player.loop >= army.unreachable_until:
        return True
    return hypot(x - army.unreachable_x, y - army.unreachable_y) >= UNREACHABLE_RADIUS


def target_structure(agent: Agent, squad: Squad, center: Waypoint, radius: float) -> bool:
    """Set the goal to the nearest known structure within `radius` of `center`. A standing goal is kept."""
    goal_x, goal_y, min_distance = 0.0, 0.0, ANY_DISTANCE
    for structure in take(agent.enemy_structures, agent.enemy_structure_count):
        x, y = structure.x, structure.y
        can_hit = squad.anti_air_count > 0 or not UNIT_TYPES[structure.unit_type].flags & flags.FLYING
        if can_hit and hypot(x - center.x, y - center.y) < radius and _can_reach(agent, squad, x, y):
            is_current = squad.has_goal and x == squad.goal_x and y == squad.goal_y
            distance = 0.0 if is_current else hypot(x - squad.x, y - squad.y)
            if distance < min_distance:
                goal_x, goal_y, min_distance = x, y, distance
    if min_distance < ANY_DISTANCE:
        set_goal(agent, squad, goal_x, goal_y)
    return min_distance < ANY_DISTANCE


def search_map(agent: Agent, squad: Squad, is_stalled: bool) -> None:
    """Set the goal to the nearest of the waypoints that have been unvisited for longest."""
    waypoints = agent.map.waypoints
    if squad.waypoint and squad.has_goal:
        current = waypoints[squad.waypoint - 1]
        mark_if_visited(agent, squad, current, is_stalled)
        if current.visited_loop < squad.progress_loop - 1 and current.visited_loop != agent.player.loop:
            return
    best, min_cost = 0, 1e9
    for index in range(agent.map.waypoint_count):
        waypoint = waypoints[index]
        if squad.flyer_count == squad.count or not waypoint.is_air_only:
            distance = hypot(waypoint.x - squad.x, waypoint.y - squad.y) + waypoint.penalty
            if waypoint.visited_loop + SEARCH_LOOPS_PER_CELL * distance < min_cost:
                best, min_cost = index, waypoint.visited_loop + SEARCH_LOOPS_PER_CELL * distance
    set_goal(agent, squad, waypoints[best].x, waypoints[best].y)
    squad.waypoint = best + 1
