"""Encodes an `Observation`: which units the client is shown, the deaths among them, and its player's state."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import UPGRADE_COUNT
from broodmind_core.gamedata.unit_types import LARVA, WARP_GATE
from broodmind_core.gamedata.upgrades import UPGRADE_IDS
from broodmind_core.utils.primitives import take
from sim.engine.grid import BLOCKED, get_cell_index
from sim.engine.state import GRID_SIZE, MAX_UNITS, NEUTRAL, Game, Order, Unit, get_type_data, get_unit
from sim.players.fog import VISIBLE
from sim.players.slots import Fog
from sim.server.encoding.fields import (
    CommonField,
    EventField,
    ObservationField,
    PlayerField,
    PowerSourceField,
    RawField,
)
from sim.server.encoding.orders import get_ground_height, write_point
from sim.server.encoding.units import write_placeholder, write_snapshot, write_unit
from sim.server.encoding.view import ClientView
from sim.server.encoding.wire import Writer, begin_message, end_message, write_float, write_integer
from sim.server.tags import FIRST_SNAPSHOT_TAG, HANDLE_MASK, LIVE_TAG


def update_known_cells(game: Game, view: ClientView, fog: Fog) -> None:
    """Cells under fog keep their last seen values."""
    for cell in range(view.height * GRID_SIZE):
        is_visible = fog.cells[cell] == VISIBLE
        view.creep[cell] = int(game.creep[cell] > 0) if is_visible else int(view.creep[cell])
        view.pathable[cell] = int(game.ground[cell] & BLOCKED == 0) if is_visible else int(view.pathable[cell])


def create_snapshot_tag(view: ClientView, handle: int) -> int:
    """As in the game, a unit gets a new tag each time that it returns to the fog."""
    view.snapshot_serial += 1
    return FIRST_SNAPSHOT_TAG + (view.snapshot_serial << 32) | handle


def write_drone_deaths(writer: Writer, game: Game, view: ClientView) -> None:
    """A Drone that becomes a structure is reported dead only once the structure is finished or gone."""
    for slot in range(game.first_player_slot, MAX_UNITS):
        unit = game.units[slot]
        is_unfinished = slot < game.slots_used and unit.hp > 0 and unit.owner == view.owner and unit.build_progress < 1
        drone = unit.source_drone if is_unfinished else 0
        if view.source_drones[slot] and view.source_drones[slot] != drone:
            write_integer(writer, EventField.DEAD_UNITS, LIVE_TAG | view.source_drones[slot])
        if view.reported_handles[drone % MAX_UNITS] == drone:
            view.reported_handles[drone % MAX_UNITS] = 0
        view.source_drones[slot] = drone


def write_deaths(writer: Writer, game: Game, view: ClientView) -> None:
    start = begin_message(writer, RawField.EVENT)
    write_drone_deaths(writer, game, view)
    for slot in range(MAX_UNITS):
        handle, view.reported_handles[slot] = view.reported_handles[slot], 0
        if handle and not get_unit(game, handle).slot:
            write_integer(writer, EventField.DEAD_UNITS, LIVE_TAG | handle)
    end_message(writer, start)


def is_listed(view: ClientView, unit: Unit) -> bool:
    """Whether a living unit that is not one of the map's is listed. One inside another unit has no layer."""
    if unit.owner == view.owner:
        return unit.flags & (flags.LAYERS | flags.INVULNERABLE) != 0
    hidden_flags = flags.BURROWED | (0 if view.shows_cloaked else flags.CLOAKED)
    return unit.targetable or (unit.visible and not unit.flags & hidden_flags)


def write_live_units(writer: Writer, game: Game, view: ClientView, is_own: bool) -> None:
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and (unit.owner == view.owner) == is_own:
            if is_listed(view, unit):
                write_unit(writer, game, view, unit)
            if is_own or is_listed(view, unit):
                view.reported_handles[slot] = unit.handle


def update_known_neutrals(game: Game, view: ClientView, fog: Fog) -> None:
    """The map's neutral units are all known from the start, and stay known under fog until seen to be gone."""
    for slot in range(1, game.first_player_slot):
        known = view.neutrals[slot]
        if fog.cells[get_cell_index(known.x, known.y)] == VISIBLE:
            known.snapshot_tag, known.handle = 0, get_unit(game, known.handle).handle
        elif known.handle and not known.snapshot_tag:
            known.snapshot_tag = create_snapshot_tag(view, known.handle)


def write_neutrals(writer: Writer, game: Game, view: ClientView) -> None:
    for slot in range(1, game.first_player_slot):
        known = view.neutrals[slot]
        if known.snapshot_tag:
            write_snapshot(writer, game, view, known.snapshot_tag, known.unit_type, NEUTRAL, known.x, known.y, 1.0)
        elif known.handle:
            write_unit(writer, game, view, game.units[slot])
            view.reported_handles[slot] = known.handle


