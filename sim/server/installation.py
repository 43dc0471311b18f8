"""A directory that python-sc2 and pysc2 accept as a StarCraft II installation. Its executable runs the simulator."""

import argparse
import asyncio
import contextlib
import functools
import hashlib
import json
import logging
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import psutil

from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import lock_output
from maps import beacon
from maps.building import MAP_DIRECTORY, SCENARIO_MEMBER, get_map_name, read_members
from maps.catalog import DEFAULT_MAPS, SANDBOX, find_bundled_map, load_map
from maps.scenario import Scenario, list_bundled_scenarios, read_scenario
from sim.games import compile_engine
from sim.server.connection import BASE_BUILD, SessionFactory
from sim.server.encoding.encoder import compile_encoders
from sim.server.minigame_sessions import BeaconSession, ScenarioSession
from sim.server.session import GameSession
from sim.server.websocket import Server
from sim.validation import check_terrain

MARKER_NAME = "broodmind.txt"
_MARKER_CONTENT = b"This folder stands in for StarCraft II. Games played from it are simulated.\n"
EXECUTABLE_PATH = Path("Versions", f"Base{BASE_BUILD}", "SC2_x64")
MAP_KEY, SCENARIO_KEY = "broodmind_map", "broodmind_scenario"
# Isolated mode (-I) prevents importing a user's own `bot` or `maps` package from the working directory or PYTHONPATH.
_LAUNCHER_PREFIX = "import sys; sys.path.insert(0, sys.argv.pop(1)); from "


def is_simulator(directory: Path) -> bool:
    return (directory / MARKER_NAME).is_file()


def _collect_map_files(spec: str) -> dict[Path, bytes]:
    """The files, by relative path, that offer one map. `spec` is MAP or NAME=MAP."""
    name, separator, source = spec.partition("=")
    if not separator or Path(spec).exists():
        name, source = "", spec
    source = source or name
    source = (bundled_name := find_bundled_map(source)) or source
    terrain = load_map(source)
    check_terrain(terrain)
    name = name or terrain.name
    if PureWindowsPath(name).name != name:
        raise UserError(f"The map name {name!r} must not contain a directory.")
    contents = {}
    if (
        not bundled_name
        and (capture := Path(source).expanduser()).is_dir()
        and (paths := sorted(capture.glob("*.pb.xz")))
    ):
        # The directory is named by its content, so that a copy never replaces another capture.
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
        source = f"Captures/{digest}/{capture.resolve().name}"
        contents = {Path(source, path.name): path.read_bytes() for path in paths}
    return contents | {Path("Maps", f"{name}.SC2Map"): json.dumps({MAP_KEY: source}).encode()}


def _collect_files(map_specs: Sequence[str], main_module: str) -> dict[Path, bytes]:
    """Every file of an installation, by relative path."""
    launcher = f"{_LAUNCHER_PREFIX}{main_module} import main; main()"
    command = shlex.join([sys.executable, "-I", "-c", launcher, str(Path(__file__).parents[2])])
    contents = {Path(MARKER_NAME): _MARKER_CONTENT, EXECUTABLE_PATH: f'#!/bin/sh\nexec {command} "$@"\n'.encode()}
    for spec in [*DEFAULT_MAPS, f"bundled:{SANDBOX}", *map_specs]:
        contents |= _collect_map_files(spec)
    contents[Path("Maps", "mini_games", f"{beacon.TERRAIN.name}.SC2Map")] = b"{}"
    for name, path in list_bundled_scenarios().items():
        descriptor = json.dumps({SCENARIO_KEY: read_scenario(path).model_dump(mode="json")})
        contents[Path("Maps", MAP_DIRECTORY, f"{get_map_name(name)}.SC2Map")] = descriptor.encode()
    return contents


def _is_replaceable(path: Path, new_content: bytes) -> bool:
    """Whether `path` is absent, already holds `new_content`, or is a launcher or map file that Broodmind wrote."""
    if not path.is_file() or path.is_symlink():
        return not path.exists(follow_symlinks=False)
    content = path.read_bytes()
    if path.name == EXECUTABLE_PATH.name:
        return content.startswith(b"#!/bin/sh\nexec ") and _LAUNCHER_PREFIX.encode() in content
    return content == new_content or (path.suffix == ".SC2Map" and bool(_parse_descriptor(content)))


