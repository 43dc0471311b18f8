"""The bot: a `BotAI` that runs the agent with a macro policy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bot.adapter import BotAdapter, analyze_bot_map
from bot.controller import create_spell_networks
from bot.game_data import drop_unknown_ids, read_game_data
from bot.network import get_uniform_samples
from bot.placement import answer_placement_queries
from bot.policy import Policy, load_policy
from bot.sc2_internals import FilteredBotAI, send_request
from broodmind_core.agent import executor
from broodmind_core.agent.army.ranged_micro import get_step_loops
from broodmind_core.agent.enemy_memory import get_enemy_race
from broodmind_core.agent.features import Observation
from broodmind_core.agent.state import DECISION_LOOPS, Agent, configure_agent
from broodmind_core.agent.zerg.scripted.params import DEFAULT_PARAMS, create_params
from broodmind_core.gamedata.tables import ZERG
from broodmind_core.utils.records import pack_records

Listener = Callable[
    ["Broodmind", np.ndarray, int], None
]  # called with the bot, an array of one observation, and the action
SCRIPTED_PARAMS = [create_params(values) for values in DEFAULT_PARAMS]  # by the enemy's race


class Broodmind(FilteredBotAI):
    """A Zerg `BotAI`: `Bot(Race.Zerg, Broodmind())` plays wherever python-sc2 does."""

    def __init__(self, policy: Policy | None = None, seed: int = 0, listeners: Sequence[Listener] = ()) -> None:
        self.policy, self.seed, self.listeners = policy or load_policy(), seed, list(listeners)
        self.distance_calculation_method = 0  # python-sc2's table of all distances would go unused

    def filter_observation(self, raw: Any) -> None:
        drop_unknown_ids(raw, self.game_data)

    async def on_start(self) -> None:
        agent = Agent(map=analyze_bot_map(self), game_data=read_game_data(self.game_data))
        configure_agent(agent.config, ZERG, self.policy.action_set == "full")
        agent.spells.networks = create_spell_networks()
        self.adapter, self.observation = BotAdapter(self, agent), Observation()
        response = await send_request(self.client, data={"ability_id": True})
        self.adapter.ability_ids.find_baneling_morph(response.data.abilities, self.game_data)
        self.agent = agent

    async def on_step(self, iteration: int) -> None:
        agent = self.agent
        self.adapter.update_units()
        if iteration == 0 or agent.player.loop >= agent.decision_loop + DECISION_LOOPS:
            await self._run_decision()
        else:
            executor.run_micro(agent)
        self.adapter.submit_commands()
        self.client.game_step = get_step_loops(agent, agent.player.loop - agent.decision_loop)

    async def _run_decision(self) -> None:
        agent = self.agent
        self.adapter.update_economy()
        await self.adapter.update_ready_abilities()
        executor.update_state(agent)
        executor.observe(agent, SCRIPTED_PARAMS[get_enemy_race(agent)], self.observation)
        observations = pack_records([self.observation])
        action = int(self.policy.select_actions(observations, get_uniform_samples(self.seed, agent.player.loop))[0])
        for listener in self.listeners:
            listener(self, observations, action)
        executor.act(agent, self.observation, action)
        await answer_placement_queries(self.adapter)