def get_snapshot_tag(view: ClientView, handle: int) -> int:
    for tag in take(view.snapshot_tags, view.snapshot_count):
        if tag & HANDLE_MASK == handle:
            return tag
    return create_snapshot_tag(view, handle)


def write_enemy_snapshots(writer: Writer, game: Game, view: ClientView) -> None:
    player, count = game.players[view.owner], 0
    for snapshot in take(player.snapshots, player.snapshot_count):
        if view.reported_handles[snapshot.handle % MAX_UNITS] != snapshot.handle:
            view.next_snapshot_tags[count] = tag = get_snapshot_tag(view, snapshot.handle)
            count += 1
            x, y, progress = snapshot.x, snapshot.y, snapshot.build_progress
            write_snapshot(writer, game, view, tag, snapshot.unit_type, 1 - view.owner, x, y, progress)
    view.snapshot_count = count
    for index in range(count):
        view.snapshot_tags[index] = view.next_snapshot_tags[index]


def write_order_placeholder(writer: Writer, game: Game, view: ClientView, order: Order) -> None:
    if order.ability_type == AbilityType.BUILD and not order.started:
        write_placeholder(writer, game, view, ABILITIES[order.ability].product, order.x, order.y)


def write_placeholders(writer: Writer, game: Game, view: ClientView) -> None:
    """Write a placeholder for each structure that is ordered, queued or not, and not yet started."""
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and unit.owner == view.owner:
            write_order_placeholder(writer, game, view, unit.order)
            for order in take(game.queues[slot].orders, unit.queue_length):
                write_order_placeholder(writer, game, view, order)


def write_power_source(writer: Writer, game: Game, unit: Unit) -> None:
    start = begin_message(writer, PlayerField.POWER_SOURCES)
    write_point(writer, PowerSourceField.POS, unit.x, unit.y, get_ground_height(game, unit.x, unit.y))
    write_float(writer, PowerSourceField.RADIUS, get_type_data(game, unit).power_radius)
    write_integer(writer, PowerSourceField.TAG, LIVE_TAG | unit.handle)
    end_message(writer, start)


def write_raw_player(writer: Writer, game: Game, owner: int) -> None:
    start = begin_message(writer, RawField.PLAYER)
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and unit.owner == owner and unit.build_progress == 1 and get_type_data(game, unit).power_radius:
            write_power_source(writer, game, unit)
    for upgrade in range(1, UPGRADE_COUNT):
        if game.players[owner].upgrades[upgrade] == UpgradeState.RESEARCHED:
            write_integer(writer, PlayerField.UPGRADE_IDS, UPGRADE_IDS[upgrade])
    end_message(writer, start)


def count_idle_workers(game: Game, owner: int) -> int:
    count = 0
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and unit.owner == owner and unit.flags & flags.WORKER:
            count += unit.order.ability_type == AbilityType.IDLE
    return count


def write_player_common(writer: Writer, game: Game, owner: int) -> None:
    """Half supply is rounded down, as python-sc2 expects."""
    player = game.players[owner]
    counts = player.counts
    start = begin_message(writer, ObservationField.PLAYER_COMMON)
    write_integer(writer, CommonField.PLAYER_ID, owner + 1)
    write_integer(writer, CommonField.MINERALS, max(int(player.minerals), 0))
    write_integer(writer, CommonField.VESPENE, max(int(player.gas), 0))
    write_integer(writer, CommonField.FOOD_CAP, int(counts.supply_cap))
    write_integer(writer, CommonField.FOOD_USED, int(counts.supply_used))
    write_integer(writer, CommonField.FOOD_ARMY, int(counts.army_supply))
    write_integer(writer, CommonField.FOOD_WORKERS, counts.workers)
    write_integer(writer, CommonField.IDLE_WORKER_COUNT, count_idle_workers(game, owner))
    write_integer(writer, CommonField.ARMY_COUNT, counts.army_count)
    write_integer(writer, CommonField.WARP_GATE_COUNT, counts.ready[WARP_GATE])
    write_integer(writer, CommonField.LARVA_COUNT, counts.ready[LARVA])
    end_message(writer, start)


def write_observation(writer: Writer, game: Game, view: ClientView, fog: Fog) -> None:
    update_known_cells(game, view, fog)
    update_known_neutrals(game, view, fog)
    write_integer(writer, ObservationField.GAME_LOOP, game.loop)
    write_player_common(writer, game, view.owner)
    start = begin_message(writer, ObservationField.RAW_DATA)
    write_deaths(writer, game, view)
    write_live_units(writer, game, view, True)
    write_live_units(writer, game, view, False)
    write_neutrals(writer, game, view)
    write_enemy_snapshots(writer, game, view)
    if view.shows_placeholders:
        write_placeholders(writer, game, view)
    write_raw_player(writer, game, view.owner)
    end_message(writer, start)