def install(directory: Path, map_specs: Sequence[str] = (), main_module: str = __name__) -> list[str]:
    """Create or update an installation, and return the names of its maps.

    Each of `map_specs` is MAP or NAME=MAP. The executable calls the function `main` of `main_module`.
    """
    contents = _collect_files(map_specs, main_module)
    with lock_output(directory):
        if directory.exists() and not is_simulator(directory) and (not directory.is_dir() or any(directory.iterdir())):
            raise UserError(f"{directory} already holds something else. Name a new or empty directory.")
        for relative_path, content in contents.items():
            if not _is_replaceable(path := directory / relative_path, content):
                raise UserError(f"{path} was not written by Broodmind. Move it, or name another directory.")
        for relative_path, content in contents.items():
            files.write_atomic(directory / relative_path, content)
        (directory / EXECUTABLE_PATH).chmod(0o755)
    compile_engine()  # otherwise the first client would wait for the compiler with no message
    compile_encoders()
    return sorted(path.stem for path in (directory / "Maps").glob("*.SC2Map"))


def _parse_descriptor(content: bytes) -> dict[str, Any]:
    """What a Broodmind map file describes; empty for any other file. It is JSON, or an archive with a scenario."""
    try:
        if content.startswith(b"MPQ"):
            return {SCENARIO_KEY: json.loads(read_members(content)[SCENARIO_MEMBER])}
        return {key: value for key, value in json.loads(content).items() if key in (MAP_KEY, SCENARIO_KEY)}
    except Exception:  # mpyq can raise any exception on a foreign file
        return {}


def _read_map_file(directory: Path, map_path: str) -> bytes:
    """`map_path` is absolute, or relative to the installation's Maps directory."""
    maps_directory, path = directory / "Maps", Path(map_path)
    if not path.is_relative_to(maps_directory):  # python-sc2 includes a relative SC2PATH in the path
        path = maps_directory / path
    with contextlib.suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return b""


def create_session(directory: Path, setup: Any) -> GameSession:
    """Create a session on the map that the `RequestCreateGame` names by path, or contains."""
    map_path = setup.local_map.map_path or f"{setup.battlenet_map_name}.SC2Map"
    name, content = PureWindowsPath(map_path).stem, setup.local_map.map_data or _read_map_file(directory, map_path)
    if content and name == beacon.TERRAIN.name:
        return BeaconSession(setup)
    descriptor = _parse_descriptor(content)
    if SCENARIO_KEY in descriptor:
        try:
            return ScenarioSession(Scenario.model_validate(descriptor[SCENARIO_KEY]), setup)
        except ValueError as error:
            raise UserError(f"The scenario in {map_path} is invalid: {error}") from None
    if MAP_KEY not in descriptor:
        raise UserError(f"The simulator has no map {name}. Add one with `sim install {directory} --map {name}=MAP`.")
    source = str(descriptor[MAP_KEY])
    return GameSession(load_map(str(directory / source) if (directory / source).is_dir() else source), setup)


async def _serve(session_factory: SessionFactory, port: int) -> None:
    """Serve until a quit request, or until the parent process exits."""
    server, parent = Server(session_factory), psutil.Process().parent()
    async with server.serve(port):
        while not server.quit_requested.is_set() and (parent is None or parent.is_running()):
            await asyncio.sleep(0.05)


def main(session_factory: Callable[[Path, Any], GameSession] = create_session) -> None:
    """Run the executable. `session_factory` is given the installation's directory and the `RequestCreateGame`."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-port", type=int, required=True)
    parser.add_argument("-dataDir", type=Path, required=True)
    options, _ = parser.parse_known_args()
    # Clients discard stderr.
    logging.basicConfig(handlers=[logging.FileHandler(options.dataDir / "server.log", delay=True)])
    try:
        compile_engine()
        asyncio.run(_serve(functools.partial(session_factory, options.dataDir), options.port))
    except KeyboardInterrupt:
        pass
    except Exception:
        logging.exception("The simulator stopped.")
        raise
