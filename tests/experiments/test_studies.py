import numpy as np
import pandas as pd
import pytest

from broodmind_core.utils.outputs import lock_output
from experiments.algorithm1 import Agent, Preset, _fit_transition
from experiments.catalog import Study, run_study
from experiments.runner import ExperimentRunner, aggregate_seeds
from tests.support import raises_user_error, run_broodmind_json


def test_fitting_moves_the_chosen_value_to_its_target():
    agent, state = Agent(Preset(16, 1, 1, 1.0, 0.0, 0.0, 1), inputs=3, actions=2, seed=0), np.float32([1, 0, 0.5])
    for step in range(1, 2000):
        _fit_transition(agent.hidden_layer, agent.output_layer, step, state, step % 2, 3.0 * (step % 2) - 1)
    assert agent.compute_q_values(state) == pytest.approx([-1, 2], abs=0.05)


def test_t_interval_matches_known_values():
    values = pd.Series([1, 2, 3], pd.MultiIndex.from_product([["a"], range(3)], names=["agent", "seed"]))
    assert aggregate_seeds(values, ["agent"]).loc[0, ["mean", "low", "high"]].tolist() == [2, -0.484, 4.484]


def test_imitation_helps_on_the_lake(tmp_path):
    wins = {
        row["agent"]: row["mean"]
        for row in run_broodmind_json("experiment", "Frozen Lake", "--seeds", 2, "--out", tmp_path)
    }
    assert wins["4 epochs of imitation"] > 2 * wins["random"] and len(wins) == 6
    assert {path.name for path in tmp_path.iterdir()} == {"wins.png", "games.csv", "summary.csv"}


def test_a_study_replaces_its_files_only_when_complete_and_never_a_users(tmp_path):
    def run_jobs(runner):
        runner.save("games.csv", pd.DataFrame({"epochs": [runner.epochs]}))
        if runner.epochs == 2:
            raise KeyboardInterrupt
        return aggregate_seeds(pd.Series([1], pd.Index(["a"], name="agent")), ["agent"])

    def run_forced(epochs):
        run_study(Study(run_jobs, ("games.csv",)), ExperimentRunner(tmp_path, epochs=epochs), force=True)

    (path := tmp_path / "games.csv").write_text("mine")
    with raises_user_error("games.csv", "Move it"):
        run_forced(1)
    path.rename(tmp_path / "mine.csv")
    run_forced(1)
    with pytest.raises(KeyboardInterrupt):
        run_forced(2)
    with lock_output(tmp_path), raises_user_error("Another process"):
        run_forced(3)
    assert pd.read_csv(path).epochs.tolist() == [1]
    run_forced(3)
    assert pd.read_csv(path).epochs.tolist() == [3]
    assert {path.name for path in tmp_path.iterdir()} == {"mine.csv", "games.csv", "summary.csv"}
