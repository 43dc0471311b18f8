"""A unit's current order and its queue. The cost is charged on assignment, and refunded if the order is dropped."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import AbilityData, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType, is_basic, is_harvest, is_timed
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.collision import interpolate_position, set_position
from sim.engine.grid import BLOCKED, find_nearest_clear_point
from sim.engine.results import ActionResult
from sim.engine.state import (
    MAX_ACTION_ERRORS,
    MAX_QUEUED_ORDERS,
    Game,
    Order,
    OrderPhase,
    Unit,
    get_type_data,
    get_unit,
)


def get_order_ability(game: Game, unit: Unit, order: Order) -> AbilityData:
    return game.data_tables[unit.owner].abilities[order.ability]


def charge_cost(game: Game, owner: int, ability: AbilityData, fraction: float) -> None:
    """Charge `fraction` of the ability's cost. A negative fraction is a refund."""
    if not game.cheats.free and ability.minerals + ability.gas > 0:
        player = game.players[owner]
        player.minerals -= fraction * ability.minerals
        player.gas -= fraction * ability.gas
        player.spent_minerals += fraction * ability.minerals
        player.spent_gas += fraction * ability.gas


def write_order(order: Order, ability: int, ability_type: int, target: int, x: float, y: float) -> None:
    order.ability, order.ability_type, order.target, order.x, order.y = ability, ability_type, target, x, y
    order.started, order.elapsed_loops = False, 0.0


def copy_order(order: Order, source: Order) -> None:
    write_order(order, source.ability, source.ability_type, source.target, source.x, source.y)
    order.started, order.elapsed_loops = source.started, source.elapsed_loops


def refund_order(game: Game, unit: Unit, order: Order) -> None:
    ability = get_order_ability(game, unit, order)
    if order.ability_type == AbilityType.RESEARCH:
        game.players[unit.owner].upgrades[ability.product] = UpgradeState.NOT_STARTED
    # Once placed, only cancelling the structure gives a refund.
    if not (order.started and (order.ability_type == AbilityType.BUILD or order.ability_type == AbilityType.ADD_ON)):
        charge_cost(game, unit.owner, ability, -0.75 if order.ability_type == AbilityType.MORPH else -1.0)


def begin_order(game: Game, unit: Unit, start_time: float) -> None:
    """Reset the unit's per-order state for the order in `unit.order`."""
    if unit.phase == OrderPhase.CHANNELING:
        unit.active_effect = 0
    unit.phase, unit.target, unit.stuck_loops, unit.repath_at = OrderPhase.WALKING, 0, 0.0, 0.0
    unit.winding_up, unit.needs_separation = False, True
    unit.immovable = unit.order.ability_type == AbilityType.HOLD or not unit.flags & flags.MOBILE
    unit.retarget_at, unit.anchor_x, unit.anchor_y = 0.0, unit.x, unit.y
    game.next_action_at[unit.slot] = start_time
    if is_timed(unit.order.ability_type):
        unit.production_updated_at = game.next_production_at[unit.slot] = start_time
    set_position(game, unit, unit.x, unit.y)


def stop_mining(game: Game, unit: Unit) -> None:
    """End an interpolated move, and release the unit's reservation at its resource."""
    interpolate_position(game, unit)
    if unit.interpolating:
        unit.x, unit.y = find_nearest_clear_point(game, unit.x, unit.y, BLOCKED)
    unit.interpolating = False
    if unit.order.ability_type == AbilityType.GATHER and (
        unit.phase == OrderPhase.WAITING or unit.phase == OrderPhase.HARVESTING
    ):
        resource = get_unit(game, unit.order.target)
        if resource.reserved_until == unit.reserved_until:
            resource.reserved_until = game.next_action_at[unit.slot] if unit.phase == OrderPhase.WAITING else game.loop
        unit.flags |= get_type_data(game, unit).flags & flags.LAYERS


def interrupt_action(game: Game, unit: Unit) -> None:
    """Abandon the unit's attack, mining phase or construction. It keeps its orders."""
    stop_mining(game, unit)
    unit.winding_up = False
    if unit.order.ability_type == AbilityType.BUILD and unit.target:
        unit.order.target, unit.target = unit.target, 0
    if is_harvest(unit.order.ability_type):
        unit.phase, game.next_action_at[unit.slot] = OrderPhase.WALKING, game.loop


def clear_orders(game: Game, unit: Unit) -> None:
    stop_mining(game, unit)
    refund_order(game, unit, unit.order)
    for index in range(unit.queue_length):
        refund_order(game, unit, game.queues[unit.slot].orders[index])
    game.counts_stale |= not is_basic(unit.order.ability_type) or unit.queue_length > 0
    unit.queue_length = 0
    write_order(unit.order, 0, AbilityType.IDLE, 0, 0.0, 0.0)


def start_next_order(game: Game, unit: Unit, start_time: float) -> None:
    """End the current order, and begin the next queued one, or become idle."""
    game.counts_stale |= not is_basic(unit.order.ability_type) or unit.queue_length > 0
    # The unit has transformed, and no longer has this ability.
    while unit.queue_length and not get_exact_ability(unit, game.queues[unit.slot].orders[0].ability):
        refund_order(game, unit, game.queues[unit.slot].orders[0])
        remove_queued_order(game, unit, 0)
    if unit.queue_length:
        copy_order(unit.order, game.queues[unit.slot].orders[0])
        remove_queued_order(game, unit, 0)
    else:
        write_order(unit.order, 0, AbilityType.IDLE, 0, 0.0, 0.0)
    begin_order(game, unit, start_time)


def remove_queued_order(game: Game, unit: Unit, index: int) -> None:
    queue = game.queues[unit.slot].orders
    unit.queue_length -= 1
    for position in range(index, unit.queue_length):
        copy_order(queue[position], queue[position + 1])


def fail_order(game: Game, unit: Unit, result: ActionResult) -> None:
    player = game.players[unit.owner]
    if player.action_error_count < MAX_ACTION_ERRORS:
        error = player.action_errors[player.action_error_count]
        error.handle, error.ability, error.result = unit.handle, unit.order.ability, result
        player.action_error_count += 1
    refund_order(game, unit, unit.order)
    start_next_order(game, unit, max(game.next_action_at[unit.slot], game.tick_end))


def assign_order(
    game: Game, unit: Unit, ability: int, target: int, x: float, y: float, queued: bool, start_time: float
) -> None:
    """Replace the unit's orders, or append to them if `queued` or if the current order is timed."""
    ability_type = game.data_tables[unit.owner].abilities[ability].ability_type
    game.counts_stale |= not is_basic(ability_type)
    if is_timed(unit.order.ability_type) or (
        queued and unit.order.ability_type != AbilityType.IDLE and unit.order.ability_type != AbilityType.HOLD
    ):
        if not queued and not is_timed(ability_type) and unit.order.ability_type == AbilityType.TRANSFORM:
            for index in range(unit.queue_length):
                refund_order(game, unit, game.queues[unit.slot].orders[index])
            unit.queue_length = 0
        if unit.queue_length < MAX_QUEUED_ORDERS:
            write_order(game.queues[unit.slot].orders[unit.queue_length], ability, ability_type, target, x, y)
            unit.queue_length += 1
    else:
        clear_orders(game, unit)
        write_order(unit.order, ability, ability_type, target, x, y)
        begin_order(game, unit, start_time)
