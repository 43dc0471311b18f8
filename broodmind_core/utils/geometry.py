"""Scalar geometry, in cells."""

import math

import numpy as np

Point = tuple[float, float]


def hypot(dx: float, dy: float) -> float:
    """The Euclidean norm. `math.hypot` guards against overflow, which is several times slower in compiled code."""
    return math.sqrt(dx * dx + dy * dy)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def snap_to_grid(coordinate: float, half_size: float) -> float:
    """Return the nearest coordinate at which the edges of a footprint of `half_size` fall on the grid."""
    return math.floor(coordinate - half_size + 0.5) + half_size


def _build_spiral(radius: int) -> np.ndarray:
    dx, dy = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
    order = np.argsort(dx**2 + dy**2, kind="stable")
    return np.stack([dx, dy], axis=1)[order][: np.sum(dx**2 + dy**2 <= radius**2)].astype(np.int8)


SPIRAL = _build_spiral(22)  # cell offsets, in order of distance
SPIRAL_CELLS = len(SPIRAL)


def get_spiral_offset(index: int) -> tuple[int, int]:
    return int(SPIRAL[index, 0]), int(SPIRAL[index, 1])
