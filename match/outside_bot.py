"""Outside bots: loading a bot file, or a directory or zip as AI Arena takes it, and copying the bot's files."""

import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from broodmind_core.gamedata.tables import RACES
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.files import require_regular_file
from broodmind_core.utils.names import resolve_name
from broodmind_core.utils.toml import MAX_FILE_BYTES, StrictModel, read_toml, read_toml_table
from match.archives import MAX_EXTRACTED_BYTES, MAX_ZIP_MEMBERS, extract_bot_zip, open_zip, read_zip_file

ENTRY_POINT, MANIFEST_NAME = "run.py", "ladderbots.json"
RANDOM_RACE = 4  # the protocol's value
BOT_RACES = {**RACES, "random": RANDOM_RACE}
EXCLUDED_PATTERNS = (".git", ".*.lock")  # Windows cannot read the lock file of a command's output
VIRTUAL_ENVIRONMENT_NAMES = (".venv", "venv")
VIRTUAL_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
VIRTUAL_ENVIRONMENT_PYTHON = Path("Scripts", "python.exe") if os.name == "nt" else Path("bin", "python")

Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class BotFile(StrictModel):
    command: Annotated[list[Argument], Field(min_length=1)]
    race: str | None = None
    working_directory: Argument = "."


@dataclass(frozen=True)
class OutsideBot:
    name: str
    source: Path  # the directory or zip that holds its files
    command: tuple[str, ...]  # runs in a copy of `source`
    race: int = 0  # 0: the bot's join request determines it


def is_bot_path(path: Path) -> bool:
    """Return whether `path` is a bot's directory, a zip, or a TOML file with a key that only bot files have."""
    if path.is_dir():
        return (path / ENTRY_POINT).is_file()
    if path.suffix.lower() == ".toml" and path.is_file():
        return not {"command", "working_directory"}.isdisjoint(read_toml_table(path))
    return path.suffix.lower() == ".zip"


def find_executable(name: str, directory: Path = Path()) -> str | None:
    """Return the absolute path of `name`, which is a path relative to `directory` or a program on PATH.

    Symbolic links are not resolved, because a virtual environment's interpreter is one.
    """
    name = os.path.expanduser(name)
    path = shutil.which(os.path.abspath(directory / name)) or (not os.path.dirname(name) and shutil.which(name))
    return os.path.abspath(path) if path else None


def find_interpreter(python: str) -> str:
    if path := find_executable(python):
        return path
    raise UserError(f"--python {python} is not an executable file.")


def _parse_race(name: str, source: str | Path) -> int:
    try:
        return BOT_RACES[resolve_name(name, BOT_RACES, "race")]
    except UserError as error:
        raise UserError(f"{source}: {error}") from None


def _relocate_argument(argument: str, directory: Path) -> str:
    """Return `argument` for a process that runs in a copy of `directory`. Only the path of an existing file changes."""
    path = Path(os.path.abspath(directory / argument))
    if not os.path.exists(path) or not (os.path.isabs(argument) or argument.startswith("..")):
        return argument
    return str(path.relative_to(directory) if path.is_relative_to(directory) else path)


def _load_bot_file(path: Path, name: str) -> OutsideBot:
    bot_file = read_toml(path, BotFile)
    directory = Path(os.path.abspath(path.parent / os.path.expanduser(bot_file.working_directory)))
    if not directory.is_dir():
        raise UserError(f"{path}: working_directory: {directory} is not a directory.")
    program, *arguments = bot_file.command
    if not (executable := find_executable(program, directory)):
        raise UserError(f"{path}: command: {program!r} is not an executable file in {directory} or on PATH.")
    command = (executable, *(_relocate_argument(argument, directory) for argument in arguments))
    return OutsideBot(name, directory, command, _parse_race(bot_file.race, path) if bot_file.race else 0)


def _read_manifest_race(directory: Path, name: str) -> int:
    """Return the race in the bot's `ladderbots.json`, or 0 if there is no such file."""
    path, source = directory / MANIFEST_NAME, f"{MANIFEST_NAME} of {name}"
    if not path.is_file():
        return 0
    try:
        with path.open("rb") as file:
            (entry,) = json.loads(file.read(MAX_FILE_BYTES))["Bots"].values()
        race = entry.get("Race")
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        expected = '{"Bots": {"NAME": {"Race": "Terran"}}}'
        raise UserError(f"{source} must be JSON of the form {expected}, with one bot ({error!r}).") from None
    return _parse_race(str(race), source) if race else 0


def load_bot(spec: str, python: str | None = None) -> OutsideBot:
    """Load the bot at the path `spec`. It can play once `stage_bot` has copied it.

    A directory or zip is run by `python`, or else by the directory's virtual environment, or else by this interpreter.
    """
    path = Path(os.path.expanduser(spec))
    if not path.is_dir():
        require_regular_file(path, "a bot's directory, a bot's zip or a bot file")
        if path.suffix.lower() == ".toml":
            return _load_bot_file(path, spec)
        if path.suffix.lower() != ".zip":
            raise UserError(f"{spec} is not a bot. Give a directory with {ENTRY_POINT}, a .zip or a .toml bot file.")
    elif not (path / ENTRY_POINT).is_file():
        raise UserError(f"{spec} has no {ENTRY_POINT}. For another entry point, write a bot file with its command.")
    interpreters = [path / name / VIRTUAL_ENVIRONMENT_PYTHON for name in VIRTUAL_ENVIRONMENT_NAMES]
    default_python = os.path.abspath(next(filter(Path.is_file, interpreters), sys.executable))
    command = (find_interpreter(python) if python else default_python, ENTRY_POINT)
    return OutsideBot(spec, path, command)


def _iterate_entries(source: Path, excluded_paths: Collection[Path]) -> Iterator[Path]:
    """Yield the directories and regular files in `source`, except virtual environments and what is excluded."""
    for path in source.iterdir():
        if any(map(path.match, EXCLUDED_PATTERNS)) or Path(os.path.realpath(path)) in excluded_paths:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any((path / name).exists() for name in VIRTUAL_ENVIRONMENT_MARKERS):
            yield path
            yield from _iterate_entries(path, {*excluded_paths, source.resolve(), path.resolve()})  # links may loop


def _copy_directory(bot: OutsideBot, directory: Path, excluded_paths: Collection[Path]) -> None:
    entries, size = list[Path](), 0
    for path in _iterate_entries(bot.source, {path.resolve() for path in [directory.parent, *excluded_paths]}):
        entries.append(path)
        size += path.stat().st_size
        if len(entries) > MAX_ZIP_MEMBERS or size > MAX_EXTRACTED_BYTES:
            raise UserError(
                f"{bot.source}, the directory of {bot.name}, is over the limit of {MAX_ZIP_MEMBERS:,} files or "
                f"{MAX_EXTRACTED_BYTES // 2**20} MB. It is copied for each game, so it should hold only the bot."
            )
    directory.mkdir()
    for path in entries:
        if path.is_dir():
            (directory / path.relative_to(bot.source)).mkdir()
        else:
            shutil.copy2(path, directory / path.relative_to(bot.source))


def stage_bot(bot: OutsideBot, directory: Path, excluded_paths: Collection[Path] = ()) -> OutsideBot:
    """Copy the bot's files to the new `directory`, so that all games start from the same files. Return that bot."""
    if bot.source.is_dir():
        _copy_directory(bot, directory, excluded_paths)
    else:
        with open_zip(read_zip_file(bot.source), bot.name) as archive:
            extract_bot_zip(archive, bot.name, directory)
    return replace(bot, source=directory, race=bot.race or _read_manifest_race(directory, bot.name))
