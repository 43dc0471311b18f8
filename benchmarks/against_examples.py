"""The default policy, through the BotAI, against python-sc2's example bots in two-player games on the simulator.

python benchmarks/against_examples.py PYTHON_SC2_CHECKOUT CAPTURES_DIRECTORY [GAMES_PER_EXAMPLE [EXAMPLE...]]
"""

import contextlib
import os
import runpy
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from maps.catalog import expand_maps
from sim.server.installation import install

# The examples that attack.
EXAMPLES = """
    zerg/zerg_rush zerg/hydralisk_push zerg/onebase_broodlord worker_rush terran/proxy_rax terran/mass_reaper
    terran/cyclone_push terran/onebase_battlecruiser protoss/cannon_rush protoss/threebase_voidray protoss/warpgate_push
""".split()
MAX_GAME_SECONDS = 1800


def load_example_player(script):
    """Return the first player that the example script passes to `run_game`."""
    import sc2.main
    import sc2.maps

    captured_players, run_game, get_map = [], sc2.main.run_game, sc2.maps.get
    sc2.main.run_game, sc2.maps.get = lambda _, players, **__: captured_players.extend(players), str
    runpy.run_path(str(script), run_name="__main__")
    sc2.main.run_game, sc2.maps.get = run_game, get_map
    step = captured_players[0].ai.on_step

    async def step_ignoring_errors(iteration):
        with contextlib.suppress(Exception):  # some raise when they have no workers, and the game must continue
            await step(iteration)

    captured_players[0].ai.on_step = step_ignoring_errors
    return captured_players[0]


def main(checkout, captures, games=3, *examples):
    with tempfile.TemporaryDirectory() as directory:
        maps = {Path(path).name: path for path in expand_maps([captures])}
        install(Path(directory), [f"{name}={path}" for name, path in maps.items()])
        os.environ["SC2PATH"] = directory  # python-sc2 reads it once
        from loguru import logger
        from sc2.data import Race, Result
        from sc2.main import run_game
        from sc2.maps import get
        from sc2.player import Bot

        from bot.zerg import Broodmind
        from learning.evaluation import compute_wilson_interval

        logger.remove()
        wins = []
        for example in examples or EXAMPLES:
            for _ in range(int(games)):
                seed = len(wins)
                name = list(maps)[7 * seed % len(maps)]
                players = [
                    Bot(Race.Zerg, Broodmind(seed=seed)),
                    load_example_player(Path(checkout) / f"examples/{example}.py"),
                ]
                results = run_game(
                    get(name), players, realtime=False, game_time_limit=MAX_GAME_SECONDS, random_seed=seed
                )
                wins.append(results[0] == Result.Victory)
                print(f"{example} on {name}: {results[0].name} at {players[0].ai.time:.0f} s", flush=True)
        print(
            "{} wins of {} ({:.0%}-{:.0%})".format(sum(wins), len(wins), *compute_wilson_interval(sum(wins), len(wins)))
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
