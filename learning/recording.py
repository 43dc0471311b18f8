"""Writing the decisions of whole games as a Parquet dataset."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from bot.policy import Policy
from bot.trajectory import build_columns
from broodmind_core.utils import files
from learning.game_runner import GameSummary
from learning.output_directory import open_output_directory

ROWS_PER_FILE = 200_000
FILE_NAME_FORMAT, FILE_PATTERN = "decisions-{:05}.parquet", r"decisions-\d{5}\.parquet"


class DatasetWriter:
    """Buffers games, and writes a file whenever `ROWS_PER_FILE` rows have accumulated."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.buffer = directory, list[dict[str, np.ndarray]]()
        self.game_count = self.row_count = self.written_row_count = self.file_count = 0

    def add_game(
        self, policy: Policy, game: GameSummary, simulated: bool, observations: np.ndarray, actions: np.ndarray
    ) -> None:
        metadata = {name: getattr(game, name) for name in ("seed", "result", "opponent", "race", "map")}
        self.buffer.append(
            build_columns(
                observations, actions, policy.action_set, game=self.game_count, simulated=simulated, **metadata
            )
        )
        self.game_count += 1
        self.row_count += len(observations)
        if self.row_count - self.written_row_count >= ROWS_PER_FILE:
            self.flush()

    def flush(self) -> None:
        if self.buffer:
            table = pa.table({name: np.concatenate([game[name] for game in self.buffer]) for name in self.buffer[0]})
            with files.open_atomic(self.directory / FILE_NAME_FORMAT.format(self.file_count)) as file:
                parquet.write_table(table, file, compression="zstd")
            self.buffer, self.written_row_count, self.file_count = [], self.row_count, self.file_count + 1


@contextlib.contextmanager
def open_dataset_writer(directory: Path, force: bool = False) -> Iterator[DatasetWriter]:
    """Lock `directory`, and yield a writer.

    An existing dataset is replaced only if the block ends without an exception. If there is none, the games that were
    finished before an interruption are kept.
    """
    with open_output_directory(directory, FILE_PATTERN, force) as target_directory:
        writer = DatasetWriter(target_directory)
        try:
            yield writer
        finally:
            writer.flush()
