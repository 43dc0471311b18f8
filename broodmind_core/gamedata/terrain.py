"""Footprints on the grid, and the terrain that the API's `ResponseGameInfo` describes."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.unit_types import UNIT_TYPES, FootprintShape, UnitTypeData

MAX_MAP_SIZE = 256  # cells a side
ADD_ON_X, ADD_ON_Y = 2.5, -0.5  # the offset of an add-on from its structure


class Coverage(IntEnum):
    OUTSIDE = 0
    CORNER = 1  # blocks placement, but not pathing
    INSIDE = 2


class NeutralUnit(NamedTuple):
    unit_type: int
    x: float
    y: float
    contents: int = 0


def get_footprint_coverage(data: UnitTypeData, dx: float, dy: float) -> Coverage:
    """Return how a structure covers the cell of its bounding box whose center is at the offset (`dx`, `dy`)."""
    if data.shape == FootprintShape.BOX:
        is_rounded = data.half_width == data.half_height and data.half_width >= 2.5
        return Coverage.CORNER if is_rounded and abs(dx) + abs(dy) == 2 * data.half_width - 1 else Coverage.INSIDE
    across, along = (dx - dy, dx + dy) if data.shape == FootprintShape.RISING else (dx + dy, dx - dy)
    return Coverage.INSIDE if abs(across) <= 3 and abs(along) <= 8 else Coverage.OUTSIDE


def get_blocked_cells(neutrals: Sequence[NeutralUnit], shape: tuple[int, ...]) -> np.ndarray:
    blocked = np.zeros(shape, bool)
    for neutral in neutrals:
        data = UNIT_TYPES[neutral.unit_type]
        if data.flags & flags.PASSABLE:
            continue
        for dy in np.arange(0.5 - data.half_height, data.half_height):
            for dx in np.arange(0.5 - data.half_width, data.half_width):
                x, y = int(neutral.x + dx), int(neutral.y + dy)
                if get_footprint_coverage(data, dx, dy) == Coverage.INSIDE and 0 <= y < shape[0] and 0 <= x < shape[1]:
                    blocked[y, x] = True
    return blocked


def read_image(image: Any) -> np.ndarray:
    """Return a protocol image as an array indexed [y, x]."""
    data = np.frombuffer(image.data, np.uint8)
    return (np.unpackbits(data).view(bool) if image.bits_per_pixel == 1 else data).reshape(image.size.y, image.size.x)


def read_terrain(
    game_info: Any, neutrals: Sequence[NeutralUnit]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[int, int, int, int]]:
    """Return the walkable, buildable and height grids, without any footprint, and the playable area."""
    raw = game_info.start_raw
    buildable, height = read_image(raw.placement_grid) > 0, read_image(raw.terrain_height)
    walkable = (read_image(raw.pathing_grid) > 0) | buildable | get_blocked_cells(neutrals, height.shape)
    low, high = raw.playable_area.p0, raw.playable_area.p1
    return walkable, buildable, height, (low.x, low.y, high.x, high.y)
