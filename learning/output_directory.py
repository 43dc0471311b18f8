"""An output directory that a long series of games fills file by file."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from broodmind_core.utils.outputs import check_no_foreign_files, finish_replacement, reserve_output, stage_replacement


@contextlib.contextmanager
def open_output_directory(directory: Path, pattern: str, force: bool) -> Iterator[Path]:
    """Lock `directory`, and yield the directory in which to write files whose names match the regex `pattern`.

    Existing files that match are replaced only if the block ends without an exception. If there are none, the files
    that were written before an interruption are kept.
    """
    with reserve_output(directory, force):
        finish_replacement(directory)
        old_files = [path for path in directory.glob("*") if re.fullmatch(pattern, path.name)]
        check_no_foreign_files(directory, (), old_files)
        with stage_replacement(directory, old_files) if old_files else contextlib.nullcontext(directory) as target:
            yield target
