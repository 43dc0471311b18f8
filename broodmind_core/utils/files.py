"""Input file checks, and atomic writes: the target holds either its previous content or the complete new content."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from broodmind_core.utils.errors import UserError

REPLACE_RETRY_DELAYS = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)  # seconds


def require_regular_file(path: Path, description: str) -> None:
    """Refuse a missing `path`, a directory, a device or a pipe. Reading the last two may never end."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Expected {description}.")
    if not path.is_file():
        file_type = "a directory" if path.is_dir() else "a device, a pipe or a socket"
        raise UserError(f"{path} is {file_type}. Expected {description}.")


def replace_path(source: Path, target: Path) -> None:
    """Rename `source` to `target`. Windows denies this while another process has either open, so it is retried."""
    for delay in REPLACE_RETRY_DELAYS:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(delay)
    os.replace(source, target)


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block ends without an exception."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with temporary_path.open("wb") as file:
            yield file
        replace_path(temporary_path, path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary_path)):  # a failed write, as on a full disk
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def write_atomic(path: Path, content: bytes | str) -> None:
    with open_atomic(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
