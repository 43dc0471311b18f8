"""Plays a scenario through a BotAI, on the simulator's server or on the real game."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from s2clientprotocol import sc2api_pb2 as api
from sc2.bot_ai import BotAI
from sc2.data import Race
from sc2.player import Bot
from sc2.unit import Unit

from bot.controller import Controller
from bot.sc2_internals import join_and_play, send_request
from bot.spells import Spellcaster
from broodmind_core.agent.spells.casting import cast_spell, find_next_choices
from broodmind_core.agent.spells.table import SPELL_ABILITIES, SPELL_NAMES
from broodmind_core.gamedata.abilities import EXACT_ABILITY
from broodmind_core.gamedata.unit_types import UNIT_TYPE_BY_ID
from broodmind_core.utils import files
from maps.building import MAP_DIRECTORY, build_map, get_map_name
from maps.scenario import Scenario
from match.backends import GameBackend
from match.installation import Installation, find_installation
from match.opponents import derive_game_seed
from match.play import create_game, translate_connection_errors
from minigames.episode import STEP_LOOPS
from minigames.policies import sample_uniform_point
from minigames.results import EpisodeResult
from minigames.runner import ScenarioRunner
from sim.server.minigame_sessions import ScenarioSession


class ScenarioBot(BotAI):
    """Plays one episode. `controller` is a `Controller`, "random", or None to cast no spells."""

    def __init__(
        self, scenario: Scenario, controller: Any, seed: int, listeners: Sequence[Callable[[BotAI], None]] = ()
    ) -> None:
        self.runner, self.controller, self.listeners = ScenarioRunner(scenario, seed), controller, listeners
        self.rng, self.decision_seconds = np.random.default_rng([seed, 1]), list[float]()
        self.distance_calculation_method = 0

    async def on_start(self) -> None:
        self.client.game_step = STEP_LOOPS
        self.spells = Spellcaster(self, dict.fromkeys(SPELL_NAMES, self.controller) if self.controller else {}, most=1)

    async def _cast_at_random(self) -> list[Unit]:
        await self.spells.begin_step(self.runner.exhausted_tags)
        agent, choices = self.spells.agent, self.spells.agent.spells.choices
        while find_next_choices(agent, 1, needs_targets=False):
            x, y = sample_uniform_point(self.runner.scenario, self.rng.random(2))
            cast_spell(agent, agent.units[choices.caster], choices.spell, x, y)
        return self.spells.end_step()

    async def on_step(self, iteration: int) -> None:
        runner = self.runner
        debug_commands, actions = runner.process_observation(self.state.observation)
        for listener in self.listeners:
            listener(self)
        if runner.is_done:
            return await self.client.leave()
        if actions:
            await send_request(
                self.client, action=api.RequestAction(actions=[{"action_raw": action} for action in actions])
            )
        if debug_commands:
            self.spells.agent.spells.cast_count = 0
            await send_request(self.client, debug=api.RequestDebug(debug=debug_commands))
        elif runner.is_wave_active:
            start_time = time.perf_counter()
            if isinstance(self.controller, Controller):
                casters = await self.spells.cast(self.rng.random, runner.exhausted_tags)
            else:
                casters = await self._cast_at_random()
            self.decision_seconds.append(time.perf_counter() - start_time)
            for caster in casters:
                caster.hold_position(queue=True)
                abilities = EXACT_ABILITY[UNIT_TYPE_BY_ID[caster.type_id.value], SPELL_ABILITIES]
                runner.record_cast(caster.tag, int(abilities.argmax()))  # a caster has one spell


def install_map(scenario: Scenario, installation: Installation) -> Path:
    path = installation.map_directory / MAP_DIRECTORY / f"{get_map_name(scenario.name)}.SC2Map"
    files.write_atomic(path, build_map(scenario))
    return path


def create_scenario_backend(scenario: Scenario, game: str) -> GameBackend:
    """`game` is auto, sim or sc2. For the real game, this builds and installs the scenario's map."""
    if game != "sim" and (installation := find_installation(required=game == "sc2")):
        return GameBackend(installation, str(install_map(scenario, installation)))
    return GameBackend(None, scenario.name, session_factory=lambda setup: ScenarioSession(scenario, setup))


async def run_bot(controller: Any, backend: GameBackend, bot: BotAI, seed: int) -> None:
    player = Bot(Race.Protoss, bot, "Broodmind")
    with translate_connection_errors():
        await join_and_play(player, await create_game(controller, backend, [player], seed), False, None)


async def play_scenario(
    backend: GameBackend, scenario: Scenario, controller: Any, count: int, seed: int, listeners: Sequence[Any] = ()
) -> AsyncIterator[tuple[EpisodeResult, list[float]]]:
    """Yield each episode's result, and the duration of each of its decisions in seconds."""
    async with backend.open() as game:
        for episode_index in range(count):
            bot = ScenarioBot(scenario, controller, episode_seed := derive_game_seed(seed, episode_index), listeners)
            await run_bot(game, backend, bot, episode_seed)
            yield bot.runner.result, bot.decision_seconds
