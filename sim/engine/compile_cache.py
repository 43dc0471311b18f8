"""The on-disk cache of compiled entry points.

Numba's own cache tracks only the file of an entry point, and trusts the files that it reads. This one is keyed by every
source that the entry point imports, and treats a file with a wrong checksum as missing.
"""

import ast
import functools
import hashlib
import importlib.util
import logging
import os
import pickle
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, serialize

from broodmind_core.utils.files import write_atomic

PROJECT_ROOT = Path(__file__).parents[2]
# Imports are followed within these packages. In an installed copy, PROJECT_ROOT also holds every library.
PROJECT_PACKAGES = ("broodmind_core", "maps", "minigames", "sim")
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def get_cache_directory() -> Path:
    return Path(os.environ.get("BROODMIND_CACHE") or platformdirs.user_cache_dir("broodmind"))


@functools.cache
def _list_imports(source: bytes, package: str) -> set[str]:
    """The dotted names that the module-level imports of `source` may refer to, with their parent packages."""
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.rsplit(".", depth)[0] for name in names for depth in range(name.count(".") + 1)}


def find_source_files(entry_file: Path, root: Path = PROJECT_ROOT) -> list[Path]:
    """`entry_file`, the project modules that it imports directly or not, and the CSV tables in their packages."""
    modules, pending, seen_names = {entry_file}, [(entry_file, "")], set[str]()
    while pending:
        path, package = pending.pop()
        for name in _list_imports(path.read_bytes(), package) - seen_names:
            seen_names.add(name)
            if name.partition(".")[0] in PROJECT_PACKAGES:
                stem = root.joinpath(*name.split("."))
                for module in filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py")):
                    modules.add(module)
                    pending.append((module, ".".join(module.parent.relative_to(root).parts)))
    packages = {module.parent for module in modules - {entry_file}}
    tables = {table for package in packages for table in package.rglob("*.csv")}
    return [entry_file, *sorted((modules | tables) - {entry_file})]


def compute_cache_key(entry_file: Path, root: Path = PROJECT_ROOT) -> str:
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {bool(numba.config.BOUNDSCHECK)}".encode())
    for path in find_source_files(entry_file, root):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _read_payload(path: Path) -> bytes | None:
    """The content of a cache file after its checksum, or None if the file is missing, unreadable or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


class CompileCache(caching.NullCache):
    """Numba's cache interface, with one file for each signature and CPU. Files are replaced atomically."""

    def __init__(self, function: FunctionType) -> None:
        self.name = function.__name__
        self.directory = get_cache_directory() / compute_cache_key(Path(function.__code__.co_filename))

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()[:16]
        return self.directory / f"{self.name}-{variant}.bin"

    def has_entry(self) -> bool:
        return any(_read_payload(path) for path in self.directory.glob(f"{self.name}-*.bin"))

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        if payload := _read_payload(self._get_path(signature, target_context.codegen())):
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # the code holds addresses that are valid only in this process
            return
        payload = serialize.dumps(result._reduce())
        try:
            write_atomic(self._get_path(signature, result.codegen), hashlib.sha256(payload).digest() + payload)
        except OSError as error:
            logging.getLogger(__name__).warning(
                f"Cannot write the compile cache {self.directory}: {error.strerror}. The next run will compile again. "
                "Set BROODMIND_CACHE to a writable directory with free space."
            )
