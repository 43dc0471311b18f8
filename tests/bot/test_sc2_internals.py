"""The contract between `bot.sc2_internals` and the private members of the installed python-sc2."""

import ast
import asyncio
import inspect
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
import sc2
from s2clientprotocol import data_pb2
from s2clientprotocol import sc2api_pb2 as api
from sc2 import main, paths
from sc2.bot_ai import BotAI
from sc2.client import Client
from sc2.controller import Controller
from sc2.ids.ability_id import AbilityId
from sc2.protocol import Protocol
from sc2.sc2process import SC2Process

from bot.sc2_internals import WSL_PLATFORMS, FilteredBotAI, create_client, get_proto, register_ability, send_request
from tests.bot.frames import FrameGame
from tests.support import ROOT

SOURCE_PACKAGES = "bot broodmind_core cli experiments ladder learning maps match minigames sim viewer".split()


@pytest.mark.parametrize(
    ("function", "is_async", "expected_parameters"),
    [
        (main._play_game, True, ["player", "client", "realtime", "portconfig", "game_time_limit", "rgb_render_config"]),
        (Protocol._execute, True, ["self", "kwargs"]),
        (BotAI._advance_steps, True, ["self", "steps"]),
        (SC2Process._launch, False, ["self"]),
        (SC2Process._connect, True, ["self"]),
        (SC2Process._close_connection, True, ["self"]),
        (SC2Process._clean, False, ["self", "verbose"]),
    ],
)
def test_private_function_has_expected_signature(function, is_async, expected_parameters):
    assert list(inspect.signature(function).parameters) == expected_parameters
    assert inspect.iscoroutinefunction(function) == is_async


def test_process_has_expected_attributes():
    game = SC2Process()
    attributes = dict(vars(game))
    game._clean(verbose=False)
    assert attributes["_process"] is None and "SC2_" in attributes["_tmp_dir"]


def test_wsl_platform_names_match_library():
    assert {name for name in paths.BASEDIR if "WSL" in name} == set(WSL_PLATFORMS)


def test_client_sends_requests_over_controller_websocket():
    socket = AsyncMock()
    socket.receive_bytes.return_value = api.Response(ping={"base_build": 7}, status=api.launched).SerializeToString()
    client = create_client(Controller(socket, None))
    response = asyncio.run(send_request(client, ping={}))
    assert isinstance(client, Client) and response.ping.base_build == 7
    socket.send_bytes.assert_awaited_once_with(api.Request(ping={}).SerializeToString())


class IdleBot(FilteredBotAI):
    async def on_step(self, iteration):
        pass


def test_get_proto_returns_the_messages_of_units_and_game_info():
    game = FrameGame(IdleBot())
    assert get_proto(game.bot.townhalls.first) == game.raw.units[0]
    assert get_proto(game.bot.game_info) == game.client.game_info


@pytest.mark.parametrize("ability_id", [AbilityId.EFFECT_CORROSIVEBILE.value, 9999])
def test_registered_ability_can_be_commanded_and_read_from_orders(ability_id):
    class CommandingBot(FilteredBotAI):
        async def on_step(self, iteration):
            message = data_pb2.AbilityData(ability_id=ability_id, link_name="Link", available=True, target="None")
            self.units.first(register_ability(self.game_data, message))

    game = FrameGame(CommandingBot())
    unit = game.add("Ravager", 30, orders=[{"ability_id": AbilityId.MOVE_MOVE.value}])
    assert game.step()[unit.tag].ability_id == ability_id
    unit.orders[0].ability_id = ability_id
    game.bot.on_step = AsyncMock()
    game.step()
    assert game.bot.units.first.orders[0].ability.link_name == "Link"


def test_filter_edits_the_observation_before_python_sc2_parses_it():
    class BlindBot(IdleBot):
        def filter_observation(self, raw):
            del raw.units[1:]

    assert list(inspect.signature(BotAI._prepare_start).parameters)[:2] == ["self", "client"]
    assert len(FrameGame(IdleBot()).bot.all_units) == 2 and len(FrameGame(BlindBot()).bot.all_units) == 1


def walk_file(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def list_private_members(paths):
    """Return the private functions and attributes that the files define."""
    names = set()
    for node in (node for path in paths for node in walk_file(path)):
        match node:
            case (
                ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.Attribute(attr=name, ctx=ast.Store())
            ):
                names.add(name)
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


def list_used_members(path):
    """Return the attributes and imported names of a file, except the private members that it defines on `self`."""
    own_members, names = list_private_members([path]), set()
    for node in walk_file(path):
        match node:
            case ast.Attribute(attr=name, value=ast.Name(id="self")) if name in own_members:
                pass
            case ast.Attribute(attr=name) | ast.alias(name=name):
                names.add(name)
    return names


def test_only_sc2_internals_uses_private_members():
    library_members = list_private_members(Path(sc2.__file__).parent.glob("*.py"))
    assert {"_proto", "_execute", "_play_game"} <= library_members
    paths = [path for package in SOURCE_PACKAGES for path in (ROOT / package).rglob("*.py")]
    users = {path.relative_to(ROOT).as_posix() for path in paths if list_used_members(path) & library_members}
    assert users == {"bot/sc2_internals.py"}
