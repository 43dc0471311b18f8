"""The environment interface of the learners. The macro game and every minigame implement it."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bot.network import Network

if TYPE_CHECKING:
    from learning.models import Model

FIRST_TRAINING_SEED = 2**32  # evaluation seeds are smaller
VALIDATION_SEED = 2**40 + 1  # of the games that select a run's best policy


class Episode(NamedTuple):
    won: bool
    score: float
    loops: int
    opponent: str = ""


class StepResult(NamedTuple):
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray  # by the time limit; or by a dead game process, in which case `episodes` has no entry
    episodes: dict[int, Episode]  # by slot


class VectorEnv(ABC):
    """A batch of environments. A slot whose episode has ended keeps its final observation until it is reset."""

    count: int

    @abstractmethod
    def reset(self, slot: int, seed: int) -> None: ...

    @abstractmethod
    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the normalised observations and the action masks."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> StepResult: ...

    def get_expert_actions(self) -> np.ndarray:
        """Return the scripted policy's action in each slot, or 0 if there is no scripted policy."""
        return np.zeros(self.count, int)

    def update_spec(self, env_spec: EnvSpec) -> None:  # noqa: B027
        """Use `env_spec` for the episodes that start from now on."""

    def close(self) -> None:  # noqa: B027
        pass


class EnvSpec(ABC):
    """Creates environments and their models. It is small and picklable, so that it can be sent to workers."""

    observation_size: int
    action_count: int
    typical_episode_length = 0  # in steps; set only if an episode spans more than a few rollouts
    prefers_gpu = False
    max_envs: int | None = None  # across all workers

    @abstractmethod
    def make_env(self, count: int) -> VectorEnv: ...

    @abstractmethod
    def make_model(self, hidden: list[int], initial_network: Network | None = None) -> Model: ...

    @abstractmethod
    def export_network(self, model: Model, samples: bool) -> Network: ...

    @abstractmethod
    def validate(self, network: Network, games: int, threads: int) -> dict[str, float] | None:
        """Return `win_rate`, and the validation score as `merit`; or None if games are too slow for validation."""


def sample_training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(FIRST_TRAINING_SEED, 2**62))
