"""Checks on data that enters compiled code, which does no bounds checking of its own."""

from numbers import Integral
from typing import Any

import numpy as np

from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.errors import UserError
from maps.terrain import Terrain
from sim.engine.state import GRID_SIZE, MAX_UNITS
from sim.requests import RequestFault

MAX_NEUTRAL_UNITS = MAX_UNITS // 2  # the other half is reserved for the players
MAX_START_LOCATIONS = 9  # a map analysis holds 8 enemy start locations
MAX_RESOURCE_AMOUNT = 2**31 - 1
MIN_PLAYABLE_SIZE = 4  # cells

_FAULT_DESCRIPTIONS = {
    RequestFault.TYPE: "an unknown request type",
    RequestFault.MATCH: "a game index outside the batch",
    RequestFault.NOT_STARTED: "a game that has not been started",
    RequestFault.OWNER: "an invalid owner: 0 and 1 are the players, and 2 owns exactly the unit types with no race",
    RequestFault.POSITION: "a position that is not finite",
    RequestFault.ABILITY: "an ability index out of range",
    RequestFault.UPGRADE: "an upgrade index out of range",
    RequestFault.UNIT_TYPE: "a unit type index out of range",
    RequestFault.RESOURCE_AMOUNT: "a negative resource amount",
    RequestFault.TARGET_TYPE: "an unknown target type",
}


def describe_fault(fault: int, batch: np.ndarray, index: int) -> str:
    fields = ", ".join(f"{name}={batch[name][index]}" for name in batch.dtype.names or ())
    return f"Request {index} has {_FAULT_DESCRIPTIONS[RequestFault(fault)]} ({fields})."


def check_range(name: str, value: Any, minimum: float, maximum: float) -> None:
    if not minimum <= value <= maximum:
        raise UserError(f"{name} is {value}, but must be from {minimum} to {maximum}.")


def check_integer(name: str, value: Any, minimum: int, maximum: int) -> None:
    if not isinstance(value, Integral):
        raise UserError(f"{name} is {value!r}, but must be an integer.")
    check_range(name, int(value), minimum, maximum)


def check_terrain(terrain: Terrain) -> None:
    """Raise `UserError` unless the engine's fixed-size arrays can hold `terrain`."""
    prefix = f"On the map {terrain.name}, the"
    shapes = [grid.shape for grid in (terrain.walkable, terrain.buildable, terrain.height)]
    if len(set(shapes)) != 1 or len(shapes[0]) != 2:
        raise UserError(f"{prefix} pathing, placement and height grids must have one 2D shape, but have {shapes}.")
    (row_count, column_count), (left, bottom, right, top) = shapes[0], terrain.area
    for axis, size, low, high in (("x", column_count, left, right), ("y", row_count, bottom, top)):
        check_range(f"{prefix} size in {axis}", size, MIN_PLAYABLE_SIZE, GRID_SIZE)
        check_integer(f"{prefix} playable area's minimum {axis}", low, 0, size - MIN_PLAYABLE_SIZE)
        check_integer(f"{prefix} playable area's maximum {axis}", high, low + MIN_PLAYABLE_SIZE, size)
    check_range(f"{prefix} number of start locations", len(terrain.start_locations), 0, MAX_START_LOCATIONS)
    for x, y in terrain.start_locations:
        check_range(f"{prefix} x of a start location", x, left + 1, right - 1)
        check_range(f"{prefix} y of a start location", y, bottom + 1, top - 1)
    check_range(f"{prefix} number of neutral units", len(terrain.neutrals), 0, MAX_NEUTRAL_UNITS)
    for type_index, x, y, amount in terrain.neutrals:
        check_integer(f"{prefix} type index of a neutral unit", type_index, 1, len(UNIT_TYPES) - 1)
        if UNIT_TYPES[type_index].race:
            raise UserError(
                f"{prefix} neutral unit at ({x}, {y}) has a player's unit type, {UNIT_TYPES[type_index].id}."
            )
        check_range(f"{prefix} x of a neutral unit", x, 0, column_count)
        check_range(f"{prefix} y of a neutral unit", y, 0, row_count)
        check_range(f"{prefix} resource amount of a neutral unit", amount, 0, MAX_RESOURCE_AMOUNT)
