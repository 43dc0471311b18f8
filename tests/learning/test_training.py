import dataclasses
import json
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from bot.network import compute_masked_softmax
from bot.policy import load_policy
from learning import league
from learning.datasets import load_demonstrations
from learning.league_state import LeagueState
from learning.runs import Run
from learning.settings import Settings
from learning.train import train
from learning.trainer import Trainer, TrainingCallback
from tests.support import (
    build_command_line,
    build_environment,
    find_game_processes,
    raises_user_error,
    run_broodmind_json,
)

QUICK = {"threads": 1, "parallel_games": 8, "validation_games": 0}


def read_metrics(run):
    return pd.read_csv(run / "metrics.csv")


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize("algo", ["bc", "dqn"])
def test_offline_learning_matches_the_scripted_policy(algo, demos, tmp_path):
    network = load_policy(train(tmp_path, algo=algo, demos=demos, offline=True, minutes=0.08)).network
    demonstrations = load_demonstrations(demos, "classic")
    scores = network.forward(demonstrations.observations * network.scales)[0]
    assert ((scores - 1e9 * ~demonstrations.action_masks).argmax(axis=1) == demonstrations.actions).mean() > 0.85


def test_a_users_policy_function_is_recorded(tmp_path):
    (tmp_path / "mine.py").write_text("def teach(f):\n    return 'drone' if f['workers'] < 14 else 'wait'")
    run_broodmind_json(
        "record", "--policy", "mine:teach", "--vs", "worker_rush", "--games", 1, "--out", "demos", cwd=tmp_path
    )
    assert set(pd.read_parquet(tmp_path / "demos").action) == {"drone", "wait"}


def test_a_truncated_or_mismatched_dataset_is_refused_by_name(demos, tmp_path):
    (part,) = demos.iterdir()
    (tmp_path / "cut.parquet").write_bytes(part.read_bytes()[:-100])
    pd.read_parquet(part).drop(columns="minerals").to_parquet(tmp_path / "narrow.parquet")
    for path, actions, cause in [
        (tmp_path / "cut.parquet", "classic", "cut short"),
        (tmp_path / "narrow.parquet", "classic", "minerals"),
        (part, "full", "full actions"),
    ]:
        with raises_user_error(path.name, cause):
            load_demonstrations(path, actions)


def test_a_run_is_not_overwritten_or_changed_by_accident(tmp_path):
    train(tmp_path, init="classic", self_play=0.5, minutes=0.03, **QUICK)
    assert list(tmp_path.glob("selves/*.npz")) and list(tmp_path.glob("tensorboard/events*"))
    with raises_user_error("--resume"):
        train(tmp_path)
    with raises_user_error("algo = dqn"):
        train(tmp_path, resume=True, algo="ppo")


def test_a_sampling_learner_keeps_the_choices_of_the_q_network_that_it_starts_from(demos, tmp_path):
    initial_network, demonstrations = load_policy("classic").network, load_demonstrations(demos, "classic")
    student = load_policy(
        train(tmp_path, algo="ppo", init="classic", minutes=1e-6, learning_rate=1e-9, **QUICK)
    ).network
    initial_scores, student_scores = (
        item.forward(demonstrations.observations * item.scales)[0] for item in (initial_network, student)
    )
    best = np.where(demonstrations.action_masks, initial_scores, -np.inf).argmax(axis=1)
    assert (
        student.is_stochastic
        and compute_masked_softmax(student_scores, demonstrations.action_masks)[np.arange(len(best)), best].mean() > 0.8
    )


def test_a_killed_worker_is_replaced_and_a_killed_run_resumes(tmp_path):
    settings = tmp_path.with_suffix(".toml")
    settings.write_text('parallel_games = 4\nvalidation_games = 4\nmaps = ["Hollow"]')
    options = "--algo", "a3c", "--threads", 1, "--minutes", 5, "--settings", settings
    arguments = build_command_line("train", *options, "--out", tmp_path)
    run = subprocess.Popen(arguments, env=build_environment(), stderr=subprocess.DEVNULL)

    def find_workers():
        return [child for child in psutil.Process(run.pid).children() if "--multiprocessing-fork" in child.cmdline()]

    try:
        wait_until(find_workers)
        (first,) = find_workers()
        first.kill()
        wait_until(
            lambda: (
                (tmp_path / "metrics.csv").exists()
                and read_metrics(tmp_path).get("decisions", pd.Series([0])).max() > 0
            )
        )
        (second,) = find_workers()
    finally:
        run.send_signal(signal.SIGKILL)
        run.wait()
    wait_until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)
    before = read_metrics(tmp_path)
    games = json.loads(np.load(tmp_path / "checkpoint.npz")["progress"].item())["games"]
    train(tmp_path, resume=True, games=games + 1, minutes=2)
    assert len(read_metrics(tmp_path)) > len(before) and read_metrics(tmp_path).seconds.is_monotonic_increasing


def test_a_killed_game_process_is_restarted_and_its_episode_is_not_scored(
    simulator_installation, tmp_path, monkeypatch
):
    monkeypatch.setenv("SC2PATH", str(simulator_installation))
    killed_processes, scored_episodes = [], []

    class KillFirstProcess(TrainingCallback):
        def on_iteration_end(self, env_spec, episodes, policy, seconds):
            scored_episodes.extend(episodes)
            if not killed_processes:
                killed_processes.extend(find_game_processes(psutil.Process()))
                killed_processes[0].kill()
            return env_spec

    settings = Settings(game="sc2", algo="ppo", games=1, steps=5, learning_rate=1e-9, minutes=5)
    env_spec = settings.make_env_spec()
    env_spec = dataclasses.replace(env_spec, matchups=dataclasses.replace(env_spec.matchups, max_loops=1000))
    Trainer(env_spec, Run(tmp_path, settings), callback=KillFirstProcess()).train()
    # The process died within 10 decisions, or 220 loops. Only the next game reaches the time limit.
    assert len(killed_processes) == 1 and [episode.loops > 900 for episode in scored_episodes] == [True]


def test_the_league_trains_exploiters_keeps_ratings_and_resumes(tmp_path, monkeypatch):
    for name, seconds in {
        "UPDATE_INTERVAL": 0.5,
        "SNAPSHOT_INTERVAL": 1.5,
        "EXPLOITER_INTERVAL": 3,
        "EXPLOITER_DURATION": 1,
    }.items():
        monkeypatch.setattr(league, name, seconds)
    league.league(tmp_path, init="full", vs=["worker_rush"], maps=["Hollow"], minutes=0.07, **QUICK)
    assert {path.stem.split("_")[0] for path in tmp_path.glob("selves/*")} == {"self", "exploiter"}
    before = LeagueState.load(tmp_path / "league.json")
    league.league(tmp_path, resume=True, minutes=0.03)
    assert (
        "worker_rush" in before.ratings
        and before.table.keys() - {"learner"} <= LeagueState.load(tmp_path / "league.json").table.keys()
    )


def test_a_short_run_validates_on_few_games_and_stores_no_best_score(tmp_path):
    policy = load_policy(train(tmp_path, games=2, maps="Hollow", **QUICK | {"validation_games": 100_000}))
    assert "win_rate" in policy.network.training["validation"]
    assert json.loads(np.load(tmp_path / "checkpoint.npz")["progress"].item())["best"] is None
