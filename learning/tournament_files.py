"""A tournament's directory: its settings, and a journal to which each finished game is appended."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from bot.policy import NetworkPolicy
from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.toml import StrictModel, read_toml_table
from learning.game_outputs import format_record
from learning.pairings import FinishedGame, GameRecord
from match.opponents import Opponent, get_bundled_opponents
from match.state_recording import SAVED_GAME_SUFFIX

SETTINGS_NAME, JOURNAL_NAME, RESULTS_NAME = "tournament.json", "games.jsonl", "results.json"
LOG_DIRECTORY, GAME_DIRECTORY = "logs", "games"
# A bot's directory often also holds logs and notes, which may change during a tournament.
BOT_SOURCE_SUFFIXES = (".py", ".yml", ".yaml", ".ini", ".npz", ".pt", ".pth", ".onnx", ".jar", ".dll", ".exe")
_RECORD_ADAPTER = TypeAdapter(GameRecord)


class TournamentSettings(StrictModel):
    """What must stay the same when a tournament is resumed."""

    format_version: Literal[1] = 1
    seed: int
    maps: list[str]
    max_loops: int
    players: dict[str, str]  # the digest of each player that has taken part


def compute_player_digest(player: Opponent) -> str:
    """Return a hash of a bot's command and sources, a network's weights, or an opponent file's values."""
    digest = hashlib.sha256()
    if bot := player.bot:
        digest.update(repr((bot.race, bot.command[1:])).encode())
        for path in sorted(bot.source.rglob("*")):
            if path.suffix.lower() in BOT_SOURCE_SUFFIXES and path.is_file():
                digest.update(os.fsencode(path.relative_to(bot.source).as_posix()) + path.read_bytes())
    elif isinstance(player.policy, NetworkPolicy):
        for weights, biases in player.policy.network.layers:
            digest.update(weights.tobytes() + biases.tobytes())
    elif player.plan is not None and player.name not in get_bundled_opponents():
        digest.update(repr(read_toml_table(Path(player.name).expanduser())).encode())
    return digest.hexdigest()[:16]


def _merge_settings(stored: TournamentSettings, settings: TournamentSettings, directory: Path) -> TournamentSettings:
    hint = "Name another --out to start a new tournament."
    for key, option in (("seed", "--seed"), ("maps", "--map"), ("max_loops", "--time-limit")):
        if (old_value := getattr(stored, key)) != (new_value := getattr(settings, key)):
            raise UserError(
                f"{directory} was played with another {option} ({key} {old_value}, not {new_value}). {hint}"
            )
    for name, digest in settings.players.items():
        if stored.players.get(name, digest) != digest:
            raise UserError(f"{name} has changed since it played in {directory}. {hint}")
    return settings.model_copy(update={"players": stored.players | settings.players})


class TournamentDirectory:
    """The caller holds the lock on `directory`."""

    def __init__(self, directory: Path, settings: TournamentSettings) -> None:
        """Start a tournament, or resume the one in `directory`, whose settings must agree with `settings`."""
        self.directory, self._journal_path, settings_path = (
            directory,
            directory / JOURNAL_NAME,
            directory / SETTINGS_NAME,
        )
        self.records: list[GameRecord] = []
        if settings_path.is_file():
            try:
                stored = TournamentSettings.model_validate_json(settings_path.read_bytes())
            except ValidationError:
                raise UserError(f"{settings_path} is not a tournament of this release. Name another --out.") from None
            self.records = self._read_journal()
            settings = _merge_settings(stored, settings, directory) if self.records else settings
        elif directory.exists() and (not directory.is_dir() or any(directory.glob("[!.]*"))):
            raise UserError(f"{directory} already holds something that is not a tournament. Name another --out.")
        files.write_atomic(settings_path, settings.model_dump_json(indent=1))

    def _read_journal(self) -> list[GameRecord]:
        """Return the recorded games. A last line that a kill left incomplete is removed from the file."""
        content = self._journal_path.read_bytes() if self._journal_path.exists() else b""
        lines, records = content.splitlines(keepends=True), []
        for index, line in enumerate(lines):
            try:
                records += [_RECORD_ADAPTER.validate_json(line.decode("utf-8-sig"))] if line.strip() else []
            except ValueError:
                if line.endswith(b"\n"):
                    raise UserError(
                        f"{self._journal_path}:{index + 1} is not a game record. Delete the line to replay its game."
                    ) from None
        if content and not content.endswith(b"\n"):
            files.write_atomic(self._journal_path, "".join(map(format_record, records)))
        return records

    def add_game(self, game: FinishedGame) -> GameRecord:
        """Write the game's files, and then its record, whose paths are relative to the directory."""
        record, paths = game.record, dict[str, Any]()
        stem = f"{record.seed}-{hashlib.sha256(repr((record.player, record.opponent)).encode()).hexdigest()[:8]}"
        for key, name in (
            ("log", f"{LOG_DIRECTORY}/{stem}.log"),
            ("opponent_log", f"{LOG_DIRECTORY}/{stem}-opponent.log"),
            ("saved_game", f"{GAME_DIRECTORY}/{stem}{SAVED_GAME_SUFFIX}"),
        ):
            if (content := getattr(game, key)) is not None:
                files.write_atomic(self.directory / name, content)
                paths[key] = name
        self.records.append(record := dataclasses.replace(record, **paths))
        with self._journal_path.open("ab") as journal:
            journal.write(format_record(record).encode())
        return record

    def write_results(self, results: dict[str, Any]) -> None:
        files.write_atomic(self.directory / RESULTS_NAME, json.dumps(results, indent=1))
