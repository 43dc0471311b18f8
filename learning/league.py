"""League training against the levels, the cheeses, the policy's own snapshots and exploiters."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bot.network import Network
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from learning.env_spec import EnvSpec, Episode
from learning.game_runner import MatchupDistribution
from learning.league_state import LEARNER, OPPONENT_WEIGHTS, LeagueState
from learning.macro import MacroEnvSpec
from learning.param_search import ParamDistribution, make_mirror_opponent, run_generation
from learning.run_files import (
    EXPLOITER_NAME,
    EXPLOITER_SNAPSHOT_PATTERN,
    LEAGUE_NAME,
    LEAGUE_PATTERNS,
    POLICY_NAME,
    SELF_SNAPSHOT_PATTERN,
    SNAPSHOTS_NAME,
)
from learning.run_lifecycle import open_run
from learning.runs import Run
from learning.self_play import load_snapshot_opponent
from learning.settings import Settings
from learning.train import find_initial_policy_file
from learning.trainer import Trainer, TrainingCallback, TrainingStatus
from match.opponents import Opponent, get_bundled_opponents

DEFAULTS: dict[str, Any] = {
    "actions": "full",
    "vs": [f"bundled:{name}" for name in [*LEVELS, *get_bundled_opponents(), "scripted_full", "classic"]],
    "maps": [f"Generated{seed}" for seed in range(1000, 1048)],
    "minutes": 60,
    "spread": 0.1,
    "hidden": [256, 192],
    "gamma": 0.998,
    "gae_lambda": 0.98,
    "learning_rate": 4e-4,
    "entropy": 0.0005,
    "anchor": 0.2,
    "parallel_games": 40,
    "steps": 128,
    "batch_size": 512,
    "epochs": 3,
    "validation_games": 400,
}
IMITATION_MINUTES = 8.0  # a run from scratch imitates `scripted_full` for this long, after any search
SEARCH_FRACTION, MIRROR_MATCH_WEIGHT = 0.65, 0.25
UPDATE_INTERVAL, SNAPSHOT_INTERVAL, EXPLOITER_INTERVAL, EXPLOITER_DURATION = 10.0, 240.0, 1500.0, 75.0  # seconds
ACTIVE_POOL_SIZE, POOL_WEIGHT = 3, 0.2  # of snapshots and exploiters


class _RatingCallback(TrainingCallback):
    def __init__(self, state: LeagueState, player: str) -> None:
        self.state, self.player = state, player

    def on_iteration_end(
        self, env_spec: EnvSpec, episodes: list[Episode], policy: Callable[[], Network], seconds: float
    ) -> EnvSpec:
        for episode in episodes:
            self.state.record_episode(self.player, episode)
        return env_spec


class LeagueCallback(_RatingCallback):
    def __init__(self, env_spec: MacroEnvSpec, run: Run[Settings]) -> None:
        self.base_spec, self.settings, self.directory = env_spec, run.settings, run.directory
        self.state_path, self.snapshot_directory = run.directory / LEAGUE_NAME, run.directory / SNAPSHOTS_NAME
        has_state = run.is_resumed and self.state_path.exists()
        super().__init__(LeagueState.load(self.state_path) if has_state else LeagueState(), LEARNER)
        seed = run.settings.seed, int(self.state.snapshot_at)  # differs after each resumption
        self.next_update_time, self.rng, self.pool_opponents = 0.0, np.random.default_rng(seed), list[Opponent]()
        self.mirror_opponents: list[Opponent] = []

    def save_snapshot(self, network: Network, seconds: float) -> Path:
        state, path = self.state, self.snapshot_directory / f"self_{int(seconds / 60):04}m.npz"
        network.save(path)
        state.snapshot_at, state.table[path.stem] = seconds, state.table.pop(LEARNER, {})
        state.ratings[path.stem] = state.ratings.get(LEARNER, 1500.0)
        return path

    def train_exploiter(self, target: Path, seconds: float) -> None:
        """Train a random earlier snapshot against `target` only, and add it to the pool."""
        name, matchups = f"exploiter_{int(seconds / 60):04}m", self.base_spec.matchups
        env_spec = dataclasses.replace(
            self.base_spec,
            matchups=dataclasses.replace(matchups, opponents=[load_snapshot_opponent(target)]),
            validation_matchups=None,
        )
        changes = {
            "minutes": EXPLOITER_DURATION / 60,
            "guided": 0.0,
            "entropy": 0.02,
            "validation_games": 16,
            "games": None,
            "target": None,
        }
        snapshots = sorted(self.directory.glob(SELF_SNAPSHOT_PATTERN))
        initial_network = Network.load(snapshots[self.rng.integers(len(snapshots))])
        run = Run(self.directory / EXPLOITER_NAME, self.settings.model_copy(update=changes))
        policy_path = Trainer(env_spec, run, initial_network, callback=_RatingCallback(self.state, name)).train()
        Network.load(policy_path).save(self.snapshot_directory / f"{name}.npz")
        self.state.exploited_at = seconds

    def make_matchups(self, pool_opponents: list[Opponent], pool_weight: float) -> MatchupDistribution:
        """`pool_weight` is the total weight of `pool_opponents`, relative to 1 for the fixed opponents."""
        fixed_opponents = list(self.base_spec.matchups.opponents)
        params = ParamDistribution.from_table(self.state.styles)
        weights = [self.state.get_pfsp_weight(opponent.name) for opponent in fixed_opponents]
        weights += [pool_weight * sum(weights) / len(pool_opponents) for _ in pool_opponents]
        return dataclasses.replace(
            self.base_spec.matchups,
            opponents=fixed_opponents + pool_opponents,
            weights=weights,
            get_scripted_params=params,
        )

    def search_params(self, progress_fraction: float) -> None:
        """Run one search generation, whose opponents include the scripted policy's current and recent parameters."""
        params, seed = ParamDistribution.from_table(self.state.styles), int(self.rng.integers(2**32, 2**63))
        self.mirror_opponents.append(make_mirror_opponent(params))
        earlier_opponent = self.mirror_opponents[
            self.rng.integers(len(self.mirror_opponents) // 2, len(self.mirror_opponents))
        ]
        matchups = self.make_matchups([self.mirror_opponents[-1], earlier_opponent], MIRROR_MATCH_WEIGHT)
        params, played = run_generation(params, matchups, seed, progress_fraction, self.settings)
        self.state.styles = params.to_table()
        for game in played:
            self.state.update_recent_win_rate(game.opponent, game.result == "victory")

    def sample_pool_opponents(self) -> None:
        pool = sorted([*self.directory.glob(SELF_SNAPSHOT_PATTERN), *self.directory.glob(EXPLOITER_SNAPSHOT_PATTERN)])
        if not pool:
            return
        weights = np.array([self.state.get_pfsp_weight(path.stem) ** 2 for path in pool])
        indices = self.rng.choice(len(pool), min(ACTIVE_POOL_SIZE, len(pool)), False, weights / weights.sum())
        loaded_opponents = {opponent.name: opponent for opponent in self.pool_opponents}
        self.pool_opponents = [
            loaded_opponents.get(pool[index].stem) or load_snapshot_opponent(pool[index]) for index in indices
        ]

    def on_iteration_end(
        self, env_spec: EnvSpec, episodes: list[Episode], policy: Callable[[], Network], seconds: float
    ) -> EnvSpec:
        super().on_iteration_end(env_spec, episodes, policy, seconds)
        if seconds < self.next_update_time:
            return env_spec
        state = self.state
        if is_searching := seconds < 60 * self.settings.search_minutes:
            self.search_params(seconds / (60 * self.settings.search_minutes))
        if seconds - state.snapshot_at >= SNAPSHOT_INTERVAL:
            path = self.save_snapshot(policy(), seconds)
            if seconds - state.exploited_at >= EXPLOITER_INTERVAL and not is_searching:
                self.train_exploiter(path, seconds)
        if not self.pool_opponents or self.rng.random() < 0.15:
            self.sample_pool_opponents()
        self.next_update_time = seconds if is_searching else seconds + UPDATE_INTERVAL
        files.write_atomic(self.state_path, json.dumps(dataclasses.asdict(state)))
        return dataclasses.replace(self.base_spec, matchups=self.make_matchups(self.pool_opponents, POOL_WEIGHT))


def get_defaults(requested: Settings) -> dict[str, Any]:
    """Return a new league's settings. From scratch, its time is split into parameter search, imitation and play."""
    if requested.init:
        return DEFAULTS
    minutes = requested.minutes or DEFAULTS["minutes"]
    search_minutes = max(minutes - IMITATION_MINUTES, 0.0) * SEARCH_FRACTION
    return DEFAULTS | {
        "search_minutes": search_minutes,
        "guided": min((search_minutes + IMITATION_MINUTES) / minutes, 1.0),
    }


def add_validation_matchups(env_spec: MacroEnvSpec) -> MacroEnvSpec:
    """Validate without randomization, and of the levels only against `very_hard` and `cheat_insane`."""
    opponents = env_spec.matchups.opponents
    opponents = [opponent for opponent in opponents if LEVELS.get(opponent.name, 7) in (7, 10)] or opponents
    weights = [OPPONENT_WEIGHTS.get(opponent.name, 1.0) for opponent in opponents]
    matchups = dataclasses.replace(env_spec.matchups, opponents=opponents, weights=weights, randomization=0.0)
    return dataclasses.replace(env_spec, validation_matchups=matchups)


def league(
    out: str | Path,
    resume: bool = False,
    force: bool = False,
    on_status: Callable[[TrainingStatus], None] | None = None,
    command: str = "",
    **overrides: Any,
) -> Path:
    """Train, and return the path of the best policy. `overrides` are fields of `learning.settings.Settings`."""
    with open_run(Settings, Path(out), resume, force, overrides, get_defaults, LEAGUE_PATTERNS) as run:
        if run.settings.algo == "bc":
            raise UserError("A league learns by playing, which bc does not. Choose dqn, a3c or ppo.")
        env_spec = add_validation_matchups(run.settings.make_env_spec(run.inputs, resume))
        initial_network = run.load_initial_network(find_initial_policy_file)
        Trainer(env_spec, run, initial_network, callback=LeagueCallback(env_spec, run), command=command).train(
            on_status
        )
    return Path(out) / POLICY_NAME
