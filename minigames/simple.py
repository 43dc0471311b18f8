"""Move-To-Beacon and Frozen Lake, the thesis's two small games."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from bot.network import Network, get_uniform_samples, select_masked_actions
from broodmind_core.gamedata.abilities import MOVE
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.utils.errors import UserError
from learning.env_spec import VALIDATION_SEED, EnvSpec, Episode, StepResult, VectorEnv
from maps import beacon
from match.opponents import derive_game_seed
from minigames.results import EpisodeResult, EpisodeResults
from sim.games import GameBatch, make_requests
from sim.requests import RequestType

if TYPE_CHECKING:
    from learning.models import Model

HEADINGS = np.exp(2j * np.pi * np.arange(24) / 24)
LAKE_TILES = np.array(list("SFFFFHFHFFFHHFFG"))
LAKE_MOVES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])  # left, down, right and up, as rows and columns
LAKE_EXPERT_ACTIONS = np.array([1, 2, 1, 0, 1, 0, 1, 0, 2, 1, 1, 0, 0, 2, 2, 0])  # an optimal action for each tile
LAKE_MAX_STEPS = 100

ActionSelector = Callable[[VectorEnv, np.ndarray], np.ndarray]  # maps an environment and uniform samples to actions


class BeaconVectorEnv(VectorEnv):
    """One Marine per game. It observes the beacon's direction and distance, and moves in one of 24 directions."""

    step_loops, check_interval = 8, 4

    def __init__(self, count: int) -> None:
        self.count, self.games = count, GameBatch(count)
        self.beacons, self.scores = np.zeros(count, complex), np.zeros(count)
        self.rngs = [np.random.default_rng(0)] * count
        self.marines, self.loops = self.games.matches["game"]["units"][:, 1], self.games.matches["game"]["loop"]

    @property
    def positions(self) -> np.ndarray:
        return self.marines["x"] + 1j * self.marines["y"]

    def reset(self, slot: int, seed: int) -> None:
        self.games.clear(slot, beacon.TERRAIN, seed)
        rng = self.rngs[slot] = np.random.default_rng(seed)
        start, self.scores[slot] = beacon.sample_position(rng), 0
        self.games.send_request(RequestType.SPAWN, match=slot, argument=UNIT_TYPE["Marine"], x=start.real, y=start.imag)
        self.beacons[slot] = beacon.sample_beacon(rng, start)

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        offset = self.beacons - self.positions
        observations = np.stack(
            [offset.real / (abs(offset) + 1e-6), offset.imag / (abs(offset) + 1e-6), abs(offset) / 10], axis=1
        )
        return observations.astype(np.float32), np.ones((self.count, len(HEADINGS)), bool)

    def move_to(self, points: np.ndarray) -> np.ndarray:
        """Move each Marine toward its point for one step. Return the mask of those that reached their beacon."""
        slots, reached = np.arange(self.count), np.zeros(self.count, bool)
        target = {"target_type": TargetType.POINT, "x": points.real, "y": points.imag}
        self.games.process_requests(
            make_requests(
                self.count,
                request_type=RequestType.COMMAND,
                match=slots,
                unit=self.marines["handle"],
                argument=MOVE,
                **target,
            )
        )
        for _ in range(self.step_loops // self.check_interval):
            self.games.process_requests(
                make_requests(self.count, request_type=RequestType.ADVANCE, match=slots, argument=self.check_interval)
            )
            for slot in np.flatnonzero(beacon.is_reached(self.beacons, positions := self.positions)):
                self.beacons[slot], reached[slot] = beacon.sample_beacon(self.rngs[slot], positions[slot]), True
        self.scores += reached
        return reached

    def get_move_targets(self, actions: np.ndarray) -> np.ndarray:
        return self.positions + 3 * HEADINGS[actions]

    def step(self, actions: np.ndarray) -> StepResult:
        rewards, dones = self.move_to(self.get_move_targets(actions)), self.loops >= beacon.EPISODE_LOOPS
        episodes = {
            slot: Episode(bool(self.scores[slot]), self.scores[slot], beacon.EPISODE_LOOPS)
            for slot in np.flatnonzero(dones).tolist()
        }
        return StepResult(rewards.astype(np.float32), np.zeros(self.count, bool), dones, episodes)

    def get_expert_actions(self) -> np.ndarray:
        return ((self.beacons - self.positions)[:, None] * HEADINGS.conj()).real.argmax(axis=1)


class FrozenLakeVectorEnv(VectorEnv):
    """The 4 x 4 lake without slipping, as in the thesis."""

    def __init__(self, count: int) -> None:
        self.count, self.tiles, self.steps = count, np.zeros(count, int), np.zeros(count, int)

    def reset(self, slot: int, seed: int) -> None:
        self.tiles[slot] = self.steps[slot] = 0

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        return np.eye(len(LAKE_TILES), dtype=np.float32)[self.tiles], np.ones((self.count, len(LAKE_MOVES)), bool)

    def step(self, actions: np.ndarray) -> StepResult:
        rows, columns = (np.stack(np.divmod(self.tiles, 4), axis=1) + LAKE_MOVES[actions]).clip(0, 3).T
        self.tiles, self.steps = 4 * rows + columns, self.steps + 1
        won = LAKE_TILES[self.tiles] == "G"
        terminated = won | (LAKE_TILES[self.tiles] == "H")
        truncated = (self.steps >= LAKE_MAX_STEPS) & ~terminated
        dones = np.flatnonzero(terminated | truncated).tolist()
        episodes = {slot: Episode(bool(won[slot]), float(won[slot]), int(self.steps[slot])) for slot in dones}
        return StepResult(won.astype(np.float32), terminated, truncated, episodes)

    def get_expert_actions(self) -> np.ndarray:
        return LAKE_EXPERT_ACTIONS[self.tiles]


class SimpleEnvSpec(EnvSpec):
    FEATURES = {
        "beacon": ("towards_x", "towards_y", "distance"),
        "frozen_lake": tuple(f"tile_{index}" for index in range(16)),
    }
    ACTIONS = {
        "beacon": tuple(f"heading_{15 * index}" for index in range(24)),
        "frozen_lake": ("left", "down", "right", "up"),
    }

    def __init__(self, name: str) -> None:
        self.name, self.features, self.actions = name, self.FEATURES[name], self.ACTIONS[name]
        self.observation_size, self.action_count = len(self.features), len(self.actions)

    def make_env(self, count: int) -> VectorEnv:
        return BeaconVectorEnv(count) if self.name == "beacon" else FrozenLakeVectorEnv(count)

    def _check_network(self, network: Network) -> Network:
        if network.task != self.name:
            raise UserError(f"That policy was trained for {network.task}, not for {self.name}.")
        return network

    def make_model(self, hidden: list[int], start: Network | None = None) -> Model:
        from learning.models import ActorCriticMLP

        if start:
            return ActorCriticMLP.from_network(self._check_network(start))
        return ActorCriticMLP(len(self.features), hidden, len(self.actions))

    def export_network(self, model: Model, samples: bool) -> Network:
        return Network(self.name, self.features, self.actions, np.ones(len(self.features)), model.get_weights(), False)

    def create_action_selector(self, policy: Network | str) -> ActionSelector:
        """`policy` may be scripted, random or none."""
        if isinstance(policy, Network):
            network = self._check_network(policy)
            return lambda env, uniform_samples: select_masked_actions(
                network.forward(env.observe()[0])[0], env.observe()[1], False, uniform_samples
            )
        if policy == "none":
            raise UserError(f"{self.name} has no spells, so the policy none does not apply. Try --policy random.")
        if policy == "scripted":
            return lambda env, uniform_samples: env.get_expert_actions()
        return lambda env, uniform_samples: (uniform_samples * self.action_count).astype(int)

    def play(self, policy: Network | str, count: int, seed: int) -> EpisodeResults:
        results, select_actions = list[EpisodeResult](), self.create_action_selector(policy)
        for batch_start in range(0, count, 128):
            seeds = [
                derive_game_seed(seed, episode_index)
                for episode_index in range(batch_start, min(batch_start + 128, count))
            ]
            env, scores, steps = self.make_env(len(seeds)), dict[int, float](), 0
            for slot, episode_seed in enumerate(seeds):
                env.reset(slot, episode_seed)
            while len(scores) < len(seeds):
                dones = env.step(select_actions(env, get_uniform_samples(seeds, steps := steps + 1))).episodes
                scores = {slot: episode.score for slot, episode in dones.items()} | scores
            results += [EpisodeResult(score, int(score), int(score == 0)) for score in scores.values()]
        return EpisodeResults(results)

    def validate(self, network: Network, games: int, threads: int) -> dict[str, float] | None:
        results = self.play(network, games, VALIDATION_SEED)
        return {"win_rate": results.win_rate, "merit": results.summary()["mean_score"]}
