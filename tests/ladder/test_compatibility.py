import pytest

from ladder.compatibility import find_incompatibilities
from match.archives import open_zip
from tests.ladder.helpers import create_zip, invoke_ladder
from tests.support import raises_user_error

TYPE_CHECKING_IMPORT = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from decimal import Decimal\n"
FUTURE_IMPORT = "from __future__ import annotations\n"
# The last line of each is the one that fails on Python 3.12.
INCOMPATIBLE_SOURCES = {
    "unparenthesized_except": "try: pass\nexcept KeyError, OSError: pass",
    "template_string": "x = t'{1}'",
    "type_parameter_default": "class Box[T = int]: pass",
    "new_module": "import annotationlib",
    "new_submodule": "from string.templatelib import Template",
    "new_imported_member": "from warnings import deprecated",
    "new_function": "import os\nos.process_cpu_count()",
    "type_ignore_comment": "import os\nos.process_cpu_count()  # type: ignore",
    "new_method": "from pathlib import Path\nPath('a').copy('b')",
    "new_argument": "import itertools\nitertools.batched([], 2, strict=True)",
    "new_builtin": "PythonFinalizationError",
    "forward_reference": "class Node:\n    def clone(self) -> Node: return self",
    "forward_reference_field": "class Node:\n    children: list[Node]",
    "string_in_union": "def read(x: 'int' | None): pass",
    "type_checking_parameter": TYPE_CHECKING_IMPORT + "def read(x: Decimal): pass",
    "type_checking_return": TYPE_CHECKING_IMPORT + "def read() -> list[Decimal]: return []",
    "type_checking_field": TYPE_CHECKING_IMPORT + "class Price:\n    amount: Decimal",
    "type_checking_alias": "import typing\nif typing.TYPE_CHECKING:\n    Id = int\nx: Id = 1",
}
COMPATIBLE_SOURCES = {
    "python_312_syntax": "type Pair[T] = tuple[T, T]\nimport itertools\nitertools.batched([], 2)",
    "future_import": FUTURE_IMPORT + TYPE_CHECKING_IMPORT + "class Node:\n    x: Node\n    y: Decimal",
    "quoted_annotation": TYPE_CHECKING_IMPORT + "def read(x: 'Decimal'): pass",
    "local_annotation": TYPE_CHECKING_IMPORT + "def read():\n    x: Decimal | None = None",
    "runtime_fallback": TYPE_CHECKING_IMPORT + "else:\n    Decimal = float\ndef read(x: Decimal): pass",
    "type_checking_only": "import typing\nif typing.TYPE_CHECKING:\n    from typing import TypeIs",
    "guarded_import": "try:\n    import annotationlib\nexcept ImportError:\n    annotationlib = None",
    "suppressed_import": "import contextlib\nwith contextlib.suppress(ImportError):\n    import annotationlib",
    "version_check": "import os, sys\nif sys.version_info >= (3, 13):\n    os.process_cpu_count()",
    "old_version_branch": "import sys, typing\nif sys.version_info < (3, 13):\n    typing._type_check",
    "unrelated_type_error": "import not_installed\nx: int = 'text'",
}


@pytest.fixture(scope="module")
def diagnostics():
    members = {f"{name}.py": source for name, source in (INCOMPATIBLE_SOURCES | COMPATIBLE_SOURCES).items()}
    members["ty.toml"] = "[src]\nexclude = ['*.py']"  # the bot's own configuration has no effect
    members["latin1.py"] = "# coding: latin-1\nx = 'é'".encode("latin-1")
    with open_zip(create_zip(members), "bot.zip") as archive:
        return find_incompatibilities(archive, "bot.zip")


@pytest.mark.parametrize("name", INCOMPATIBLE_SOURCES)
def test_incompatible_code_is_reported_at_its_line(diagnostics, name):
    lines = {item.location.line for item in diagnostics if item.location.path == f"{name}.py"}
    assert lines == {len(INCOMPATIBLE_SOURCES[name].splitlines())}


def test_compatible_code_is_not_reported(diagnostics):
    assert [item for item in diagnostics if item.location.path.removesuffix(".py") not in INCOMPATIBLE_SOURCES] == []


def test_check_refuses_incompatible_module(tmp_path):
    (tmp_path / "bot.zip").write_bytes(create_zip({"run.py": "", "bot/main.py": "\nimport annotationlib"}))
    with raises_user_error("Python 3.12", "bot/main.py:2", "annotationlib"):
        invoke_ladder("check", tmp_path / "bot.zip")
