"""Locking a command's output, and replacing an earlier result only once the new one is complete."""

import json
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.files import replace_path, write_atomic

OVERWRITE_HINT = "Name another, or add --force to replace it."
STAGING_NAME = ".replacement"  # the subdirectory of an output directory in which a replacement is written
COMMITTED_NAME = ".replacement-complete"
OBSOLETE_LIST_NAME = ".obsolete.json"


def check_overwrite(path: Path, force: bool, hint: str = OVERWRITE_HINT) -> None:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise UserError(f"{path} is a device, a pipe or a socket. Name a file or a directory as the output.")
    if not force and path.exists() and (path.is_file() or any(path.iterdir())):
        raise UserError(f"{path} already exists. {hint}")


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Hold an inter-process lock on the file or directory `path`. The lock file is its sibling `.NAME.lock`."""
    from filelock import FileLock, Timeout

    resolved = path.resolve()
    lock_path = resolved.parent / f".{resolved.name}.lock"
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another process is writing {path}. Wait for it to end, or name another output.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows an open file cannot be deleted, and filelock deletes it on release
            lock_path.unlink()
        lock.release()


@contextmanager
def reserve_output(path: Path, force: bool, hint: str = OVERWRITE_HINT) -> Iterator[None]:
    """Lock `path` for the block, and refuse an existing one unless `force` is set."""
    with lock_output(path):
        check_overwrite(path, force, hint)
        yield


def check_no_foreign_files(directory: Path, patterns: Iterable[str], own_files: Collection[Path]) -> None:
    """Refuse to write files that match `patterns` in `directory` if one exists that is not among `own_files`."""
    if directory.is_file():
        raise UserError(f"{directory} is a file, and the output is a directory. Name another output.")
    for path in (path for pattern in patterns for path in directory.glob(pattern)):
        if path.is_file() and path not in own_files:
            raise UserError(
                f"{path} would be overwritten, and is not part of an earlier result of this command. "
                "Move it, or name another output."
            )


def remove_files(directory: Path, paths: Iterable[Path]) -> None:
    """Delete `paths`, and the subdirectories of `directory` that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        for parent in path.relative_to(directory).parents[:-1]:
            with suppress(OSError):  # not empty
                (directory / parent).rmdir()


def commit_replacement(directory: Path, old_files: Iterable[Path]) -> None:
    """Replace `old_files` with the contents of `directory / STAGING_NAME`. The caller holds the lock.

    One rename is the commit point: if the process dies after it, `finish_replacement` completes the change.
    """
    staging_directory = directory / STAGING_NAME
    old_names = [path.relative_to(directory).as_posix() for path in old_files]
    obsolete_names = [name for name in old_names if not (staging_directory / name).exists()]
    write_atomic(staging_directory / OBSOLETE_LIST_NAME, json.dumps(obsolete_names))
    replace_path(staging_directory, directory / COMMITTED_NAME)
    finish_replacement(directory)


def finish_replacement(directory: Path) -> None:
    """Move a committed replacement, if there is one, into `directory`. The caller holds the lock."""
    committed_directory = directory / COMMITTED_NAME
    if not committed_directory.is_dir():
        return
    for source in sorted(committed_directory.rglob("[!.]*")):
        if source.is_file():
            target = directory / source.relative_to(committed_directory)
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_path(source, target)
    if (obsolete_list := committed_directory / OBSOLETE_LIST_NAME).exists():
        paths = [directory / name for name in json.loads(obsolete_list.read_bytes())]
        remove_files(directory, [path for path in paths if path.parent.resolve().is_relative_to(directory.resolve())])
    shutil.rmtree(committed_directory)


@contextmanager
def stage_replacement(directory: Path, old_files: Iterable[Path]) -> Iterator[Path]:
    """Yield an empty directory whose contents replace `old_files` if the block ends without an exception."""
    staging_directory = directory / STAGING_NAME
    shutil.rmtree(staging_directory, ignore_errors=True)
    staging_directory.mkdir(parents=True)
    try:
        yield staging_directory
        commit_replacement(directory, old_files)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
