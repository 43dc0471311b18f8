"""Plays a packaged bot as the ladder would.

python benchmarks/ladder_games.py many ZIP PYTHON CAPTURES_DIRECTORY [GAMES [LEVEL]]  over all maps and races
python benchmarks/ladder_games.py long ZIP PYTHON   80,640 loops with invulnerable units
python benchmarks/ladder_games.py proxy ZIP PYTHON  two copies of the bot; needs rust-arenaclient
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import portpicker
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from broodmind_core.gamedata.tables import RACES
from ladder.check import check_bot, extract_bot
from maps.catalog import expand_maps
from match import bot_game
from match.opponents import find_opponent
from sim.server.installation import install
from sim.server.session import GameSession

MEMORY_SAMPLE_INTERVAL = 8064  # game loops


def play_many_games(zip_path, python, captures_directory, game_count=100, level="very_hard"):
    maps, content = expand_maps([captures_directory]), zip_path.read_bytes()
    for seed in range(int(game_count)):
        race, map_name = list(RACES)[(seed + seed // len(maps)) % 3], maps[seed % len(maps)]
        with extract_bot(content, str(zip_path)) as directory:
            report = asyncio.run(check_bot(directory, len(content), find_opponent(level, race), map_name, seed, python))
        print(json.dumps({"map": Path(map_name).name, "race": race, **vars(report)}), flush=True)


def play_longest_game(zip_path, python):
    class TrackedSession(GameSession):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            sessions.append(self)

    async def play_game(directory):
        task = asyncio.create_task(check_bot(directory, 0, find_opponent("hard"), "Estuary", 0, python))
        sample_loop = MEMORY_SAMPLE_INTERVAL
        while not (await asyncio.wait([task], timeout=0.05))[0]:
            sessions[0].game["cheats"]["god"] = 0b11
            if sessions[0].loop >= sample_loop:
                megabytes = psutil.Process().children()[0].memory_info().rss / 2**20
                print(f"loop {sample_loop}: {megabytes:.0f} MB", flush=True)
                sample_loop += MEMORY_SAMPLE_INTERVAL
        print(task.result())

    sessions = []
    with (
        mock.patch.object(bot_game, GameSession.__name__, TrackedSession),
        extract_bot(zip_path.read_bytes(), str(zip_path)) as directory,
    ):
        asyncio.run(play_game(directory))


def play_through_arena_client(zip_path, python):
    from rust_ac import GameConfig, Server, Supervisor

    class FrameTimeConfig(GameConfig):
        def to_json(self):  # without MaxFrameTime, the proxy scores every bot as crashed
            return json.dumps(json.loads(super().to_json()) | {"MaxFrameTime": 30})

    async def supervise_match(directory, port):
        replay_path = str(directory / "match.SC2Replay")
        config = FrameTimeConfig("Estuary", "one", "two", replay_name=replay_path, max_game_time=80640)
        supervisor, processes = Supervisor(f"127.0.0.1:{port}", config), []
        await supervisor.start_game()
        arguments = f"--GamePort={port}", f"--StartPort={port}", "--LadderServer=127.0.0.1", "--OpponentId=mirror"
        for name in ("one", "two"):
            with zipfile.ZipFile(zip_path) as archive:
                archive.extractall(directory / name)
            processes.append(subprocess.Popen([python, "run.py", *arguments], cwd=directory / name, env={}))
            assert await supervisor.wait_for_bot()
        print(vars(await supervisor.wait_for_result()), "exit statuses:", [process.wait(60) for process in processes])

    with tempfile.TemporaryDirectory() as directory:
        install(Path(directory) / "game")
        os.environ |= {"SC2PATH": f"{directory}/game", "SC2_PROXY_BIN": "SC2_x64"}
        port = portpicker.pick_unused_port()
        server = Server(f"127.0.0.1:{port}")
        server.run()
        try:
            asyncio.run(supervise_match(Path(directory), port))
        finally:
            server.kill()


if __name__ == "__main__":
    modes = {"many": play_many_games, "long": play_longest_game, "proxy": play_through_arena_client}
    modes[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
