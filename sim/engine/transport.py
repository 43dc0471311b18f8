"""Bunkers and transports."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import MOVE
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import BUNKER, UNIT_TYPES
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.buffs import apply_status
from sim.engine.grid import BLOCKED, find_nearest_clear_point, get_edge_distance, is_pathable
from sim.engine.movement import MAX_STUCK_LOOPS, move_to_point, move_to_unit
from sim.engine.orders import assign_order, begin_order, clear_orders, get_order_ability, start_next_order
from sim.engine.production import send_to_rally
from sim.engine.results import ActionResult
from sim.engine.state import MAX_UNITS, Game, Unit, get_type_data, get_unit
from sim.engine.units import kill_unit

SCV = UNIT_TYPE["SCV"]
BUNKER_RANGE_BONUS = 1.0
NYDUS_UNLOAD_INTERVAL = 8.0
CANNOT_BOARD = statuses.STUNNED | statuses.CONTROLLED | statuses.HALLUCINATED


def is_command_center(game: Game, transport: Unit) -> bool:
    return UNIT_TYPES[get_type_data(game, transport).unit_alias].flags & flags.TOWNHALL != 0


def can_load(game: Game, unit: Unit, transport: Unit) -> bool:
    size, space = get_type_data(game, unit).cargo_size, get_type_data(game, transport).cargo_space
    is_accepted = transport.unit_type != BUNKER or (unit.flags & flags.BIOLOGICAL != 0 and size <= 2)
    if is_command_center(game, transport):  # only the workers that Load All has called
        is_accepted = unit.order.ability_type == AbilityType.MOVE and unit.order.started
    is_available = (
        unit.owner == transport.owner
        and transport.build_progress == 1
        and unit.build_progress == 1
        and not unit.transport
        and not (unit.status | transport.status) & CANNOT_BOARD
        and not unit.flags & flags.BURROWED
    )
    return (
        size > 0
        and transport.cargo_used + size <= space
        and is_accepted
        and is_available
        and unit.flags & flags.MOBILE != 0
    )


def load_passenger(game: Game, unit: Unit, transport: Unit) -> None:
    """A passenger has no target layer, so it cannot be attacked. In a Bunker it attacks from the Bunker's edge."""
    clear_orders(game, unit)
    unit.transport, transport.cargo_used = transport.handle, transport.cargo_used + get_type_data(game, unit).cargo_size
    unit.flags &= ~(flags.LAYERS | flags.MOBILE)
    unit.target_layers = unit.target_layers if transport.unit_type == BUNKER and not unit.flags & flags.WORKER else 0
    unit.x = transport.x
    unit.y = transport.y
    unit.radius = transport.radius + BUNKER_RANGE_BONUS
    unit.visible = False
    unit.targetable = False
    begin_order(game, unit, game.tick_end)


def call_workers(game: Game, transport: Unit, radius: float) -> None:
    """Order as many SCVs within `radius` into a Command Center as it has room for."""
    free_space = get_type_data(game, transport).cargo_space - transport.cargo_used
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        is_worker = (
            unit.unit_type == SCV and unit.owner == transport.owner and unit.flags & flags.GROUND and unit.hp > 0
        )
        if is_worker and free_space > 0 and unit.order.ability_type != AbilityType.BUILD:
            if get_edge_distance(game, unit, transport) <= radius:
                order_boarding(game, unit, transport)
                free_space -= 1


def order_boarding(game: Game, unit: Unit, transport: Unit) -> None:
    assign_order(
        game, unit, get_exact_ability(unit, MOVE), transport.handle, transport.x, transport.y, False, game.loop
    )
    unit.order.started = unit.order.ability_type == AbilityType.MOVE or unit.order.started


def find_passenger(game: Game, transport: Unit) -> Unit:
    """A passenger of `transport`, or of the Nydus network that it belongs to; or the null unit."""
    for slot in range(
        game.first_player_slot, game.slots_used if transport.cargo_used or transport.flags & flags.NYDUS else 0
    ):
        unit = game.units[slot]
        if unit.transport and unit.hp > 0:
            is_shared = (
                transport.flags & get_unit(game, unit.transport).flags & flags.NYDUS and unit.owner == transport.owner
            )
            if is_shared or unit.transport == transport.handle:
                return unit
    return game.units[0]


