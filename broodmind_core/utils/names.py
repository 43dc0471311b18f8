"""Name lookup that ignores case and separators, with suggestions for unknown names."""

import difflib
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from broodmind_core.utils.errors import UserError

MAX_LISTED_NAMES = 30
BUNDLED_PREFIX = "bundled:"


def normalize_name(name: str) -> str:
    """Return `name` in lower case, without spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]", "", name).casefold()


def find_name(name: str, names: Iterable[str]) -> str | None:
    return next((known for known in names if known and normalize_name(known) == normalize_name(name)), None)


def suggest_names(name: str, names: Iterable[str]) -> str:
    """Return a hint with the closest valid name, and with all of `names` if there are at most `MAX_LISTED_NAMES`."""
    known = {normalize_name(candidate): candidate for candidate in names if candidate}
    is_short = len(known) <= MAX_LISTED_NAMES
    matches = difflib.get_close_matches(normalize_name(name), known, n=1, cutoff=0.5 if is_short else 0.2)
    suggestion = f"Did you mean {known[matches[0]]}? " if matches else ""
    return (suggestion + (f"Choose from: {', '.join(known.values())}." if is_short else "")).strip()


def resolve_name(name: str, names: Iterable[str], category: str) -> str:
    """Return the member of `names` that matches `name`, or raise a UserError that names `category`."""
    names = list(names)
    match = find_name(name, names)
    if match is None:
        raise UserError(f"Unknown {category} {name!r}. {suggest_names(name, names)}")
    return match


def find_bundled_name(
    spec: str | Path, names: Iterable[str], category: str, is_user_file: Callable[[Path], bool]
) -> str | None:
    """Return the bundled name that `spec` selects, or None if `spec` is to be read as a path.

    `is_user_file` reports whether a path holds a user's item of this `category`. A bare name that matches both is
    refused: `./NAME` selects the path, and `bundled:NAME` the bundled item.
    """
    text = str(spec)
    if text.startswith(BUNDLED_PREFIX):
        return resolve_name(text.removeprefix(BUNDLED_PREFIX), names, f"bundled {category}")
    name = find_name(text, names)
    if name is None or not is_user_file(Path(text)):
        return name
    if isinstance(spec, Path):  # pathlib drops a leading "./"
        return None
    raise UserError(
        f"{text!r} names both a bundled {category} and a path in the working directory. "
        f"Use ./{text} for the path, or {BUNDLED_PREFIX}{name} for the bundled {category}."
    )
