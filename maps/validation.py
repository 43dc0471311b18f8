"""Checks that a melee map from a file is within the limits of the engine, which does not check indices."""

import itertools
import math
from collections.abc import Sequence

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.expansions import MAX_BASES, find_expansions
from broodmind_core.gamedata.tables import UNIT_TYPE_NAMES
from broodmind_core.gamedata.terrain import NeutralUnit, get_blocked_cells
from broodmind_core.gamedata.unit_types import UNIT_TYPES, WATCHTOWER
from broodmind_core.utils.geometry import Point
from maps.terrain import Terrain

MAX_MAP_SIZE = 256  # the game's own limit
MAX_NEUTRALS = 1024  # half of the engine's unit slots; ladder maps have up to 224
MAX_WATCHTOWERS = 16
MAX_STARTS = 9  # a map analysis holds 8 enemy start locations
MAX_RESOURCE_CONTENTS = 1_000_000
TOWNHALL_SIZE = 5
BASE_RADIUS = 10.0  # the engine assigns a townhall the resources within this distance


def _check_count(count: int, limit: int, description: str) -> None:
    if count > limit:
        raise ValueError(f"it has {count:,} {description}, and the limit is {limit:,}")


def check_neutrals(neutrals: Sequence[NeutralUnit], width: int, height: int) -> None:
    _check_count(len(neutrals), MAX_NEUTRALS, "neutral units (mineral fields, geysers and rocks)")
    _check_count(sum(neutral.unit_type == WATCHTOWER for neutral in neutrals), MAX_WATCHTOWERS, "watchtowers")
    for neutral in neutrals:
        description = f"the {UNIT_TYPE_NAMES[neutral.unit_type]} at ({neutral.x:g}, {neutral.y:g})"
        if not (0 <= neutral.x < width and 0 <= neutral.y < height):
            raise ValueError(f"{description} is outside the map of {width} x {height} cells")
        if not 0 <= neutral.contents <= MAX_RESOURCE_CONTENTS:
            raise ValueError(f"{description} holds {neutral.contents:,}, outside 0 to {MAX_RESOURCE_CONTENTS:,}")


def _check_start(terrain: Terrain, start: Point) -> None:
    (x, y), (left, bottom, right, top), margin = start, terrain.area, TOWNHALL_SIZE / 2
    description = f"the start location ({x:g}, {y:g})"
    if not (left + margin <= x <= right - margin and bottom + margin <= y <= top - margin):
        raise ValueError(f"{description} leaves no room for a townhall inside the playable area {terrain.area}")
    column, row = int(x - margin), int(y - margin)
    footprint = slice(row, row + TOWNHALL_SIZE), slice(column, column + TOWNHALL_SIZE)
    nearby = [neutral for neutral in terrain.neutrals if math.dist((neutral.x, neutral.y), start) < BASE_RADIUS]
    if not terrain.buildable[footprint].all() or get_blocked_cells(nearby, terrain.buildable.shape)[footprint].any():
        raise ValueError(f"{description} is not on free, buildable ground")
    if not any(UNIT_TYPES[neutral.unit_type].flags & flags.MINERAL for neutral in nearby):
        raise ValueError(f"{description} has no mineral field within {BASE_RADIUS:g} cells")


def check_melee_terrain(terrain: Terrain) -> None:
    """Raise a ValueError that names the first violated limit. The neutrals must have passed `check_neutrals`."""
    (height, width), (left, bottom, right, top) = terrain.height.shape, terrain.area
    if not (0 <= left < right <= width and 0 <= bottom < top <= height):
        raise ValueError(f"its playable area {terrain.area} is not inside the map of {width} x {height} cells")
    _check_count(len(terrain.start_locations), MAX_STARTS, "start locations")
    for start in terrain.start_locations:
        _check_start(terrain, start)
    for first, second in itertools.combinations(terrain.start_locations, 2):
        if math.dist(first, second) < BASE_RADIUS:
            raise ValueError(f"the start locations {first} and {second} are less than {BASE_RADIUS:g} cells apart")
    _check_count(len(find_expansions(terrain.buildable, terrain.height, terrain.neutrals)), MAX_BASES, "bases")
