"""The engine's adapter and the python-sc2 adapter, given the same engine states, decide the same."""

import asyncio
from collections import Counter

import numpy as np
import pytest
from sc2.ids.ability_id import AbilityId
from sc2.position import Point2

from bot.policy import load_policy
from bot.zerg import Broodmind
from broodmind_core.agent.actions import ACTION_NAMES
from broodmind_core.agent.features import FEATURE_NAMES
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.ability_types import AbilityType, TargetType
from maps.catalog import load_map
from match.backends import select_backend
from match.opponents import create_policy_config, find_opponent
from match.play import play_game
from sim.players.slots import ControlType
from sim.requests import RequestType
from sim.server.session import GameSession
from tests.bot.frames import FrameGame

HANDLE_MASK = 0x7FFFFFFF  # of a tag


class MirroredSession(GameSession):
    """The engine's agent plays the client's side, one step at a time, when `step_agent` is called."""

    def initialize_game(self):
        players = [create_policy_config("full"), self._make_player_config(1)]
        self.games.start(0, self.terrain, players, self.seed, tick=2)
        self.slot, self.stepped_loops = self.games.matches["slots"][0, 0], 0
        self.slot["control"] = ControlType.REMOTE

    def step_agent(self, action, error_count):
        """Run a decision with `action`, or a micro step if it is None. Return the observation and the commands."""
        agent, send = self.slot["agent"], self.games.send_request
        agent["commands"]["row"] = 0
        self.game["players"]["action_error_count"][0] = error_count  # the client's observation has consumed them
        self.slot["control"] = ControlType.POLICY
        if action is None:
            send(RequestType.ADVANCE, argument=1)
            self.stepped_loops = 1
        else:
            send(RequestType.ADVANCE, argument=0)
            send(RequestType.DECIDE, argument=action)
        self.slot["control"] = ControlType.REMOTE
        tags, commands = agent["units"]["tag"], []
        for row, ability, target_type, target, x, y in agent["commands"][agent["commands"]["row"] > 0].tolist():
            point = (x, y) if target_type == TargetType.POINT else (0, 0)
            commands.append((int(tags[row]), ABILITIES[ability].id, int(tags[target]), *point))
        return self.games.observations[0, 0], commands

    async def step(self, owner, loops):
        remaining_loops, self.stepped_loops = loops - self.stepped_loops, 0
        await super().step(owner, remaining_loops)


class ComparingBot(Broodmind):
    """Compares each of its steps with the engine's, and sends no command itself."""

    def __init__(self, policy, seed):
        super().__init__(policy, seed, [self.record_decision])
        self.session, self.mismatch, self.ability_counts = None, None, Counter()

    def record_decision(self, _, observations, action):
        self.decision = observations[0], action

    def pop_commands(self):
        commands = []
        for command in self.actions:
            is_point = isinstance(command.target, Point2)
            target_tag = 0 if is_point or command.target is None else command.target.tag & HANDLE_MASK
            point = tuple(command.target) if is_point else (0, 0)
            commands.append((command.unit.tag & HANDLE_MASK, command.ability.value, target_tag, *point))
            self.ability_counts[command.ability.name] += 1
        self.actions.clear()
        return commands

    async def on_step(self, iteration):
        self.decision = None, None
        await super().on_step(iteration)
        (observation, action), commands, loop = self.decision, self.pop_commands(), self.state.game_loop
        expected, expected_commands = self.session.step_agent(action, len(self.state.action_errors))
        if observation is not None:
            features = zip(FEATURE_NAMES, observation["features"].tolist(), expected["features"].tolist(), strict=True)
            different = [row for row in features if not np.isclose(row[1], row[2], rtol=1e-5, atol=1e-4)]
            masks = zip(ACTION_NAMES, observation["action_mask"], expected["action_mask"], strict=True)
            different += [row for row in masks if row[1] != row[2]]
            scalars = (
                (name, observation[name], expected[name]) for name in ("expert_action", "loop", "score", "standing")
            )
            different += [row for row in scalars if not np.isclose(row[1], row[2])]
            assert not different, f"At loop {loop}, the bot's and the engine's values differ: {different}"
        assert [command[:3] for command in commands] == [command[:3] for command in expected_commands], f"Loop {loop}"
        np.testing.assert_allclose(commands, expected_commands, rtol=0, atol=1e-3, err_msg=f"Loop {loop}")


def play_mirrored_game(policy, opponent, race, map_name, seed):
    bot, backend = ComparingBot(load_policy(policy), seed), select_backend("sim", map_name)

    def create_session(request):
        bot.session = MirroredSession(load_map(map_name), request, backend.opponent)
        return bot.session

    async def play():
        async with backend.open() as controller:
            return await play_game(controller, backend, bot, find_opponent(opponent, race), seed)

    backend.session_factory = create_session
    return bot, asyncio.run(play())


@pytest.mark.parametrize(
    ("policy", "opponent", "race", "map_name", "seed"),
    [
        ("full", "cheat_insane", "terran", "Estuary", 1),
        ("full", "cheat_insane", "zerg", "Caldera", 2),
        ("full", "cheat_insane", "protoss", "Terraces", 3),
        ("random_full", "easy", "terran", "Hollow", 4),  # it uses actions that `full` never selects
    ],
)
def test_bot_and_engine_executors_match(policy, opponent, race, map_name, seed):
    bot, outcome = play_mirrored_game(policy, opponent, race, map_name, seed)
    assert outcome.result in ("victory", "defeat") and bot.ability_counts.total() > 500


def test_a_burrowed_lurker_is_idle_although_it_shows_its_burrow_order():
    game = FrameGame()
    lurker = game.add("LurkerMPBurrowed", 100, orders=[{"ability_id": AbilityId.BURROWDOWN_LURKER.value}])
    game.step(1)
    row = game.bot.agent.units[game.bot.adapter.rows[lurker.tag]]
    assert (row.order, row.order_count) == (AbilityType.IDLE, 0)
