"""Movement: waypoints avoid cliffs and structures, and local steering avoids or pushes other units."""

import math

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import FORCE_FIELD
from broodmind_core.utils.geometry import hypot
from sim.engine.buffs import get_buff_factors
from sim.engine.collision import BLOCK_SIZE, get_neighbor_mask, is_solid, set_position, wake_idle_unit
from sim.engine.compiler import get_lowest_bit_index
from sim.engine.grid import (
    BLOCKED,
    clamp_to_map,
    find_nearest_clear_point,
    get_cell_index,
    get_edge_distance,
    get_footprint_half_size,
    get_footprint_half_size_at,
    is_line_pathable,
    is_on_map,
    is_pathable,
)
from sim.engine.orders import interrupt_action
from sim.engine.paths import find_waypoint
from sim.engine.state import GRID_SIZE, MAX_OBSTACLES, Game, Unit, get_type_data, sample_uniform

MAX_STEP_DISTANCE = 0.9  # less than the thickness of any wall
MAX_CONTACT_STEP_DISTANCE = 0.7
MIN_SPACING_FRACTION = 0.65  # in a choke, the minimum distance to an ally ahead, as a fraction of their summed radii
LOOKAHEAD_DISTANCE = 0.3  # the free distance that a unit needs ahead; independent of the tick length
SEPARATION_INTERVAL = 8.0  # loops between separation updates when no enemy is near
TURN_COS, TURN_SIN = math.cos(math.pi / 6), math.sin(math.pi / 6)
MAX_STUCK_LOOPS = 200.0  # an order ends after this many loops without progress


def get_move_speed(game: Game, unit: Unit) -> float:
    type_data = get_type_data(game, unit)
    speed = float(type_data.speed)
    if type_data.creep_speed != 1 and game.creep[get_cell_index(unit.x, unit.y)]:
        speed *= type_data.creep_speed
    return speed * get_buff_factors(game, unit)[0]


def can_step(game: Game, unit: Unit, x: float, y: float) -> bool:
    """A step may cut one blocked corner, but not pass between two diagonally adjacent blocked cells."""
    return is_pathable(game, x, y) and (is_pathable(game, unit.x, y) or is_pathable(game, x, unit.y))


def set_position_clear_of_walls(game: Game, unit: Unit, x: float, y: float) -> None:
    cell, margin = get_cell_index(x, y), min(unit.radius, 0.45)
    if game.ground[cell - 1] & BLOCKED:
        x = max(x, int(x) + margin)
    if game.ground[cell + 1] & BLOCKED:
        x = min(x, int(x) + 1 - margin)
    if game.ground[cell - GRID_SIZE] & BLOCKED:
        y = max(y, int(y) + margin)
    if game.ground[cell + GRID_SIZE] & BLOCKED:
        y = min(y, int(y) + 1 - margin)
    set_position(game, unit, x, y)


def add_obstacle(game: Game, obstacle_count: int, dx: float, dy: float, clearance: float, is_included: bool) -> int:
    """Append an obstacle if `is_included`, and return the new count. The write is unconditional, to avoid a branch."""
    game.obstacles[3 * obstacle_count] = dx
    game.obstacles[3 * obstacle_count + 1] = dy
    game.obstacles[3 * obstacle_count + 2] = clearance
    return min(obstacle_count + is_included, MAX_OBSTACLES)


def is_obstacle(unit: Unit, other: Unit) -> bool:
    return other.immovable | (other.owner != unit.owner)