def unload_passenger(game: Game, unit: Unit, transport: Unit) -> None:
    type_data = get_type_data(game, unit)
    game.units[unit.transport & (MAX_UNITS - 1)].cargo_used -= type_data.cargo_size
    unit.transport, unit.flags = 0, type_data.flags
    unit.target_layers, unit.radius = type_data.target_layers, type_data.radius
    unit.x, unit.y = find_nearest_clear_point(game, transport.x, transport.y, BLOCKED)
    apply_status(game, unit)
    begin_order(game, unit, game.tick_end)


def unload_passengers(game: Game, transport: Unit, passengers_survive: bool) -> None:
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.transport == transport.handle and unit.hp > 0:
            unload_passenger(game, unit, transport)
            if not passengers_survive:
                kill_unit(game, unit, True)


def can_unload(game: Game, transport: Unit) -> bool:
    is_over_ground = not transport.flags & flags.FLYING or is_pathable(game, transport.x, transport.y)
    return transport.slot != 0 and is_over_ground and not transport.status & statuses.STUNNED


def unload_in_place(game: Game, transport: Unit) -> None:
    if can_unload(game, transport):
        unload_passengers(game, transport, True)


def request_unload(game: Game, unit: Unit, selected: Unit) -> ActionResult:
    """Unload one passenger at once. It leaves through `selected` if both are in a Nydus network."""
    transport = get_unit(game, unit.transport)
    if transport.flags & selected.flags & flags.NYDUS and selected.owner == unit.owner and selected.build_progress == 1:
        transport = selected
    if not can_unload(game, transport):
        return ActionResult.ERROR
    unload_passenger(game, unit, transport)
    return ActionResult.SUCCESS


def release_cargo(game: Game, transport: Unit) -> None:
    """Handle the passengers of a transport that has died. Those of a Nydus structure survive while another stands."""
    for slot in range(game.first_player_slot, game.slots_used if transport.flags & flags.NYDUS else 0):
        other = game.units[slot]
        if other.flags & flags.NYDUS and other.owner == transport.owner and other.hp > 0 and other.build_progress == 1:
            for passenger_slot in range(game.first_player_slot, game.slots_used):
                passenger = game.units[passenger_slot]
                if passenger.transport == transport.handle and passenger.flags:
                    passenger.transport, passenger.x, passenger.y = other.handle, other.x, other.y
                    other.cargo_used += get_type_data(game, passenger).cargo_size
            return
    unload_passengers(game, transport, not transport.flags & (flags.FLYING | flags.NYDUS))


def run_load_order(game: Game, transport: Unit) -> None:
    """A transport flies to its passenger. One that cannot move orders the passenger to come instead."""
    unit, now = get_unit(game, transport.order.target), game.next_action_at[transport.slot]
    load_range = get_order_ability(game, transport, transport.order).range
    if not can_load(game, unit, transport) or unit.stuck_loops > MAX_STUCK_LOOPS:
        start_next_order(game, transport, now)
    elif not transport.flags & flags.MOBILE and get_edge_distance(game, transport, unit) > load_range:
        order_boarding(game, unit, transport)
        start_next_order(game, transport, now)
    elif move_to_unit(game, transport, unit, load_range):
        load_passenger(game, unit, transport)


def run_unload_order(game: Game, transport: Unit) -> None:
    passenger = find_passenger(game, transport) if transport.flags & flags.NYDUS else game.units[0]
    if passenger.slot:
        unload_passenger(game, passenger, transport)
        send_to_rally(game, passenger, transport.rally, game.next_action_at[transport.slot])
        game.next_action_at[transport.slot] += NYDUS_UNLOAD_INTERVAL
    elif not transport.flags & flags.MOBILE or move_to_point(
        game, transport, transport.order.x, transport.order.y, 0.5
    ):
        unload_in_place(game, transport)
        start_next_order(game, transport, game.next_action_at[transport.slot])
