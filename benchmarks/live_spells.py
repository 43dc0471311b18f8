"""Compares the bundled controllers in the BotAI and in the engine, and runs pysc2's scripted agent on the server.

python benchmarks/live_spells.py [EPISODES]
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from minigames.catalog import evaluate, find_policy, find_scenarios, make_controller
from minigames.live import create_scenario_backend, play_scenario
from minigames.results import EpisodeResults
from sim.server.installation import install
from tests.minigames.test_pysc2 import SCRIPTED_AGENT


async def compare_backends(name, count):
    (scenario,), controller = find_scenarios(name), make_controller(find_policy(None, name))
    played = [
        episode
        async for episode in play_scenario(create_scenario_backend(scenario, "sim"), scenario, controller, count, 1)
    ]
    for backend, results in (
        ("engine", evaluate(name, None, count, 1)),
        ("BotAI", EpisodeResults([result for result, _ in played])),
    ):
        print(name, backend, results.summary())
    times = 1000 * np.concatenate([seconds for _, seconds in played])
    print(f"{name}: a step's spells take {times.mean():.2f} ms; 99% take under {np.quantile(times, 0.99):.2f} ms")


def main(episodes=60):
    for name in ("choke", "divide", "combo"):
        asyncio.run(compare_backends(name, int(episodes)))
    with tempfile.TemporaryDirectory() as directory:
        install(Path(directory))
        script, environment = (
            SCRIPTED_AGENT.replace("max_episodes=3", "max_episodes=30"),
            os.environ | {"SC2PATH": directory},
        )
        process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    print("pysc2's scripted MoveToBeacon agent scores", process.stdout.split()[-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
