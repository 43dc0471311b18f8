"""The thesis's full-game study (4.4, 5.3): with its algorithm, with our learners, and on the effect of imitation."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bot.network import Network
from bot.policy import load_policy
from experiments import plots
from experiments.algorithm1 import Preset, make_random_baseline, train_agents
from experiments.runner import ExperimentRunner, aggregate_seeds
from learning.datasets import load_demonstrations
from learning.env_spec import EnvSpec, Episode
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from learning.recording import open_dataset_writer
from learning.runs import Run
from learning.settings import MacroSettings, Settings
from learning.trainer import Trainer, TrainingCallback
from maps.catalog import BUNDLED_MAPS

THESIS = Preset(16, 5000, 300, 0.99, gamma=0.9, final_epsilon=0.2, batch_size=512)
THESIS_REWARDS, DEMONSTRATION_GAMES = ("sparse", "score", "score_win"), 100  # scripted games
EVALUATION_GAMES, EVALUATION_SEED = 100, 2027
TARGET_WIN_RATE, TARGET_WINDOW = 0.9, 100  # the window is in consecutive training games


def _format_agent_name(reward: str, uses_demonstrations: bool) -> str:
    return f"{reward}, imitation" if uses_demonstrations else reward


def _run_algorithm1_job(name: str, reward: str, preset: Preset, seeds: list[int]) -> pd.DataFrame:
    games = MacroSettings(reward=reward).make_env_spec().make_env(len(seeds))
    return train_agents(games, [preset] * len(seeds), seeds).assign(agent=name)


def _save_curves(runner: ExperimentRunner, games: pd.DataFrame) -> None:
    figure, (wins, scores) = plots.make_subplots(2)
    plots.plot_curves(wins, games, "won", "Accumulated wins against very_easy (simulated)")
    plots.plot_curves(scores, games, "score", "Score, rolling mean of 10", 10)
    runner.save("wins.png", figure)
    runner.save("games.csv", games[["agent", "seed", "epoch", "won", "score"]])


def run_algorithm1_study(runner: ExperimentRunner) -> pd.DataFrame:
    base, seeds = replace(THESIS, epochs=runner.epochs or THESIS.epochs), list(runner.seeds)
    jobs = [
        (
            _format_agent_name(reward, bool(epochs)),
            reward,
            replace(base, imitation=epochs, win_bonus=reward != "score"),
            seeds,
        )
        for reward, epochs in itertools.product(THESIS_REWARDS, (0, min(DEMONSTRATION_GAMES, base.epochs)))
    ]
    games = pd.concat(runner.map(_run_algorithm1_job, [*jobs, ("random", "sparse", make_random_baseline(base), seeds)]))
    _save_curves(runner, games)
    return aggregate_seeds(
        games[games.epoch >= 0].groupby(["agent", "seed"], sort=False).won.sum().rename("wins"), ["agent"]
    )


class _TargetReached(Exception):
    pass


class _EpisodeLogger(TrainingCallback):
    """Records every training episode, and optionally stops the run at TARGET_WIN_RATE."""

    def __init__(self, stops_at_target: bool) -> None:
        self.stops_at_target, self.episodes = stops_at_target, list[Episode]()

    def on_iteration_end(
        self, env_spec: EnvSpec, episodes: list[Episode], policy: Callable[[], Network], seconds: float
    ) -> EnvSpec:
        self.episodes += episodes
        if (
            self.stops_at_target
            and sum(episode.won for episode in self.episodes[-TARGET_WINDOW:]) >= TARGET_WIN_RATE * TARGET_WINDOW
        ):
            raise _TargetReached
        return env_spec


@contextlib.contextmanager
def _train_temporary_run(uses_demonstrations: bool, callback: TrainingCallback, **overrides: Any) -> Iterator[Path]:
    """Train on one core, optionally from scripted demonstrations, and yield the temporary run directory."""
    settings = Settings(threads=1, validation_games=0, **overrides)
    scripted_policy, demos = load_policy("bundled:scripted"), None
    env_spec = settings.make_env_spec()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if uses_demonstrations:
            with open_dataset_writer(directory / "demos") as writer:
                evaluate(
                    scripted_policy,
                    env_spec.matchups,
                    DEMONSTRATION_GAMES,
                    settings.seed,
                    1,
                    lambda game, *decisions: writer.add_game(scripted_policy, game, True, *decisions),
                    True,
                )
            demos = load_demonstrations(directory / "demos", settings.actions, settings.reward, settings.gamma)
        with contextlib.suppress(_TargetReached):
            Trainer(env_spec, Run(directory / "run", settings), demos=demos, callback=callback).train()
        yield directory / "run"


def _run_learner_job(reward: str, uses_demonstrations: bool, seed: int, minutes: float) -> pd.DataFrame:
    validation_matchups, logger = (
        MatchupDistribution(MacroSettings().make_env_spec().matchups.opponents, list(BUNDLED_MAPS)),
        _EpisodeLogger(stops_at_target=False),
    )
    with _train_temporary_run(uses_demonstrations, logger, reward=reward, seed=seed, minutes=minutes) as directory:
        win_rate = evaluate(load_policy(directory), validation_matchups, EVALUATION_GAMES, EVALUATION_SEED, 1).win_rate
    games = pd.DataFrame(logger.episodes or [Episode(False, 0.0, 0)]).rename_axis("epoch").reset_index()
    return games.assign(
        agent=_format_agent_name(reward, uses_demonstrations), seed=seed, epochs=len(games), win_rate=win_rate
    )


def run_learner_study(runner: ExperimentRunner) -> pd.DataFrame:
    jobs = itertools.product((*THESIS_REWARDS, "win"), (False, True), runner.seeds, [runner.minutes or 1.0])
    games = pd.concat(runner.map(_run_learner_job, list(jobs)))
    _save_curves(runner, games.assign(epochs=games.groupby("agent").epochs.transform("min")))
    return aggregate_seeds(games.groupby(["agent", "seed"], sort=False).win_rate.first(), ["agent"])


def _count_games_to_target(algo: str, uses_demonstrations: bool, seed: int, minutes: float) -> float:
    with _train_temporary_run(
        uses_demonstrations, logger := _EpisodeLogger(stops_at_target=True), algo=algo, seed=seed, minutes=minutes
    ):
        wins = sum(episode.won for episode in logger.episodes[-TARGET_WINDOW:])
        return len(logger.episodes) if wins >= TARGET_WIN_RATE * TARGET_WINDOW else np.nan


def run_demonstrations_study(runner: ExperimentRunner) -> pd.DataFrame:
    """A run that does not reach the target is omitted, which lowers the `seeds` count."""
    jobs = list(itertools.product(("ppo", "dqn"), (False, True), runner.seeds, [runner.minutes or 3.0]))
    runs = pd.DataFrame(jobs, columns=["algo", "imitation", "seed", "minutes"]).assign(
        games=runner.map(_count_games_to_target, jobs)
    )
    runner.save("runs.csv", runs)
    return aggregate_seeds(
        runs.set_index(["algo", "imitation", "seed"]).games.rename("games to win 90%"), ["algo", "imitation"]
    )
