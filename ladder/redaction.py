"""Keeps the absolute paths of the author's machine out of the ladder zip."""

from __future__ import annotations

import contextlib
import io
import json
import re
import shlex
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from broodmind_core.utils.errors import UserError

_PATH_ROOT = r"(?:file:|[A-Za-z]:|~\w*)?[\\/]"  # a policy may come from any operating system
# A path may contain spaces and commas, so it extends to the next path of a comma-separated list, or to the end.
_ABSOLUTE_PATH = re.compile(rf"""(?<![^\s=,'"(]){_PATH_ROOT}(?:(?!,\s*{_PATH_ROOT}).)+""", re.DOTALL)


def redact_paths(value: Any) -> Any:
    """Return the JSON `value` with each absolute path in its strings reduced to the last component."""
    if isinstance(value, str):
        return _ABSOLUTE_PATH.sub(lambda match: PureWindowsPath(match[0]).name, value)
    if isinstance(value, list):
        return [redact_paths(item) for item in value]
    if isinstance(value, dict):
        return {redact_paths(key): redact_paths(item) for key, item in value.items()}
    return value


def redact_policy(path: Path) -> bytes:
    """Return the valid policy file at `path`, with no absolute path in its `training` JSON or other text arrays."""
    with np.load(path, allow_pickle=False) as stored:
        arrays = {name: stored[name] for name in stored.files}
    training = json.loads(str(arrays.pop("training")))
    if isinstance(training, dict) and isinstance(training.get("command"), str):
        with contextlib.suppress(ValueError):  # with unbalanced quotes, the command is redacted as one string
            training["command"] = shlex.join(redact_paths(shlex.split(training["command"])))
    for name, array in arrays.items():
        if np.issubdtype(array.dtype, np.character):
            arrays[name] = np.array(redact_paths(array.astype(str).tolist()))
    np.savez_compressed(content := io.BytesIO(), **arrays, training=json.dumps(redact_paths(training)))
    return content.getvalue()


def check_local_paths(name: str, content: bytes, directories: Iterable[Path]) -> None:
    """Refuse the text file `content` if it has an absolute path within one of `directories`."""
    text = content.decode(errors="replace")
    for directory in directories:
        parts = re.split(r"[\\/]", str(directory))
        pattern = r"(?<![\w.])" + r"[\\/]+".join(map(re.escape, parts)) + r"(?![\w.-])"
        if directory.name and (match := re.search(pattern, text)):
            line = text.count("\n", 0, match.start()) + 1
            raise UserError(
                f"{name}:{line} has an absolute path in {directory}, which does not exist on the ladder. "
                "Use a path relative to the module's __file__."
            )