def resolve_overlap(game: Game, unit: Unit, other: Unit, loops: float) -> tuple[float, float]:
    """Return the separation force on `unit` from `other`, which overlaps it."""
    dx, dy, clearance = float(other.x - unit.x), float(other.y - unit.y), float(unit.radius + other.radius)
    distance, is_pushable = hypot(dx, dy), not is_obstacle(unit, other)
    if distance < 0.01:
        dx, dy, distance = 0.02 * sample_uniform(game) - 0.01, 0.02 * sample_uniform(game) - 0.01, 0.01
    ahead = dx * unit.velocity_x + dy * unit.velocity_y > 0.5 * distance * hypot(unit.velocity_x, unit.velocity_y)
    is_following = is_pushable & ahead & (other.velocity_x * unit.velocity_x + other.velocity_y * unit.velocity_y > 0)
    unit.speed_fraction = min(
        unit.speed_fraction, 5 * max(distance / clearance - MIN_SPACING_FRACTION, 0.0) + (not is_following)
    )
    if other.order.ability_type == AbilityType.IDLE and is_pushable:
        if distance < 0.8 * clearance and not other.needs_separation:
            other.needs_separation = True
            wake_idle_unit(game, other)
        if abs(other.goal_x - unit.goal_x) + abs(other.goal_y - unit.goal_y) < 1:
            unit.stuck_loops += 2 * loops  # an ally with the same goal has arrived
    fraction = loops / (loops + 2.3) * (clearance - distance) / distance
    return -dx * fraction, -dy * fraction


def compute_separation(game: Game, unit: Unit, step_distance: float, loops: float) -> tuple[int, float, float]:
    """List the neighbours to avoid in `game.obstacles`. Return their count and the separation force of the rest."""
    obstacle_count, push_x, push_y = 0, 0.0, 0.0
    for first_slot in range(game.first_player_slot & -BLOCK_SIZE, game.slots_used, BLOCK_SIZE):
        nearby_mask = get_neighbor_mask(game, unit, first_slot, step_distance)
        overlap_mask = get_neighbor_mask(game, unit, first_slot, -0.03) if nearby_mask else 0
        while nearby_mask:
            other = game.units[first_slot + get_lowest_bit_index(nearby_mask)]
            nearby_mask = nearby_mask & (nearby_mask - 1)
            obstacle_count = add_obstacle(
                game,
                obstacle_count,
                other.x - unit.x,
                other.y - unit.y,
                unit.radius + other.radius,
                is_obstacle(unit, other),
            )
        while overlap_mask:
            dx, dy = resolve_overlap(game, unit, game.units[first_slot + get_lowest_bit_index(overlap_mask)], loops)
            push_x, push_y, overlap_mask = push_x + dx, push_y + dy, overlap_mask & (overlap_mask - 1)
    if game.force_field_count and not unit.flags & flags.MASSIVE:
        for index in range(game.effect_count):
            effect = game.effects[index]
            dx, dy, clearance = float(effect.x - unit.x), float(effect.y - unit.y), float(effect.radius + unit.radius)
            distance = hypot(dx, dy)
            if effect.effect_type == FORCE_FIELD and distance < clearance + step_distance:
                obstacle_count = add_obstacle(game, obstacle_count, dx, dy, clearance, True)
                if distance < clearance - 0.03:
                    fraction = 4 * (clearance - distance) / (distance + 0.01)
                    push_x, push_y = push_x - (dx + 0.01) * fraction, push_y - dy * fraction
    force, max_force = hypot(push_x, push_y), min(0.2 * loops, 0.8)
    scale = max_force / force if force > max_force else 1.0
    return obstacle_count, push_x * scale, push_y * scale


def get_free_distance(game: Game, obstacle_count: int, dx: float, dy: float, step_distance: float) -> float:
    """The distance along (dx, dy), up to `step_distance`, before the first listed obstacle."""
    for index in range(obstacle_count):
        x, y, clearance = game.obstacles[3 * index], game.obstacles[3 * index + 1], game.obstacles[3 * index + 2]
        ahead, lateral = x * dx + y * dy, x * dy - y * dx
        if ahead > 0 and abs(lateral) < clearance - 0.02:
            step_distance = min(step_distance, max(ahead - math.sqrt(clearance * clearance - lateral * lateral), 0.0))
    return step_distance


def is_penetrating_obstacle(game: Game, obstacle_count: int, dx: float, dy: float) -> bool:
    """Whether the displacement (dx, dy), after sliding along a wall, goes deeper into a listed obstacle."""
    for index in range(obstacle_count):
        x, y, clearance = game.obstacles[3 * index], game.obstacles[3 * index + 1], game.obstacles[3 * index + 2]
        if hypot(x - dx, y - dy) < min(clearance - 0.05, hypot(x, y) - 1e-4):
            return True
    return False


