"""The terrain and rules of Move-To-Beacon, as in pysc2's map."""

from typing import Any

import numpy as np

from maps.terrain import GROUND_HEIGHT, Terrain

PLAYABLE_AREA = (22, 20, 44, 36)
CENTER = complex(33, 28)
EPISODE_LOOPS = 1920
RADIUS = 1.25
TYPE_ID = 317
TERRAIN = Terrain(
    "MoveToBeacon",
    np.ones((64, 64), bool),
    np.ones((64, 64), bool),
    np.full((64, 64), GROUND_HEIGHT, np.uint8),
    PLAYABLE_AREA,
)


def sample_position(rng: np.random.Generator, margin: float = 0.5) -> complex:
    return complex(
        rng.uniform(PLAYABLE_AREA[0] + margin, PLAYABLE_AREA[2] - margin),
        rng.uniform(PLAYABLE_AREA[1] + margin, PLAYABLE_AREA[3] - margin),
    )


def sample_beacon(rng: np.random.Generator, marine: complex) -> complex:
    """Sample a position at least 1.5 cells from the edge, 4 from the center and 5 from `marine`."""
    while abs((beacon := sample_position(rng, 1.5)) - marine) < 5 or abs(beacon - CENTER) < 4:
        pass
    return beacon


def is_reached(beacon: Any, marine: Any) -> Any:
    return abs(beacon - marine) <= RADIUS
