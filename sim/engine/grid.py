"""The terrain grid: cell flags, footprints, straight-line pathability and distances."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.terrain import Coverage, get_footprint_coverage
from broodmind_core.gamedata.unit_types import FootprintShape
from broodmind_core.utils.geometry import SPIRAL_CELLS, clamp, get_spiral_offset, hypot
from sim.engine.state import GRID_SIZE, Game, Unit, get_type_data

# The bit flags in `Game.ground_weapon`.
CLIFF = 1
UNBUILDABLE = 2
STRUCTURE_BLOCKED = 4  # under a footprint that blocks pathing
OCCUPIED = 8  # under any footprint
BLOCKED = CLIFF | STRUCTURE_BLOCKED
WIDTH_SHIFT = 4  # the upper bits hold the width of the blocking footprint


def get_cell_index(x: float, y: float) -> int:
    return int(y) * GRID_SIZE + int(x)


def get_cell_center(cell: int) -> tuple[float, float]:
    return (cell & (GRID_SIZE - 1)) + 0.5, (cell >> 8) + 0.5


def is_pathable(game: Game, x: float, y: float) -> bool:
    return game.ground[get_cell_index(x, y)] & BLOCKED == 0


def is_on_map(game: Game, x: float, y: float) -> bool:
    return game.left <= x < game.right and game.bottom <= y < game.top


def clamp_to_map(game: Game, x: float, y: float) -> tuple[float, float]:
    return clamp(x, game.left + 0.5, game.right - 0.5), clamp(y, game.bottom + 0.5, game.top - 0.5)


def find_nearest_clear_point(game: Game, x: float, y: float, excluded_bits: int) -> tuple[float, float]:
    """(x, y) if its cell has none of `excluded_bits`; otherwise the centre of the nearest such cell."""
    if not (0 <= x < GRID_SIZE and 0 <= y < GRID_SIZE):
        x, y = clamp_to_map(game, x, y)
    if game.ground[get_cell_index(x, y)] & excluded_bits:
        for index in range(1, SPIRAL_CELLS):
            dx, dy = get_spiral_offset(index)
            if is_on_map(game, x + dx, y + dy) and not game.ground[get_cell_index(x + dx, y + dy)] & excluded_bits:
                return get_cell_center(get_cell_index(x + dx, y + dy))
        if not is_on_map(game, x, y):
            return clamp_to_map(game, x, y)
    return x, y


def set_footprint(game: Game, unit: Unit, present: bool) -> None:
    """Mark or clear a structure's footprint."""
    type_data = get_type_data(game, unit)
    if type_data.half_width == 0 or type_data.flags & flags.GAS_BUILDING:  # a gas building uses its geyser's footprint
        return
    bits = (
        OCCUPIED
        if type_data.flags & flags.PASSABLE
        else OCCUPIED | STRUCTURE_BLOCKED | int(2 * type_data.half_width) << WIDTH_SHIFT
    )
    for row in range(int(2 * type_data.half_height)):
        for column in range(int(2 * type_data.half_width)):
            dx, dy = column + 0.5 - type_data.half_width, row + 0.5 - type_data.half_height
            coverage = get_footprint_coverage(type_data, dx, dy)
            covered_bits = bits if coverage == Coverage.INSIDE else OCCUPIED if coverage == Coverage.CORNER else 0
            if is_on_map(game, unit.x + dx, unit.y + dy):
                cell = get_cell_index(unit.x + dx, unit.y + dy)
                game.ground[cell] = game.ground[cell] | covered_bits if present else game.ground[cell] & ~covered_bits
    game.grid_version += 1
    game.unblock_version += not present


def is_line_pathable(game: Game, x: float, y: float, to_x: float, to_y: float, goal_half_size: float) -> bool:
    """Whether the straight line is pathable, up to a square of `goal_half_size` around its end."""
    dx, dy = to_x - x, to_y - y
    major_axis = max(abs(dx), abs(dy))
    fraction = 1 - (goal_half_size + 0.01) / major_axis if goal_half_size > 0 and major_axis > 0 else 1.0
    if fraction <= 0:
        return True
    step_count = int(major_axis * fraction * 1.5) + 1
    step_x, step_y = dx * fraction / step_count, dy * fraction / step_count
    column, row = int(x), int(y)
    for _ in range(step_count):
        x, y = x + step_x, y + step_y
        crossed_bits = (
            game.ground[int(y) * GRID_SIZE + int(x)]
            | game.ground[row * GRID_SIZE + int(x)]
            | game.ground[int(y) * GRID_SIZE + column]
        )
        if crossed_bits & BLOCKED:
            return False
        column, row = int(x), int(y)
    return True


def get_footprint_half_size(game: Game, unit: Unit) -> float:
    """The half-size of the square around the unit's centre that its own footprint may block."""
    return get_type_data(game, unit).half_width if unit.flags & flags.STRUCTURE else 0.0


def get_footprint_half_size_at(game: Game, x: float, y: float) -> float:
    return (game.ground[get_cell_index(x, y)] >> WIDTH_SHIFT) / 2


def get_distance_to_unit(game: Game, x: float, y: float, target: Unit) -> float:
    dx, dy = abs(target.x - x), abs(target.y - y)
    circle_distance = hypot(dx, dy) - target.radius
    if not target.flags & flags.STRUCTURE:
        return circle_distance
    type_data = get_type_data(game, target)
    if type_data.shape != FootprintShape.BOX:
        across, along = target.x - x - (target.y - y), target.x - x + target.y - y
        if type_data.shape != FootprintShape.RISING:
            across, along = along, across
        return 0.7071 * hypot(max(abs(across) - 4, 0.0), max(abs(along) - 9, 0.0))
    box_distance = hypot(max(dx - type_data.half_width, 0.0), max(dy - type_data.half_height, 0.0))
    return min(box_distance, circle_distance) if type_data.half_width == type_data.half_height else box_distance


def get_edge_distance(game: Game, unit: Unit, target: Unit) -> float:
    """The edge-to-edge distance, which weapon and ability ranges use."""
    return get_distance_to_unit(game, unit.x, unit.y, target) - unit.radius


def get_center_distance(unit: Unit, other: Unit) -> float:
    return hypot(unit.x - other.x, unit.y - other.y)
