"""Resolves a map name or a capture path to its terrain."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.names import BUNDLED_PREFIX, find_bundled_name, normalize_name, suggest_names
from maps.capture import GAME_INFO_FILE, load_capture
from maps.generator import generate_ladder_map, generate_map
from maps.terrain import Terrain

# Seed, width and height.
BUNDLED_MAPS = {
    "Hollow": (299, 88, 88),
    "Estuary": (2, 128, 120),
    "Caldera": (3, 136, 136),
    "Terraces": (4, 152, 128),
    "Longshore": (5, 120, 160),
}
SANDBOX = "Sandbox"  # flat and empty, for bots that test themselves with debug commands
# Defaults are prefixed, so that a capture in the working directory cannot make them ambiguous.
DEFAULT_MAP = f"{BUNDLED_PREFIX}Estuary"
DEFAULT_MAPS = [f"{BUNDLED_PREFIX}{name}" for name in BUNDLED_MAPS]

_registered_maps: dict[str, Terrain] = {}


def _list_captures(directory: Path) -> list[str]:
    return [str(path.parent) for path in sorted(directory.expanduser().glob(f"*/{GAME_INFO_FILE}"))]


def _holds_captures(directory: Path) -> bool:
    return (directory / GAME_INFO_FILE).is_file() or bool(_list_captures(directory))


def _list_bundled_names(spec: str) -> list[str]:
    """Return the fixed names, and `GeneratedN` if `spec` has that form."""
    seed = re.fullmatch(r"generated(\d{1,9})", normalize_name(spec.removeprefix(BUNDLED_PREFIX)))
    return [*BUNDLED_MAPS, SANDBOX, *([f"Generated{seed[1]}"] if seed else [])]


def find_bundled_map(spec: str) -> str | None:
    """Return the bundled map that a user's `spec` selects, or None for a path. An ambiguous name is refused."""
    return find_bundled_name(spec, _list_bundled_names(spec), "map", _holds_captures)


def expand_maps(specs: Sequence[str]) -> list[str]:
    """Validate the user's `specs`, and replace each directory of captures with its captures."""
    expanded = []
    for spec in specs:
        captures = [] if find_bundled_map(spec) else _list_captures(Path(spec))
        expanded += captures or [spec]
    for spec in expanded:
        load_melee_map(spec)
    return expanded


def load_melee_map(spec: str) -> Terrain:
    """Load the map that a user named. It must be unambiguous, and have start locations."""
    find_bundled_map(spec)
    if not (terrain := load_map(spec)).start_locations:
        raise UserError(f"{terrain.name} has no start locations, so no melee game can be played on it.")
    return terrain


def register_maps(terrains: dict[str, Terrain]) -> None:
    """Register maps sent by another machine, whose capture directories may not exist here."""
    _registered_maps.update(terrains | _registered_maps)


@functools.lru_cache(maxsize=256)
def load_map(spec: str) -> Terrain:
    """Load a bundled map, `GeneratedN` for a seed N, or a capture directory. A bundled name takes precedence."""
    if spec in _registered_maps:
        return _registered_maps[spec]
    name = find_bundled_name(spec, _list_bundled_names(spec), "map", lambda _: False)
    if name in BUNDLED_MAPS:
        return generate_map(name, *BUNDLED_MAPS[name])
    if name == SANDBOX:
        return Terrain.flat(SANDBOX, 128)
    if name:
        return generate_ladder_map(int(name.removeprefix("Generated")))
    if (directory := Path(spec).expanduser()).is_dir():
        return load_capture(directory)
    raise UserError(
        f"The simulator has no map {spec!r}. {suggest_names(spec, BUNDLED_MAPS)} "
        "GeneratedN, for any number N, and the path of a capture directory work too."
    )
