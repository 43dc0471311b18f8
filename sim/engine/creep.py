"""Creep. Each source covers the cells around it one at a time, and releases them after it dies."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.utils.geometry import get_spiral_offset
from sim.engine.grid import CLIFF, get_cell_index, is_on_map
from sim.engine.state import MAX_EFFECTS, PERIODIC_UPDATE_LOOPS, Game, Unit

# The number of spiral cells that a source covers, and the loops per new cell.
HATCHERY_CELL_COUNT, HATCHERY_PERIOD = 545, 5.632
TUMOR_CELL_COUNT, TUMOR_PERIOD = 349, 10.08
HATCHERY_INITIAL_CELLS, TUMOR_INITIAL_CELLS = 69, 21
OVERLORD_CELL_COUNT, OVERLORD_INITIAL_CELLS = 45, 5  # estimates; its period is a tumor's
RECEDE_PERIOD = 3.0
MAX_HEIGHT_DIFFERENCE = 12  # in height bytes: creep spreads along a ramp, but not to the next level


def change_creep_count(game: Game, x: float, y: float, index: int, delta: int) -> bool:
    """Add `delta` to the source count of spiral cell `index` around (x, y). Return whether it had no creep."""
    dx, dy = get_spiral_offset(index)
    if not is_on_map(game, x + dx, y + dy):
        return False
    cell = get_cell_index(x + dx, y + dy)
    if (
        game.ground[cell] & CLIFF
        or abs(int(game.height[cell]) - int(game.height[get_cell_index(x, y)])) > MAX_HEIGHT_DIFFERENCE
    ):
        return False
    game.creep[cell] = max(min(game.creep[cell] + delta, 255), 0)
    return game.creep[cell] == delta


def spread_creep(game: Game, unit: Unit) -> None:
    if not unit.creep_cell_count:
        unit.creep_x, unit.creep_y = unit.x, unit.y
    initial_cells, max_cells, period = TUMOR_INITIAL_CELLS, TUMOR_CELL_COUNT, TUMOR_PERIOD
    if unit.flags & flags.SPAWNS_LARVAE:
        initial_cells, max_cells, period = HATCHERY_INITIAL_CELLS, HATCHERY_CELL_COUNT, HATCHERY_PERIOD
    elif unit.flags & flags.FLYING:
        initial_cells, max_cells = OVERLORD_INITIAL_CELLS, OVERLORD_CELL_COUNT
    while unit.creep_cell_count < max_cells and unit.creep_spread_at <= game.loop:
        is_new = change_creep_count(game, unit.creep_x, unit.creep_y, unit.creep_cell_count, 1)
        if is_new and unit.creep_cell_count >= initial_cells:
            unit.creep_spread_at += period
        unit.creep_cell_count += 1


def update_overlord_creep(game: Game, unit: Unit) -> None:
    """An Overlord spreads creep while it is idle or holds its position."""
    is_still = unit.order.ability_type == AbilityType.IDLE or unit.order.ability_type == AbilityType.HOLD
    has_moved = unit.creep_cell_count and (unit.x != unit.creep_x or unit.y != unit.creep_y)
    if unit.status & statuses.SPREADS_CREEP and is_still and not has_moved:
        unit.creep_spread_at = max(unit.creep_spread_at, game.loop - PERIODIC_UPDATE_LOOPS)
        spread_creep(game, unit)
    elif unit.creep_cell_count:
        start_receding_creep(game, unit)
        unit.creep_cell_count = 0


def start_receding_creep(game: Game, unit: Unit) -> None:
    if game.receding_creep_count == MAX_EFFECTS:
        for index in range(unit.creep_cell_count):
            change_creep_count(game, unit.creep_x, unit.creep_y, index, -1)
    else:
        patch = game.receding_creep[game.receding_creep_count]
        patch.x, patch.y, patch.cell_count, patch.due_at = unit.creep_x, unit.creep_y, unit.creep_cell_count, game.loop
        game.receding_creep_count += 1


def recede_creep(game: Game) -> None:
    for index in range(game.receding_creep_count - 1, -1, -1):
        patch = game.receding_creep[index]
        while patch.cell_count > 0 and patch.due_at <= game.loop:
            patch.cell_count -= 1
            patch.due_at += RECEDE_PERIOD
            change_creep_count(game, patch.x, patch.y, patch.cell_count, -1)
        if patch.cell_count == 0:
            game.receding_creep_count -= 1
            game.receding_creep[index] = game.receding_creep[game.receding_creep_count]
