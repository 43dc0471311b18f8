import asyncio
import subprocess
import sys

import pytest
from s2clientprotocol import sc2api_pb2 as api

from maps.catalog import load_map
from sim.server.connection import Connection
from sim.server.session import GameSession
from tests.support import ProtocolClient, build_environment

TWO_BOT_GAME = """
import asyncio, sys
from sc2 import maps
from sc2.bot_ai import BotAI
from sc2.data import Race
from sc2.main import run_game
from sc2.player import Bot

class IdleBot(BotAI):
    def __init__(self, end_delay):
        self.end_delay = end_delay

    async def on_step(self, iteration):
        pass

    async def on_end(self, result):
        await asyncio.sleep(self.end_delay)

players = [Bot(Race.Terran, IdleBot(float(delay))) for delay in sys.argv[1:]]
results = run_game(maps.get("Hollow"), players, realtime=False, game_time_limit=1, save_replay_as="game.SC2Replay")
print(*(result.name for result in results))
"""


@pytest.mark.parametrize("end_delays", [("0", "0.5"), ("0.5", "0")])
def test_a_two_bot_game_that_saves_a_replay_at_its_time_limit_is_a_tie(simulator_installation, tmp_path, end_delays):
    process = subprocess.run(
        [sys.executable, "-c", TWO_BOT_GAME, *end_delays],
        cwd=tmp_path,
        env=build_environment(SC2PATH=simulator_installation),
        capture_output=True,
        text=True,
    )
    output = process.stdout + process.stderr
    assert process.stdout.splitlines()[-1] == "Tie Tie" and "Traceback" not in output, output
    assert b"not a replay" in (tmp_path / "game.SC2Replay").read_bytes()


def test_saving_a_replay_is_no_error_during_or_after_a_game():
    client = ProtocolClient().start()
    assert not client(save_replay={}).error
    client(debug={"debug": [{"end_game": {"end_result": "DeclareVictory"}}]})
    assert client.observe().player_result[0].result == api.Victory
    assert not client(save_replay={}).error
    client(leave_game={})
    assert not client(save_replay={}).error


def test_a_client_learns_at_its_next_step_that_its_opponent_has_left():
    async def send(connection, **request):
        return api.Response.FromString(await connection.respond(api.Request(**request).SerializeToString()))

    async def play():
        host = Connection(lambda setup: GameSession(load_map("Hollow"), setup))
        await send(host, create_game={"player_setup": [{"type": "Participant"}] * 2})
        guest = Connection(host.session_factory, host.session)
        await asyncio.gather(*(send(connection, join_game={"race": "Random"}) for connection in (host, guest)))
        assert all(player.race_actual for player in (await send(host, game_info={})).game_info.player_info)
        await send(host, leave_game={})
        assert not (await send(guest, observation={})).observation.player_result
        await send(guest, step={})
        return (await send(guest, observation={})).observation.player_result

    assert [entry.result for entry in asyncio.run(play())] == [api.Defeat, api.Victory]
