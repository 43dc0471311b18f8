"""The terrain of a map, independent of its source."""

from dataclasses import dataclass, field

import numpy as np

from broodmind_core.gamedata.terrain import NeutralUnit
from broodmind_core.utils.geometry import Point

GROUND_HEIGHT = 191  # of flat maps


@dataclass(frozen=True, eq=False)
class Terrain:
    """Grids are indexed [y, x] with y upward, and do not include the footprints of units."""

    name: str
    walkable: np.ndarray
    buildable: np.ndarray
    height: np.ndarray  # bytes; one cliff level is 16
    area: tuple[int, int, int, int]  # the playable left, bottom, right and top
    start_locations: tuple[Point, ...] = ()
    neutrals: tuple[NeutralUnit, ...] = field(default=(), repr=False)

    @classmethod
    def flat(cls, name: str, size: int) -> Terrain:
        ground = np.ones((size, size), bool)
        return cls(name, ground, ground, np.full(ground.shape, GROUND_HEIGHT, np.uint8), (2, 2, size - 2, size - 2))
