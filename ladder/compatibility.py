"""Static detection of code that the ladder's Python version cannot run. That interpreter need not be installed.

The type checker ty analyses the sources for the ladder's version and for the latest one. An error that only the former
has is an incompatibility: newer syntax, a newer standard-library module, member or argument, or a forward reference in
an annotation. A type checker assumes that `TYPE_CHECKING` is true, so names that depend on it are found in the AST.
"""

from __future__ import annotations

import ast
import json
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ty import find_ty_bin

from broodmind_core.utils.errors import UserError

LADDER_PYTHON_VERSION, LATEST_PYTHON_VERSION = "3.12", "3.15"
MAX_MODULE_BYTES, MAX_SOURCE_BYTES = 2 * 2**20, 64 * 2**20
MAX_LISTED_DIAGNOSTICS = 10
ANALYSIS_TIMEOUT = 120.0  # seconds
_TY_CONFIG = """
environment = { python-platform = "linux", root = ["."] }
src = { respect-ignore-files = false, exclude = ["**/typing_extensions.py"] }  # it patches typing at run time
analysis = { respect-type-ignore-comments = false }
"""
_FEATURE_TEST_EXCEPTIONS = {"ImportError", "ModuleNotFoundError", "AttributeError"}
_FEATURE_TEST_NAMES = {"version_info", "hexversion", "hasattr"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Location(NamedTuple):
    path: str
    line: int
    column: int


class Diagnostic(NamedTuple):
    location: Location
    rule: str
    message: str


def _run_ty(directory: Path, config_path: Path, version: str) -> list[Diagnostic]:
    command = [find_ty_bin(), "check", "--config-file", str(config_path), "--project", ".", "--python", sys.prefix]
    command += ["--python-version", version, "--output-format", "gitlab", "--exit-zero"]
    try:
        process = subprocess.run(command, cwd=directory, capture_output=True, timeout=ANALYSIS_TIMEOUT, check=True)
    except subprocess.TimeoutExpired:
        raise UserError(f"The analysis of the bot's code took over {ANALYSIS_TIMEOUT:.0f} seconds.") from None
    except subprocess.CalledProcessError as error:
        details = error.stderr.decode(errors="replace").strip()[-300:]
        raise UserError(f"ty could not analyse the bot's code (exit status {error.returncode}). {details}") from None
    diagnostics = []
    for item in json.loads(process.stdout or "[]"):
        if item["severity"] not in ("info", "minor") and "location" in item:
            start, rule = item["location"]["positions"]["begin"], item["check_name"]
            location = Location(Path(item["location"]["path"]).as_posix(), start["line"], start["column"])
            diagnostics.append(Diagnostic(location, rule, item["description"].removeprefix(f"{rule}: ")))
    return diagnostics


def _parse_module(path: Path) -> ast.Module:
    """Return an empty module for invalid syntax, which ty reports."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _get_identifiers(node: ast.AST) -> set[str]:
    return {getattr(child, "id", None) or getattr(child, "attr", "") for child in ast.walk(node)}


def _is_type_checking_block(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "TYPE_CHECKING" in (
        getattr(node.test, "id", ""),
        getattr(node.test, "attr", ""),
    )


def _get_guarded_statements(node: ast.AST) -> list[ast.stmt]:
    """Return the statements of `node` that are not executed, or that a version or feature test guards."""
    if isinstance(node, ast.If) and _is_type_checking_block(node):
        return node.body
    if isinstance(node, ast.If) and _get_identifiers(node.test) & _FEATURE_TEST_NAMES:
        return node.body + node.orelse
    if isinstance(node, ast.Try):
        handled = set().union(*(_get_identifiers(item.type) if item.type else {"Exception"} for item in node.handlers))
    elif isinstance(node, ast.With) and "suppress" in _get_identifiers(node.items[0]):
        handled = _get_identifiers(node.items[0])
    else:
        return []
    if handled & _FEATURE_TEST_EXCEPTIONS:
        return node.body
    return [item for item in node.body if "Exception" in handled and isinstance(item, ast.Import | ast.ImportFrom)]


def _get_guarded_lines(module: ast.Module) -> set[int]:
    statements = [statement for node in ast.walk(module) for statement in _get_guarded_statements(node)]
    return {line for item in statements for line in range(item.lineno, (item.end_lineno or item.lineno) + 1)}


def _walk_runtime_nodes(module: ast.Module) -> Iterator[tuple[ast.AST, bool]]:
    """Yield each node outside `if TYPE_CHECKING:` blocks, and whether its scope is a function."""
    stack: list[tuple[ast.AST, bool]] = [(module, False)]
    while stack:
        node, is_local = stack.pop()
        yield node, is_local
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            is_local = not isinstance(node, ast.ClassDef)
        children = node.orelse if isinstance(node, ast.If) and _is_type_checking_block(node) else None
        stack += [(child, is_local) for child in (ast.iter_child_nodes(node) if children is None else children)]


def _get_bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    return node.name if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) else None


def _find_type_checking_names(path: str, module: ast.Module) -> Iterator[Diagnostic]:
    """Yield the names that are bound only under `TYPE_CHECKING`, in annotations that Python 3.12 evaluates."""
    for statement in module.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            if any(alias.name == "annotations" for alias in statement.names):
                return
    nodes = list(_walk_runtime_nodes(module))
    blocks = [node for node, _ in nodes if _is_type_checking_block(node)]
    unbound = {_get_bound_name(child) for block in blocks for child in ast.walk(block)}
    unbound -= {_get_bound_name(node) for node, is_local in nodes if not is_local}
    for node, is_local in nodes:
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if annotation is None or (is_local and isinstance(node, ast.AnnAssign)):  # never evaluated for a local variable
            continue
        for name in ast.walk(annotation):
            if isinstance(name, ast.Name) and name.id in unbound:
                location = Location(path, name.lineno, name.col_offset + 1)
                yield Diagnostic(location, "unresolved-reference", f"`{name.id}` is defined only under TYPE_CHECKING")


def _extract_sources(archive: zipfile.ZipFile, directory: Path, name: str) -> None:
    members = [member for member in archive.infolist() if member.filename.endswith(".py")]
    if sum(member.file_size for member in members) > MAX_SOURCE_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_SOURCE_BYTES // 2**20} MB of Python source.")
    for member in members:
        if member.file_size > MAX_MODULE_BYTES:
            raise UserError(f"{member.filename!r} is over the limit of {MAX_MODULE_BYTES // 2**20} MB for a module.")
        path = Path(archive.extract(member, directory))
        path.write_bytes(path.read_bytes().decode(errors="replace").encode())  # ty reads only UTF-8


def find_incompatibilities(archive: zipfile.ZipFile, name: str) -> list[Diagnostic]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory, config_path = Path(temporary_directory, "sources"), Path(temporary_directory, "ty.toml")
        directory.mkdir()
        config_path.write_text(_TY_CONFIG, encoding="utf-8")
        _extract_sources(archive, directory, name)
        baseline = {(item.location, item.rule) for item in _run_ty(directory, config_path, LATEST_PYTHON_VERSION)}
        diagnostics, candidates = [], dict[str, list[Diagnostic]]()
        for item in _run_ty(directory, config_path, LADDER_PYTHON_VERSION):
            if item.rule == "invalid-syntax":
                diagnostics.append(item)
            elif (item.location, item.rule) not in baseline:
                candidates.setdefault(item.location.path, []).append(item)
        for path in filter(Path.is_file, directory.rglob("*.py")):
            relative_path = path.relative_to(directory).as_posix()
            if relative_path in candidates or b"TYPE_CHECKING" in path.read_bytes():
                module = _parse_module(path)
                guarded_lines = _get_guarded_lines(module)
                diagnostics += [i for i in candidates.get(relative_path, []) if i.location.line not in guarded_lines]
                diagnostics += _find_type_checking_names(relative_path, module)
    return sorted(diagnostics)


def check_compatibility(archive: zipfile.ZipFile, name: str) -> None:
    """Raise a UserError that lists the code in `archive` that the ladder cannot run. The message calls it `name`."""
    diagnostics = find_incompatibilities(archive, name)
    if not diagnostics:
        return
    lines = [f"{name} has code that Python {LADDER_PYTHON_VERSION}, the ladder's version, cannot run:"]
    lines += [f"  {item.location.path}:{item.location.line}: {item.message}" for item in diagnostics]
    if len(diagnostics) > MAX_LISTED_DIAGNOSTICS:
        lines[1 + MAX_LISTED_DIAGNOSTICS :] = [f"  and {len(diagnostics) - MAX_LISTED_DIAGNOSTICS} more"]
    if any(item.rule == "unresolved-reference" for item in diagnostics):
        lines.append("For a name in an annotation, begin the module with `from __future__ import annotations`.")
    raise UserError("\n".join(lines))
