"""Spell policies for scenarios inside the engine: the baselines, and an adapter for any controller."""

from abc import ABC, abstractmethod

import numpy as np

from bot.controller import Controller
from broodmind_core.agent.spells.state import SPELL_FEATURE_NAMES
from learning.env_spec import StepResult
from maps.scenario import Scenario
from minigames.vector_env import ScenarioVectorEnv


class SpellPolicy(ABC):
    skips_features = False  # it also acts when no enemy is near, and needs no features

    @abstractmethod
    def step_env(self, env: ScenarioVectorEnv) -> StepResult: ...


class NoSpellPolicy(SpellPolicy):
    def step_env(self, env: ScenarioVectorEnv) -> StepResult:
        return env.step(np.zeros(env.count, int))


def sample_uniform_point(scenario: Scenario, uniform_samples: np.ndarray) -> np.ndarray:
    """Map two uniform samples to a point in the bounding box of the walkable cells."""
    cells = np.argwhere(scenario.terrain.walkable)[:, ::-1]
    return cells.min(axis=0) + uniform_samples * (np.ptp(cells, axis=0) + 1)


class RandomSpellPolicy(SpellPolicy):
    """Casts at a uniformly random point as soon as it can."""

    skips_features = True

    def step_env(self, env: ScenarioVectorEnv) -> StepResult:
        uniform_samples = np.stack([env.get_uniform_samples(stream) for stream in range(2)], axis=1)
        return env.cast_at(
            True, *np.array(list(map(sample_uniform_point, env.scenarios, uniform_samples, strict=False))).T
        )


class ControllerPolicy(SpellPolicy):
    def __init__(self, controller: Controller) -> None:
        self.controller = controller

    def step_env(self, env: ScenarioVectorEnv) -> StepResult:
        return env.step(self.controller.select_choices(*env.get_features(), env.get_uniform_samples()))


class ScriptedController(Controller):
    """Force Field: block the narrowest passage in front of most of the approaching enemies, unless one is active.

    Other spells: target the highest fraction of enemy value, less twice that of allies, if it is above a threshold.
    """

    def select_choices(self, features: np.ndarray, action_mask: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        feature = dict(zip(SPELL_FEATURE_NAMES, np.moveaxis(features, -1, 0), strict=True))
        block_score = (
            2 * feature["narrowness"]
            + feature["foes_beyond"]
            - 0.5 * feature["near_wall"]
            - 0.4 * feature["from_caster"]
            - feature["friends_under"]
        )
        should_block = (
            (feature["field_left"] < 0.3)
            & (feature["narrowness"] > 0.5)
            & (feature["foes_beyond"] > 0.5)
            & (feature["foes_beside"] > 0.1)
        )
        hit_score = (
            (feature["foes_under"] + feature["foes_under_soon"]) / 2 - 2 * feature["friends_under"] - feature["covered"]
        )
        should_cast = hit_score > np.where(feature["bile"] > 0, 0.03, np.where(feature["storm"] > 0, 0.6, 0.3))
        scores = np.where(
            feature["force_field"] > 0, np.where(should_block, 9 + block_score, 0), np.where(should_cast, hit_score, 0)
        )
        return (scores * action_mask * (feature["waits"] == 0)).argmax(axis=1)
