"""Runs python-sc2's example bots, unmodified, on the simulator, and prints each one's units and result.

    python benchmarks/example_bots.py PYTHON_SC2_CHECKOUT CAPTURES_DIRECTORY [EXAMPLE...]

Games run in step mode, with a time limit of 25 minutes. Two deliberately slow examples have shorter limits.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

EXAMPLES = """
    zerg/zerg_rush zerg/hydralisk_push zerg/onebase_broodlord zerg/expand_everywhere zerg/worker_split worker_rush
    terran/proxy_rax terran/mass_reaper terran/cyclone_push terran/onebase_battlecruiser terran/ramp_wall
    protoss/cannon_rush protoss/threebase_voidray protoss/warpgate_push distributed_workers worker_stack_bot
""".split()
# The capture that is installed under each map name that the examples request.
MAPS = {"AcropolisLE": "AcropolisLE", "(2)CatalystLE": "CatalystLE", "Abyssal Reef LE": "AbyssalReefLE"}
MAPS |= dict.fromkeys(("Acropolis", "HonorgroundsLE", "PillarsofGoldLE"), "AcropolisLE")
MAX_GAME_SECONDS = 1500
SHORT_TIME_LIMITS = {"worker_split": 20, "ramp_wall": 45}  # one sleeps in real time; one draws every cell at every step


def run_example(script):
    import sc2.main
    from loguru import logger
    from sc2.bot_ai import BotAI

    logger.remove()
    logger.add(sys.stderr, level="ERROR")
    peak_counts, arrival_times, game_time = Counter(), {}, [0.0]
    after_step, run_game = BotAI._after_step, sc2.main.run_game

    async def record_step(bot):
        nonlocal peak_counts
        peak_counts |= Counter(unit.name for unit in bot.all_own_units)
        game_time[0] = bot.time
        for unit in bot.all_own_units.closer_than(25, bot.enemy_start_locations[0]):
            arrival_times.setdefault(unit.name, bot.time_formatted)
        return await after_step(bot)

    def run_stepped(map_settings, players, **_):
        name = Path(script).stem
        limit = SHORT_TIME_LIMITS.get(name, MAX_GAME_SECONDS)
        result = run_game(map_settings, players, realtime=name == "worker_split", game_time_limit=limit, random_seed=1)
        unit_counts = dict(peak_counts.most_common(12))
        print(f"{result} at {game_time[0]:.0f} s; units {unit_counts}; arrival at the enemy's main {arrival_times}")

    BotAI._after_step, sc2.main.run_game = record_step, run_stepped
    runpy.run_path(script, run_name="__main__")


def main(checkout, captures, *examples):
    with tempfile.TemporaryDirectory() as directory:
        maps = [f"--map={name}={Path(captures) / source}" for name, source in MAPS.items()]
        run_script = Path(__file__).parents[1] / "run.py"
        subprocess.run(
            [sys.executable, run_script, "sim", "install", directory, *maps], check=True, stdout=subprocess.DEVNULL
        )
        for example in examples or EXAMPLES:
            source = (Path(checkout) / "examples" / f"{example}.py").read_bytes()
            # Outside the checkout, so that the installed python-sc2 is imported.
            script = Path(directory) / "a" / "b" / f"{Path(example).name}.py"
            script.parent.mkdir(parents=True, exist_ok=True)
            script.write_bytes(source)
            print(example, end=": ", flush=True)
            subprocess.run([sys.executable, __file__, script], env=os.environ | {"SC2PATH": directory})


if __name__ == "__main__":
    run_example(sys.argv[1]) if len(sys.argv) == 2 else main(*sys.argv[1:])
