"""Pathfinding. Distance fields expand from a goal only as far as needed, and are cached for other units."""

import numpy as np

from broodmind_core.utils.geometry import hypot
from sim.engine.grid import (
    BLOCKED,
    CLIFF,
    STRUCTURE_BLOCKED,
    find_nearest_clear_point,
    get_cell_center,
    get_cell_index,
    is_line_pathable,
)
from sim.engine.state import CELL_COUNT, DISTANCE_FIELD_COUNT, FRONTIER_SIZE, GRID_SIZE, DistanceField, Game

# A field stores MAX_COST minus the path cost, so that 0 means unreached.
MAX_COST = 65535
STRAIGHT_COST, DIAGONAL_COST = 5, 7
STRUCTURE_COST = 1500  # higher than any detour; a fully walled goal still has a path, which leads to the wall
NEIGHBOR_OFFSETS = np.array([1, -1, GRID_SIZE, -GRID_SIZE, GRID_SIZE + 1, GRID_SIZE - 1, 1 - GRID_SIZE, -1 - GRID_SIZE])
LOOKAHEAD_CELLS = 12
QUERY_FIELD = DISTANCE_FIELD_COUNT - 1  # reserved for queries, so that a query never changes the game


def cuts_corner(game: Game, cell: int, neighbor: int) -> bool:
    return (
        game.ground[(cell & -GRID_SIZE) | (neighbor & (GRID_SIZE - 1))]
        | game.ground[(neighbor & -GRID_SIZE) | (cell & (GRID_SIZE - 1))]
    ) & BLOCKED != 0


def is_in_goal_area(goal: int, goal_half_size: float, cell: int) -> bool:
    return (
        abs((cell & (GRID_SIZE - 1)) - (goal & (GRID_SIZE - 1))) <= goal_half_size
        and abs((cell >> 8) - (goal >> 8)) <= goal_half_size
    )


