"""Records a game from the bot's observations, which is all that StarCraft II reveals. See `saved_game.py`."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from s2clientprotocol import data_pb2, raw_pb2

from bot.sc2_internals import get_proto
from broodmind_core.gamedata.effects import FORCE_FIELD_TYPE_ID
from broodmind_core.gamedata.terrain import read_image, read_terrain
from broodmind_core.utils import files
from match.state_recording import (
    CREEP_BIT,
    FORCE_FIELD_EFFECT_ID,
    compress_saved_game,
    create_saved_game,
    encode_run_lengths,
)


def _encode_effects(raw: Any) -> list[list[float]]:
    effects = [[effect.effect_id, point.x, point.y, effect.radius] for effect in raw.effects for point in effect.pos]
    force_fields = [unit for unit in raw.units if unit.unit_type == FORCE_FIELD_TYPE_ID]
    effects += [[FORCE_FIELD_EFFECT_ID, unit.pos.x, unit.pos.y, unit.radius] for unit in force_fields]
    return np.round(effects, 2).tolist()


def _get_metrics(bot: Any) -> dict[str, float]:
    if scenario_runner := getattr(bot, "runner", None):
        return {"Score": scenario_runner.score, "Ours": len(bot.units), "Theirs": len(bot.enemy_units)}
    return {
        "Workers": bot.supply_workers,
        "Army supply": bot.supply_army,
        "Minerals": bot.minerals,
        "Gas": bot.vespene,
        "Income": round(bot.state.score.collection_rate_minerals + bot.state.score.collection_rate_vespene),
    }


class Recorder:
    """Pass `record_frame` to a bot as a listener, and call `save_game` after each game.

    `reserve_path` returns a context manager that is held while a file is written.
    """

    def __init__(
        self, reserve_path: Callable[[Path], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
    ) -> None:
        self.reserve_path = reserve_path
        self.game: dict[str, Any] = {}

    def _start_game(self, bot: Any) -> None:
        pathable, _, heights, area = read_terrain(get_proto(bot.game_info), [])
        self.game = create_saved_game(bot.game_info.map_name, pathable, heights, area)
        self.ids_by_tag, self.previous_neutrals = dict[int, int](), list[int]()
        self.previous_shading = np.zeros(heights.size, np.uint8)

    def _encode_unit(self, bot: Any, unit: Any) -> list[int]:
        """Return the values of `UNIT_FIELDS`, and add the unit's type to the game's table."""
        if unit.unit_type not in self.game["types"]:
            type_data = bot.game_data.units.get(unit.unit_type)
            is_structure = bool(type_data) and data_pb2.Structure in get_proto(type_data).attributes
            name = type_data.name if type_data else str(unit.unit_type)
            self.game["types"][unit.unit_type] = [name, round(unit.radius, 2), is_structure]
        if unit.alliance == raw_pb2.Neutral:
            unit_id, display_type = 0, raw_pb2.Visible
        else:
            unit_id, display_type = self.ids_by_tag.setdefault(unit.tag, len(self.ids_by_tag) + 1), unit.display_type
        health = (unit.health + unit.shield) / (unit.health_max + unit.shield_max) if unit.health_max else 1
        position, progress = (round(8 * unit.pos.x), round(8 * unit.pos.y)), int(100 * unit.build_progress)
        return [unit_id, unit.unit_type, unit.alliance, *position, round(100 * health), progress, display_type]

    def record_frame(self, bot: Any, *_: Any) -> None:
        if not self.game:
            self._start_game(bot)
        raw = bot.state.observation_raw
        visibility, has_creep = read_image(raw.map_state.visibility).clip(0, 2), read_image(raw.map_state.creep) > 0
        shading = (visibility + CREEP_BIT * has_creep).astype(np.uint8).ravel()
        neutrals, player_units = list[int](), list[int]()
        for unit in raw.units:
            if unit.unit_type != FORCE_FIELD_TYPE_ID:
                (neutrals if unit.alliance == raw_pb2.Neutral else player_units).extend(self._encode_unit(bot, unit))
        frame = {
            "loop": bot.state.game_loop,
            "units": player_units,
            "spells": _encode_effects(raw),
            "curves": _get_metrics(bot),
            "shading": encode_run_lengths(shading ^ self.previous_shading),
        }
        self.previous_shading = shading
        if sorted(neutrals) != self.previous_neutrals:
            frame["neutrals"], self.previous_neutrals = neutrals, sorted(neutrals)
        self.game["frames"].append(frame)

    def save_game(self, path: Path, **metadata: Any) -> None:
        self.write_file(path, compress_saved_game(self.game, **metadata))
        self.game = {}

    def write_file(self, path: Path, content: bytes) -> None:
        with self.reserve_path(path):
            files.write_atomic(path, content)


def get_game_paths(path: Path, game_count: int) -> list[Path]:
    """Return the output path of each game. With several games, the stem gets the suffixes -1, -2 and so on."""
    if game_count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, game_count + 1)]
