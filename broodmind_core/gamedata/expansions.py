"""Finding a map's expansion locations from its resources."""

from collections.abc import Sequence

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.terrain import NeutralUnit
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.grids import dilate
from broodmind_core.utils.records import Record

MINERAL_CLEARANCE, GEYSER_CLEARANCE = 6.0, 7.0  # the minimum distance from a townhall's center
MAX_CLUSTER_GAP = 8.5  # cells between neighboring resources of one base
MAX_CLUSTER_HEIGHT_DIFFERENCE = 10  # in height bytes
MIN_MINERAL_FIELDS, MAX_MINERAL_FIELDS = 5, 12  # of one base
MAX_WALL_GAP = 3.0  # cells between neighboring fields of a mineral wall
MAX_BASES = 32


class Expansion(Record):
    x: float
    y: float
    minerals_x: float  # the center of its mineral fields
    minerals_y: float
    rally_x: float  # where its defenders stand; set by the map analysis
    rally_y: float


def _cluster_resources(points: np.ndarray, heights: np.ndarray, max_gap: float) -> list[np.ndarray]:
    from scipy.sparse.csgraph import connected_components

    is_adjacent = np.linalg.norm(points[:, None] - points, axis=2) <= max_gap
    is_adjacent &= np.abs(heights[:, None] - heights) <= MAX_CLUSTER_HEIGHT_DIFFERENCE
    cluster_count, labels = connected_components(is_adjacent, directed=False)
    return [np.flatnonzero(labels == label) for label in range(cluster_count)]


def _find_mineral_walls(points: np.ndarray, heights: np.ndarray, resource_flags: np.ndarray) -> np.ndarray:
    """Return a mask of the resources that are walls: by their type, or as more adjacent fields than a base has."""
    is_wall = resource_flags & flags.MINERAL_WALL != 0
    fields = np.flatnonzero((resource_flags & flags.MINERAL != 0) & ~is_wall)
    for members in _cluster_resources(points[fields], heights[fields], MAX_WALL_GAP):
        is_wall[fields[members]] = len(members) > MAX_MINERAL_FIELDS
    return is_wall


def find_expansions(buildable: np.ndarray, height: np.ndarray, neutrals: Sequence[NeutralUnit]) -> list[Expansion]:
    """Return, for each cluster of resources, the townhall position with the least total distance to them."""
    resources = [unit for unit in neutrals if UNIT_TYPES[unit.unit_type].flags & (flags.MINERAL | flags.GEYSER)]
    if not resources:
        return []
    points = np.array([(unit.x, unit.y) for unit in resources])
    resource_flags = np.array([UNIT_TYPES[unit.unit_type].flags for unit in resources])
    is_mineral = resource_flags & flags.MINERAL != 0
    clearance = np.where(is_mineral, MINERAL_CLEARANCE, GEYSER_CLEARANCE)
    heights = height[points[:, 1].astype(int), points[:, 0].astype(int)].astype(int)
    minable = np.flatnonzero(~_find_mineral_walls(points, heights, resource_flags))
    fits_townhall = ~dilate(dilate(~buildable, True), True)
    offsets = np.mgrid[-9:10, -9:10].reshape(2, -1).T
    expansions = []
    for members in _cluster_resources(points[minable], heights[minable], MAX_CLUSTER_GAP):
        cluster = minable[members]
        cells = np.clip(points[cluster].mean(axis=0).astype(int) + offsets, 0, np.array(buildable.shape[::-1]) - 1)
        distances = np.linalg.norm(cells[:, None] + 0.5 - points, axis=2)
        is_valid = fits_townhall[cells[:, 1], cells[:, 0]] & (distances >= clearance).all(axis=1)
        is_valid &= (distances[:, cluster][:, is_mineral[cluster]] < 9).sum(axis=1) >= MIN_MINERAL_FIELDS
        if is_valid.any():
            x, y = (cells[np.where(is_valid, distances[:, cluster].sum(axis=1), np.inf).argmin()] + 0.5).tolist()
            minerals_x, minerals_y = points[cluster][is_mineral[cluster]].mean(axis=0).tolist()
            expansions.append(Expansion(x=x, y=y, minerals_x=minerals_x, minerals_y=minerals_y))
    return expansions
