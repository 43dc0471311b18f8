"""The thesis's studies of Frozen Lake (4.2, 5.1) and Move-To-Beacon (4.3, 5.2)."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from experiments import plots
from experiments.algorithm1 import Agent, Preset, make_random_baseline, train_agents
from experiments.runner import ExperimentRunner, aggregate_seeds
from maps import beacon
from minigames.simple import BeaconVectorEnv, FrozenLakeVectorEnv
from sim.server.layers import Camera

LAKE = Preset(8, 1000, 200, 0.995, gamma=0.7, final_epsilon=0.0, batch_size=32, win_bonus=1.0, validation=10)
BEACON = Preset(1600, 200, 2000, 0.9985, gamma=0.5, final_epsilon=0.0, batch_size=128, validation=100)
SWEPT_PARAMETERS = ["gamma", "final_epsilon", "batch_size"]
LAKE_SWEEP = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0), (0.0, 0.1, 0.2, 0.3), (2, 8, 16, 32, 64)
BEACON_SWEEP = (0.0, 0.25, 0.5, 0.75, 1.0), (0.0, 0.1, 0.2), (32, 64, 128)
PIXELS, CLICK_LOOPS = 40, 192  # the loops per step suffice to reach any pixel
CAMERA = Camera.centered_at(beacon.CENTER.real, beacon.CENTER.imag, 24, PIXELS, PIXELS)
_x, _y = CAMERA.to_world(*np.divmod(np.arange(PIXELS**2), PIXELS)[::-1])
POINTS = _x + 1j * _y


class PixelBeaconEnv(BeaconVectorEnv):
    """The thesis's formulation: the observation is the beacon's pixel mask, and an action is a pixel to move to."""

    step_loops, check_interval = CLICK_LOOPS, CLICK_LOOPS

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        covered = beacon.is_reached(self.beacons[:, None], POINTS)
        return covered.astype(np.float32), np.ones_like(covered)

    def get_move_targets(self, actions: np.ndarray) -> np.ndarray:
        return POINTS[actions]

    def get_expert_actions(self) -> np.ndarray:
        return abs(self.beacons[:, None] - POINTS).argmin(axis=1)


def _run_lake_job(presets: list[Preset], seed: int) -> pd.DataFrame:
    return train_agents(FrozenLakeVectorEnv(len(presets)), presets, [seed] * len(presets))


def _run_beacon_job(preset: Preset, seed: int) -> tuple[pd.DataFrame, list[tuple[np.ndarray, np.ndarray]]]:
    """Return the episodes, and a state with its Q-values after the first and the last training epoch."""
    env, snapshots = PixelBeaconEnv(1), []

    def save_q_values(agent: Agent) -> None:
        if agent.epoch in (1, preset.epochs):
            snapshots.append((state := env.observe()[0][0], agent.compute_q_values(state)))

    games = train_agents(env, [preset], [seed], save_q_values)
    return games.assign(score=games.score * CLICK_LOOPS / beacon.EPISODE_LOOPS), snapshots


def _make_imitation_presets(base: Preset, runner: ExperimentRunner, imitation_amounts: tuple[int, ...]) -> list[Preset]:
    base = replace(base, epochs=runner.epochs or base.epochs)
    return [*(replace(base, imitation=epochs) for epochs in imitation_amounts), make_random_baseline(base)]


def _make_sweep_presets(base: Preset, runner: ExperimentRunner, values: Any) -> list[Preset]:
    base = replace(base, epochs=runner.epochs or base.epochs)
    return [
        replace(base, **dict(zip(SWEPT_PARAMETERS, combination, strict=True)))
        for combination in itertools.product(*values)
    ]


def _label_agents(parts: list[pd.DataFrame]) -> pd.DataFrame:
    games = pd.concat(parts)
    return games.assign(
        agent=np.where(games.batch_size, games.imitation.astype(str) + " epochs of imitation", "random")
    )


def _report_sweep(
    runner: ExperimentRunner, games: pd.DataFrame, column: str, title: str, window: int | None
) -> pd.DataFrame:
    validated = games[games.epoch >= games.epochs].groupby([*SWEPT_PARAMETERS, "seed"])[column].mean().rename(title)
    runner.save("heat_maps.png", plots.plot_heat_maps(validated, title))
    runner.save("games.csv", games[[*SWEPT_PARAMETERS, "seed", "epoch", column]])
    best = aggregate_seeds(validated, SWEPT_PARAMETERS).nlargest(5, "mean")
    plotted = games.merge(best[SWEPT_PARAMETERS])
    plotted["agent"] = [
        f"gamma {g}, epsilon {e}, batch {b}" for g, e, b in plotted[SWEPT_PARAMETERS].itertuples(index=False)
    ]
    figure, (axis,) = plots.make_subplots(1)
    plots.plot_curves(axis, plotted, column, "The five best", window)
    runner.save("best.png", figure)
    return best


def run_lake_study(runner: ExperimentRunner) -> pd.DataFrame:
    presets = _make_imitation_presets(LAKE, runner, (0, 4, 8, 16, 32))
    games = _label_agents(runner.map(_run_lake_job, [(presets, seed) for seed in runner.seeds]))
    figure, (axis,) = plots.make_subplots(1)
    plots.plot_curves(axis, games, "won", "Frozen Lake: accumulated wins")
    runner.save("wins.png", figure)
    runner.save("games.csv", games[["agent", "seed", "epoch", "won"]])
    training_games = games[games.epoch.between(0, games.epochs - 1)]
    return aggregate_seeds(training_games.groupby(["agent", "seed"], sort=False).won.sum().rename("wins"), ["agent"])


def run_lake_sweep(runner: ExperimentRunner) -> pd.DataFrame:
    games = pd.concat(
        runner.map(_run_lake_job, [(_make_sweep_presets(LAKE, runner, LAKE_SWEEP), seed) for seed in runner.seeds])
    )
    return _report_sweep(runner, games, "won", "validation win rate", None)


def run_beacon_study(runner: ExperimentRunner) -> pd.DataFrame:
    jobs = list(itertools.product(_make_imitation_presets(BEACON, runner, (0, 32, 256, 1024)), runner.seeds))
    results = runner.map(_run_beacon_job, jobs)
    games = _label_agents([played for played, _ in results])
    figure, (axis,) = plots.make_subplots(1)
    plots.plot_curves(axis, games, "score", "Move-To-Beacon: share of the most beacons", 100)
    runner.save("scores.png", figure)
    runner.save("games.csv", games[["agent", "seed", "epoch", "score"]])
    figure, axes = plots.make_subplots(4, size=(3.2, 2.8))
    plotted = [
        (imitation_epochs, *pair)
        for imitation_epochs in (0, 256)
        for pair in zip(
            ("first", "last"), results[[job[0].imitation for job in jobs].index(imitation_epochs)][1], strict=False
        )
    ]
    for axis, (imitation_epochs, epoch_label, (state, q_values)) in zip(axes, plotted, strict=False):
        figure.colorbar(axis.imshow(q_values.reshape(PIXELS, PIXELS), cmap="magma"), ax=axis)
        axis.contour(state.reshape(PIXELS, PIXELS), [0.5], colors="lime")
        axis.set_title(f"Imitation {imitation_epochs}, {epoch_label} epoch", fontsize=10)
    runner.save("q_values.png", figure)
    last = games[games.epoch >= games.epochs + games.validation - 100]
    return aggregate_seeds(
        last.groupby(["agent", "seed"], sort=False).score.mean().rename("share of the most"), ["agent"]
    )


def run_beacon_sweep(runner: ExperimentRunner) -> pd.DataFrame:
    results = runner.map(
        _run_beacon_job, list(itertools.product(_make_sweep_presets(BEACON, runner, BEACON_SWEEP), runner.seeds))
    )
    return _report_sweep(runner, pd.concat(played for played, _ in results), "score", "share of the most", 100)
