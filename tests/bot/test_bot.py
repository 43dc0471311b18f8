"""The bot in whole simulated games."""

import asyncio
import contextlib
import copy
import gc
import weakref

import numpy as np
import pytest
from sc2.game_data import GameData
from sc2.ids.ability_id import AbilityId
from sc2.ids.unit_typeid import UnitTypeId
from sc2.position import Point2

from bot.game_data import read_game_data
from bot.policy import load_policy
from bot.zerg import Broodmind
from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY
from broodmind_core.gamedata.tables import UNIT_TYPE
from sim.server.game_data import build_game_data
from sim.server.observer import Observer
from tests.bot.frames import ConstantPolicy
from tests.support import CAPTURES, needs_shared, play_bot_game


def test_scripted_policy_beats_very_easy():
    assert play_bot_game(Broodmind(load_policy("scripted"))).result == "victory"


@needs_shared
def test_bot_finds_the_enemy_on_a_four_player_map():
    (cactus,) = (directory for directory in CAPTURES if "Cactus" in directory)
    assert play_bot_game(Broodmind(load_policy("classic")), map_name=cactus, seed=4).result == "victory"


def test_kiting_saves_roaches_from_zealots_at_a_constant_decision_interval():
    class DuelBot(Broodmind):
        async def on_step(self, iteration):
            self.agent.config.uses_micro = self.uses_micro
            if iteration == 0:
                position = Point2((self.agent.map.bases[0].rally_x, self.agent.map.bases[0].rally_y))
                self.agent.config.rally_x, self.agent.config.rally_y = position
                await self.client.debug_create_unit([[UnitTypeId.ROACH, 6, position, 1]])
                await self.client.debug_create_unit(
                    [[UnitTypeId.ZEALOT, 5, position.towards(self.start_location, -6), 2]]
                )
            await super().on_step(iteration)

    health = {}
    for name in ("kiting", "standing"):
        loops = []
        bot = DuelBot(ConstantPolicy(), listeners=[lambda bot, *_, loops=loops: loops.append(bot.state.game_loop)])
        bot.uses_micro = name == "kiting"
        play_bot_game(bot, race="protoss", longest=900)
        health[name] = sum(roach.health for roach in bot.units(UnitTypeId.ROACH))
        assert set(np.diff(loops)) == {22}
    assert health["kiting"] > health["standing"] + 50, health


def test_illegal_action_spends_nothing():
    bot = Broodmind(ConstantPolicy("zerglings", "classic"))
    play_bot_game(bot, longest=400)
    assert bot.state.score.spent_minerals == 0


def test_blocked_position_is_skipped():
    positions = []

    class BlockingBot(Broodmind):
        async def on_step(self, iteration):
            if positions and iteration == 0:
                await self.client.debug_create_unit([[UnitTypeId.CREEPTUMORBURROWED, 1, positions[0], 1]])
            await super().on_step(iteration)

    for _ in range(2):
        play_bot_game(bot := BlockingBot(ConstantPolicy("spawning_pool", "classic")), longest=900)
        positions.append(bot.structures(UnitTypeId.SPAWNINGPOOL).first.position)
    assert positions[0].distance_to(positions[1]) >= 2


def test_failed_construction_is_retried_elsewhere_and_leaves_no_idle_worker():
    class ObstructedBot(Broodmind):
        blocked_position = None

        async def on_step(self, iteration):
            await super().on_step(iteration)
            for command in self.actions if not self.blocked_position else ():
                if command.ability == AbilityId.ZERGBUILD_SPAWNINGPOOL:
                    self.blocked_position = command.target
                    await self.client.debug_create_unit([[UnitTypeId.ZERGLINGBURROWED, 1, command.target, 2]])

    play_bot_game(bot := ObstructedBot(ConstantPolicy("spawning_pool", "classic")), longest=1200)
    assert bot.structures(UnitTypeId.SPAWNINGPOOL).first.distance_to(bot.blocked_position) >= 2 and not bot.workers.idle


@pytest.mark.parametrize(
    ("structure", "race", "policy"),
    [(UnitTypeId.PYLON, "protoss", "scripted"), (UnitTypeId.BARRACKSFLYING, "terran", "scripted_full")],
)
def test_hidden_structure_is_found_and_destroyed(structure, race, policy):
    class SearchingBot(Broodmind):
        async def on_step(self, iteration):
            if iteration == 0:
                base, area = self.agent.map.bases[5], self.game_info.playable_area
                position = (base.x + 6, base.y + 6) if race == "protoss" else (area.x + 1, area.top - 1)
                await self.client.debug_create_unit([[structure, 1, Point2(position), 2]])
            await super().on_step(iteration)

    outcome = play_bot_game(SearchingBot(load_policy(policy)), race=race)
    assert outcome.result == "victory" and outcome.loops < 24000


def test_ids_from_a_later_patch_do_not_stop_the_bot(monkeypatch):
    observe = Observer.observe

    def observe_with_unknown_ids(self, response):
        observe(self, response)
        raw = response.observation.raw_data
        for unit in raw.units:
            unit.buff_ids.append(9999)
            unit.orders.add(ability_id=9999)
        for alliance in (1, 3, 4):
            raw.units.add(unit_type=9999, alliance=alliance, tag=alliance, display_type=1, pos={"x": 30, "y": 30})
        raw.player.upgrade_ids.append(9999)
        raw.effects.add(effect_id=9999)

    monkeypatch.setattr(Observer, "observe", observe_with_unknown_ids)
    play_bot_game(bot := Broodmind(load_policy("scripted")), longest=2500)
    assert bot.supply_workers >= 16


def test_costs_come_from_the_game():
    data = copy.deepcopy(build_game_data())
    costs = [(ability.minerals, ability.gas) for ability in read_game_data(GameData(data)).abilities]
    assert costs == [(ability.minerals, ability.gas) for ability in ABILITIES]
    next(unit for unit in data.units if unit.name == "Hatchery").mineral_cost = 350  # including the Drone
    assert read_game_data(GameData(data)).abilities[CREATION_ABILITY[UNIT_TYPE["Hatchery"]]].minerals == 300


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_bot_is_garbage_collected_after_its_game(is_interrupted):
    def interrupt(bot, *_):
        if is_interrupted and bot.state.game_loop > 50:
            raise asyncio.CancelledError

    bot = Broodmind(ConstantPolicy(), listeners=[interrupt])
    with pytest.raises(asyncio.CancelledError) if is_interrupted else contextlib.nullcontext():
        play_bot_game(bot, longest=100)
    references = [weakref.ref(bot), weakref.ref(bot.agent)]
    del bot
    gc.collect()
    assert [reference() for reference in references] == [None, None] and gc.get_freeze_count() == 0
