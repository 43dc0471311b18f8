"""The outputs of a series of games: the list of games, saved games, crash logs, and the summary."""

import contextlib
import dataclasses
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import reserve_output
from learning.evaluation import Evaluation
from learning.output_directory import open_output_directory
from learning.pairings import FinishedGame, GameRecord
from match.proxy import StepTimes
from match.state_recording import SAVED_GAME_SUFFIX

MAX_FILES_PER_TYPE = 1000  # saved games, or crash logs, of one evaluation
FILE_PATTERN = rf"loss-\d+{re.escape(SAVED_GAME_SUFFIX)}|crash-\d+(-opponent)?\.log"


def format_record(record: GameRecord) -> str:
    return json.dumps(dataclasses.asdict(record)) + "\n"


def combine_step_times(step_times: Iterable[StepTimes | None]) -> dict[str, float] | None:
    if not (measured := [times for times in step_times if times]):
        return None
    mean_ms = sum(times.mean_ms * times.count for times in measured) / sum(times.count for times in measured)
    return {"mean_ms": round(mean_ms, 3), "worst_ms": round(max(times.worst_ms for times in measured), 3)}


def _summarize_group(evaluation: Evaluation) -> dict[str, Any]:
    records: Sequence[GameRecord] = evaluation.game_results
    return evaluation.summary() | {
        "crashes": sum(record.crash is not None for record in records),
        "opponent_crashes": sum(record.opponent_crash is not None for record in records),
        "steps": combine_step_times(record.steps for record in records),
        "opponent_steps": combine_step_times(record.opponent_steps for record in records),
    }


def summarize_records(records: Sequence[GameRecord], seconds: float) -> dict[str, Any]:
    """Return the object that `evaluate --json` prints."""
    evaluation = Evaluation(records, seconds)
    groups = evaluation.group_by("opponent", "race").items()
    return _summarize_group(evaluation) | {
        "simulated": all(record.simulated for record in records),
        "by_opponent": [{"opponent": name, "race": race, **_summarize_group(group)} for (name, race), group in groups],
        "logs": [path for record in records for path in (record.log, record.opponent_log) if path],
    }


class GameCollector:
    """Collects records, and writes each game's files. Without a `directory`, crash logs go in a temporary one."""

    def __init__(self, directory: Path | None = None, staging_directory: Path | None = None) -> None:
        """`staging_directory` holds the files until the caller moves them to `directory`."""
        self.directory, self._staging_directory = directory, staging_directory
        self.records, self.saved_game_count, self._log_count = list[GameRecord](), 0, 0

    @property
    def can_save_game(self) -> bool:
        return self.saved_game_count < MAX_FILES_PER_TYPE

    def _write_file(self, name: str, content: bytes) -> str:
        self.directory = self.directory or Path(tempfile.mkdtemp(prefix="broodmind-logs-"))
        files.write_atomic((self._staging_directory or self.directory) / name, content)
        return str(self.directory / name)

    def add_game(self, game: FinishedGame) -> GameRecord:
        paths, seed = dict[str, Any](), game.record.seed
        for key, suffix, log in (("log", "", game.log), ("opponent_log", "-opponent", game.opponent_log)):
            if log is not None and self._log_count < MAX_FILES_PER_TYPE:
                paths[key] = self._write_file(f"crash-{seed}{suffix}.log", log)
                self._log_count += 1
        if game.saved_game and self.can_save_game:
            paths["saved_game"] = self._write_file(f"loss-{seed}{SAVED_GAME_SUFFIX}", game.saved_game)
            self.saved_game_count += 1
        self.records.append(dataclasses.replace(game.record, **paths))
        return self.records[-1]


@contextlib.contextmanager
def open_game_collector(games_path: Path | None, losses_directory: Path | None, force: bool) -> Iterator[GameCollector]:
    """Reserve the outputs of `--games-out` and `--save-losses`, and yield their collector.

    Existing outputs are replaced only if the block ends without an exception. If there are none, the games that were
    finished before an interruption are kept.
    """
    if games_path and (
        games_path.is_dir() or (losses_directory and games_path.resolve() == losses_directory.resolve())
    ):
        raise UserError(f"--games-out takes a file name, and {games_path} is a directory.")
    with contextlib.ExitStack() as stack:
        collector = GameCollector()
        if losses_directory:
            staging_directory = stack.enter_context(open_output_directory(losses_directory, FILE_PATTERN, force))
            collector = GameCollector(losses_directory, staging_directory)
        if games_path:
            stack.enter_context(reserve_output(games_path, force))
        is_complete = False
        try:
            yield collector
            is_complete = True
        finally:
            collector.records.sort(key=lambda record: record.seed)
            if games_path and collector.records and (is_complete or not games_path.exists()):
                files.write_atomic(games_path, "".join(map(format_record, collector.records)))
