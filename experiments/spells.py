"""The spellcaster paper's figures: the score compared with random casting, and cast positions during training."""

import itertools
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from bot.network import Network
from experiments import plots
from experiments.runner import ExperimentRunner, aggregate_seeds
from learning.env_spec import EnvSpec, Episode, StepResult
from learning.trainer import TrainingCallback
from minigames.catalog import find_scenarios, make_player, train
from minigames.policies import SpellPolicy
from minigames.spells import play_episodes
from minigames.vector_env import ScenarioVectorEnv

SCENARIOS = ("choke", "divide", "combo")
STAGES = (0.0, 0.03, 0.06, 0.12, 0.25, 0.5, 1.0)  # fractions of a run
PLOTTED_STAGES = (0.0, 0.12, 1.0)
EPISODES, EVALUATION_SEED = 100, 2027


class _SnapshotCallback(TrainingCallback):
    def __init__(self, seconds: float) -> None:
        self.snapshot_times = [seconds * fraction for fraction in STAGES[:-1]]
        self.games, self.snapshots = 0, list[tuple[int, Network]]()

    def on_iteration_end(
        self, env_spec: EnvSpec, episodes: list[Episode], policy: Callable[[], Network], seconds: float
    ) -> EnvSpec:
        self.games += len(episodes)
        while self.snapshot_times and seconds >= self.snapshot_times[0]:
            self.snapshot_times.pop(0)
            self.snapshots.append((self.games, policy()))
        return env_spec


class _CastRecorder(SpellPolicy):
    def __init__(self, player: SpellPolicy) -> None:
        self.player, self.skips_features, self.casts = player, player.skips_features, list[np.ndarray]()

    def step_env(self, env: ScenarioVectorEnv) -> StepResult:
        step = self.player.step_env(env)
        self.casts.append(env.last_casts)
        return step


def _run_job(name: str, seed: int, minutes: float) -> list[dict[str, Any]]:
    callback, rows = _SnapshotCallback(60 * minutes), []
    with tempfile.TemporaryDirectory() as directory:
        final = Network.load(train(name, directory, callback=callback, seed=seed, minutes=minutes, threads=1))
    for stage, (games, policy) in zip(
        [*STAGES, -1], [*callback.snapshots, (callback.games, final), (0, "random")], strict=True
    ):
        player = _CastRecorder(make_player(policy))  # type: ignore[arg-type]
        summary = play_episodes(find_scenarios(name), player, EPISODES, EVALUATION_SEED, 1).summary()
        metadata = {"scenario": name, "seed": seed, "stage": stage, "games": games}
        rows.append(
            metadata
            | {key: summary[key] for key in ("win_rate", "mean_score")}
            | {"casts": np.concatenate(player.casts)}
        )
    return rows


def run_spells_study(runner: ExperimentRunner) -> pd.DataFrame:
    rows = pd.DataFrame(
        sum(runner.map(_run_job, list(itertools.product(SCENARIOS, runner.seeds, [runner.minutes or 1.0]))), [])
    )
    runner.save("stages.csv", rows.drop(columns="casts"))
    figure, axes = plots.make_subplots(1 + len(PLOTTED_STAGES), len(SCENARIOS), (3.3, 2.5))
    for name, (curve, *cast_axes) in zip(SCENARIOS, axes.reshape(len(SCENARIOS), -1), strict=True):
        scenario_rows, walkable = rows[rows.scenario == name], find_scenarios(name)[0].terrain.walkable
        means = scenario_rows.groupby("stage")[["games", "mean_score"]].mean()
        curve.plot(means.games[0.0:], means.mean_score[0.0:], ".-", label="ours")
        curve.axhline(means.mean_score[-1.0], color="grey", label="random")
        curve.set(title=f"{name}: mean score (simulated)", xlabel="Waves played")
        curve.legend(fontsize=7)
        (bottom, left), (top, right) = np.argwhere(walkable).min(axis=0), np.argwhere(walkable).max(axis=0) + 1
        for cast_axis, stage in zip(cast_axes, PLOTTED_STAGES, strict=True):
            spell, x, y = np.concatenate(list(scenario_rows.casts[scenario_rows.stage == stage])).T
            cast_axis.imshow(walkable, cmap="gray", origin="lower", extent=(0, 64, 0, 64), vmin=-1)
            jitter = np.random.default_rng(0).uniform(-0.4, 0.4, (2, len(x)))
            cast_axis.scatter(
                x + jitter[0], y + jitter[1], 3, np.where(spell, "tab:orange", "tab:blue"), alpha=0.15, lw=0
            )
            cast_axis.set(
                xlim=(left, right),
                ylim=(bottom, top),
                xticks=[],
                yticks=[],
                title=f"Casts after {means.games[stage]:,.0f} waves",
            )
    runner.save("spells.png", figure)
    final = rows[rows.stage == 1].set_index(["scenario", "seed"])
    return pd.concat([aggregate_seeds(final[column], ["scenario"]) for column in ("win_rate", "mean_score")])
