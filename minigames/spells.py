"""Training and evaluation on spell scenarios, with a small network that scores each candidate row."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_limits

from bot.controller import NetworkController
from bot.network import Network
from broodmind_core.agent.spells.state import MAX_CHOICES, SPELL_FEATURE_COUNT, SPELL_FEATURE_NAMES
from learning.env_spec import VALIDATION_SEED, EnvSpec, VectorEnv
from learning.evaluation import get_cpu_count
from maps.scenario import Scenario
from match.opponents import derive_game_seed
from minigames.policies import ControllerPolicy, ScriptedController, SpellPolicy
from minigames.results import EpisodeResult, EpisodeResults
from minigames.vector_env import ScenarioConfig, ScenarioVectorEnv

if TYPE_CHECKING:
    from learning.models import Model

ENV_COUNT = 32


def _run_episodes(config: ScenarioConfig, policy: SpellPolicy, seeds: list[int]) -> list[EpisodeResult]:
    env, results = ScenarioVectorEnv(config, min(ENV_COUNT, len(seeds))), list[EpisodeResult]()
    free_slots = list(range(env.count))
    while True:
        for slot in free_slots[: len(seeds)]:
            env.reset(slot, seeds.pop())
        if not env.is_active.any():
            return results
        free_slots = list(policy.step_env(env).episodes)
        results += [
            EpisodeResult(*env.episode_states[["score", "waves_cleared", "waves_lost"]][slot].item())
            for slot in free_slots
        ]


def play_episodes(
    scenarios: Sequence[Scenario],
    policy: SpellPolicy,
    count: int,
    seed: int = 0,
    threads: int | None = None,
    single_wave: bool = False,
) -> EpisodeResults:
    config, threads = (
        ScenarioConfig(scenarios, policy.skips_features, single_wave),
        min(threads or get_cpu_count(), count),
    )
    seeds_by_thread = [
        [derive_game_seed(seed, episode_index) for episode_index in range(thread_index, count, threads)]
        for thread_index in range(threads)
    ]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        return EpisodeResults(
            sorted(sum(pool.map(lambda seeds: _run_episodes(config, policy, seeds), seeds_by_thread), []))
        )


class ExpertScenarioEnv(ScenarioVectorEnv):
    def get_expert_actions(self) -> np.ndarray:
        return ScriptedController().select_choices(*self.get_features(), np.zeros(self.count))


@dataclass(frozen=True)
class SpellEnvSpec(EnvSpec):
    scenarios: Sequence[Scenario]
    single_wave: bool = True
    observation_size = MAX_CHOICES * SPELL_FEATURE_COUNT
    action_count = MAX_CHOICES

    def make_env(self, count: int) -> VectorEnv:
        return ExpertScenarioEnv(ScenarioConfig(self.scenarios, single_wave=self.single_wave), count)

    def make_model(self, hidden: list[int], start: Network | None = None) -> Model:
        from minigames.networks import RowScorer

        if start:
            return RowScorer.from_network(
                NetworkController(start, "The policy to start from").network.expand_to(
                    SPELL_FEATURE_NAMES, np.ones(SPELL_FEATURE_COUNT), ("cast",)
                )
            )
        return RowScorer(SPELL_FEATURE_COUNT, hidden, 1)

    def export_network(self, model: Model, samples: bool) -> Network:
        return Network(
            "spells", SPELL_FEATURE_NAMES, ("cast",), np.ones(SPELL_FEATURE_COUNT), model.get_weights(), samples
        )

    def validate(self, network: Network, games: int, threads: int) -> dict[str, float] | None:
        results = play_episodes(
            self.scenarios, ControllerPolicy(NetworkController(network)), games, VALIDATION_SEED, threads, True
        )
        return {"win_rate": results.win_rate, "merit": results.win_rate}
