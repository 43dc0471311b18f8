"""Spell micro for the casters of any python-sc2 bot: call `await spellcaster.cast()` at each step."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

import numpy as np
from sc2.bot_ai import BotAI
from sc2.unit import Unit

from bot.adapter import BotAdapter
from bot.controller import Controller
from bot.sc2_internals import get_proto
from broodmind_core.agent.map_analysis import flatten_walkable
from broodmind_core.agent.spells.casting import MAX_OFFERS_PER_SPELL, begin_casting, cast_choice, find_next_choices
from broodmind_core.agent.spells.state import SPELL_FEATURE_COUNT
from broodmind_core.agent.spells.table import SPELL_NAMES
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata.terrain import read_terrain


class Spellcaster:
    def __init__(self, bot: BotAI, controllers: Mapping[str, Controller], most: int = MAX_OFFERS_PER_SPELL) -> None:
        """`controllers` are by the name of the spell. At `most` this many casters of each are evaluated in a step."""
        self.controllers, self.max_offers, self.agent = controllers, most, Agent()
        self.adapter = BotAdapter(bot, self.agent)
        walkable, _, _, area = read_terrain(get_proto(bot.game_info), [])
        self.agent.map.walkable = flatten_walkable(walkable, area)

    async def begin_step(self, excluded_tags: Collection[int] = ()) -> None:
        """Read the units, and find which of them are ready to cast a spell that has a controller."""
        controlled_spells = sum(1 << index for index, name in enumerate(SPELL_NAMES) if name in self.controllers)
        self.adapter.update_units()
        await self.adapter.update_ready_abilities()
        for caster in get_units(self.agent, self.agent.groups.casters):
            caster.ready_spells &= 0 if caster.tag in excluded_tags else controlled_spells
        begin_casting(self.agent)

    def end_step(self) -> list[Unit]:
        """Submit the casts, and return the units that cast."""
        casters = [self.adapter.sc2_units[command.row] for command in self.agent.commands[: self.agent.command_count]]
        self.adapter.submit_commands()
        return casters

    async def cast(
        self, sample_uniform: Callable[[], float] = lambda: 0.5, excluded_tags: Collection[int] = ()
    ) -> list[Unit]:
        """Return the units that cast. By default a unit casts whenever that is more probable than waiting."""
        await self.begin_step(excluded_tags)
        choices = self.agent.spells.choices
        while find_next_choices(self.agent, self.max_offers):
            features = choices.features.reshape(1, -1, SPELL_FEATURE_COUNT)[:, : choices.count]
            action_mask, uniform_samples = np.ones((1, choices.count), bool), np.array([sample_uniform()])
            controller = self.controllers[SPELL_NAMES[choices.spell]]
            cast_choice(self.agent, int(controller.select_choices(features, action_mask, uniform_samples)[0]))
        return self.end_step()
