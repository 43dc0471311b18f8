"""Every kind of file that a release has written still opens, resumes and plays."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from bot.network import Network
from bot.policy import load_policy
from ladder.history import OpponentHistory
from learning.datasets import load_demonstrations
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from learning.league import league
from learning.param_search import ParamDistribution
from learning.train import train
from learning.trainer import Trainer
from match.opponents import find_opponent
from minigames import catalog
from tests.support import ROOT, run_broodmind, run_broodmind_json

FIXTURES = ROOT / "tests" / "fixtures" / "format_1"
RESUME_OPTIONS = {"resume": True, "minutes": 0.02, "threads": 1}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of the fixtures, as the working directory."""
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))
    return tmp_path / "stored"


def read_metrics(run):
    return pd.read_csv(run / "metrics.csv")


@pytest.mark.parametrize("policy", ["run_dqn", "run_ppo_full", "run_bc", "league", "league/selves/self_0000m.npz"])
def test_policy_plays_opponent_file_on_capture(policy):
    matchups = MatchupDistribution([find_opponent(str(FIXTURES / "opponent.toml"))], [str(FIXTURES / "capture")])
    (game,) = evaluate(load_policy(FIXTURES / policy), matchups, 1, threads=1).game_results
    assert game.race == "terran" and game.result in ("victory", "defeat", "tie") and game.loops > 2000


@pytest.mark.parametrize(
    ("run", "resume"),
    [
        ("run_dqn", train),
        ("run_ppo_full", train),
        ("run_bc", train),
        ("league", league),
        ("league_search", league),
        ("run_choke", lambda run, **options: catalog.train("choke", run, **options)),
        ("run_frozen_lake", lambda run, **options: catalog.train("frozen_lake", run, **options)),
    ],
)
def test_run_resumes_and_keeps_its_history(stored, run, resume, monkeypatch):
    validate = Trainer.validate_and_save
    monkeypatch.setattr(Trainer, "validate_and_save", lambda trainer, game_count: validate(trainer, min(game_count, 4)))
    before, network = read_metrics(stored / run), Network.load(stored / run / "policy.npz")
    resumed = Network.load(resume(stored / run, **RESUME_OPTIONS))
    after = read_metrics(stored / run)
    assert after["decisions"].iloc[-1] > before["decisions"].iloc[-1]
    pd.testing.assert_frame_equal(after[before.columns][: len(before)], before, check_dtype=False)
    assert (resumed.features, resumed.actions) == (network.features, network.actions)
    if resume is league:
        old, new = (json.loads((root / run / "league.json").read_text()) for root in (FIXTURES, stored))
        assert old["ratings"].keys() <= new["ratings"].keys() and old["styles"] == new["styles"]
        assert old["styles" if run == "league_search" else "ratings"]


@pytest.mark.parametrize(("name", "action_set"), [("dataset_classic", "classic"), ("dataset_full", "full")])
def test_dataset_loads_every_row(name, action_set):
    table, demonstrations = pd.read_parquet(FIXTURES / name), load_demonstrations(FIXTURES / name, action_set)
    assert len(demonstrations.actions) == len(table) > 100
    assert demonstrations.action_masks[np.arange(len(table)), demonstrations.actions].all()


def test_ladder_data_selects_policy_and_loads_as_dataset():
    history = OpponentHistory(FIXTURES / "ladder_data", "opponent-1")
    assert history.select_policy(["full", "classic"]) == "classic"
    (path,) = (FIXTURES / "ladder_data").rglob("*.npz")
    assert len(load_demonstrations(FIXTURES / "ladder_data", "classic").actions) == len(np.load(path)["loop"])


def test_controller_plays_scenario_file():
    arguments = FIXTURES / "scenario.toml", "--policy", FIXTURES / "run_choke", "--episodes", 2
    assert run_broodmind_json("minigame", "evaluate", *arguments)[0]["episodes"] == 2


@pytest.mark.parametrize("name", ["saved_game.json.gz", "saved_minigame.json.gz"])
def test_saved_game_renders(name, tmp_path):
    completed = run_broodmind("watch", FIXTURES / name, "--out", tmp_path / "page.html")
    assert completed.returncode == 0, completed.stderr
    assert (tmp_path / "page.html").stat().st_size > (FIXTURES / name).stat().st_size


def test_report_reads_runs(tmp_path):
    completed = run_broodmind("report", FIXTURES / "league", "--games", 1, "--out", tmp_path / "report.html")
    assert completed.returncode == 0, completed.stderr
    assert "self_0000m" in (tmp_path / "report.html").read_text()


def test_every_searched_parameter_of_a_league_is_read():
    styles = json.loads((FIXTURES / "league_search" / "league.json").read_text())["styles"]
    table = ParamDistribution.from_table(styles).to_table()
    assert all(table[race] == pytest.approx(params) for race, params in styles.items()) and len(styles) == 3
