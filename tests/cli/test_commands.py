import ast
import subprocess
import sys

import pytest

from tests.support import ROOT, run_broodmind, run_broodmind_json


def test_play_wins_simulated_game_without_importing_torch():
    completed = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "run.py", "--vs", "Very Easy"], capture_output=True, text=True
    )
    assert (
        completed.stdout.startswith("Victory") and "simulated" in completed.stdout and " torch" not in completed.stderr
    )


def test_help_does_not_import_numpy():
    completed = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "run.py", "--help"], capture_output=True, text=True
    )
    assert "--vs" in completed.stdout and " numpy" not in completed.stderr


def test_evaluation_does_not_depend_on_threads():
    results = [
        run_broodmind_json("evaluate", "--vs", "easy,medium", "--games", 16, "--threads", threads)[0]
        for threads in (1, 3)
    ]
    assert results[0] | {"seconds": 0} == results[1] | {"seconds": 0}
    assert results[0]["wins"] + results[0]["ties"] + results[0]["losses"] == 16
    assert results[0]["interval"][0] <= results[0]["win_rate"] <= results[0]["interval"][1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--vs", "very_eazy"], "very_easy"),
        (["--vs", "easy", "--race", "protos"], "protoss"),
        (["--vs", "easy", "--map", "Holow"], "Hollow"),
        (["--vs", "easy", "--policy", "clasic"], "classic"),
        (["--vs", "missing.toml"], "missing.toml"),
        (["--vs", "12-pool", "--race", "terran"], "plays zerg"),
        (["--vs", "easy", "--game", "sc2"], "--game sim"),
        (["--vs", "/dev/zero"], "/dev/zero is a device"),
        (["evaluate", "--games", "0"], "--games"),
        (["sim", "calibrate", "nowhere"], "games.csv"),
        (["sim", "install", ROOT], "already holds"),
    ],
)
def test_user_error_gives_message_and_exit_status_2(arguments, expected):
    completed = run_broodmind(*arguments)
    assert (
        (completed.returncode, completed.stdout) == (2, "")
        and expected in completed.stderr
        and "Traceback" not in completed.stderr
    )


def test_missing_extra_error_names_install_command(tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    completed = run_broodmind("train", "--out", tmp_path / "run", PYTHONPATH=tmp_path)
    assert completed.returncode == 2 and "pip install" in completed.stderr and "[train]" in completed.stderr


@pytest.mark.parametrize("version", [(3, 8), (3, 13), (3, 15)])
def test_unsupported_python_error_names_required_version(version):
    ast.parse((ROOT / "run.py").read_text(), feature_version=(3, 4))
    script = f"import runpy, sys; sys.version_info = {version}; runpy.run_path('run.py', run_name='__main__')"
    completed = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert completed.returncode and completed.stderr.count("\n") == 1 and "Python 3.14" in completed.stderr
