"""Minigame scenarios: a terrain drawing, two armies, their spawn areas and the scoring parameters."""

import functools
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.grids import compute_walking_distances
from broodmind_core.utils.names import find_name, suggest_names
from broodmind_core.utils.toml import StrictModel, read_toml_table, validate_model
from maps.drawing import WALL, check_unused_letters, parse_drawing
from maps.terrain import GROUND_HEIGHT, Terrain

BUNDLED_DIRECTORY = Path(__file__).with_name("scenarios")
# Geometry of the template map from which scenario maps are built.
MAP_SIZE = 64
PLAYABLE_AREA = (10, 8, 54, 44)  # left, bottom, right, top
CENTER = (32, 26)
MAX_ARMY_UNITS, MAX_GROUPS = 100, 8  # per player
MAX_UNIT_SCORE = 1e12  # keeps an episode's score, and its square, finite in float32
UNIT_NAMES = [
    name for name, unit_type in UNIT_TYPE.items() if UNIT_TYPES[unit_type].flags & (flags.ARMY | flags.WORKER)
]


def _resolve_unit_name(name: str) -> str:
    if (match := find_name(name, UNIT_NAMES)) is None:
        raise ValueError(f"there is no unit {name!r}. {suggest_names(name, UNIT_NAMES)}")
    return match


def _parse_walls(text: str) -> str:
    left, bottom, right, top = PLAYABLE_AREA
    return parse_drawing(text, right - left, top - bottom)


class UnitGroup(StrictModel):
    unit: Annotated[str, AfterValidator(_resolve_unit_name)]
    count: Annotated[int, Field(ge=1, le=MAX_ARMY_UNITS)] = 1
    # A letter in the drawing; or the left column, top row, width and height, counted from 0.
    area: Annotated[str, Field(pattern="^[A-Za-z]$")] | tuple[int, int, int, int]
    energy: Annotated[float, Field(ge=0, le=200)] | None = None

    @property
    def unit_type(self) -> int:
        return UNIT_TYPE[self.unit]


Army = Annotated[tuple[UnitGroup, ...], Field(min_length=1, max_length=MAX_GROUPS)]
UnitScore = Annotated[float, Field(ge=-MAX_UNIT_SCORE, le=MAX_UNIT_SCORE)]


class Scenario(StrictModel):
    name: Annotated[str, Field(pattern=r"^[\w -]{1,40}$")] = "scenario"
    walls: Annotated[str, AfterValidator(_parse_walls)]
    ours: Army
    theirs: Army
    loops: Annotated[int, Field(ge=8, le=80640)] = 2688
    kill: UnitScore = 10
    loss: UnitScore = -1
    one_force_field: bool = True  # per Sentry and wave

    __eq__, __hash__ = object.__eq__, object.__hash__  # pydantic's would compare the cached arrays

    @functools.cached_property
    def cell_symbols(self) -> np.ndarray:
        """The drawing centered on the whole map, indexed [y, x] with y upward. Cells outside it are walls."""
        drawing = np.array([list(row) for row in self.walls.splitlines()])[::-1]
        height, width = drawing.shape
        left, bottom = CENTER[0] - width // 2, CENTER[1] - height // 2
        symbols = np.full((MAP_SIZE, MAP_SIZE), WALL)
        symbols[bottom : bottom + height, left : left + width] = drawing
        return symbols

    @functools.cached_property
    def terrain(self) -> Terrain:
        ground = self.cell_symbols != WALL
        return Terrain(self.name, ground, ground, np.full(ground.shape, GROUND_HEIGHT, np.uint8), PLAYABLE_AREA)

    @property
    def reward_scale(self) -> float:
        """The magnitude of the score for killing one wave, or 1 if that is 0. Training divides rewards by it."""
        return abs(self.kill) * sum(group.count for group in self.theirs) or 1.0

    def get_spawn_cells(self, group: UnitGroup) -> np.ndarray:
        """Return the x and y of each cell in the area of `group`."""
        if isinstance(group.area, str):
            return np.argwhere(self.cell_symbols == group.area)[:, ::-1]
        rows, (column, row, width, height) = self.walls.splitlines(), group.area
        if min(column, row, width - 1, height - 1) < 0 or column + width > len(rows[0]) or row + height > len(rows):
            raise ValueError(f"the area of {group.unit}, {list(group.area)}, is not inside the drawing.")
        left, top = CENTER[0] - len(rows[0]) // 2 + column, CENTER[1] - len(rows) // 2 + len(rows) - row
        return np.mgrid[left : left + width, top - height : top].reshape(2, -1).T

    @model_validator(mode="after")
    def _check_playable(self) -> Self:
        for key, army in (("ours", self.ours), ("theirs", self.theirs)):
            if (unit_count := sum(group.count for group in army)) > MAX_ARMY_UNITS:
                raise ValueError(f"{key} has {unit_count} units, and the limit is {MAX_ARMY_UNITS}.")
        groups = (*self.ours, *self.theirs)
        for group in groups:
            if not len(cells := self.get_spawn_cells(group)):
                raise ValueError(f"{group.unit} has no spawn area: the drawing has no {group.area}.")
            if (self.cell_symbols[cells[:, 1], cells[:, 0]] == WALL).any():
                raise ValueError(f"{group.unit} would spawn in a wall: its area {list(group.area)} covers one.")
        distances = compute_walking_distances(self.terrain.walkable, tuple(self.get_spawn_cells(self.ours[0])[0]))
        for group in self.theirs:
            x, y = self.get_spawn_cells(group).T
            if not UNIT_TYPES[group.unit_type].flags & flags.FLYING and np.isinf(distances[y, x]).any():
                raise ValueError(f"there is no path from their {group.unit} to our {self.ours[0].unit}.")
        check_unused_letters(self.walls, {group.area for group in groups if isinstance(group.area, str)})
        return self


def read_scenario(path: Path) -> Scenario:
    name = "".join(character if character.isalnum() else "_" for character in path.stem)[:40]
    return validate_model(Scenario, {"name": name} | read_toml_table(path), str(path))


def list_bundled_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED_DIRECTORY.glob("*.toml"))}
