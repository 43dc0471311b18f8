"""The paper's observation (screen, minimap and available spells) and action (a spell at a screen pixel)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from learning.env_spec import StepResult, VectorEnv
from maps.scenario import CENTER, MAP_SIZE
from minigames.vector_env import ScenarioConfig, ScenarioVectorEnv
from sim.server.layers import ENEMY, NEUTRAL_ALLIANCE, SELF, Camera, get_discs, render_layers

SCREEN_SIZE, MINIMAP_SIZE, CAMERA_WIDTH = 84, 64, 24
SCREEN_CHANNELS, MINIMAP_CHANNELS = 8, 2
SPELL_COUNT = 2  # Force Field and Storm
OBSERVATION_SIZE = SCREEN_CHANNELS * SCREEN_SIZE**2 + MINIMAP_CHANNELS * MINIMAP_SIZE**2 + SPELL_COUNT
ACTION_COUNT = 1 + SPELL_COUNT * SCREEN_SIZE**2  # no-op, then each spell at each pixel in row-major order
SCREEN_CAMERA, MINIMAP_CAMERA = (
    Camera.centered_at(*CENTER, CAMERA_WIDTH, SCREEN_SIZE, SCREEN_SIZE),
    Camera.minimap((MAP_SIZE, MAP_SIZE), MINIMAP_SIZE, MINIMAP_SIZE),
)
SCREEN_LAYERS = ("player_relative", "unit_type", "unit_hit_points_ratio", "unit_energy", "effects", "pathable")
HIGH_TEMPLAR_ID = UNIT_TYPES[UNIT_TYPE["HighTemplar"]].id


def encode_observation(
    screen: Mapping[str, Any], minimap: Mapping[str, Any], available: Sequence[bool]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the network's input and the action mask, from pysc2's feature layers by name."""
    channels = [screen["player_relative"] == alliance for alliance in (SELF, ENEMY, NEUTRAL_ALLIANCE)]
    channels += [
        screen["unit_type"] == HIGH_TEMPLAR_ID,
        screen["unit_hit_points_ratio"] / 255,
        screen["unit_energy"] / 100,
    ]
    channels += [
        screen["effects"] > 0,
        screen["pathable"] == 0,
        *(minimap["player_relative"] == alliance for alliance in (SELF, ENEMY)),
    ]
    observation = np.concatenate(
        [np.ravel(channel) for channel in (*channels, available)], dtype=np.float32, casting="unsafe"
    )
    return observation, np.concatenate([[True], np.repeat(available, SCREEN_SIZE**2)])


def decode_action(actions: Any) -> tuple[Any, Any, Any]:
    """Return the spell (negative for no-op), the column and the row."""
    spell, pixel = np.divmod(np.asarray(actions) - 1, SCREEN_SIZE**2)
    return spell, pixel % SCREEN_SIZE, pixel // SCREEN_SIZE


def render_observations(env: ScenarioVectorEnv) -> tuple[np.ndarray, np.ndarray]:
    encoded = []
    for slot in range(env.count):
        game, available = env.games.get_game(slot), np.arange(SPELL_COUNT) == env.choices["spell"][slot]
        discs = get_discs(game, 0)
        layers = (
            render_layers(game, SCREEN_CAMERA, discs, SCREEN_LAYERS),
            render_layers(game, MINIMAP_CAMERA, discs, ("player_relative",)),
        )
        encoded.append(encode_observation(*layers, list(available & env.is_active[slot])))
    return np.array([pair[0] for pair in encoded]), np.array([pair[1] for pair in encoded])


def cast_at_pixels(env: ScenarioVectorEnv, actions: np.ndarray) -> StepResult:
    spell, column, row = decode_action(actions)
    return env.cast_at(spell == env.choices["spell"], *SCREEN_CAMERA.to_world(column, row))


class ScreenVectorEnv(VectorEnv):
    """Engine episodes, rendered like the server's feature layers. A step occurs only when a unit can cast."""

    def __init__(self, config: ScenarioConfig, count: int) -> None:
        self.scenario_env, self.count = ScenarioVectorEnv(config, count), count

    def reset(self, slot: int, seed: int) -> None:
        self.scenario_env.reset(slot, seed)

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        return render_observations(self.scenario_env)

    def step(self, actions: np.ndarray) -> StepResult:
        step = cast_at_pixels(self.scenario_env, actions)
        return step._replace(rewards=step.rewards / self.scenario_env.reward_scales.astype(np.float32))
