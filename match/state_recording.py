"""Records both players' true state from the engine. `viewer/saved_game.py` has the schema of a saved game."""

import base64
import gzip
import json
from collections.abc import Callable
from typing import Any

import numpy as np
from s2clientprotocol import raw_pb2

from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.effects import EFFECTS, FORCE_FIELD
from broodmind_core.gamedata.tables import UNIT_TYPE_NAMES
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from maps.terrain import Terrain
from sim.engine.state import GRID_SIZE, NEUTRAL
from sim.games import GameBatch, PlayerConfig
from sim.players.fog import VISIBLE
from sim.server.session import GameSession

FORMAT_VERSION = 1
CREEP_BIT = 4  # of a cell's shading. The two lower bits are its visibility.
FORCE_FIELD_EFFECT_ID = 0  # the protocol reports a Force Field as a unit
SAVED_GAME_SUFFIX = ".json.gz"
MAP_PRESENCE_FLAGS = flags.LAYERS | flags.INVULNERABLE  # a unit in a transport or a gas building has none
_TYPE_IDS = np.array([type_data.id for type_data in UNIT_TYPES])


def create_saved_game(map_name: str, pathable: np.ndarray, heights: np.ndarray, area: Any) -> dict[str, Any]:
    """Return a saved game that has no frames yet."""
    ground = base64.b64encode(np.where(pathable, np.maximum(heights, 1), 0).astype(np.uint8).tobytes()).decode()
    terrain = {"width": heights.shape[1], "area": area, "ground": ground}
    return {"format_version": FORMAT_VERSION, "map": map_name, "terrain": terrain, "types": {}, "frames": []}


def encode_run_lengths(cells: np.ndarray) -> np.ndarray:
    """Return the length and the value of each run, alternately."""
    starts = np.flatnonzero(np.diff(cells, prepend=255))
    return np.stack([np.diff(starts, append=len(cells)), cells[starts]], axis=1).ravel()


def compress_saved_game(game: dict[str, Any], /, **metadata: Any) -> bytes:
    """Return the content of the file. `game` may hold NumPy arrays and scalars."""
    text = json.dumps(game | {"about": metadata}, separators=(",", ":"), default=lambda value: value.tolist())
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)


class StateRecorder:
    """Records the first game of `games`. It only reads the state, so the game is the same as an unrecorded one."""

    def __init__(self, games: GameBatch, terrain: Terrain, has_fog: bool = False) -> None:
        """With `has_fog`, the shading is the first player's fog, which the engine draws only for a client."""
        self.saved_game = create_saved_game(terrain.name, terrain.walkable, terrain.height, terrain.area)
        self._game, self._map_shape = games.get_game(0), terrain.height.shape
        self._fog = games.matches["fog"]["cells"][0, 0] if has_fog else np.full(GRID_SIZE**2, VISIBLE)
        self._shading, self._neutrals = np.zeros(terrain.height.size, np.uint8), np.zeros(0, np.int32)

    def _encode_units(self, units: np.ndarray) -> np.ndarray:
        """Return the values of `UNIT_FIELDS` for each unit, and add their types to the game's table."""
        for unit_type in np.unique(units["unit_type"]).tolist():
            type_data = UNIT_TYPES[unit_type]
            description = [UNIT_TYPE_NAMES[unit_type], round(type_data.radius, 2), bool(type_data.half_width)]
            self.saved_game["types"].setdefault(type_data.id, description)
        tables, owners = self._game["data_tables"]["unit_types"], units["owner"]
        max_health = (tables["hp"] + tables["shields"])[owners, units["unit_type"]]
        columns = (
            np.where(owners == NEUTRAL, 0, units["handle"]),
            _TYPE_IDS[units["unit_type"]],
            np.select([owners == NEUTRAL, owners == 0], [raw_pb2.Neutral, raw_pb2.Self], raw_pb2.Enemy),
            np.round(8 * units["x"]),
            np.round(8 * units["y"]),
            np.round(100 * np.minimum((units["hp"] + units["shields"]) / np.maximum(max_health, 1), 1)),
            100 * units["build_progress"],
            np.where(units["flags"] & (flags.CLOAKED | flags.BURROWED), raw_pb2.Hidden, raw_pb2.Visible),
        )
        return np.stack(columns, axis=1).astype(np.int32).ravel()

    def _encode_effects(self) -> list[list[float]]:
        encoded = []
        for effect in self._game["effects"][: self._game["effect_count"]]:
            is_force_field = effect["effect_type"] == FORCE_FIELD
            effect_id = FORCE_FIELD_EFFECT_ID if is_force_field else EFFECTS[effect["effect_type"]].effect_id
            if effect_id or is_force_field:
                encoded.append([effect_id, *(round(float(effect[name]), 2) for name in ("x", "y", "radius"))])
        return encoded

    def _get_metrics(self) -> dict[str, int]:
        players = self._game["players"]
        metrics = {
            "workers": players["counts"]["workers"],
            "army supply": players["counts"]["army_supply"],
            "minerals": players["minerals"],
            "gas": players["gas"],
        }
        return {
            (prefix + name).capitalize(): int(values[owner])
            for name, values in metrics.items()
            for owner, prefix in enumerate(("", "enemy "))
        }

    def record_frame(self, min_interval: int = DECISION_LOOPS) -> None:
        """Add a frame, unless the previous one is less than `min_interval` game loops old."""
        game, frames, loop = self._game, self.saved_game["frames"], int(self._game["loop"])
        if frames and loop < frames[-1]["loop"] + min_interval:
            return
        units, (rows, columns) = game["units"][1 : game["slots_used"]], self._map_shape
        is_alive, is_neutral = units["hp"] > 0, units["owner"] == NEUTRAL
        grid = (self._fog + CREEP_BIT * (game["creep"] > 0)).astype(np.uint8).reshape(GRID_SIZE, GRID_SIZE)
        shading = grid[:rows, :columns].ravel()
        frame = {
            "loop": loop,
            "units": self._encode_units(
                units.compress(is_alive & ~is_neutral & (units["flags"] & MAP_PRESENCE_FLAGS != 0))
            ),
            "spells": self._encode_effects(),
            "curves": self._get_metrics(),
            "shading": encode_run_lengths(shading ^ self._shading),
        }
        if not np.array_equal(neutrals := self._encode_units(units.compress(is_alive & is_neutral)), self._neutrals):
            frame["neutrals"] = self._neutrals = neutrals
        self._shading = shading
        frames.append(frame)

    def finish(self) -> dict[str, Any]:
        """Add the last frame, and return the saved game."""
        self.record_frame(min_interval=1)
        return self.saved_game


class RecordedSession(GameSession):
    """A session that records each of its games. `on_game_end` is called before any client receives the result."""

    recorder: StateRecorder

    def __init__(
        self,
        terrain: Terrain,
        setup: Any,
        opponent: PlayerConfig | None = None,
        on_game_end: Callable[[RecordedSession], object] | None = None,
    ) -> None:
        super().__init__(terrain, setup, opponent)
        self._on_game_end, self._is_recording = on_game_end, False

    def start_game(self) -> None:
        super().start_game()
        self.recorder, self._is_recording = StateRecorder(self.games, self.terrain, has_fog=True), True

    def _report_game_end(self) -> None:
        if self.is_over and self._is_recording:
            self._is_recording = False
            if self._on_game_end:
                self._on_game_end(self)

    def advance(self, loops: int) -> None:
        self.recorder.record_frame()
        super().advance(loops)
        self._report_game_end()

    async def end(self, loser: int) -> None:
        await super().end(loser)
        self._report_game_end()
