"""Stepping a `BotAI` on crafted or captured protocol messages, without a game."""

import asyncio
import lzma
from pathlib import Path
from unittest.mock import patch

import numpy as np
from s2clientprotocol import sc2api_pb2 as api
from sc2.client import Client
from sc2.data import Status
from sc2.game_state import GameState
from sc2.ids.unit_typeid import UnitTypeId
from sc2.position import Point2

from bot.policy import Policy
from bot.zerg import Broodmind
from broodmind_core.agent.actions import ACTION
from broodmind_core.agent.features import FEATURE_NAMES
from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from sim.server.game_data import build_game_data
from tests.broodmind_core.agent.harness import ENEMY_MAIN, MAIN, Y, create_map

LADDER_BUILD = 75689
WIDTH, HEIGHT = 200, 104
SELF, NEUTRAL, ENEMY = 1, 3, 4


def read_capture(directory, name):
    message_types = {
        "data": api.ResponseData,
        "game_info": api.ResponseGameInfo,
        "observation": api.ResponseObservation,
    }
    return message_types[name].FromString(lzma.decompress((Path(directory) / f"{name}.pb.xz").read_bytes()))


def create_image(value, bits_per_pixel):
    cells = np.full((HEIGHT, WIDTH), value, np.uint8)
    data = np.packbits(cells) if bits_per_pixel == 1 else cells
    return {"bits_per_pixel": bits_per_pixel, "size": {"x": WIDTH, "y": HEIGHT}, "data": data.tobytes()}


def create_game_info(enemy_race):
    start_raw = {
        "map_size": {"x": WIDTH, "y": HEIGHT},
        "pathing_grid": create_image(1, 1),
        "placement_grid": create_image(1, 1),
        "terrain_height": create_image(191, 8),
        "playable_area": {"p1": {"x": WIDTH, "y": HEIGHT}},
        "start_locations": [{"x": ENEMY_MAIN[0], "y": Y}],
    }
    players = [
        {"player_id": player_id, "type": "Participant", "race_requested": race}
        for player_id, race in ((1, "Zerg"), (2, enemy_race))
    ]
    return api.ResponseGameInfo(player_info=players, start_raw=start_raw)


class ConstantPolicy(Policy):
    """It selects the action `name`, which a test may change between steps."""

    def __init__(self, name="wait", action_set="full"):
        super().__init__(name, action_set)

    def select_actions(self, observations, uniform_samples):
        return np.array([ACTION[self.name]])


class FrameClient(Client):
    """It answers each request from its own messages, allows every placement, and records the commands."""

    def __init__(self, data, game_info, frame):
        super().__init__(ws=object())
        self._status = Status.in_game
        self.data, self.game_info, self.frame = data, game_info, frame
        self.commands, self.available_ability_ids = [], []

    async def _execute(self, **fields):
        request = api.Request(**fields)
        match request.WhichOneof("request"):
            case "data":
                return api.Response(data=self.data)
            case "game_info":
                return api.Response(game_info=self.game_info)
            case "observation":
                return api.Response(observation=self.frame)
            case "action":
                self.commands += [action.action_raw.unit_command for action in request.action.actions]
                return api.Response(action={"result": ["Success"] * len(request.action.actions)})
            case "query":
                available = [{"ability_id": ability_id} for ability_id in self.available_ability_ids]
                abilities = [{"unit_tag": query.unit_tag, "abilities": available} for query in request.query.abilities]
                placements = [{"result": "Success"}] * len(request.query.placements)
                return api.Response(query={"abilities": abilities, "placements": placements})
        raise AssertionError(f"Unexpected request: {request}")


class FrameGame:
    """A flat map with a Hatchery at `MAIN`. A test edits `frame`, and `step` shows it to the bot."""

    def __init__(self, bot=None, data=None, enemy_race="Terran", base_build=LADDER_BUILD):
        self.bot, self.iteration, self.last_tag = bot or Broodmind(ConstantPolicy()), 0, 0
        self.frame = api.ResponseObservation()
        self.frame.observation.player_common.MergeFrom(api.PlayerCommon(player_id=1, food_cap=100))
        self.raw = self.frame.observation.raw_data
        self.raw.map_state.visibility.MergeFrom(type(self.raw.map_state.visibility)(**create_image(2, 8)))
        self.raw.map_state.creep.MergeFrom(type(self.raw.map_state.creep)(**create_image(1, 1)))
        self.client = FrameClient(data or build_game_data(), create_game_info(enemy_race), self.frame)
        self.add("Hatchery", *MAIN, ideal_harvesters=16)
        self.add("MineralField", MAIN[0] - 7, alliance=NEUTRAL)
        asyncio.run(self._start(base_build))

    def add(self, type_name, x, y=Y, alliance=SELF, **fields):
        self.last_tag += 1
        hp = UNIT_TYPES[UNIT_TYPE[type_name]].hp
        defaults = {
            "display_type": "Visible",
            "cloak": "NotCloaked",
            "build_progress": 1,
            "health": hp,
            "health_max": hp,
        }
        type_id, position = UnitTypeId[type_name.upper()].value, {"x": x, "y": y}
        return self.raw.units.add(
            tag=self.last_tag << 18 | 1, unit_type=type_id, alliance=alliance, pos=position, **defaults | fields
        )

    def add_enemy(self, type_name, x, y=Y, **fields):
        return self.add(type_name, x, y, ENEMY, **fields)

    def hide_cell(self, x, y):
        visibility = self.raw.map_state.visibility
        cells = bytearray(visibility.data)
        cells[int(y) * WIDTH + int(x)] = 1  # fogged
        visibility.data = bytes(cells)

    async def _observe(self):
        response = await self.client.observation()
        self.bot._prepare_step(GameState(response.observation), api.Response(game_info=self.client.game_info))

    async def _start(self, base_build):
        bot, client = self.bot, self.client
        bot._initialize_variables()
        bot._prepare_start(client, 1, await client.get_game_info(), await client.get_game_data(), base_build=base_build)
        await self._observe()
        bot.game_info.player_start_location = Point2(MAIN)
        with patch("bot.zerg.analyze_bot_map", lambda _: create_map()):
            await bot.on_start()

    async def _step(self):
        await self._observe()
        await self.bot.on_step(self.iteration)
        await self.bot._after_step()

    def step(self, loops=DECISION_LOOPS):
        """Return the commands that the game would receive, by unit tag."""
        self.frame.observation.game_loop += loops
        self.client.commands = []
        asyncio.run(self._step())
        self.iteration += 1
        return {tag: command for command in self.client.commands for tag in command.unit_tags}

    def get_feature(self, name):
        return self.bot.observation.features[FEATURE_NAMES.index(name)]
