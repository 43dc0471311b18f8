"""Players and opponents: a computer level, an opponent file, a policy or an outside bot."""

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bot.controller import create_spell_networks
from bot.policy import RUN_POLICY_FILE, Policy, is_policy_path, list_policy_names, load_policy
from broodmind_core.gamedata.levels import BUILDS, LEVELS
from broodmind_core.gamedata.tables import PROTOSS, RACE_NAMES, RACES, TERRAN, ZERG
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.files import require_regular_file
from broodmind_core.utils.names import BUNDLED_PREFIX, find_bundled_name, resolve_name, suggest_names
from broodmind_core.utils.records import pack_records
from maps.catalog import DEFAULT_MAPS
from sim.games import PlayerConfig
from sim.players.plans.levels import get_level_plan

if TYPE_CHECKING:
    from match.outside_bot import OutsideBot

BUNDLED_DIRECTORY = Path(__file__).parents[1] / "sim" / "players" / "plans" / "opponents"
ALIASES = {"12_pool": "twelve_pool"}


@functools.cache
def _pack_spell_networks() -> np.ndarray:
    return pack_records(create_spell_networks())


def create_policy_config(action_set: str, randomization: float = 0.0, handicap: float = 0.0) -> PlayerConfig:
    """Return the engine's configuration for a policy player, with the spell controllers that the BotAI uses."""
    return PlayerConfig.policy(action_set, randomization, handicap, _pack_spell_networks())


@dataclass(frozen=True, eq=False)
class Opponent:
    name: str
    race: int = 0  # 0: each game's seed determines it
    build: str = "random"
    plan: np.ndarray | None = None
    policy: Policy | None = None
    scripted_params: np.ndarray | None = None  # parameters of `scripted_full`; None for the defaults
    bot: OutsideBot | None = None

    @property
    def is_level(self) -> bool:
        return self.plan is None and self.policy is None and self.bot is None

    def get_race(self, seed: int) -> int:
        return self.race or (TERRAN, ZERG, PROTOSS)[seed % 3]

    def create_player_config(self, seed: int, randomization: float = 0.0) -> PlayerConfig:
        if self.policy:
            return replace(
                create_policy_config(self.policy.action_set, randomization), scripted_params=self.scripted_params
            )
        race = self.get_race(seed)
        plan = get_level_plan(self.name, race, self.build) if self.plan is None else self.plan
        return PlayerConfig.computer(race, plan, randomization)


def get_bundled_opponents() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED_DIRECTORY.glob("*.toml"))}


def _load_opponent_file(path: Path, name: str) -> Opponent:
    from broodmind_core.utils.toml import read_toml  # pydantic takes 0.1 s to import
    from sim.players.plans.build_order import BuildOrder

    require_regular_file(path, "an opponent file")
    order = read_toml(path, BuildOrder)
    return Opponent(name, RACES[order.race], plan=order.create_plan())


def load_bot_player(spec: str, python: str | None = None) -> Opponent:
    from match.outside_bot import load_bot

    return Opponent(spec, bot=load_bot(spec, python))


def _is_player_path(path: Path) -> bool:
    return is_policy_path(path) or (path / "run.py").is_file()


def _load_user_player(spec: str, python: str | None) -> Opponent:
    from match.outside_bot import is_bot_path

    path = Path(os.path.expanduser(spec))  # `Path.expanduser` raises for an unknown ~user
    if is_bot_path(path):
        return load_bot_player(spec, python)
    if path.is_dir() and not is_policy_path(path):
        raise UserError(f"{spec} is a directory without a {RUN_POLICY_FILE} file or a bot's run.py.")
    is_function = ":" in spec and spec.rpartition(":")[2].isidentifier() and not path.exists()
    if path.is_dir() or path.suffix.lower() == ".npz" or is_function:
        return Opponent(spec, ZERG, policy=load_policy(spec))
    if path.exists() or path.suffix.lower() == ".toml":
        return _load_opponent_file(path, spec)
    suggestion = suggest_names(spec, [*LEVELS, *get_bundled_opponents()])
    raise UserError(f"Unknown level or opponent {spec!r}. {suggestion} Or give an opponent file's or a bot's path.")


def find_player(spec: str, race: str | None = None, build: str = "random", python: str | None = None) -> Opponent:
    """Return the level, bundled opponent, opponent file, policy or outside bot that `spec` names.

    `race`, if given, must equal the race of an opponent file, a policy or a bot file. `python` is for `load_bot`.
    """
    requested_race = RACES.get(resolve_name(race or "random", [*RACES, "random"], "race"), 0)
    bundled_files = get_bundled_opponents()
    name = find_bundled_name(
        spec, [*LEVELS, *bundled_files, *ALIASES, *list_policy_names()], "opponent", _is_player_path
    )
    if name is None:
        opponent = _load_user_player(spec, python)
    elif name in LEVELS:
        opponent = Opponent(name, requested_race, resolve_name(build, BUILDS, "build"))
    elif (name := ALIASES.get(name, name)) in bundled_files:
        opponent = _load_opponent_file(bundled_files[name], name)
    else:
        opponent = Opponent(name, ZERG, policy=load_policy(BUNDLED_PREFIX + name))
    if opponent.bot and requested_race not in (0, opponent.bot.race):
        raise UserError(f"{opponent.name} is an outside bot, which selects its own race. Omit --race.")
    if not opponent.bot and requested_race not in (0, opponent.race):
        raise UserError(f"{opponent.name} plays {RACE_NAMES[opponent.race]}, not {race}. Omit --race.")
    return opponent


def find_opponent(spec: str, race: str | None = None, build: str = "random") -> Opponent:
    """Return the player that `spec` names, which must be able to play inside the engine."""
    if (opponent := find_player(spec, race, build)).bot:
        raise UserError(f"{spec} is an outside bot. Only --vs, `evaluate` and `tournament` can play against one.")
    return opponent


def get_default_maps(players: Iterable[Opponent]) -> list[str]:
    """Return the bundled maps. Ladder bots assume more than Hollow's four bases, so they play on the others."""
    has_outside_bot = any(player.bot for player in players)
    return [spec for spec in DEFAULT_MAPS if not (has_outside_bot and spec == f"{BUNDLED_PREFIX}Hollow")]


def derive_game_seed(seed: int, game_index: int) -> int:
    """Return the seed of one game of a series. It has 32 bits, as the real game requires; training seeds are larger."""
    return int(np.random.SeedSequence([seed, game_index]).generate_state(1)[0])


def get_game_seed(seed: int, game_index: int, game_count: int) -> int:
    """Return the seed of one of `game_count` games. A single game has `seed` itself, so a game can be replayed."""
    return seed if game_count == 1 and seed < 2**32 else derive_game_seed(seed, game_index)
