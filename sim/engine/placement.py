"""Placement checks for structures and warp-ins."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.expansions import GEYSER_CLEARANCE, MINERAL_CLEARANCE
from broodmind_core.utils.geometry import hypot, snap_to_grid
from sim.engine.grid import CLIFF, OCCUPIED, STRUCTURE_BLOCKED, UNBUILDABLE, get_cell_index, is_on_map, is_pathable
from sim.engine.results import ActionResult
from sim.engine.state import NEUTRAL, Game, Unit, get_type_data, get_unit
from sim.engine.units import has_power


def check_footprint(game: Game, owner: int, unit_type: int, x: float, y: float) -> ActionResult:
    type_data = game.data_tables[owner].unit_types[unit_type]
    half_size = type_data.half_width
    if not (is_on_map(game, x - half_size, y - half_size) and is_on_map(game, x + half_size - 1, y + half_size - 1)):
        return ActionResult.INVALID_LOCATION
    forbidden_bits = CLIFF | STRUCTURE_BLOCKED | OCCUPIED | (0 if type_data.flags & flags.TUMOR else UNBUILDABLE)
    creep_cell_count = 0
    for row in range(int(2 * half_size)):
        for column in range(int(2 * half_size)):
            cell = get_cell_index(x - half_size + column, y - half_size + row)
            if game.ground[cell] & forbidden_bits:
                return ActionResult.INVALID_LOCATION
            creep_cell_count += game.creep[cell] > 0
    if type_data.flags & flags.NEEDS_CREEP:
        return ActionResult.SUCCESS if creep_cell_count == 4 * half_size * half_size else ActionResult.NO_CREEP
    return (
        ActionResult.INVALID_LOCATION
        if creep_cell_count and not type_data.flags & (flags.SPAWNS_LARVAE | flags.IGNORES_CREEP)
        else ActionResult.SUCCESS
    )


def find_free_geyser(game: Game, x: float, y: float) -> Unit:
    for slot in range(1, game.slots_used):
        geyser = game.units[slot]
        if geyser.flags & flags.GEYSER and abs(geyser.x - x) < 1 and abs(geyser.y - y) < 1:
            if not get_unit(game, geyser.linked_unit).slot:
                return geyser
    return game.units[0]


def is_too_close_to_resources(game: Game, x: float, y: float) -> bool:
    for slot in range(1, game.slots_used):
        unit = game.units[slot]
        if unit.flags & (flags.MINERAL | flags.GEYSER):
            if hypot(unit.x - x, unit.y - y) < (MINERAL_CLEARANCE if unit.flags & flags.MINERAL else GEYSER_CLEARANCE):
                return True
    return False


def check_placement(game: Game, owner: int, unit_type: int, x: float, y: float) -> ActionResult:
    type_data = game.data_tables[owner].unit_types[unit_type]
    if not is_on_map(game, x, y):
        return ActionResult.INVALID_LOCATION
    if type_data.flags & flags.GAS_BUILDING:
        return ActionResult.SUCCESS if find_free_geyser(game, x, y).slot else ActionResult.NEEDS_GEYSER
    if not type_data.flags & flags.STRUCTURE:
        if not is_pathable(game, x, y):
            return ActionResult.INVALID_LOCATION
        return ActionResult.SUCCESS if has_power(game, owner, x, y) else ActionResult.NO_POWER
    x, y = snap_to_grid(x, type_data.half_width), snap_to_grid(y, type_data.half_height)
    result = check_footprint(game, owner, unit_type, x, y)
    if result != ActionResult.SUCCESS:
        return result
    if type_data.flags & flags.NEEDS_POWER and not has_power(game, owner, x, y):
        return ActionResult.NO_POWER
    if type_data.flags & flags.TOWNHALL and is_too_close_to_resources(game, x, y):
        return ActionResult.TOO_CLOSE_TO_RESOURCES
    return ActionResult.SUCCESS


def check_known_placement(game: Game, owner: int, unit_type: int, x: float, y: float) -> ActionResult:
    """`check_placement` with the player's knowledge: an enemy structure that it has never seen does not block."""
    result = check_placement(game, owner, unit_type, x, y)
    for slot in range(game.first_player_slot, game.slots_used if result == ActionResult.INVALID_LOCATION else 0):
        unit = game.units[slot]
        if (
            unit.owner == 1 - owner
            and unit.hp > 0
            and unit.snapshot_index < 0
            and not unit.targetable
            and get_type_data(game, unit).half_width
        ):
            if (
                max(abs(unit.x - x), abs(unit.y - y))
                < get_type_data(game, unit).half_width + game.data_tables[owner].unit_types[unit_type].half_width
            ):
                return ActionResult.SUCCESS
    return result


def _overlaps_site(unit: Unit, half_size: float, x: float, y: float) -> bool:
    if not unit.flags & flags.GROUND or unit.owner == NEUTRAL:
        return False
    return max(abs(unit.x - x), abs(unit.y - y)) < half_size + 0.5 * unit.radius


def is_visibly_obstructed(game: Game, owner: int, half_size: float, x: float, y: float) -> bool:
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if _overlaps_site(unit, half_size, x, y):
            if unit.targetable if unit.owner != owner else unit.flags & (flags.ARMY | flags.MOBILE) == flags.ARMY:
                return True
    return False


def is_obstructed(game: Game, owner: int, half_size: float, x: float, y: float) -> bool:
    """Whether an enemy or burrowed unit is in the square of `half_size` around (x, y)."""
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if _overlaps_site(unit, half_size, x, y):
            if get_type_data(game, unit).half_width == 0 and (unit.owner != owner or unit.flags & flags.BURROWED):
                return True
    return False


def query_placement(game: Game, owner: int, unit_type: int, x: float, y: float) -> ActionResult:
    """Answer the protocol's placement query, which also reports visible units that would not step aside."""
    result = check_known_placement(game, owner, unit_type, x, y)
    half_size = game.data_tables[owner].unit_types[unit_type].half_width
    if result == ActionResult.SUCCESS and half_size and is_visibly_obstructed(game, owner, half_size, x, y):
        return ActionResult.INVALID_LOCATION
    return result
