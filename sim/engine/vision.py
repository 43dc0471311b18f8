"""Vision: fog, high ground, cloak, detection, and snapshots of enemy structures.

Units are compared in pairs, but only those in contact: with an enemy within two 8-cell sectors.
"""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.effects import SCAN
from broodmind_core.utils.geometry import hypot
from sim.engine.collision import interpolate_position, wake_idle_unit
from sim.engine.grid import get_cell_index
from sim.engine.state import (
    MAX_SNAPSHOTS,
    MAX_UNITS,
    NEUTRAL,
    PERIODIC_UPDATE_LOOPS,
    Game,
    Player,
    Unit,
    get_type_data,
    get_unit,
)

MAX_VISIBLE_HEIGHT_GAIN = 8  # in height bytes: half a level
SIGHT_WHILE_BUILDING = 4.0
TOWER_SIGHT, TOWER_CAPTURE_RADIUS = 22.0, 2.5
REVEAL_AFTER_ATTACK = 48
REVEAL_WITHOUT_TOWNHALL = 400
HIDDEN = flags.CLOAKED | flags.BURROWED


def get_sight_range(game: Game, unit: Unit) -> float:
    return get_type_data(game, unit).sight if unit.build_progress == 1 else SIGHT_WHILE_BUILDING


def get_max_visible_height(game: Game, unit: Unit) -> int:
    return 255 if unit.flags & flags.AIR else game.height[get_cell_index(unit.x, unit.y)] + MAX_VISIBLE_HEIGHT_GAIN


def is_in_sight(game: Game, observer: Unit, x: float, y: float, radius: float, is_airborne: bool) -> bool:
    dx, dy, max_distance = observer.x - x, observer.y - y, get_sight_range(game, observer) + radius
    return dx * dx + dy * dy <= max_distance * max_distance and (
        is_airborne or game.height[get_cell_index(x, y)] <= get_max_visible_height(game, observer)
    )


def is_scanned(game: Game, owner: int, x: float, y: float) -> bool:
    for index in range(game.effect_count):
        effect = game.effects[index]
        if effect.effect_type == SCAN and effect.owner == owner and hypot(effect.x - x, effect.y - y) <= effect.radius:
            return True
    return False


def is_revealed(game: Game, owner: int, x: float, y: float) -> bool:
    for index in range(game.tower_count):
        tower = game.units[game.towers[index]]
        if tower.holders == 1 << owner and hypot(tower.x - x, tower.y - y) <= TOWER_SIGHT:
            return True
    return game.players[owner].sees_all or is_scanned(game, owner, x, y)


def can_see(game: Game, owner: int, x: float, y: float) -> bool:
    """Whether `owner` has vision of the ground at (x, y)."""
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.owner == owner and unit.hp > 0 and is_in_sight(game, unit, x, y, 0.0, False):
            return True
    return is_revealed(game, owner, x, y)


def is_seen_by(game: Game, unit: Unit, enemy: Player) -> bool:
    is_airborne, last_observer = unit.flags & flags.AIR != 0, game.units[unit.last_observer]
    if (
        last_observer.hp > 0
        and last_observer.owner == 1 - unit.owner
        and is_in_sight(game, last_observer, unit.x, unit.y, unit.radius, is_airborne)
    ):
        return True
    for index in range(enemy.contact_count):
        observer = game.units[enemy.contact_slots[index]]
        if abs(observer.x - unit.x) < 15 and is_in_sight(game, observer, unit.x, unit.y, unit.radius, is_airborne):
            unit.last_observer = observer.slot
            return True
    return game.loop - unit.fired_at < REVEAL_AFTER_ATTACK


def is_detected_by(game: Game, unit: Unit, enemy: Player) -> bool:
    if unit.in_contact and enemy.detector_count:
        for index in range(enemy.contact_count):
            detector = game.units[enemy.contact_slots[index]]
            max_distance = get_type_data(game, detector).detection
            if (
                max_distance
                and detector.build_progress == 1
                and detector.powered
                and not detector.status & statuses.STUNNED
            ):
                if hypot(detector.x - unit.x, detector.y - unit.y) <= max_distance + unit.radius:
                    return True
    return unit.status & statuses.DETECTED != 0 or is_scanned(game, 1 - unit.owner, unit.x, unit.y)


