"""Scenarios in pysc2's `SC2Env`, through which the paper's agent runs on the real game. Requires `SC2PATH`."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # pysc2 imports pygame, whose banner would corrupt --json

import numpy as np
from absl import flags
from pysc2_evolved.env import sc2_env
from pysc2_evolved.env.environment import StepType
from pysc2_evolved.lib import actions as functions
from pysc2_evolved.lib import features, protocol, remote_controller
from pysc2_evolved.maps import lib
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.agent.spells.table import SPELL_ABILITIES
from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY
from broodmind_core.gamedata.unit_types import UNIT_TYPE_BY_ID
from broodmind_core.utils.errors import UserError
from learning.env_spec import Episode, StepResult, VectorEnv
from learning.evaluation import MAX_RESTARTS
from maps.building import MAP_DIRECTORY, get_map_name
from maps.scenario import Scenario
from match.installation import find_installation
from minigames import screens
from minigames.episode import STEP_LOOPS
from minigames.live import install_map
from minigames.runner import ScenarioRunner

CAST_FUNCTIONS = functions.FUNCTIONS.Effect_ForceField_screen, functions.FUNCTIONS.Effect_PsiStorm_screen
CONNECTION_ERRORS = protocol.ConnectionError, protocol.ProtocolError, remote_controller.RequestError, OSError


class ScenarioEnv(sc2_env.SC2Env):
    """An `SC2Env` whose waves and rewards come from a `ScenarioRunner`."""

    def __init__(self, scenario: Scenario, seed: int = 0, **options: Any) -> None:
        if installation := find_installation(required=True):
            install_map(scenario, installation)
        if not flags.FLAGS.is_parsed():
            flags.FLAGS.mark_as_parsed()
        scenario_map = lib.Map()
        scenario_map.directory, scenario_map.filename, scenario_map.players = (
            MAP_DIRECTORY,
            get_map_name(scenario.name),
            1,
        )
        dimensions = features.Dimensions(screen=screens.SCREEN_SIZE, minimap=screens.MINIMAP_SIZE)
        interface = features.AgentInterfaceFormat(feature_dimensions=dimensions, use_raw_units=True)
        defaults = {"agent_interface_format": interface, "step_mul": STEP_LOOPS, "ensure_available_actions": False}
        self.scenario, self.next_seed = scenario, seed
        super().__init__(map_name=scenario_map, players=[sc2_env.Agent(sc2_env.Race.protoss)], **defaults | options)
        # pysc2 converts each reported action to a function call, and fails on the runner's raw actions.
        reverse_action, no_op = self._features[0].reverse_action, functions.FUNCTIONS.no_op()
        self._features[0].reverse_action = lambda action: (
            no_op if action.HasField("action_raw") else reverse_action(action)
        )

    def _apply_scenario_rules(self, step: Any) -> Any:
        """Step until the agent may act or the episode ends. The discount is 0 on termination, not on truncation."""
        runner, controller, previous_score = self.runner, self._controllers[0], self.runner.score
        while True:
            debug_commands, actions = runner.process_observation(self._obs[0].observation)
            if actions:
                controller.actions(api.RequestAction(actions=[{"action_raw": action} for action in actions]))
            if debug_commands:
                controller.debug(debug_commands)
            if runner.is_done or (runner.is_wave_active and not debug_commands):
                break
            (step,) = super().step([functions.FUNCTIONS.no_op()])
        if runner.is_done:
            self._state = StepType.LAST
        discount = 0.0 if runner.episode.terminated else step.discount
        return step._replace(reward=runner.score - previous_score, step_type=self._state, discount=discount)

    def reset(self) -> tuple[Any, ...]:
        self.runner, self.next_seed = ScenarioRunner(self.scenario, self.next_seed), self.next_seed + 1
        return (self._apply_scenario_rules(super().reset()[0])._replace(step_type=StepType.FIRST),)

    def step(self, actions: Sequence[Any], step_mul: int | None = None) -> tuple[Any, ...]:
        if self._state == StepType.LAST:
            return self.reset()
        return (self._apply_scenario_rules(super().step(actions, step_mul)[0]),)


class LiveScreenEnv(VectorEnv):
    """One episode at a time. An action selects a caster and casts. Steps in which no unit can cast are skipped."""

    count = 1

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.env: Any = None
        self.restart_count = 0  # since the last complete episode

    def _find_casters(self) -> list[Any]:
        """Return, for each spell, a unit that can cast it, or None."""
        units = [
            unit
            for unit in self.env._obs[0].observation.raw_data.units
            if unit.owner == 1 and unit.tag not in self.env.runner.exhausted_tags
        ]
        idle_units = [
            unit
            for unit in units
            if not any(order.ability_id in (ABILITIES[spell].id for spell in SPELL_ABILITIES) for order in unit.orders)
        ]
        casters = []
        for spell in SPELL_ABILITIES[: screens.SPELL_COUNT]:
            users = (unit for unit in idle_units if EXACT_ABILITY[UNIT_TYPE_BY_ID[unit.unit_type], spell])
            casters.append(next((unit for unit in users if unit.energy >= ABILITIES[spell].energy), None))
        return casters

    def reset(self, slot: int, seed: int) -> None:
        self.env = self.env or ScenarioEnv(self.scenario)
        self.env.next_seed = seed
        (self.timestep,) = self.env.reset()

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        layers, available = self.timestep.observation, [caster is not None for caster in self._find_casters()]
        observation, action_mask = screens.encode_observation(layers.feature_screen, layers.feature_minimap, available)
        return observation[None], action_mask[None]

    def _execute_action(self, action: int) -> float:
        (spell, column, row), camera, reward = map(int, screens.decode_action(action)), screens.SCREEN_CAMERA, 0.0
        calls = [functions.FUNCTIONS.no_op()]
        if spell >= 0 and (caster := self._find_casters()[spell]):
            pixel = np.clip(
                [(caster.pos.x - camera.left) * camera.scale, (camera.top - caster.pos.y) * camera.scale],
                0,
                screens.SCREEN_SIZE - 1,
            )
            calls = [functions.FUNCTIONS.select_point("select", pixel), CAST_FUNCTIONS[spell]("now", (column, row))]
            self.env.runner.record_cast(caster.tag, spell)
        while True:
            (self.timestep,) = self.env.step([calls])
            reward, calls = reward + self.timestep.reward, [functions.FUNCTIONS.no_op()]
            if self.timestep.last() or any(self._find_casters()):
                return reward

    def step(self, actions: np.ndarray) -> StepResult:
        try:
            reward = self._execute_action(int(actions[0])) / self.scenario.reward_scale
        except CONNECTION_ERRORS as error:
            self.close()
            self.restart_count += 1
            if self.restart_count > MAX_RESTARTS:
                raise UserError(f"The game process failed in {self.restart_count} episodes in a row: {error}") from None
            return StepResult(np.zeros(1, np.float32), np.array([False]), np.array([True]), {})
        runner, loop = self.env.runner, int(self.timestep.observation.game_loop[0])
        episodes = {0: Episode(runner.episode.waves_cleared > 0, runner.score, loop)} if runner.is_done else {}
        if runner.is_done:
            self.restart_count = 0
        terminated, truncated = np.array([runner.episode.terminated]), np.array([runner.episode.truncated])
        return StepResult(np.array([reward], np.float32), terminated, truncated, episodes)

    def close(self) -> None:
        with contextlib.suppress(*CONNECTION_ERRORS):
            if self.env:
                self.env.close()
        self.env = None
