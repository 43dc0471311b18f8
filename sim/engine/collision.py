"""Unit positions and neighbour queries. Colliders are stored in parallel arrays, so that tests are vectorised."""

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.utils.records import f32
from sim.engine.state import NEVER, Game, Unit

BLOCK_SIZE = 32
COLLIDER_X_OFFSET = 16.0  # added to x, so that the 0 in an empty slot is out of range of every unit


def remove_collider(game: Game, unit: Unit) -> None:
    game.collider_x[unit.slot] = 0.0


def get_neighbor_mask(game: Game, unit: Unit, first_slot: int, margin: f32) -> int:
    """A bit mask of the other solid units within `margin` of `unit`, among BLOCK_SIZE slots from `first_slot`.

    It uses only 32-bit numbers, so that it compiles to vector instructions.
    """
    x, y, search_radius, mask = unit.x + np.float32(COLLIDER_X_OFFSET), unit.y, unit.radius + margin, np.uint32(0)
    for index in range(BLOCK_SIZE):
        slot = first_slot + index
        dx, dy, limit = game.collider_x[slot] - x, game.collider_y[slot] - y, game.collider_radius[slot] + search_radius
        mask = np.uint32(mask | np.uint32(dx * dx + dy * dy < limit * limit) << index)
    return int(mask) & ~((first_slot == unit.slot & -BLOCK_SIZE) << (unit.slot & (BLOCK_SIZE - 1)))


def is_solid(unit: Unit) -> bool:
    """Whether `unit` collides with others. As in the game, mining workers do not."""
    is_mining = unit.order.ability_type == AbilityType.GATHER or unit.order.ability_type == AbilityType.RETURN
    return unit.flags & flags.SOLID != 0 and unit.flags & flags.GROUND != 0 and not is_mining


def set_position(game: Game, unit: Unit, x: float, y: float) -> None:
    unit.x, unit.y = x, y
    game.collider_x[unit.slot] = x + COLLIDER_X_OFFSET if is_solid(unit) else 0.0
    game.collider_y[unit.slot], game.collider_radius[unit.slot] = y, unit.radius


def interpolate_position(game: Game, unit: Unit) -> None:
    """Compute the current position of a worker that is not updated while it walks."""
    if unit.interpolating:
        remaining_loops = max(game.next_action_at[unit.slot] - game.loop, 0.0)
        unit.x = unit.waypoint_x - unit.velocity_x * remaining_loops
        unit.y = unit.waypoint_y - unit.velocity_y * remaining_loops


def wake_idle_unit(game: Game, unit: Unit) -> None:
    """Schedule an action for an idle unit that has none scheduled."""
    if unit.order.ability_type == AbilityType.IDLE and not unit.winding_up and game.next_action_at[unit.slot] == NEVER:
        game.next_action_at[unit.slot] = game.loop
