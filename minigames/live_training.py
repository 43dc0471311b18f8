"""Spell training on a game process: the BotAI plays, and blocks at each decision until the learner sends an action."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bot.controller import Controller
from bot.network import Network
from broodmind_core.agent.spells.state import MAX_CHOICES, SPELL_FEATURE_COUNT
from learning.env_spec import Episode, StepResult, VectorEnv
from learning.remote import RemoteGame
from maps.scenario import Scenario
from minigames.live import ScenarioBot, create_scenario_backend, run_bot
from minigames.spells import SpellEnvSpec
from minigames.vector_env import OBSERVATION_CLIP


class _RemoteScenario(RemoteGame, Controller):
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        super().__init__(create_scenario_backend(scenario, "sc2"))

    def select_choices(self, features: np.ndarray, action_mask: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        action = self.request_action(features[0])
        return np.array([action if action < len(features[0]) else 0])

    async def play(self, game: Any, seed: int) -> Episode:
        self.bot = ScenarioBot(self.scenario, self, seed)
        await run_bot(game, self.backend, self.bot, seed % 2**32)
        return Episode(self.bot.runner.episode.waves_cleared > 0, self.bot.runner.score, self.bot.state.game_loop)


class LiveScenarioEnv(VectorEnv):
    count = 1

    def __init__(self, scenario: Scenario) -> None:
        self.remote, self.reward_scale = _RemoteScenario(scenario), scenario.reward_scale

    def reset(self, slot: int, seed: int) -> None:
        self.features, self.previous_score = self.remote.start(seed), 0.0

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        features = np.zeros((MAX_CHOICES, SPELL_FEATURE_COUNT), np.float32)
        features[: len(self.features)] = self.features
        action_mask = np.arange(MAX_CHOICES)[None] < len(self.features)
        return features.reshape(1, -1).clip(-OBSERVATION_CLIP, OBSERVATION_CLIP), action_mask

    def step(self, actions: np.ndarray) -> StepResult:
        self.remote.send_action(actions[0])
        message = self.remote.receive_result()
        episode = self.remote.bot.runner.episode
        reward, self.previous_score = (episode.score - self.previous_score) / self.reward_scale, episode.score
        if isinstance(message, np.ndarray):
            self.features = message
        is_finished = isinstance(message, Episode)
        terminated = is_finished and episode.terminated
        truncated = message is None or (is_finished and not terminated)  # None: the game process died
        episodes = {0: message} if is_finished else {}
        return StepResult(np.array([reward], np.float32), np.array([terminated]), np.array([truncated]), episodes)

    def close(self) -> None:
        self.remote.close()


@dataclass(frozen=True)
class LiveSpellEnvSpec(SpellEnvSpec):
    max_envs = 1

    def make_env(self, count: int) -> VectorEnv:
        return LiveScenarioEnv(self.scenarios[0])

    def validate(self, network: Network, games: int, threads: int) -> None:
        return None
