"""Encodes the orders and rally points of the client's own units."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, ATTACK, RETURN
from broodmind_core.gamedata.ability_types import AbilityType, TargetType, is_harvest, is_timed
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE
from broodmind_core.utils.primitives import take
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.state import GRID_SIZE, Game, Order, Rally, Unit, get_unit
from sim.server.ability_ids import GAME_IDS
from sim.server.encoding.fields import OrderField, PointField, RallyField, UnitField
from sim.server.encoding.view import ClientView
from sim.server.encoding.wire import Writer, begin_message, end_message, write_float, write_integer
from sim.server.tags import LIVE_TAG

EGG, SIEGED_TANK, BURROWED_LURKER = (UNIT_TYPE[name] for name in ("Egg", "SiegeTankSieged", "LurkerMPBurrowed"))
SIEGE, BURROW_LURKER = ABILITY["SIEGEMODE_SIEGEMODE"], ABILITY["BURROWDOWN_LURKER"]


def write_point(writer: Writer, field: int, x: float, y: float, z: float) -> None:
    start = begin_message(writer, field)
    write_float(writer, PointField.X, x)
    write_float(writer, PointField.Y, y)
    write_float(writer, PointField.Z, z)
    end_message(writer, start)


def get_ground_height(game: Game, x: float, y: float) -> float:
    return (game.height[int(y) * GRID_SIZE + int(x)] - 127) / 8


def is_fogged_neutral(game: Game, view: ClientView, handle: int) -> bool:
    slot = get_unit(game, handle).slot
    return 0 < slot < game.first_player_slot and view.neutrals[slot].snapshot_tag != 0


def is_producing(unit: Unit, order: Order) -> bool:
    """Whether `order` is training or research. The game reports no progress for a morph, a cocoon or an add-on."""
    return (
        order.ability_type == AbilityType.TRAIN or order.ability_type == AbilityType.RESEARCH or unit.unit_type == EGG
    )


def write_implied_order(writer: Writer, ability: int, target_handle: int) -> None:
    """Write an order that is not in the unit's queue. It has no target if `target_handle` is 0."""
    start = begin_message(writer, UnitField.ORDERS)
    write_integer(writer, OrderField.ABILITY_ID, ABILITIES[ability].id)
    if target_handle:
        write_integer(writer, OrderField.TARGET_UNIT_TAG, LIVE_TAG | target_handle)
    end_message(writer, start)


def write_order(writer: Writer, game: Game, view: ClientView, unit: Unit, order: Order) -> None:
    ability, snapshot = ABILITIES[order.ability], view.ordered_snapshots[unit.slot]
    targets_snapshot = snapshot.tag != 0 and snapshot.x == order.x and snapshot.y == order.y
    start = begin_message(writer, UnitField.ORDERS)
    write_integer(writer, OrderField.ABILITY_ID, GAME_IDS[unit.unit_type, order.ability])
    if is_timed(order.ability_type):
        if is_producing(unit, order):
            write_float(writer, OrderField.PROGRESS, min(order.elapsed_loops / ability.loops, 1.0))
    elif targets_snapshot and (not order.target or is_fogged_neutral(game, view, order.target)):
        write_integer(writer, OrderField.TARGET_UNIT_TAG, snapshot.tag)
    elif order.target:
        write_integer(writer, OrderField.TARGET_UNIT_TAG, LIVE_TAG | order.target)
    elif not ability.target_types & TargetType.NONE:
        write_point(writer, OrderField.TARGET_WORLD_SPACE_POS, order.x, order.y, 0.0)
    end_message(writer, start)


def write_orders(writer: Writer, game: Game, view: ClientView, unit: Unit) -> None:
    """A sieged Tank or a burrowed Lurker first shows the order that made it so; static defence, its attack last."""
    if unit.flags & flags.DEPOT:
        return  # it shows no order even while it lowers
    if unit.unit_type == SIEGED_TANK or unit.unit_type == BURROWED_LURKER:
        write_implied_order(writer, SIEGE if unit.unit_type == SIEGED_TANK else BURROW_LURKER, 0)
    if unit.carried_amount and is_harvest(unit.order.ability_type):
        write_implied_order(writer, get_exact_ability(unit, RETURN), unit.linked_unit)
    elif unit.order.ability_type != AbilityType.IDLE:
        write_order(writer, game, view, unit, unit.order)
    for order in take(game.queues[unit.slot].orders, unit.queue_length):
        write_order(writer, game, view, unit, order)
    is_static_defense = unit.flags & flags.STRUCTURE != 0 and unit.target_layers != 0
    if is_static_defense and unit.order.ability_type != AbilityType.ATTACK and get_unit(game, unit.target).slot:
        write_implied_order(writer, get_exact_ability(unit, ATTACK), unit.target)


def write_rally(writer: Writer, game: Game, view: ClientView, rally: Rally) -> None:
    """A target that is gone or under fog has the tag 2**32, which no unit has."""
    if rally.x:
        start = begin_message(writer, UnitField.RALLY_TARGETS)
        write_point(writer, RallyField.POINT, rally.x, rally.y, 0.0)
        if rally.target:
            handle = 0 if is_fogged_neutral(game, view, rally.target) else get_unit(game, rally.target).handle
            write_integer(writer, RallyField.TAG, LIVE_TAG | handle)
        end_message(writer, start)
