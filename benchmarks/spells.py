"""Trains spell controllers with several seeds, and evaluates each on fresh episodes with the baselines.

    python benchmarks/spells.py SCENARIO[,SCENARIO...] SEEDS OUTPUT_DIRECTORY [SETTING=VALUE...]

For example: choke,divide,combo 3 runs minutes=1 threads=1. With preset=paper it trains the paper's Atari-net.
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.learners import parse_settings
from bot.network import Network
from minigames.catalog import evaluate, train

EVALUATION_SEED = 2027


def main(scenarios, seeds, output_directory, *overrides):
    settings = parse_settings(overrides)
    first_seed = settings.pop("seed", 0)
    episodes, baselines = settings.pop("evaluate", 2000), settings.pop("baselines", "none,random,scripted")

    def print_summary(name, label, policy):
        summary = evaluate(name, policy, episodes, EVALUATION_SEED, settings.get("threads")).summary()
        print(name, label, *(f"{key}={value}" for key, value in summary.items()), flush=True)

    for name in scenarios.split(","):
        for seed in range(first_seed, first_seed + int(seeds)):
            start_time = time.perf_counter()
            policy = train(
                name, Path(output_directory) / f"{Path(name).stem}_{seed}", force=True, seed=seed, **settings
            )
            seconds, games = time.perf_counter() - start_time, Network.load(policy).training["games"]
            print_summary(name, f"seed {seed}, {seconds:.0f} s, {games} episodes:", str(policy))
        for baseline in filter(None, baselines.split(",")):
            print_summary(name, f"{baseline}:", baseline)


if __name__ == "__main__":
    main(*sys.argv[1:])
