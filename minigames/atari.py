"""The paper's controller, A3C on Atari-net, with the paper's hyperparameters."""

import contextlib
from dataclasses import dataclass

import numpy as np
import torch

from bot.network import Network, select_masked_actions
from broodmind_core.utils.errors import UserError
from learning.env_spec import VALIDATION_SEED, EnvSpec, StepResult, VectorEnv
from learning.models import Model
from maps.scenario import Scenario
from match.opponents import derive_game_seed
from minigames import screens
from minigames.networks import AtariNet
from minigames.policies import SpellPolicy
from minigames.results import EpisodeResult, EpisodeResults
from minigames.spells import play_episodes
from minigames.vector_env import ScenarioConfig, ScenarioVectorEnv

PAPER_SETTINGS = {
    "algo": "a3c",
    "games": 5000,
    "minutes": 600,
    "threads": 2,
    "learning_rate": 5e-4,
    "gamma": 0.99,
    "entropy": 0.04,
    "epsilon_decay": 5e-4,
    "parallel_games": 4,
    "steps": 8,
    "validation_games": 100,
}


def load_atari_net(network: Network) -> AtariNet:
    model = AtariNet()
    try:
        model.load_weights(network.layers)
    except ValueError, RuntimeError:
        raise UserError("That file does not hold an Atari-net. Omit --preset paper.") from None
    return model


class AtariPolicy(SpellPolicy):
    skips_features = True

    def __init__(self, network: Network) -> None:
        self.model = load_atari_net(network).to("cuda" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(1)

    def select_choices(
        self, observations: np.ndarray, action_mask: np.ndarray, uniform_samples: np.ndarray
    ) -> np.ndarray:
        with torch.inference_mode():
            scores, _ = self.model(torch.from_numpy(observations).to(self.model.device))
        return select_masked_actions(scores.numpy(force=True), action_mask, True, uniform_samples)

    def step_env(self, env: ScenarioVectorEnv) -> StepResult:
        return screens.cast_at_pixels(
            env, self.select_choices(*screens.render_observations(env), env.get_uniform_samples())
        )


def play_through_pysc2(scenario: Scenario, policy: AtariPolicy, count: int, seed: int) -> EpisodeResults:
    from minigames.pysc2_env import LiveScreenEnv

    results, rng = list[EpisodeResult](), np.random.default_rng(seed)
    with contextlib.closing(LiveScreenEnv(scenario)) as live_env:
        for episode_index in range(count):
            live_env.reset(0, derive_game_seed(seed, episode_index))
            while not (step := live_env.step(policy.select_choices(*live_env.observe(), rng.random(1)))).episodes:
                if step.truncated[0]:  # the game process died, so the episode restarts
                    live_env.reset(0, derive_game_seed(seed, episode_index))
            results.append(live_env.env.runner.result)
    return EpisodeResults(results)


@dataclass(frozen=True)
class AtariEnvSpec(EnvSpec):
    scenario: Scenario
    game: str = "sim"
    observation_size, action_count, prefers_gpu = screens.OBSERVATION_SIZE, screens.ACTION_COUNT, True

    def __post_init__(self) -> None:
        vars(self).update(max_envs=2 if self.game == "sc2" else None)

    def make_env(self, count: int) -> VectorEnv:
        if self.game == "sim":
            return screens.ScreenVectorEnv(ScenarioConfig([self.scenario], skips_features=True), count)
        from minigames.pysc2_env import LiveScreenEnv

        return LiveScreenEnv(self.scenario)

    def make_model(self, hidden: list[int], start: Network | None = None) -> Model:
        return load_atari_net(start) if start else AtariNet()

    def export_network(self, model: Model, samples: bool) -> Network:
        return Network("atari", ("screen", "minimap", "available"), ("cast",), np.ones(3), model.get_weights(), True)

    def validate(self, network: Network, games: int, threads: int) -> dict[str, float] | None:
        if self.game != "sim":
            return None
        results = play_episodes(
            [self.scenario], AtariPolicy(network), games, VALIDATION_SEED, threads, single_wave=True
        )
        return {"win_rate": results.win_rate, "merit": results.win_rate}
