"""Seconds and peak memory of every command and both Python interfaces, on a small input and a large one.

    python benchmarks/commands.py [PYTHON_WITH_JAXMARL]

It omits the commands that need the ladder's site or the replay tables. With that Python, it adds the peers.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
GYMNASIUM = """
import sys, gymnasium, learning.environments
count, steps = map(int, sys.argv[1:])
envs = gymnasium.make_vec("Broodmind/Macro-v0", count)
envs.reset(seed=0)
for _ in range(steps):
    envs.step(envs.action_space.sample())
"""
COMMANDS = """
--help
doctor
maps list
minigame list
sim install game
maps capture Hollow --game sim --out captured
maps build choke --out built
--vs very_easy --policy classic --save small.json.gz
--vs cheat_insane --map Longshore --save large.json.gz
watch small.json.gz --out small.html
watch large.json.gz --out large.html
evaluate --policy classic --games 10
evaluate --policy classic --games 1000
evaluate --vs very_hard --games 200
record --games 10 --out demos_small
record --games 1000 --out demos_large
train --algo bc --demos demos_small --minutes 0.05 --out clone
train --offline --demos demos_large --minutes 0.05 --out offline
train --games 20 --out short
train --games 500 --out long
league --minutes 0.2 --out league
report short --out short.html
report short long league --out all.html
minigame evaluate choke --episodes 10
minigame evaluate choke --episodes 2000
minigame train choke --episodes 100 --out choke_short
minigame train choke --episodes 5000 --out choke
minigame play choke
experiment frozen_lake --seeds 1 --epochs 10 --out lake_short
experiment frozen_lake --out lake
ladder package --out bot.zip
ladder check bot.zip
"""


def measure_command(label, arguments, directory):
    start_time, devnull = time.perf_counter(), subprocess.DEVNULL
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=directory, env=environment, stdout=devnull, stderr=devnull
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds, failed = time.perf_counter() - start_time, " FAILED" * bool(status)
    print(f"{seconds:6.2f} s {usage.ru_maxrss >> 10:5} MB  {label}{failed}", flush=True)


def main(peer_python=None):
    with tempfile.TemporaryDirectory() as directory:
        for warm_up in ("evaluate --games 1", "minigame evaluate choke --episodes 1"):
            subprocess.run([sys.executable, ROOT / "run.py", *warm_up.split()], check=True, capture_output=True)
        for command in COMMANDS.strip().splitlines():
            measure_command(command, [ROOT / "run.py", *command.split()], directory)
        for count, steps in ((1, 5000), (256, 500)):
            measure_command(
                f"Gymnasium, {count} games, {steps} steps", ["-c", GYMNASIUM, str(count), str(steps)], directory
            )
    peers = [["skirmish.py", peer_python], ["peer_learners.py", "easy", "0.95", "1", "180"]] if peer_python else []
    for script, *arguments in (["server_share.py", "30", "200", "500"], *peers):
        subprocess.run([sys.executable, ROOT / "benchmarks" / script, *arguments], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