def avoid_obstacles(
    game: Game, unit: Unit, obstacle_count: int, dx: float, dy: float, step_distance: float
) -> tuple[float, float]:
    """The free direction nearest to (dx, dy). A unit keeps its `avoidance_side` until that side is blocked."""
    if unit.avoidance_side == 0:
        lateral_sum = 0.0
        for index in range(obstacle_count):
            lateral_sum += game.obstacles[3 * index] * dy - game.obstacles[3 * index + 1] * dx
        unit.avoidance_side = 1 if lateral_sum > 0 else -1
    for _ in range(2):
        to_x, to_y = dx, dy
        for _ in range(5):
            to_x, to_y = (
                to_x * TURN_COS - to_y * TURN_SIN * unit.avoidance_side,
                to_y * TURN_COS + to_x * TURN_SIN * unit.avoidance_side,
            )
            if get_free_distance(game, obstacle_count, to_x, to_y, LOOKAHEAD_DISTANCE) >= LOOKAHEAD_DISTANCE:
                if can_step(game, unit, unit.x + to_x * step_distance, unit.y + to_y * step_distance):
                    return to_x, to_y
                break
        unit.avoidance_side = -unit.avoidance_side
    return 0.0, 0.0


def is_wall(game: Game, x: float, y: float) -> bool:
    """Whether a point, which may be outside the grid, is not pathable."""
    return not (is_on_map(game, x, y) and is_pathable(game, x, y))


def is_in_choke(game: Game, unit: Unit, dx: float, dy: float) -> bool:
    """Whether there is a wall within three cells on both sides of the direction (dx, dy)."""
    left = right = False
    for offset in range(1, 4):
        left = left or is_wall(game, unit.x - offset * dy, unit.y + offset * dx)
        right = right or is_wall(game, unit.x + offset * dy, unit.y - offset * dx)
    return left and right


def compute_displacement(
    game: Game, unit: Unit, dx: float, dy: float, step_distance: float, remaining_distance: float
) -> tuple[int, float, float]:
    """Return the number of listed obstacles, and the displacement that other units allow."""
    checks_obstacles = unit.in_contact or game.force_field_count > 0
    loops = min(unit.loops_since_separation, SEPARATION_INTERVAL)
    obstacle_count, push_x, push_y = compute_separation(
        game, unit, max(min(step_distance, MAX_STEP_DISTANCE), LOOKAHEAD_DISTANCE) * checks_obstacles, loops
    )
    unit.loops_since_separation = 0.0
    if get_free_distance(game, obstacle_count, dx, dy, LOOKAHEAD_DISTANCE) >= min(
        LOOKAHEAD_DISTANCE, remaining_distance - 0.07
    ):
        unit.avoidance_side = 0
    else:
        dx, dy = avoid_obstacles(game, unit, obstacle_count, dx, dy, min(step_distance, MAX_STEP_DISTANCE))
    if unit.speed_fraction < 1 and not is_in_choke(game, unit, dx, dy):
        unit.speed_fraction = 1.0  # outside a choke, a group spreads sideways instead of slowing
    free_distance = get_free_distance(game, obstacle_count, dx, dy, step_distance * unit.speed_fraction)
    total_distance = hypot(dx * free_distance + push_x, dy * free_distance + push_y) + 1e-6
    along_x, along_y = (dx * free_distance + push_x) / total_distance, (dy * free_distance + push_y) / total_distance
    # Separation must not push a unit through an enemy.
    if get_free_distance(game, obstacle_count, along_x, along_y, total_distance) < total_distance:
        return obstacle_count, dx * free_distance, dy * free_distance
    return obstacle_count, along_x * total_distance, along_y * total_distance


