"""The command and settings stored in a policy file. Policies are shared, so these must not reveal local paths."""

import os
import shlex
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any

from pydantic import BaseModel


def strip_directory(text: str) -> str:
    """Reduce a POSIX or Windows path that is absolute, or starts with `~` or `..`, to its last component."""
    path = PureWindowsPath(text)  # accepts both separators
    if path.root or text.startswith(("~", "..")):
        return path.name
    return text


def _strip_argument(argument: str) -> str:
    if argument.startswith("--") and "=" in argument:
        option, _, value = argument.partition("=")
        return f"{option}={_strip_argument(value)}"
    if os.path.exists(argument):  # a comma in an existing path is not a list separator
        return strip_directory(argument)
    return ",".join(strip_directory(item.strip()) for item in argument.split(","))


def format_command(arguments: Iterable[str]) -> str:
    return shlex.join(map(_strip_argument, arguments))


def describe_settings(settings: BaseModel) -> dict[str, Any]:
    """Return the settings that differ from their defaults."""

    def strip_value(value: Any) -> Any:
        if isinstance(value, list):
            return [strip_value(item) for item in value]
        return strip_directory(value) if isinstance(value, str) else value

    values = settings.model_dump(mode="json", exclude_defaults=True, exclude={"init", "demos", "maps"})
    return {name: strip_value(value) for name, value in values.items()}
