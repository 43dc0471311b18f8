import sys

from match import diagnostics
from match.diagnostics import FAULT, NOTE, OK
from tests.support import ROOT, run_broodmind


def write_metadata(directory, name, *lines):
    (metadata_directory := directory / f"{name}-1.0.dist-info").mkdir()
    (metadata_directory / "METADATA").write_text("\n".join([f"Name: {name}", "Version: 1.0", *lines, ""]))


def test_working_environment_has_no_fault():
    completed = run_broodmind("doctor")
    assert completed.returncode == 0 and "games are simulated" in completed.stdout


def test_protobuf_conflict_is_reported_with_fix(tmp_path):
    write_metadata(tmp_path, "s2clientprotocol")
    (tmp_path / "s2clientprotocol.py").write_text("raise TypeError('Descriptors cannot be created directly.')")
    completed = run_broodmind("doctor", PYTHONPATH=tmp_path)
    assert completed.returncode == 1 and "overwrites" in completed.stdout and "uninstall" in completed.stdout
    assert "doctor" in run_broodmind("--vs", "easy", PYTHONPATH=tmp_path).stderr


def test_invalid_sc2path_and_cache_are_reported_with_fixes(tmp_path):
    (tmp_path / "file").touch()
    completed = run_broodmind("doctor", SC2PATH=tmp_path, BROODMIND_CACHE=tmp_path / "file")
    assert completed.returncode == 1
    assert "Set it to the game's directory" in completed.stdout and "Set BROODMIND_CACHE" in completed.stdout


def test_requirements_come_from_distribution_metadata(tmp_path, monkeypatch):
    requirements = [
        "click>=8",
        "numpy<1",
        "absent-base",
        'absent-marker; python_version < "3"',
        'click; extra == "train"',
        'absent-extra; extra == "pysc2"',
    ]
    lines = [*(f"Requires-Dist: {line}" for line in requirements), "Provides-Extra: train", "Provides-Extra: pysc2"]
    write_metadata(tmp_path, "broodmind", *lines)
    monkeypatch.syspath_prepend(tmp_path)
    packages, train, pysc2 = diagnostics.check_packages()
    assert (packages.status, train.status, pysc2.status) == (FAULT, OK, NOTE)
    assert packages.detail.startswith("Missing: numpy<1 (found ") and packages.detail.endswith("), absent-base.")
    assert "absent-extra" in pysc2.detail and "[pysc2]" in pysc2.fix and "--no-deps pysc2-evolved" in pysc2.fix


def test_uninstalled_project_is_reported_with_install_command(monkeypatch):
    monkeypatch.setattr(diagnostics, "DISTRIBUTION_NAME", "absent-project")
    (result,) = diagnostics.check_packages()
    assert result.status == NOTE and "not installed" in result.detail and "pip install -e" in result.fix


def test_wrong_python_version_is_fault(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 15, 0))
        result = diagnostics.check_python()
    required_version = (ROOT / ".python-version").read_text().strip()
    assert (result.status, result.detail) == (FAULT, f"This is 3.15.0, and Broodmind requires {required_version}.")
