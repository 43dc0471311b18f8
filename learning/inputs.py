"""A run's copies of its input files, so that it can be resumed from any directory and after the originals are gone."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from broodmind_core.utils import files

INPUTS_NAME = "run_inputs"


class RunInputs:
    """`copies` maps a settings key, and then the value as the user typed it, to a path relative to `directory`."""

    def __init__(self, directory: Path, copies: dict[str, dict[str, str]] | None = None) -> None:
        self.directory, self.copies = directory, copies or {}
        self.pending: dict[tuple[str, str], tuple[Path, list[Path]]] = {}

    def locate(self, key: str, spec: str) -> str:
        """Return the path of the run's copy of `spec`, or `spec` itself if the run has none."""
        if copy := self.copies.get(key, {}).get(spec):
            return str((self.directory / copy).absolute())
        return spec

    def add(self, key: str, spec: str, source: Path, members: Iterable[Path] = ()) -> None:
        """Schedule a copy of the file `source`, or of `members` of the directory `source`, unless one exists."""
        if spec not in self.copies.get(key, {}):
            self.pending[key, spec] = source, [source] if source.is_file() else list(members)

    def copy_pending(self) -> None:
        for (key, spec), (source, members) in self.pending.items():
            copies = self.copies.setdefault(key, {})
            target = Path(INPUTS_NAME, key, str(len(copies)), source.resolve().name if source.is_dir() else source.name)
            for member in members:
                target_path = self.directory / target / member.relative_to(source)
                with member.open("rb") as reader, files.open_atomic(target_path) as writer:
                    shutil.copyfileobj(reader, writer)
            copies[spec] = target.as_posix()
        self.pending = {}
