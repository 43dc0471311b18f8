"""Finding an installed StarCraft II and its maps."""

import os
from dataclasses import dataclass
from pathlib import Path

from sc2 import paths

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.names import find_name, suggest_names

MAP_PACKS_URL = "https://github.com/Blizzard/s2client-proto#map-packs"
MIN_BASE_BUILD = 55958  # version 3.16.1
SIMULATOR_MARKER = "broodmind.txt"
WSL2_VARIABLES = ("SC2CLIENTHOST", "SC2SERVERHOST")
WSL2_FIX = (
    "Set SC2CLIENTHOST to the Windows host's IP address and SC2SERVERHOST to 0.0.0.0, "
    "or both to 127.0.0.1 with mirrored networking."
)
_NON_MELEE_PREFIXES = ("flat", "empty", "broodmind")
_NATIVE_PLATFORMS = ("Linux", "Windows", "Darwin")  # on the others, WSL and Wine, the game is a Windows program


@dataclass(frozen=True)
class Installation:
    directory: Path

    @property
    def is_simulator(self) -> bool:
        return (self.directory / SIMULATOR_MARKER).is_file()

    @property
    def map_directory(self) -> Path:
        return self.directory / ("maps" if (self.directory / "maps").exists() else "Maps")

    def list_maps(self) -> dict[str, Path]:
        """Return the map files by name. Like python-sc2, this searches at most one subdirectory deep."""
        map_paths = [*self.map_directory.glob("*.SC2Map"), *self.map_directory.glob("*/*.SC2Map")]
        return {path.stem: path for path in sorted(map_paths)}

    def list_melee_maps(self) -> list[Path]:
        return [
            path
            for path in self.list_maps().values()
            if path.parent.name != "mini_games" and not path.stem.lower().startswith(_NON_MELEE_PREFIXES)
        ]

    def describe_missing_maps(self) -> str:
        return (
            f"StarCraft II at {self.directory} has no melee map. Put one in {self.map_directory} (see {MAP_PACKS_URL})."
        )

    def find_map(self, name: str | None) -> Path:
        """Return the file of the map `name`, or of the first melee map if `name` is None."""
        if name is None and (melee_maps := self.list_melee_maps()):
            return melee_maps[0]
        maps = self.list_maps()
        if name is None or not maps:
            raise UserError(self.describe_missing_maps())
        if match := find_name(name.lower().removesuffix(".sc2map"), maps):
            return maps[match]
        raise UserError(f"There is no map {name!r} in {self.map_directory}. {suggest_names(name, maps)}")

    def get_request_path(self, map_path: Path) -> Path:
        """Return the path by which `RequestCreateGame` names the map file `map_path`.

        The Linux build resolves a relative path under `maps/` but is distributed with `Maps/`, so a native game gets
        the absolute path. Under WSL and Wine an absolute POSIX path is not the game's own path to the file, and the
        lookup ignores case, so the path is relative to the map directory.
        """
        if paths.PF in _NATIVE_PLATFORMS:
            return map_path.absolute()
        return map_path.relative_to(self.map_directory)


def get_network_problem() -> str | None:
    """Return why a launched game would be unreachable, or None. WSL2 has a loopback interface of its own."""
    unset = [name for name in WSL2_VARIABLES if not os.environ.get(name)]
    if paths.PF == "WSL2" and unset:
        return f"StarCraft II cannot be reached from WSL2 without {' and '.join(unset)}."
    return None


def _get_launch_problem(directory: Path) -> str | None:
    """Return why python-sc2 could not launch the game in `directory`, or None."""
    if not directory.is_dir():
        return "there is no such directory"
    if not (directory / "Versions").is_dir():
        nested = next(directory.glob("*/Versions"), None)
        return f"the game is in its subdirectory {nested.parent}" if nested else "it has no Versions directory"
    builds = [int(path.name[4:]) for path in directory.glob("Versions/Base*") if path.name[4:].isdigit()]
    if not builds:
        return "its Versions directory is empty, so the game has not finished installing. Run it once from Battle.net"
    if max(builds) < MIN_BASE_BUILD:
        return "the game there is older than 3.16.1. Update it"
    executable = directory / "Versions" / f"Base{max(builds)}" / paths.BINPATH[paths.PF]
    return None if executable.is_file() else f"{executable} is missing"


def find_installation(required: bool = False) -> Installation | None:
    """Return the installation that python-sc2 would launch. An invalid `SC2PATH` is an error even if not `required`."""
    if sc2_path := os.environ.get("SC2PATH"):
        directory = Path(os.path.expanduser(sc2_path))
        if problem := _get_launch_problem(directory):
            raise UserError(f"SC2PATH is {sc2_path}, but {problem}. Set it to the game's directory, or unset it.")
        return Installation(directory)
    directory = Path(paths.get_user_sc2_install() or paths.BASEDIR[paths.PF]).expanduser()
    if (problem := _get_launch_problem(directory)) and required:
        raise UserError(f"StarCraft II was expected in {directory}, but {problem}. Set SC2PATH, or use --game sim.")
    return None if problem else Installation(directory)