def compute_distance_field(game: Game, index: int, goal: int, goal_half_size: float, start: int) -> None:
    """Dijkstra's algorithm. With only three step costs, one FIFO ring buffer per cost keeps the frontier sorted."""
    field, queues, mask = game.distance_fields[index], game.frontier, FRONTIER_SIZE - 1
    costs, min_cell, max_cell = field.costs, goal, goal
    for cell in range(max(field.first_cell - GRID_SIZE - 1, 0), min(field.last_cell + GRID_SIZE + 2, CELL_COUNT)):
        costs[cell] = 0
    costs[goal], queues[0] = MAX_COST, goal
    straight_head = diagonal_head = blocked_head = diagonal_tail = blocked_tail = 0
    straight_tail, cutoff = 1, 0
    while True:
        straight = costs[queues[straight_head & mask]] if straight_head < straight_tail else 0
        diagonal = costs[queues[FRONTIER_SIZE + (diagonal_head & mask)]] if diagonal_head < diagonal_tail else 0
        blocked = costs[queues[2 * FRONTIER_SIZE + (blocked_head & mask)]] if blocked_head < blocked_tail else 0
        current = int(max(straight, diagonal, blocked))
        if current <= cutoff:
            break
        if current == straight:
            cell, straight_head = int(queues[straight_head & mask]), straight_head + 1
        elif current == diagonal:
            cell, diagonal_head = int(queues[FRONTIER_SIZE + (diagonal_head & mask)]), diagonal_head + 1
        else:
            cell, blocked_head = int(queues[2 * FRONTIER_SIZE + (blocked_head & mask)]), blocked_head + 1
        min_cell, max_cell = min(min_cell, cell), max(max_cell, cell)
        if cell == start:  # expand a margin beyond `start`, for nearby units
            cutoff = max(current - 4 * STRAIGHT_COST - min((MAX_COST - current) // 3, 30 * STRAIGHT_COST), 0)
        open_sides = 0
        for direction in range(4):
            neighbor = cell + NEIGHBOR_OFFSETS[direction]
            open_sides |= (game.ground[neighbor] & BLOCKED == 0) << direction
            if costs[neighbor] < current - STRAIGHT_COST and not game.ground[neighbor] & CLIFF:
                if not game.ground[neighbor] & STRUCTURE_BLOCKED or is_in_goal_area(goal, goal_half_size, neighbor):
                    costs[neighbor], queues[straight_tail & mask] = current - STRAIGHT_COST, neighbor
                    straight_tail += 1
                elif costs[neighbor] < current - STRUCTURE_COST and blocked_tail - blocked_head < FRONTIER_SIZE:
                    costs[neighbor] = current - STRUCTURE_COST
                    queues[2 * FRONTIER_SIZE + (blocked_tail & mask)] = neighbor
                    blocked_tail += 1
        for direction in range(4):
            neighbor = cell + NEIGHBOR_OFFSETS[4 + direction]
            adjacent_sides = 1 << (direction & 1) | 4 << (direction >> 1)
            if (
                costs[neighbor] < current - DIAGONAL_COST
                and open_sides & adjacent_sides == adjacent_sides
                and not game.ground[neighbor] & BLOCKED
            ):
                costs[neighbor], queues[FRONTIER_SIZE + (diagonal_tail & mask)] = current - DIAGONAL_COST, neighbor
                diagonal_tail += 1
    info = game.distance_field_infos[index]
    info.goal = goal
    info.goal_half_size = goal_half_size
    info.max_cost = MAX_COST - cutoff
    info.grid_version = game.grid_version
    info.unblock_version, info.cache_priority = game.unblock_version, game.loop + 0.2 * straight_tail
    field.first_cell, field.last_cell = min_cell, max_cell


def is_cell_computed(game: Game, index: int, cell: int) -> bool:
    return MAX_COST - game.distance_fields[index].costs[cell] <= game.distance_field_infos[index].max_cost


def get_distance_field(game: Game, x: float, y: float, goal_half_size: float, start: int) -> int:
    """The index of a field that leads from `start` to (x, y), or to a cell with a pathable straight line to it."""
    start_x, start_y = get_cell_center(start)
    goal_tolerance = 2.5 + 0.2 * hypot(x - start_x, y - start_y)
    evicted_index = 0
    for index in range(QUERY_FIELD):
        info = game.distance_field_infos[index]
        goal_x, goal_y = get_cell_center(info.goal)
        is_same_goal = info.goal == get_cell_index(x, y)
        if info.max_cost and hypot(goal_x - x, goal_y - y) <= goal_tolerance:
            if (is_same_goal or is_line_pathable(game, goal_x, goal_y, x, y, goal_half_size)) and is_cell_computed(
                game, index, start
            ):
                info.cache_priority = max(info.cache_priority, game.loop + 0.003 * min(info.max_cost, 1000) ** 2)
                return index
            if is_same_goal:
                evicted_index = index
                break
        if info.cache_priority < game.distance_field_infos[evicted_index].cache_priority:
            evicted_index = index
    compute_distance_field(game, evicted_index, get_cell_index(x, y), goal_half_size, start)
    return evicted_index


def get_next_cell(game: Game, field: DistanceField, cell: int) -> int:
    best = cell
    for direction in range(8):
        neighbor = cell + NEIGHBOR_OFFSETS[direction]
        if field.costs[neighbor] > field.costs[best] and (direction < 4 or not cuts_corner(game, cell, neighbor)):
            best = neighbor
    return best


def trace_path(game: Game, index: int, cell: int) -> int:
    """Write the next cells of the path to `game.path_cells`. Return their count, or -1 if the field is stale."""
    info, field = game.distance_field_infos[index], game.distance_fields[index]
    if info.unblock_version != game.unblock_version and MAX_COST - field.costs[cell] >= STRUCTURE_COST:
        return -1
    for count in range(LOOKAHEAD_CELLS):
        neighbor = get_next_cell(game, field, cell)
        if neighbor == cell:
            return -1 if info.grid_version != game.grid_version and cell != info.goal else count
        game.path_cells[count] = cell = neighbor
        if game.ground[cell] & STRUCTURE_BLOCKED:
            return (
                count + 1
                if info.grid_version == game.grid_version or is_in_goal_area(info.goal, info.goal_half_size, cell)
                else -1
            )
    return LOOKAHEAD_CELLS


def find_waypoint(
    game: Game, x: float, y: float, goal_x: float, goal_y: float, goal_half_size: float
) -> tuple[float, float]:
    """A distant cell of the path to which the straight line from (x, y) is pathable."""
    goal_x, goal_y = find_nearest_clear_point(game, goal_x, goal_y, CLIFF)
    start = get_cell_index(x, y)
    index = get_distance_field(game, goal_x, goal_y, goal_half_size, start)
    count = trace_path(game, index, start)
    if count < 0:
        compute_distance_field(game, index, get_cell_index(goal_x, goal_y), goal_half_size, start)
        count = trace_path(game, index, start)
    while count > 0:
        waypoint_x, waypoint_y = get_cell_center(game.path_cells[count - 1])
        if count == 1 or is_line_pathable(game, x, y, waypoint_x, waypoint_y, 0.0):
            return waypoint_x, waypoint_y
        count //= 2
    return goal_x, goal_y


def get_path_length(game: Game, x: float, y: float, goal_x: float, goal_y: float) -> float:
    """The path length in cells, or 0 if there is no path. A path may start inside a structure, but not end in one."""
    info, start, goal = game.distance_field_infos[QUERY_FIELD], get_cell_index(x, y), get_cell_index(goal_x, goal_y)
    if game.ground[goal] & BLOCKED or game.ground[start] & CLIFF:
        return 0.0
    if is_line_pathable(game, x, y, goal_x, goal_y, 0.0):
        return hypot(goal_x - x, goal_y - y)
    if not (
        info.max_cost
        and info.goal == start
        and info.grid_version == game.grid_version
        and is_cell_computed(game, QUERY_FIELD, goal)
    ):
        # Searches from `start`, since bots send many queries with the same start.
        compute_distance_field(game, QUERY_FIELD, start, 2.5 if game.ground[start] & STRUCTURE_BLOCKED else 0.0, goal)
    cost = MAX_COST - game.distance_fields[QUERY_FIELD].costs[goal]
    return cost / STRAIGHT_COST if cost < STRUCTURE_COST + 500 and not crosses_structure(game, goal) else 0.0


def crosses_structure(game: Game, cell: int) -> bool:
    info, field = game.distance_field_infos[QUERY_FIELD], game.distance_fields[QUERY_FIELD]
    while MAX_COST - field.costs[cell] >= STRUCTURE_COST:
        cell = get_next_cell(game, field, cell)
        if game.ground[cell] & STRUCTURE_BLOCKED and not is_in_goal_area(info.goal, info.goal_half_size, cell):
            return True
    return False
