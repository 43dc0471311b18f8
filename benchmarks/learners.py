"""Trains with several algorithms and seeds, and evaluates each policy on unseen games on the bundled maps.

    python benchmarks/learners.py ALGO[,ALGO...] SEEDS [SETTING=VALUE...]

For example: ppo,dqn,a3c 3 vs=very_easy minutes=3 target=0.98. Values are parsed as JSON if they are valid JSON.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from bot.policy import load_policy
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from learning.train import train
from maps.catalog import BUNDLED_MAPS
from match.opponents import find_opponent


def parse_value(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def parse_settings(pairs):
    return {name: parse_value(value) for name, _, value in (pair.partition("=") for pair in pairs)}


def time_training(out, **settings):
    """Return the policy, and a summary of the time, the games, and the memory in use after each third of the run."""
    start_time, memory = time.perf_counter(), []
    path = train(out, force=True, on_status=lambda _: memory.append(psutil.Process().memory_info().rss), **settings)
    policy, thirds = load_policy(path), [memory[third * len(memory) // 3 - 1] >> 20 for third in (1, 2, 3)]
    return policy, f"{time.perf_counter() - start_time:.0f} s, {policy.network.training['games']} games, {thirds} MB"


def main(algorithms, seeds, *pairs):
    settings = parse_settings(pairs)
    games, output_directory, first = settings.pop("evaluate", 1000), settings.pop("keep", None), settings.pop("seed", 0)
    matchups = MatchupDistribution([find_opponent(settings.get("vs", "very_easy"))], list(BUNDLED_MAPS))
    for algo in algorithms.split(","):
        for seed in range(first, first + int(seeds)):
            with tempfile.TemporaryDirectory() as directory:
                policy, trained = time_training(
                    Path(output_directory or directory) / f"{algo}_{seed}", algo=algo, seed=seed, **settings
                )
            result = evaluate(policy, matchups, games, 2027, settings.get("threads"))
            races = {race: f"{part.win_rate:.1%}" for (race,), part in result.group_by("race").items()}

            print(
                f"{algo} seed {seed}: {trained}; wins {result.win_rate:.1%} {result.summary()['interval']} {races}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