def mark_sectors(game: Game) -> None:
    for owner in range(2):
        player = game.players[owner]
        player.contact_count = player.detector_count = 0
        for row in range(36):
            player.sectors[row] = 0
    for index in range(game.tower_count):
        game.units[game.towers[index]].holders = 0
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and unit.owner != NEUTRAL:
            game.players[unit.owner].sectors[(int(unit.y) >> 3) + 2] |= 31 << (int(unit.x) >> 3)
            for index in range(game.tower_count):
                tower = game.units[game.towers[index]]
                if (
                    unit.flags & flags.SOLID
                    and hypot(tower.x - unit.x, tower.y - unit.y) <= TOWER_CAPTURE_RADIUS + unit.radius
                ):
                    tower.holders |= 1 << unit.owner  # it gives vision only while a single player holds it


def update_contacts(game: Game) -> None:
    army_mask = 0  # a bit for each player with an army unit in contact
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and unit.owner != NEUTRAL:
            rows, row = game.players[1 - unit.owner].sectors, int(unit.y) >> 3
            nearby_sectors = rows[row] | rows[row + 1] | rows[row + 2] | rows[row + 3] | rows[row + 4]
            unit.in_contact = nearby_sectors >> ((int(unit.x) >> 3) + 2) & 1 != 0
            if unit.in_contact:
                interpolate_position(game, unit)
                player = game.players[unit.owner]
                player.contact_slots[player.contact_count] = slot
                player.contact_count += 1
                player.detector_count += get_type_data(game, unit).detection > 0
                army_mask |= (unit.flags & flags.ARMY != 0) << unit.owner
            if (
                unit.in_contact
                and unit.target_layers
                or get_type_data(game, unit).energy_max
                and not unit.target_layers
            ):
                wake_idle_unit(game, unit)
    if army_mask == 3:
        game.combat_until = game.loop + PERIODIC_UPDATE_LOOPS


def update_snapshot(player: Player, unit: Unit) -> None:
    if unit.snapshot_index < 0 and player.snapshot_count < MAX_SNAPSHOTS:
        unit.snapshot_index = player.snapshot_count
        player.snapshot_count += 1
    if unit.snapshot_index >= 0:
        snapshot = player.snapshots[unit.snapshot_index]
        snapshot.handle = unit.handle
        snapshot.unit_type = unit.unit_type
        snapshot.x = unit.x
        snapshot.y = unit.y
        snapshot.build_progress = unit.build_progress


def set_snapshot_index(game: Game, handle: int, index: int) -> None:
    """Unlike `get_unit`, this also finds a dying unit, whose index is read when it is released."""
    unit = game.units[handle & (MAX_UNITS - 1)]
    if unit.handle == handle:
        unit.snapshot_index = index


def remove_snapshot(game: Game, player: Player, index: int) -> None:
    player.snapshot_count -= 1
    set_snapshot_index(game, player.snapshots[player.snapshot_count].handle, index)
    set_snapshot_index(game, player.snapshots[index].handle, -1)
    player.snapshots[index] = player.snapshots[player.snapshot_count]


def remove_stale_snapshots(game: Game, owner: int) -> None:
    """Remove each snapshot whose position is in vision and no longer holds the structure."""
    player = game.players[owner]
    for index in range(player.snapshot_count - 1, -1, -1):
        snapshot = player.snapshots[index]
        unit = get_unit(game, snapshot.handle)
        if (unit.x != snapshot.x or unit.y != snapshot.y) and can_see(game, owner, snapshot.x, snapshot.y):
            remove_snapshot(game, player, index)


def update_vision(game: Game) -> None:
    """Recompute which units each player can see and target."""
    game.vision_stale = False
    mark_sectors(game)
    update_contacts(game)
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp <= 0 or unit.owner == NEUTRAL:
            continue
        enemy = game.players[1 - unit.owner]
        has_no_townhall = game.loop - game.players[unit.owner].no_townhall_since > REVEAL_WITHOUT_TOWNHALL
        unit.visible = unit.flags & (flags.LAYERS | flags.INVULNERABLE) != 0 and (
            (unit.in_contact and is_seen_by(game, unit, enemy))
            or unit.status & statuses.REVEALED != 0
            or (has_no_townhall and unit.flags & flags.STRUCTURE != 0)
            or is_revealed(game, 1 - unit.owner, unit.x, unit.y)
        )
        unit.targetable = unit.visible and (not unit.flags & HIDDEN or is_detected_by(game, unit, enemy))
        if unit.targetable and unit.flags & flags.STRUCTURE and not unit.flags & flags.TUMOR:
            update_snapshot(enemy, unit)
    remove_stale_snapshots(game, 0)
    remove_stale_snapshots(game, 1)
