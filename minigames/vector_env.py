"""A vector environment of spell scenario episodes inside the engine."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bot.network import get_uniform_samples
from broodmind_core.agent.map_analysis import flatten_walkable
from broodmind_core.agent.spells.state import MAX_CHOICES, SPELL_FEATURE_COUNT
from broodmind_core.agent.spells.table import SPELL_COUNT
from broodmind_core.gamedata.abilities import UpgradeState
from broodmind_core.gamedata.tables import UPGRADE
from broodmind_core.utils.records import pack_records
from learning.env_spec import Episode, StepResult, VectorEnv
from maps.scenario import Scenario
from minigames.episode import create_episode
from minigames.kernels import MAX_SPAWN_CELLS, ScenarioState, step_scenarios_compiled
from sim.engine.compiler import is_cached
from sim.games import GameBatch

TICK_LOOPS = 2
MAX_ORDER_DELAY = 2.0  # loops; training randomizes the delay and the tick, so that a policy cannot overfit to either
WIN_BONUS = 0.5  # in training, where killing a whole wave is rewarded with 1
OBSERVATION_CLIP = 6


@dataclass(frozen=True)
class ScenarioConfig:
    scenarios: Sequence[Scenario]  # an episode's seed selects one
    skips_features: bool = False  # see `ScenarioState`
    single_wave: bool = False  # for training: the episode ends with its first wave, and rewards are normalized

    def select_scenario(self, seed: int) -> Scenario:
        return self.scenarios[int(get_uniform_samples(seed, 2**32)[0] * len(self.scenarios))]


@functools.lru_cache(maxsize=512)
def _pack_scenario(scenario: Scenario) -> np.ndarray:
    state = np.zeros(1, ScenarioState.dtype)
    state["episode"] = pack_records([create_episode(scenario)])
    groups = [(owner, group) for owner, army in enumerate((scenario.ours, scenario.theirs)) for group in army]
    for packed, (owner, group) in zip(state["groups"][0], groups, strict=False):
        cells = scenario.get_spawn_cells(group)
        cells = cells[:: len(cells) // MAX_SPAWN_CELLS + 1]
        packed["owner"], packed["unit_type"] = owner, group.unit_type
        packed["count"], packed["cell_count"] = group.count, len(cells)
        packed["energy"] = -1 if group.energy is None else group.energy
        packed["x"][: len(cells)], packed["y"][: len(cells)] = cells.T
    return state


@functools.lru_cache(maxsize=512)
def _get_walkable_cells(scenario: Scenario) -> np.ndarray:
    return flatten_walkable(scenario.terrain.walkable, scenario.terrain.area)


class ScenarioVectorEnv(VectorEnv):
    """An action is a row index of the pending decision. `cast_at` takes target points instead."""

    def __init__(self, config: ScenarioConfig, count: int) -> None:
        self.config, self.count, self.games = config, count, GameBatch(count)
        self.states = np.zeros(count, ScenarioState.dtype)
        self.agents = self.games.matches["slots"]["agent"][:, 0]
        self.choices, self.episode_states = self.agents["spells"]["choices"], self.states["episode"]
        self.loops = self.games.matches["game"]["loop"]
        self.seeds, self.scenarios = np.zeros(count, np.uint64), [config.scenarios[0]] * count
        self.previous_scores, self.reward_scales = np.zeros(count), np.ones(count)
        self.is_active = np.zeros(count, bool)

    def reset(self, slot: int, seed: int) -> None:
        scenario = self.scenarios[slot] = self.config.select_scenario(seed)
        tick_sample, delay_sample = get_uniform_samples(seed, (2**32 + 1, 2**32 + 2)) * self.config.single_wave
        self.games.clear(slot, scenario.terrain, seed, 1 if tick_sample > 0.5 else TICK_LOOPS)
        self.agents["map"]["walkable"][slot] = _get_walkable_cells(scenario)
        players, state = self.games.get_game(slot)["players"], self.states[slot : slot + 1]
        players["order_delay"][0] = MAX_ORDER_DELAY * delay_sample
        players["sees_all"], players["upgrades"][0, UPGRADE["PsiStormTech"]] = True, UpgradeState.RESEARCHED
        state.view(np.uint8)[:] = _pack_scenario(scenario).view(np.uint8)
        state["skips_features"], state["step_requested"] = self.config.skips_features, True
        state["episode"]["single_wave"] = self.config.single_wave
        self.seeds[slot], self.previous_scores[slot], self.is_active[slot] = seed, 0.0, True
        self.reward_scales[slot] = scenario.reward_scale
        step_scenarios_compiled(self.games.matches, self.states)

    def get_features(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the features, indexed [slot, row, feature], and the action mask of the filled rows."""
        features = self.choices["features"].reshape(self.count, MAX_CHOICES, SPELL_FEATURE_COUNT)
        return features, np.arange(MAX_CHOICES) < self.choices["count"][:, None]

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        features, action_mask = self.get_features()
        observations = (features * action_mask[..., None]).reshape(self.count, -1)
        return observations.clip(-OBSERVATION_CLIP, OBSERVATION_CLIP), action_mask

    def get_uniform_samples(self, stream: int = 0) -> np.ndarray:
        """Return one sample per slot, determined by the episode's seed, the pending decision and `stream`."""
        return get_uniform_samples(self.seeds + stream, SPELL_COUNT * self.loops + self.choices["spell"])

    def step(self, actions: np.ndarray) -> StepResult:
        rows, slots = np.where(actions < self.choices["count"], actions, 0), np.arange(self.count)
        return self.cast_at(rows > 0, self.choices["x"][slots, rows], self.choices["y"][slots, rows])

    def cast_at(self, should_cast: Any, x: Any, y: Any) -> StepResult:
        states, episode_states = self.states, self.episode_states
        states["should_cast"], states["target_x"], states["target_y"] = should_cast, x, y
        states["step_requested"] = self.is_active
        casts = np.stack([self.choices["spell"], states["target_x"], states["target_y"]], 1)
        self.last_casts = casts[states["should_cast"] & self.is_active]
        step_scenarios_compiled(self.games.matches, states)

        terminated = self.is_active & episode_states["terminated"]
        truncated = self.is_active & episode_states["truncated"]
        dones, won, scores = terminated | truncated, episode_states["waves_cleared"] > 0, episode_states["score"].copy()
        rewards = scores - self.previous_scores
        if self.config.single_wave:
            rewards = rewards / self.reward_scales + WIN_BONUS * (terminated & won)
        self.previous_scores, self.is_active = scores, self.is_active & ~dones
        episodes = {
            slot: Episode(bool(won[slot]), float(scores[slot]), int(self.loops[slot]))
            for slot in np.flatnonzero(dones).tolist()
        }
        return StepResult(rewards.astype(np.float32), terminated, truncated, episodes)


def compile_minigames() -> None:
    """Compile the scenario kernel, or load it from the cache."""
    step_scenarios_compiled(GameBatch(1).matches, np.zeros(1, ScenarioState.dtype))


def needs_compiling() -> bool:
    return not is_cached(step_scenarios_compiled)
