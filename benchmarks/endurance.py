"""Many games with random policies, maps and opponents. It fails on a crash or a hang, and shows the memory in use.

    python benchmarks/endurance.py GAMES [CAPTURES_DIRECTORY [THREADS [GAMES_PER_ROUND [FIRST_ROUND]]]]

Each round uses a different policy, and one newly generated map.
"""

import faulthandler
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from bot.policy import Policy, load_policy
from broodmind_core.agent.actions import ACTION_SETS
from broodmind_core.gamedata.levels import LEVELS
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from maps.catalog import DEFAULT_MAPS, expand_maps
from match.opponents import find_opponent, get_bundled_opponents

MAPS_PER_ROUND, ROUND_TIMEOUT = 4, 600  # the timeout is in seconds


class BiasedRandomPolicy(Policy):
    """Samples actions from a fixed random distribution. It ignores the action mask, so it may choose illegal ones."""

    def __init__(self, rng):
        super().__init__("biased_random", str(rng.choice(list(ACTION_SETS))))
        self.cumulative_probabilities = rng.dirichlet(np.ones(len(ACTION_SETS[self.action_set]))).cumsum()

    def select_actions(self, observations, uniform_samples):
        return self.cumulative_probabilities[:-1].searchsorted(uniform_samples)


def main(games, captures=None, threads=None, round_games=1000, first_round=0):
    opponents = [find_opponent(name) for name in (*LEVELS, *get_bundled_opponents(), "classic")]
    map_names, results, start_time = (
        expand_maps([*DEFAULT_MAPS, *filter(None, [captures])]),
        Counter(),
        time.perf_counter(),
    )
    for seed in range(int(first_round), int(first_round) + int(games) // int(round_games)):
        faulthandler.dump_traceback_later(ROUND_TIMEOUT, exit=True)
        rng = np.random.default_rng(seed)
        policy = (load_policy("random"), load_policy("random_full"), BiasedRandomPolicy(rng))[seed % 3]
        maps = [*map(str, rng.choice(map_names, MAPS_PER_ROUND - 1)), f"Generated{rng.integers(10**6)}"]
        schedule = MatchupDistribution(opponents, maps, randomization=rng.uniform(0, 0.3))
        played = evaluate(policy, schedule, int(round_games), seed, threads and int(threads)).game_results
        results.update(game.result for game in played)
        memory_mb = psutil.Process().memory_info().rss >> 20
        print(
            f"{results.total():,} games, {time.perf_counter() - start_time:.0f} s, {memory_mb} MB: {dict(results)}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
