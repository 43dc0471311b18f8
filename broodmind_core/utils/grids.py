"""Operations on boolean grids, indexed [y, x]."""

import numpy as np

from broodmind_core.utils.geometry import Point


def dilate(cells: np.ndarray, include_diagonals: bool) -> np.ndarray:
    widened = cells.copy()
    widened[:, 1:] |= cells[:, :-1]
    widened[:, :-1] |= cells[:, 1:]
    source, dilated = widened if include_diagonals else cells, widened.copy()
    dilated[1:] |= source[:-1]
    dilated[:-1] |= source[1:]
    return dilated


def compute_walking_distances(walkable: np.ndarray, start: Point) -> np.ndarray:
    """Return approximate distances from `start`, in cells, and infinity where there is no path.

    The flood fill includes diagonals on every other iteration, which makes its front nearly circular.
    """
    reached = np.zeros_like(walkable)
    reached[int(start[1]), int(start[0])] = True
    distances, iteration, reached_count = np.zeros(walkable.shape, np.int16), 0, 0
    while reached_count != (reached_count := int(np.count_nonzero(reached))) or iteration % 2:
        distances += ~reached
        reached |= dilate(reached, iteration % 2 == 0) & walkable
        iteration += 1
    return np.where(reached, distances, np.inf)


def trace_path(distances: np.ndarray, start: Point, max_steps: int) -> list[Point]:
    """Follow the gradient of `distances` down from `start`, one cell a step."""
    x, y = int(start[0]), int(start[1])
    path = [start]
    while len(path) <= max_steps and 0 < distances[y, x] < np.inf:
        left, bottom = max(x - 1, 0), max(y - 1, 0)
        neighborhood = distances[bottom : y + 2, left : x + 2]
        rows, columns = np.nonzero(neighborhood == neighborhood.min())
        x, y = left + int(columns[len(rows) // 2]), bottom + int(rows[len(rows) // 2])
        path.append((x + 0.5, y + 0.5))
    return path
