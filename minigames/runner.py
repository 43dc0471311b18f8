"""Runs a scenario episode over the protocol with debug commands, as on the real game."""

from typing import Any

import numpy as np
from s2clientprotocol import debug_pb2, raw_pb2

from broodmind_core.gamedata.abilities import ABILITIES, HOLD
from broodmind_core.gamedata.effects import FORCE_FIELD_TYPE_ID
from broodmind_core.gamedata.unit_types import UNIT_TYPE_BY_ID, UNIT_TYPES
from broodmind_core.utils.errors import UserError
from maps.scenario import Scenario
from minigames.episode import (
    STEP_LOOPS,
    create_episode,
    exhausts_caster,
    is_done,
    needs_wave,
    start_wave,
    update_episode,
)
from minigames.results import EpisodeResult

PLAYER_IDS = (1, 2)  # the controller's army, and the enemy
MIN_ENERGY = 0.01  # sent in place of 0
SPAWN_TIMEOUT_STEPS = 40
REMOVAL_TIMEOUT_STEPS = 4  # counted from the appearance of the new wave, which the remaining units would fight
CHECK_HINT = "Test the map with `maps build --check`."


def _has_timed_life(unit: Any) -> bool:
    """Return whether `unit` is temporary, as a Broodling is. Such units are not part of a wave."""
    return UNIT_TYPES[UNIT_TYPE_BY_ID.get(unit.unit_type, 0)].lifetime > 0


class ScenarioRunner:
    """Call `process_observation` at every step, and send what it returns."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario, self.rng = scenario, np.random.default_rng(seed)
        self.episode = create_episode(scenario)
        self.start_loop: int | None = None
        self.army_tags: list[set[int]] = []  # the wave's living units, by player; empty during a reset
        self.removed_tags: set[int] | None = None  # the units that the last reset killed; None before the first
        self.spawn_wait_steps = self.removal_wait_steps = 0
        self.exhausted_tags: set[int] = set()  # casters that may not cast again in this wave

    @property
    def score(self) -> float:
        return self.episode.score

    @property
    def is_done(self) -> bool:
        return is_done(self.episode)

    @property
    def is_wave_active(self) -> bool:
        return bool(self.army_tags)

    @property
    def result(self) -> EpisodeResult:
        return EpisodeResult(self.episode.score, self.episode.waves_cleared, self.episode.waves_lost)

    def record_cast(self, caster_tag: int, spell: int) -> None:
        if exhausts_caster(self.episode, spell):
            self.exhausted_tags.add(caster_tag)

    def _reset_wave(self, units: list[Any]) -> list[Any]:
        """Return the debug commands that kill `units` and create both armies."""
        self.removed_tags, self.army_tags = {unit.tag for unit in units}, []
        self.spawn_wait_steps = self.removal_wait_steps = 0
        commands = [debug_pb2.DebugCommand(kill_unit={"tag": self.removed_tags})] if units else []
        for owner, army in zip(PLAYER_IDS, (self.scenario.ours, self.scenario.theirs), strict=True):
            for group in army:
                cells, type_id = self.scenario.get_spawn_cells(group), UNIT_TYPES[group.unit_type].id
                for x, y in self.rng.choice(cells, group.count) + self.rng.random((group.count, 2)):
                    unit = {"unit_type": type_id, "owner": owner, "pos": {"x": x, "y": y}, "quantity": 1}
                    commands.append(debug_pb2.DebugCommand(create_unit=unit))
        return commands

    def _poll_reset(self, remaining_count: int, armies: list[list[Any]]) -> bool:
        """Return whether the killed units are gone and the new `armies` are complete. Raise on a timeout."""
        ally_count, enemy_count = map(len, armies)
        self.spawn_wait_steps += 1
        if remaining_count and any(armies):
            self.removal_wait_steps += 1
        if self.removal_wait_steps > REMOVAL_TIMEOUT_STEPS:
            raise UserError(
                f"The game ignored the debug command that kills units between waves: {remaining_count} remain after "
                f"{REMOVAL_TIMEOUT_STEPS} steps, and would distort the score. {CHECK_HINT}"
            )
        if ally_count >= self.episode.wave_ally_count and enemy_count >= self.episode.wave_enemy_count:
            return remaining_count == 0
        if self.spawn_wait_steps > SPAWN_TIMEOUT_STEPS:
            raise UserError(
                f"The game did not create the wave within {SPAWN_TIMEOUT_STEPS} steps: there are {ally_count} of "
                f"{self.episode.wave_ally_count} allied units and {enemy_count} of {self.episode.wave_enemy_count} "
                f"enemy units. {CHECK_HINT}"
            )
        return False

    def _start_wave(self, armies: list[list[Any]]) -> list[Any]:
        """Return the debug commands that set energy, which need the tags of the new units."""
        start_wave(self.episode)
        commands = []
        for units, groups in zip(armies, (self.scenario.ours, self.scenario.theirs), strict=True):
            tags: set[int] = set()
            for group in groups:
                type_id = UNIT_TYPES[group.unit_type].id
                members = [unit.tag for unit in units if unit.unit_type == type_id and unit.tag not in tags]
                tags.update(members := members[: group.count])
                if group.energy is not None:
                    value = {"unit_value": debug_pb2.DebugSetUnitValue.Energy, "value": max(group.energy, MIN_ENERGY)}
                    commands += [debug_pb2.DebugCommand(unit_value=value | {"unit_tag": tag}) for tag in members]
            self.army_tags.append({unit.tag for unit in units})
        return commands

    def process_observation(self, observation: Any) -> tuple[list[Any], list[Any]]:
        """Return debug commands and raw actions. A controller may act if `is_wave_active`, with no debug command."""
        units = [
            unit
            for unit in observation.raw_data.units
            if unit.owner in PLAYER_IDS or unit.unit_type == FORCE_FIELD_TYPE_ID
        ]
        if self.removed_tags is None:
            return self._reset_wave(units), []
        debug_commands, tags = [], {unit.tag for unit in units}
        if not self.is_wave_active:
            new_units = [unit for unit in units if unit.tag not in self.removed_tags and not _has_timed_life(unit)]
            armies = [[unit for unit in new_units if unit.owner == owner] for owner in PLAYER_IDS]
            if not self._poll_reset(len(tags & self.removed_tags), armies):
                return [], []
            debug_commands = self._start_wave(armies)
        if self.start_loop is None:
            self.start_loop = observation.game_loop - STEP_LOOPS  # the first wave was created one step earlier
        ally_tags, enemy_tags = self.army_tags = [army & tags for army in self.army_tags]
        update_episode(self.episode, len(ally_tags), len(enemy_tags), observation.game_loop - self.start_loop)
        if needs_wave(self.episode):
            return self._reset_wave(units), []
        idle_tags = [unit.tag for unit in units if unit.tag in ally_tags and not unit.orders]
        hold_position = raw_pb2.ActionRaw(unit_command={"ability_id": ABILITIES[HOLD].id, "unit_tags": idle_tags})
        return debug_commands, [hold_position] if idle_tags else []