def slide_along_walls(game: Game, unit: Unit, dx: float, dy: float) -> None:
    """Move by (dx, dy). Where that is blocked, move along the wall."""
    substep_count = int(max(abs(dx), abs(dy)) / MAX_STEP_DISTANCE) + 1
    dx, dy = dx / substep_count, dy / substep_count
    for _ in range(substep_count):
        if can_step(game, unit, unit.x + dx, unit.y + dy):
            unit.x, unit.y = unit.x + dx, unit.y + dy
        else:
            unit.repath_at = min(unit.repath_at, game.loop + 8)
            unit.x += dx * (abs(dx) > abs(dy) and is_pathable(game, unit.x + dx, unit.y))
            unit.y += dy * is_pathable(game, unit.x, unit.y + dy)
            unit.x += dx * (abs(dx) <= abs(dy) and is_pathable(game, unit.x + dx, unit.y))
    set_position_clear_of_walls(game, unit, unit.x, unit.y)


def step_in_direction(
    game: Game, unit: Unit, dx: float, dy: float, step_distance: float, loops: float, remaining_distance: float
) -> None:
    """Take one step along the unit vector (dx, dy), as far as other units and walls allow."""
    x, y, obstacle_count, move_x, move_y = unit.x, unit.y, 0, dx * step_distance, dy * step_distance
    unit.loops_since_separation, unit.speed_fraction = unit.loops_since_separation + loops, 1.0
    if is_solid(unit) and (
        unit.in_contact or game.force_field_count > 0 or unit.loops_since_separation >= SEPARATION_INTERVAL / 2
    ):
        obstacle_count, move_x, move_y = compute_displacement(game, unit, dx, dy, step_distance, remaining_distance)
    slide_along_walls(game, unit, move_x, move_y)
    if is_penetrating_obstacle(game, obstacle_count, unit.x - x, unit.y - y):
        set_position(game, unit, x, y)
    forward_distance = (unit.x - x) * dx + (unit.y - y) * dy
    unit.stuck_loops = (
        max(unit.stuck_loops - 0.5 * loops, 0.0) if forward_distance > 0.3 * step_distance else unit.stuck_loops + loops
    )
    if obstacle_count or unit.speed_fraction < 1:  # blocking units may still move, so they never end the order
        unit.stuck_loops = min(unit.stuck_loops, MAX_STUCK_LOOPS / 2)


def update_waypoint(game: Game, unit: Unit, x: float, y: float, goal_half_size: float) -> None:
    """Recompute the unit's waypoint if it is reached, expired, or for another goal than (x, y)."""
    goal_half_size = max(goal_half_size, get_footprint_half_size_at(game, x, y))
    if game.loop >= unit.repath_at or abs(x - unit.goal_x) + abs(y - unit.goal_y) > 2:
        unit.has_direct_path = is_line_pathable(game, unit.x, unit.y, x, y, goal_half_size)
    elif unit.has_direct_path:
        unit.waypoint_x, unit.waypoint_y = x, y
        return
    elif abs(unit.waypoint_x - unit.x) + abs(unit.waypoint_y - unit.y) > 0.6:
        return
    else:
        unit.has_direct_path = is_line_pathable(game, unit.x, unit.y, x, y, goal_half_size)
    unit.goal_x, unit.goal_y, unit.repath_at = x, y, game.loop + 48
    unit.waypoint_x, unit.waypoint_y = (
        (x, y) if unit.has_direct_path else find_waypoint(game, unit.x, unit.y, x, y, goal_half_size)
    )


