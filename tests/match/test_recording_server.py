import asyncio
import re

import aiohttp
from s2clientprotocol import sc2api_pb2 as api

from maps.catalog import load_map
from match.recording_server import serve_map
from tests.match.helpers import count_units, invoke_broodmind, load_saved_game
from tests.support import run_broodmind_json

PLAYERS = [{"type": "Participant"}, {"type": "Computer", "race": "Protoss", "difficulty": "Hard"}]
JOIN_REQUEST = {"race": "Terran", "player_name": "Tiny", "options": {"raw": True}}


def test_server_saves_each_game_with_both_sides(tmp_path):
    game_requests = [{"create_game": {"player_setup": PLAYERS}}, {"join_game": JOIN_REQUEST}]
    game_requests += [{"step": {"count": 30}}, {"step": {"count": 30}}, {"leave_game": {}}]

    async def play_games():
        notes = asyncio.Queue()
        server = asyncio.create_task(serve_map(load_map("Hollow"), 0, tmp_path, notes.put_nowait))
        url = re.search(r"ws://\S+sc2api", await notes.get())[0]
        async with aiohttp.ClientSession() as session, session.ws_connect(url) as socket:
            for request in [*game_requests, *game_requests, {"quit": {}}]:
                await socket.send_bytes(api.Request(**request).SerializeToString())
                assert not api.Response.FromString(await socket.receive_bytes()).error
        await server

    asyncio.run(play_games())
    games = [load_saved_game(path) for path in tmp_path.iterdir()]
    expected = {"policy": "Tiny", "opponent": "hard", "race": "protoss", "result": "defeat", "simulated": True}
    assert len(games) == 2 and expected.items() <= games[0]["about"].items()
    assert [frame["loop"] for frame in games[0]["frames"]] == [0, 30, 60]
    assert count_units(games[0]["frames"][0], alliance=1) == count_units(games[0]["frames"][0], alliance=4) == 13


def test_installation_saves_games(tmp_path):
    assert invoke_broodmind("sim", "install", tmp_path / "sc2", "--save-games").exit_code == 0
    arguments = "--vs", "easy", "--game", "sc2", "--map", "Hollow", "--time-limit", 0.05
    (outcome,) = run_broodmind_json(*arguments, SC2PATH=tmp_path / "sc2")
    (game,) = map(load_saved_game, (tmp_path / "sc2" / "SavedGames").iterdir())
    assert game["about"]["opponent"] == "easy" and game["frames"][-1]["loop"] >= outcome["loops"] > 0
    assert count_units(game["frames"][0], alliance=4) >= 13
