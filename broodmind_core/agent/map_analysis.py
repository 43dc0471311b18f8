"""Static analysis of a map from one start location: bases, the route to the enemy, and waypoints for searching."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from broodmind_core.gamedata.expansions import MAX_BASES, Expansion, find_expansions
from broodmind_core.gamedata.terrain import MAX_MAP_SIZE, NeutralUnit, get_blocked_cells
from broodmind_core.utils.geometry import Point
from broodmind_core.utils.grids import compute_walking_distances, trace_path
from broodmind_core.utils.records import Record, u8

MAX_ENEMY_STARTS, MAX_WAYPOINTS, MAX_ROUTE = 8, 256, 80
ROUTE_STEP = 4  # cells between the points of the route
RALLY_DISTANCE = 7  # cells from a townhall, towards the enemy
MIN_SEARCH_SPACING = 11
SEARCH_PENALTY = 60.0  # cells added to the distance of a waypoint that is not a base, so that bases are searched first


class Waypoint(Record):
    x: float
    y: float
    penalty: float
    is_air_only: bool
    visited_loop: float  # 0 until a squad has been there


class MapAnalysis(Record):
    base_count: int
    start_count: int
    waypoint_count: int
    route_count: int
    bases: Annotated[list[Expansion], MAX_BASES]  # in the order in which to take them: the main, the natural, ...
    enemy_mains: Annotated[list[Waypoint], MAX_ENEMY_STARTS]
    enemy_naturals: Annotated[list[Waypoint], MAX_ENEMY_STARTS]
    route: Annotated[list[Waypoint], MAX_ROUTE]  # from our main to the nearest enemy start
    waypoints: Annotated[list[Waypoint], MAX_WAYPOINTS]
    walkable: Annotated[np.ndarray, u8, MAX_MAP_SIZE**2]  # at y * MAX_MAP_SIZE + x, ignoring footprints


def flatten_walkable(walkable: np.ndarray, area: Sequence[int]) -> np.ndarray:
    """Return the value of `MapAnalysis.walkable`. `area` is the playable left, bottom, right and top."""
    left, bottom, right, top = area
    cells = np.zeros((MAX_MAP_SIZE, MAX_MAP_SIZE), np.uint8)
    cells[: walkable.shape[0], : walkable.shape[1]][bottom:top, left:right] = walkable[bottom:top, left:right]
    return cells.ravel()


def _create_search_waypoints(reachable: np.ndarray, area: Sequence[int]) -> list[Waypoint]:
    """Return one waypoint for each square of a coarse grid, on reachable ground where the square has some."""
    left, bottom, right, top = area
    area_per_waypoint = (right - left) * (top - bottom) / (MAX_WAYPOINTS - 2 * MAX_BASES)
    spacing, waypoints = max(MIN_SEARCH_SPACING, int(area_per_waypoint**0.5) + 1), []
    for y in range(bottom, top, spacing):
        for x in range(left, right, spacing):
            cells = np.argwhere(reachable[y : y + spacing, x : x + spacing])
            if len(cells) > spacing:
                dy, dx = cells[np.linalg.norm(cells - cells.mean(axis=0), axis=1).argmin()].tolist()
                waypoints.append(Waypoint(x=x + dx + 0.5, y=y + dy + 0.5, penalty=SEARCH_PENALTY))
            else:
                center_x, center_y = min(x + spacing / 2, right - 1), min(y + spacing / 2, top - 1)
                waypoints.append(Waypoint(x=center_x, y=center_y, penalty=SEARCH_PENALTY, is_air_only=True))
    return waypoints


def _get_distance(distances: np.ndarray, base: Expansion) -> float:
    return float(distances[int(base.y), int(base.x)])


def _order_bases(expansions: list[Expansion], from_start: np.ndarray, from_enemy: np.ndarray) -> list[Expansion]:
    """Return the reachable bases: the nearest two, and then the others, preferring those far from the enemy."""
    bases = [base for base in expansions if _get_distance(from_start, base) < np.inf]
    bases.sort(key=lambda base: _get_distance(from_start, base))
    bases[2:] = sorted(
        bases[2:], key=lambda base: _get_distance(from_start, base) - 0.4 * min(_get_distance(from_enemy, base), 999)
    )
    return bases


def analyze_map(
    walkable: np.ndarray,
    buildable: np.ndarray,
    height: np.ndarray,
    area: Sequence[int],
    neutrals: Sequence[NeutralUnit],
    start: Point,
    enemy_starts: Sequence[Point],
) -> MapAnalysis:
    """The grids are indexed [y, x]. `area` is the playable left, bottom, right and top."""
    pathable = walkable & ~get_blocked_cells(neutrals, walkable.shape)
    from_start = compute_walking_distances(pathable, start)
    starts = sorted(enemy_starts, key=lambda point: from_start[int(point[1]), int(point[0])])[:MAX_ENEMY_STARTS]
    starts = starts or [start]
    from_enemies = [compute_walking_distances(pathable, point) for point in starts]

    expansions = find_expansions(buildable, height, neutrals)
    main = min(expansions or [Expansion()], key=lambda base: np.hypot(base.x - start[0], base.y - start[1]))
    main.x, main.y = start
    bases = _order_bases(expansions or [main], from_start, from_enemies[0])[:MAX_BASES]
    for base in bases:
        base.rally_x, base.rally_y = trace_path(from_enemies[0], (base.x, base.y), RALLY_DISTANCE)[-1]
    naturals = [sorted(bases, key=lambda base: _get_distance(distances, base))[:2][-1] for distances in from_enemies]
    waypoints = [
        Waypoint(x=base.x, y=base.y, is_air_only=_get_distance(from_start, base) == np.inf) for base in expansions
    ]
    waypoints = (waypoints + _create_search_waypoints(from_start < np.inf, area))[:MAX_WAYPOINTS]
    route = trace_path(from_enemies[0], start, MAX_ROUTE * ROUTE_STEP - 1)[::ROUTE_STEP]

    analysis = MapAnalysis(
        base_count=len(bases),
        start_count=len(starts),
        waypoint_count=len(waypoints),
        route_count=len(route),
        walkable=flatten_walkable(walkable, area),
    )
    analysis.bases[: len(bases)] = bases
    analysis.waypoints[: len(waypoints)] = waypoints
    analysis.enemy_mains[: len(starts)] = [Waypoint(x=x, y=y) for x, y in starts]
    analysis.enemy_naturals[: len(starts)] = [Waypoint(x=base.x, y=base.y) for base in naturals]
    analysis.route[: len(route)] = [Waypoint(x=x, y=y) for x, y in route]
    return analysis


def find_route_index(analysis: MapAnalysis, x: float, y: float) -> int:
    """Return the index of the route's point that is nearest to (`x`, `y`)."""
    nearest, min_distance = 0, 1e9
    for index in range(analysis.route_count):
        squared_distance = (analysis.route[index].x - x) ** 2 + (analysis.route[index].y - y) ** 2
        if squared_distance < min_distance:
            nearest, min_distance = index, squared_distance
    return nearest