def move_toward(game: Game, unit: Unit, x: float, y: float, remaining_distance: float, goal_half_size: float) -> None:
    """Move up to `remaining_distance` toward (x, y), and advance `next_action_at` by the time taken."""
    now, speed = max(game.next_action_at[unit.slot], unit.turning_until), get_move_speed(game, unit)
    if now >= game.tick_end or not unit.flags & flags.MOBILE:
        game.next_action_at[unit.slot] = max(now, game.tick_end)
        return
    unit.immovable = False
    # A unit that is not in contact keeps the long tick during combat elsewhere.
    end_time = game.tick_end if unit.in_contact else max(game.tick_end, game.loop + game.tick)
    step_distance = min(speed * (end_time - now), remaining_distance)
    if unit.flags & flags.FLYING:
        unit.waypoint_x, unit.waypoint_y = x, y
    else:
        update_waypoint(game, unit, x, y, goal_half_size)
        waypoint_distance = hypot(unit.waypoint_x - unit.x, unit.waypoint_y - unit.y) + 0.3
        step_distance = min(
            step_distance, MAX_CONTACT_STEP_DISTANCE if unit.in_contact else max(waypoint_distance, MAX_STEP_DISTANCE)
        )
    distance = hypot(unit.waypoint_x - unit.x, unit.waypoint_y - unit.y) + 1e-6
    dx, dy = (unit.waypoint_x - unit.x) / distance, (unit.waypoint_y - unit.y) / distance
    loops = max(step_distance / speed, 0.25)
    game.next_action_at[unit.slot] = (
        max(end_time, game.tick_end) + 1e-4 if now + loops > end_time - 0.01 else now + loops
    )
    if game.next_action_at[unit.slot] > game.tick_end + 0.01:
        unit.turning_until = game.next_action_at[unit.slot]
    unit.velocity_x, unit.velocity_y = dx * speed, dy * speed
    if unit.flags & flags.FLYING:
        unit.x, unit.y = clamp_to_map(game, unit.x + dx * step_distance, unit.y + dy * step_distance)
    else:
        step_in_direction(game, unit, dx, dy, step_distance, loops, remaining_distance)


def move_to_point(game: Game, unit: Unit, x: float, y: float, max_distance: float) -> bool:
    """Move toward (x, y). Return True once the unit is within `max_distance` of it."""
    remaining_distance = hypot(x - unit.x, y - unit.y) - max_distance
    if remaining_distance > 0:
        move_toward(game, unit, x, y, remaining_distance + 0.04, 0.0)
    return remaining_distance <= 0


def move_to_unit(game: Game, unit: Unit, target: Unit, max_distance: float) -> bool:
    """Move toward `target`. Return True once the edge distance is at most `max_distance`."""
    remaining_distance = get_edge_distance(game, unit, target) - max_distance
    if remaining_distance > 0:
        move_toward(game, unit, target.x, target.y, remaining_distance + 0.06, get_footprint_half_size(game, target))
    return remaining_distance <= 0


def apply_separation(game: Game, unit: Unit) -> None:
    """Push a stationary unit away from the neighbours that overlap it."""
    loops = max(game.tick_end - game.next_action_at[unit.slot], 2.0 if unit.in_contact else SEPARATION_INTERVAL)
    game.next_action_at[unit.slot] += loops
    obstacle_count, dx, dy = compute_separation(game, unit, 0.3 * unit.in_contact, loops)
    force = hypot(dx, dy)
    unit.needs_separation = force > 0
    if unit.needs_separation:
        free_distance = get_free_distance(game, obstacle_count, dx / force, dy / force, force) / force
        x, y = unit.x, unit.y
        slide_along_walls(game, unit, dx * free_distance, dy * free_distance)
        if is_penetrating_obstacle(game, obstacle_count, unit.x - x, unit.y - y):
            set_position(game, unit, x, y)
        unit.needs_separation = abs(unit.x - x) + abs(unit.y - y) > 0.008 * loops
        unit.anchor_x, unit.anchor_y = unit.anchor_x + unit.x - x, unit.anchor_y + unit.y - y


def teleport_unit(game: Game, unit: Unit, x: float, y: float) -> None:
    """Move `unit` at once to the nearest point to (x, y) that it can occupy. It keeps its orders."""
    interrupt_action(game, unit)
    x, y = clamp_to_map(game, x, y)
    if not unit.flags & flags.FLYING:
        x, y = find_nearest_clear_point(game, x, y, BLOCKED)
    set_position(game, unit, x, y)
    unit.anchor_x, unit.anchor_y, unit.repath_at, unit.needs_separation = x, y, 0.0, True
    game.vision_stale = True
    wake_idle_unit(game, unit)
