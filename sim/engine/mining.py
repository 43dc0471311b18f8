"""Mining. A worker reserves a turn at a resource, and is updated only between the phases of a trip."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import GATHER
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.unit_types import MULE
from broodmind_core.utils.geometry import clamp, hypot
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.grid import (
    get_center_distance,
    get_edge_distance,
    get_footprint_half_size,
    is_line_pathable,
    is_pathable,
)
from sim.engine.movement import MAX_STUCK_LOOPS, get_move_speed, move_toward
from sim.engine.orders import start_next_order
from sim.engine.state import Game, OrderPhase, Unit, get_type_data, get_unit
from sim.engine.units import BASE_RADIUS, kill_unit

MINERAL_LOOPS, GAS_LOOPS, MULE_DURATION_FACTOR = 44.576, 31.696, 2.05
RETURN_DELAY = 8.0
# Workers have no acceleration. These two delays replace it, and are fitted to recorded incomes. As in the game, a new
# order cancels the braking delay, but not the turning delay.
TURNING_LOOPS, BRAKING_LOOPS = 13.0, 6.9
ARRIVAL_DISTANCE = 0.25
MAX_WAIT_LOOPS = 14.0  # a worker that would wait longer looks for a free mineral field


def find_nearest_townhall(game: Game, owner: int, x: float, y: float) -> Unit:
    best, min_distance = game.units[0], 1e9
    for slot in range(game.first_player_slot, game.slots_used):
        townhall = game.units[slot]
        if (
            townhall.flags & flags.TOWNHALL
            and townhall.owner == owner
            and townhall.build_progress == 1
            and townhall.hp > 0
        ):
            if hypot(townhall.x - x, townhall.y - y) < min_distance:
                best, min_distance = townhall, hypot(townhall.x - x, townhall.y - y)
    return best


def find_nearest_mineral_field(game: Game, x: float, y: float, max_distance: float) -> Unit:
    best = game.units[0]
    for slot in range(1, game.slots_used):
        mineral_field = game.units[slot]
        if (
            mineral_field.flags & flags.MINERAL
            and mineral_field.hp > 0
            and hypot(mineral_field.x - x, mineral_field.y - y) < max_distance
        ):
            best, max_distance = mineral_field, hypot(mineral_field.x - x, mineral_field.y - y)
    return best


def move_harvester(game: Game, unit: Unit, target: Unit) -> bool:
    """Move toward a resource or a townhall. Return True on arrival."""
    if unit.phase == OrderPhase.ARRIVED:
        unit.phase, unit.stuck_loops = OrderPhase.WALKING, 0.0
        return True
    distance, now = get_edge_distance(game, unit, target), game.next_action_at[unit.slot]
    if distance <= ARRIVAL_DISTANCE:
        return True
    if distance < 7:
        # The nearest point of a mineral field is the goal.
        half_x, half_y = (0.9, 0.45) if target.flags & flags.MINERAL else (0.0, 0.0)
        dx = clamp(unit.x, target.x - half_x, target.x + half_x) - unit.x
        dy = clamp(unit.y, target.y - half_y, target.y + half_y) - unit.y
        fraction = (distance - 0.05) / hypot(dx, dy)
        x, y = unit.x + dx * fraction, unit.y + dy * fraction
        if is_pathable(game, x, y) and (distance < 1.5 or is_line_pathable(game, unit.x, unit.y, x, y, 0.6)):
            loops = max(unit.turning_until - now, 0.0) + distance / get_move_speed(game, unit) + BRAKING_LOOPS
            unit.waypoint_x = x
            unit.waypoint_y = y
            unit.velocity_x = (x - unit.x) / loops
            unit.velocity_y = (y - unit.y) / loops
            unit.interpolating, unit.phase, unit.repath_at = True, OrderPhase.ARRIVED, 0.0
            game.next_action_at[unit.slot] = now + loops
            return False
    move_toward(game, unit, target.x, target.y, distance, get_footprint_half_size(game, target))
    return distance < 1.2 and unit.stuck_loops > 0


def find_free_mineral_field(game: Game, unit: Unit, occupied_field: Unit) -> Unit:
    """The nearest free mineral field of the same base, or `occupied_field` if there is none."""
    best = occupied_field
    min_distance = 1e9
    townhall = get_unit(game, unit.linked_unit)
    now = game.next_action_at[unit.slot]
    mineral_field = game.units[occupied_field.next_mineral_field]
    while mineral_field.slot != occupied_field.slot:
        distance = get_center_distance(unit, mineral_field)
        if (
            mineral_field.reserved_until <= now
            and mineral_field.turning_until <= now
            and distance < min_distance
            and mineral_field.hp > 0
        ):
            if get_center_distance(mineral_field, townhall) < BASE_RADIUS:
                best, min_distance = mineral_field, distance
        mineral_field = game.units[mineral_field.next_mineral_field]
    if best.slot != occupied_field.slot:
        # Reserves the field until the worker arrives.
        best.turning_until = now + min_distance / get_move_speed(game, unit)
    return best


def reserve_resource(game: Game, unit: Unit, resource: Unit) -> None:
    now = game.next_action_at[unit.slot]
    if unit.unit_type == MULE:  # a MULE mines a field at the same time as a worker
        unit.phase = OrderPhase.HARVESTING
        unit.reserved_until = -1.0
        game.next_action_at[unit.slot] = now + MULE_DURATION_FACTOR * MINERAL_LOOPS
        return
    if resource.flags & flags.MINERAL and resource.reserved_until > now + MAX_WAIT_LOOPS:
        other = find_free_mineral_field(game, unit, resource)
        if other.slot != resource.slot:
            unit.order.target, unit.order.x, unit.order.y = other.handle, other.x, other.y
            return
    game.next_action_at[unit.slot] = max(now, resource.reserved_until)
    unit.reserved_until = game.next_action_at[unit.slot] + (
        MINERAL_LOOPS if resource.flags & flags.MINERAL else GAS_LOOPS
    )
    unit.phase, resource.reserved_until = OrderPhase.WAITING, unit.reserved_until


def collect_resources(game: Game, unit: Unit, resource: Unit) -> None:
    unit.carries_gas, unit.last_resource = resource.flags & flags.GAS_BUILDING != 0, resource.handle
    if unit.carries_gas:
        amount = 8 if get_unit(game, resource.linked_unit).flags & flags.RICH else 4
    else:
        amount = 25 if unit.unit_type == MULE else 7 if resource.flags & flags.RICH else 5
        game.next_action_at[unit.slot] += RETURN_DELAY
    unit.carried_amount = min(amount, resource.resource_amount)
    resource.resource_amount -= unit.carried_amount
    unit.phase, unit.turning_until = OrderPhase.WALKING, game.next_action_at[unit.slot] + TURNING_LOOPS
    if resource.resource_amount == 0 and not unit.carries_gas:
        kill_unit(game, resource, False)


def deliver_resources(game: Game, unit: Unit) -> bool:
    """Carry resources toward a townhall. Return True once they are delivered."""
    townhall = get_unit(game, unit.linked_unit)
    if unit.phase == OrderPhase.WALKING and not (
        townhall.flags & flags.TOWNHALL and get_center_distance(unit, townhall) < BASE_RADIUS
    ):
        townhall = find_nearest_townhall(game, unit.owner, unit.x, unit.y)
        unit.linked_unit = townhall.handle
    if not townhall.slot:
        unit.phase = OrderPhase.WALKING
        game.next_action_at[unit.slot] += 16
    elif move_harvester(game, unit, townhall):
        player = game.players[unit.owner]
        if unit.carries_gas:
            player.gas += unit.carried_amount * player.income
            player.collected_gas += unit.carried_amount * player.income
        else:
            player.minerals += unit.carried_amount * player.income
            player.collected_minerals += unit.carried_amount * player.income
        unit.carried_amount = 0
        unit.turning_until = game.next_action_at[unit.slot] + TURNING_LOOPS
        game.last_progress_loop = game.loop
        return True
    return False


def run_gather_order(game: Game, unit: Unit) -> None:
    resource, order = get_unit(game, unit.order.target), unit.order
    if unit.phase == OrderPhase.HARVESTING:
        unit.flags |= get_type_data(game, unit).flags & flags.LAYERS
    if not order.started:
        order.started, game.counts_stale = True, True
        unit.linked_unit = find_nearest_townhall(game, unit.owner, order.x, order.y).handle
    if unit.carried_amount and unit.carries_gas == (resource.flags & flags.GAS_BUILDING != 0):
        if deliver_resources(game, unit) and unit.queue_length:
            start_next_order(game, unit, game.next_action_at[unit.slot])
    elif not resource.slot or resource.resource_amount == 0 or unit.stuck_loops > MAX_STUCK_LOOPS:
        other = find_nearest_mineral_field(
            game, order.x, order.y, 0.0 if unit.carries_gas or resource.slot else BASE_RADIUS
        )
        order.target, unit.phase, game.counts_stale = other.handle, OrderPhase.WALKING, True
        if not other.slot:
            start_next_order(game, unit, game.next_action_at[unit.slot])
    elif unit.phase == OrderPhase.HARVESTING:
        collect_resources(game, unit, resource)
    elif unit.phase == OrderPhase.WAITING:
        unit.phase, game.next_action_at[unit.slot] = OrderPhase.HARVESTING, unit.reserved_until
        if resource.flags & flags.GAS_BUILDING:
            unit.flags &= ~flags.LAYERS
    elif move_harvester(game, unit, resource):
        if resource.build_progress == 1:
            reserve_resource(game, unit, resource)
        else:
            game.next_action_at[unit.slot] += 8


def run_return_order(game: Game, unit: Unit) -> None:
    """Deliver the carried resources. The order's target is the resource at which mining then resumes."""
    if unit.carried_amount == 0 or deliver_resources(game, unit):
        if unit.queue_length or not get_unit(game, unit.order.target).slot:
            start_next_order(game, unit, game.next_action_at[unit.slot])
        else:
            unit.order.ability_type, unit.order.ability, game.counts_stale = (
                AbilityType.GATHER,
                get_exact_ability(unit, GATHER),
                True,
            )
