"""The wheel: its files, its metadata, and how it behaves beside a user's own packages."""

import configparser
import graphlib
import shutil
import subprocess
import sys
import zipfile

import grimp
import pytest

from tests.support import ROOT, build_environment

CONFIG = configparser.ConfigParser()
CONFIG.read(ROOT / "setup.cfg")
PACKAGES = CONFIG["importlinter"]["root_packages"].split()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A directory with the unpacked wheel, and the paths of the source files from which it was built."""
    source, site_packages = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site-packages")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    source_paths = {path.relative_to(source) for path in source.rglob("*") if path.is_file()}
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    (wheel,) = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site_packages)
    return site_packages, source_paths


def test_wheel_holds_exactly_the_package_files(installed):
    site_packages, source_paths = installed
    paths = {path.relative_to(site_packages) for path in site_packages.rglob("*") if path.is_file()}
    assert {path for path in paths if "dist-info" not in path.parts[0]} == source_paths


def test_metadata_requires_python_3_14_and_names_no_path(installed):
    (metadata,) = installed[0].glob("*.dist-info/METADATA")
    headers = metadata.read_text(encoding="utf-8").partition("\n\n")[0]
    assert "Requires-Python: ==3.14.*" in headers and "file:" not in headers and " @ " not in headers
    assert (ROOT / ".python-version").read_text().strip() == "3.14"


def test_users_namespace_packages_import_beside_ours(installed, tmp_path):
    """The ares template has a `bot/` with no `__init__.py`."""
    generic_names = [name for name in PACKAGES if name != "broodmind_core"]
    for name in generic_names:
        (tmp_path / name).mkdir()
        (tmp_path / name / "main.py").write_text("class MyBot: ...")
    lines = [
        f"import sys; sys.path.append({str(installed[0])!r})",
        *(f"from {name}.main import MyBot" for name in generic_names),
    ]
    (tmp_path / "run.py").write_text("\n".join([*lines, "import bot.network"]))
    completed = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, env=build_environment(), capture_output=True)
    assert completed.returncode == 0, completed.stderr


def test_no_import_cycle():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "sim.games" in imports["learning.game_runner"]
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError
