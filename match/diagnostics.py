"""The checks of `doctor`. Third-party packages are imported only where needed, because they may be broken."""

import importlib.metadata
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

from broodmind_core.utils.errors import UserError

OK, NOTE, FAULT = "ok", "note", "fault"
DISTRIBUTION_NAME = "broodmind"
REQUIRED_PYTHON = "3.14"
PIP = f"{sys.executable} -m pip"
SOURCE_ROOT = Path(__file__).parents[1]
# It requires pygame, which has no wheel for Python 3.14. The pysc2 extra holds its dependencies, with pygame-ce.
PYSC2_REQUIREMENT = "pysc2-evolved==1.1.1"


class CheckResult(NamedTuple):
    check: str
    status: str
    detail: str
    fix: str = ""


def get_install_commands(extra: str = "") -> str:
    """Return the pip commands, one per line, that install Broodmind with `extra`."""
    suffix = f"[{extra}]" if extra else ""
    if (SOURCE_ROOT / "setup.cfg").exists():
        commands = [f'{PIP} install -e "{SOURCE_ROOT}{suffix}"']
    else:
        commands = [f'{PIP} install ".{suffix}"  (in a checkout of Broodmind)']
    if extra == "pysc2":
        commands.append(f"{PIP} install --no-deps {PYSC2_REQUIREMENT}")
    return "\n".join(commands)


def _get_installed_version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _get_import_error(module: str) -> str:
    """Import `module` in a subprocess. Return the error line, or "" if the import succeeds."""
    process = subprocess.run([sys.executable, "-c", f"import {module}"], capture_output=True, text=True)
    if process.returncode == 0:
        return ""
    error_lines = [line for line in process.stderr.splitlines() if "Error" in line]
    return error_lines[-1] if error_lines else f"Importing {module} ended with exit status {process.returncode}."


def check_python() -> CheckResult:
    version = ".".join(map(str, sys.version_info[:3]))
    if version.startswith(f"{REQUIRED_PYTHON}."):
        return CheckResult("Python", OK, version)
    fix = f"Create the virtual environment with python{REQUIRED_PYTHON} (on Windows, py -{REQUIRED_PYTHON})."
    return CheckResult("Python", FAULT, f"This is {version}, and Broodmind requires {REQUIRED_PYTHON}.", fix)


def _describe_unmet(requirements: Iterable[Requirement]) -> Iterator[str]:
    for requirement in requirements:
        version = _get_installed_version(requirement.name)
        if version is None:
            yield requirement.name
        elif not requirement.specifier.contains(version, prereleases=True):
            yield f"{requirement.name}{requirement.specifier} (found {version})"


def _check_requirements(requirements: Iterable[Requirement], extra: str = "") -> CheckResult:
    """An unmet requirement of an extra is a note, because only some commands need it."""
    check = f"Extra {extra}" if extra else "Packages"
    if unmet := ", ".join(_describe_unmet(requirements)):
        return CheckResult(check, NOTE if extra else FAULT, f"Missing: {unmet}.", get_install_commands(extra))
    return CheckResult(check, OK, "Installed.")


def _select_requirements(requirements: list[Requirement], extra: str) -> list[Requirement]:
    return [item for item in requirements if not item.marker or item.marker.evaluate({"extra": extra})]


def check_packages() -> Iterator[CheckResult]:
    if _get_installed_version(DISTRIBUTION_NAME) is None:
        detail = "Broodmind is not installed in this environment, so its requirements were not checked."
        yield CheckResult("Packages", NOTE, detail, get_install_commands())
        return
    requirements = [Requirement(line) for line in importlib.metadata.requires(DISTRIBUTION_NAME) or ()]
    base_requirements = _select_requirements(requirements, "")
    yield _check_requirements(base_requirements)
    for extra in importlib.metadata.metadata(DISTRIBUTION_NAME).get_all("Provides-Extra", []):
        extra_requirements = [
            item for item in _select_requirements(requirements, extra) if item not in base_requirements
        ]
        if extra == "pysc2":
            extra_requirements.append(Requirement(PYSC2_REQUIREMENT))
        if extra != "test":
            yield _check_requirements(extra_requirements, extra)


def check_conflicts() -> Iterator[CheckResult]:
    if _get_installed_version("enum34"):
        detail = "This dependency of pysc2 can shadow the standard enum module."
        yield CheckResult("enum34", NOTE, detail, f"{PIP} uninstall enum34")
    error = _get_import_error("s2clientprotocol.sc2api_pb2")
    fix = f"{PIP} uninstall -y pysc2 s2clientprotocol\n{PIP} install --force-reinstall pys2clientprotocol"
    if _get_installed_version("s2clientprotocol"):
        detail = "Blizzard's s2clientprotocol, a dependency of pysc2, overwrites python-sc2's pys2clientprotocol."
        yield CheckResult("Protocol", FAULT if error else NOTE, f"{detail} {error}".strip(), fix)
    elif error:
        yield CheckResult("Protocol", FAULT, error, fix)
    else:
        yield CheckResult("Protocol", OK, "No conflict between protobuf packages.")


def check_game() -> Iterator[CheckResult]:
    from match.installation import WSL2_FIX, find_installation, get_network_problem

    try:
        installation = find_installation()
    except UserError as error:
        yield CheckResult("StarCraft II", FAULT, *str(error).rsplit(". ", 1))
        return
    if not installation:
        fix = "If it is installed, set SC2PATH to its directory."
        yield CheckResult("StarCraft II", NOTE, "Not found, so games are simulated.", fix)
        return
    label = " (the simulator)" if installation.is_simulator else ""
    yield CheckResult("StarCraft II", OK, f"{installation.directory}{label}")
    if problem := get_network_problem():
        yield CheckResult("WSL2", FAULT, problem, WSL2_FIX)
    if maps := installation.list_melee_maps():
        yield CheckResult("Maps", OK, f"{len(maps)} melee maps.")
    else:
        yield CheckResult("Maps", FAULT, "No melee map.", installation.describe_missing_maps())


def check_compile_cache() -> CheckResult:
    if error := _get_import_error("numba"):
        return CheckResult("Compile cache", FAULT, error, get_install_commands())
    from sim.engine.compile_cache import get_cache_directory

    try:
        get_cache_directory().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=get_cache_directory()).close()
    except OSError as failure:
        fix = "Set BROODMIND_CACHE to a writable directory."
        return CheckResult("Compile cache", FAULT, f"{get_cache_directory()}: {failure.strerror}.", fix)
    from sim.games import needs_compiling

    if needs_compiling():
        return CheckResult("Compile cache", NOTE, "Empty, so the first game will compile for about a minute.")
    return CheckResult("Compile cache", OK, str(get_cache_directory()))


def run_checks() -> list[CheckResult]:
    """Run all checks. Those that import the dependencies are skipped after a fault in the environment."""
    results = [check_python(), *check_packages(), *check_conflicts()]
    if any(result.status == FAULT for result in results):
        return results
    try:
        results += check_game()
        results.append(check_compile_cache())
    except ImportError as error:
        results.append(CheckResult("Packages", FAULT, f"{error}.", get_install_commands()))
    return results
