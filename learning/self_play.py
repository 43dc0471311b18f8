"""Self-play: a fraction of the training games is against the policy's recent snapshots."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from bot.network import Network
from bot.policy import NetworkPolicy
from broodmind_core.gamedata.tables import ZERG
from learning.env_spec import EnvSpec, Episode
from learning.macro import MacroEnvSpec
from learning.run_files import SELF_SNAPSHOT_PATTERN, SNAPSHOTS_NAME
from learning.trainer import TrainingCallback
from match.opponents import Opponent

SNAPSHOT_INTERVAL = 20.0  # seconds
ACTIVE_SNAPSHOT_COUNT = 5


def load_snapshot_opponent(path: Path) -> Opponent:
    return Opponent(path.stem, ZERG, policy=NetworkPolicy(path.stem, Network.load(path)))


class SelfPlayCallback(TrainingCallback):
    def __init__(self, env_spec: MacroEnvSpec, fraction: float, run_directory: Path) -> None:
        self.base_spec, self.fraction, self.next_update_time = env_spec, fraction, 0.0
        self.snapshot_directory = run_directory / SNAPSHOTS_NAME

    def on_iteration_end(
        self, env_spec: EnvSpec, episodes: list[Episode], policy: Callable[[], Network], seconds: float
    ) -> EnvSpec:
        if seconds < self.next_update_time:
            return env_spec
        self.next_update_time = seconds + max(SNAPSHOT_INTERVAL, seconds / 10)
        policy().save(self.snapshot_directory / f"self_{int(seconds):07}.npz")
        snapshots = [
            load_snapshot_opponent(path)
            for path in sorted(self.snapshot_directory.parent.glob(SELF_SNAPSHOT_PATTERN))[-ACTIVE_SNAPSHOT_COUNT:]
        ]
        base_opponents = list(self.base_spec.matchups.opponents)
        weights = [(1 - self.fraction) / len(base_opponents)] * len(base_opponents) + [
            self.fraction / len(snapshots)
        ] * len(snapshots)
        matchups = dataclasses.replace(self.base_spec.matchups, opponents=base_opponents + snapshots, weights=weights)
        return dataclasses.replace(self.base_spec, matchups=matchups, validation_matchups=self.base_spec.matchups)
