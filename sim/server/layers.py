"""Feature layers: the images of the game that pysc2 reads. Row 0 is the top."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.effects import EFFECTS, FORCE_FIELD, FORCE_FIELD_TYPE_ID
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from sim.engine.grid import BLOCKED
from sim.engine.state import GRID_SIZE, NEUTRAL

SELF, NEUTRAL_ALLIANCE, ENEMY = 1, 3, 4
# The layers on which units are drawn. As in the game, WIDE_LAYERS have 32 bits, `selected` has 1, and the rest have 8.
UNIT_LAYERS = ("player_id", "player_relative", "unit_type", "selected", "unit_hit_points", "unit_hit_points_ratio")
UNIT_LAYERS += ("unit_energy", "unit_energy_ratio", "unit_shields", "unit_shields_ratio")  # type: ignore[assignment]
WIDE_LAYERS = ("unit_type", "unit_hit_points", "unit_energy", "unit_shields")

Disc = tuple[float, float, float, tuple[int, ...]]  # x, y, radius, and a value for each of UNIT_LAYERS


@dataclass(frozen=True)
class Camera:
    left: float
    top: float
    scale: float  # pixels per cell
    columns: int
    rows: int

    @classmethod
    def centered_at(cls, x: float, y: float, width: float, columns: int, rows: int) -> Camera:
        return cls(x - width / 2, y + width / 2 * rows / columns, columns / width, columns, rows)

    @classmethod
    def minimap(cls, shape: tuple[int, ...], columns: int, rows: int) -> Camera:
        return cls(0.0, shape[0], min(columns / shape[1], rows / shape[0]), columns, rows)

    def to_world(self, column: Any, row: Any) -> tuple[Any, Any]:
        return self.left + (column + 0.5) / self.scale, self.top - (row + 0.5) / self.scale

    def sample(self, cells: np.ndarray) -> np.ndarray:
        x, y = self.to_world(np.arange(self.columns), np.arange(self.rows))
        return cells.reshape(GRID_SIZE, GRID_SIZE)[
            np.clip(y, 0, GRID_SIZE - 1).astype(int)[:, None], np.clip(x, 0, GRID_SIZE - 1).astype(int)
        ]

    def rasterize(self, discs: list[Disc]) -> np.ndarray:
        """For each pixel, 1 + the index of the last disc that covers it; or 0."""
        labels = np.zeros((self.rows, self.columns), np.int16)
        for index, (x, y, radius, _) in enumerate(discs, 1):
            column = (x - self.left) * self.scale
            row = (self.top - y) * self.scale
            pixel_radius = max(radius * self.scale, 0.71)
            rows = np.arange(max(int(row - pixel_radius), 0), min(int(row + pixel_radius) + 1, self.rows))
            columns = np.arange(max(int(column - pixel_radius), 0), min(int(column + pixel_radius) + 1, self.columns))
            if len(rows) and len(columns):
                inside = ((rows + 0.5 - row) ** 2)[:, None] + (
                    columns + 0.5 - column
                ) ** 2 <= pixel_radius * pixel_radius
                labels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1][inside] = index
        return labels


def make_neutral_disc(x: float, y: float, radius: float, type_id: int) -> Disc:
    return x, y, radius, (16, NEUTRAL_ALLIANCE, type_id) + (0,) * (len(UNIT_LAYERS) - 3)


def get_discs(game: np.void, owner: int, selected: frozenset[int] = frozenset()) -> list[Disc]:
    """A disc for each unit that `owner` can see. Force Fields come first, so that they are drawn underneath."""
    effects, units = game["effects"][: game["effect_count"]], game["units"][: game["slots_used"]]
    force_fields = effects[["x", "y", "radius"]][effects["effect_type"] == FORCE_FIELD].tolist()
    discs = [make_neutral_disc(x, y, radius, FORCE_FIELD_TYPE_ID) for x, y, radius in force_fields]
    is_visible = (units["hp"] > 0) & (
        units["targetable"] | ((units["owner"] == owner) & (units["flags"] & flags.LAYERS != 0))
    )
    columns = (
        units[name][is_visible].tolist()
        for name in ("x", "y", "radius", "owner", "unit_type", "handle", "hp", "energy", "shields")
    )
    for x, y, radius, unit_owner, unit_type, handle, hp, energy, shields in zip(*columns, strict=True):
        type_data, vitals = UNIT_TYPES[unit_type], list[int]()
        for amount, maximum in ((hp, type_data.hp), (energy, type_data.energy_max), (shields, type_data.shields)):
            vitals += int(amount), min(int(255 * amount / (maximum or 1)), 255)
        ownership = (
            (16, NEUTRAL_ALLIANCE)
            if unit_owner == NEUTRAL
            else (unit_owner + 1, SELF if unit_owner == owner else ENEMY)
        )
        discs.append((x, y, radius, (*ownership, type_data.id, handle in selected, *vitals)))
    return discs


def render_layers(game: np.void, camera: Camera, discs: list[Disc], names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Render those of `names` that are unit layers, `effects` or `pathable`."""
    labels = camera.rasterize(discs)
    values = np.array([(0,) * len(UNIT_LAYERS), *(disc[3] for disc in discs)], np.int32)
    layers = {name: values[:, UNIT_LAYERS.index(name)].take(labels) for name in names if name in UNIT_LAYERS}
    if "effects" in names:
        rows = game["effects"][: game["effect_count"]][["effect_type", "x", "y", "radius"]].tolist()
        effects = [(x, y, radius, (EFFECTS[effect_type].effect_id,)) for effect_type, x, y, radius in rows]
        effects = [effect for effect in effects if effect[3][0]]
        layers["effects"] = np.array([0, *(effect[3][0] for effect in effects)]).take(camera.rasterize(effects))  # type: ignore[arg-type]
    if "pathable" in names:
        layers["pathable"] = camera.sample(game["ground"]) & BLOCKED == 0
    return layers
