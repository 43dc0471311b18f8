"""The engine's speed and memory, and the BotAI's play compared with the engine's.

python benchmarks/playing.py speed|memory|mirror|parity|macro|maps CAPTURES_DIRECTORY [POLICY [OPPONENT [GAMES]]]
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bot.policy import load_policy
from broodmind_core.agent.features import FEATURE_NAMES
from learning import evaluation
from learning.evaluation import evaluate, evaluate_through_bot
from learning.game_runner import MatchupDistribution
from maps.catalog import expand_maps, load_map
from match.opponents import find_opponent
from sim.games import GameBatch, prepare_map
from sim.requests import RequestType

MINUTES = (2, 3, 4)


def measure_speed(captures, policy, opponent, games):
    matchups, rates = MatchupDistribution([opponent], [f"{captures}/AcropolisLE"]), []
    for threads in (1, 2):
        summary = evaluate(policy, matchups, games or 1000, seed=1, threads=threads).summary()
        rates.append(summary["loops"] / summary["seconds"])
        print(
            f"{threads} threads: {rates[-1]:,.0f} loops/s, {summary['seconds']:.1f} s, {rates[-1] / rates[0]:.2f} times"
        )


def measure_memory(captures, policy, opponent, games):
    evaluation.GAMES_PER_THREAD = 256
    evaluate(policy, MatchupDistribution([opponent], [f"{captures}/AcropolisLE"]), games or 1000, threads=1)
    print(f"256 games at once: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at most")


def measure_mirror(captures, _, __, games):
    """very_hard against very_hard, to the end."""
    terrain, level, batch, loops = load_map(f"{captures}/AcropolisLE"), find_opponent("very_hard"), GameBatch(1), 0
    prepare_map(terrain)
    batch.send_request(0)
    start_time = time.process_time()
    for seed in range(games or 45):
        batch.start(0, terrain, (level.create_player_config(seed), level.create_player_config(seed // 3)), seed)
        loops += batch.send_request(RequestType.ADVANCE, argument=80640)["value"]
    seconds = time.process_time() - start_time
    print(f"{loops / seconds:,.0f} loops/s; a game lasts {loops / (seed + 1) / 1344:.1f} minutes")


def measure_parity(captures, policy, opponent, games):
    from match.backends import select_backend

    name, columns = f"{captures}/AcropolisLE", [FEATURE_NAMES.index(feature) for feature in ("workers", "army_supply")]
    for adapter in ("engine", "BotAI"):
        samples = []

        def record_game(_, observations, __, samples=samples):
            samples.append(
                observations["features"][
                    np.searchsorted(observations["loop"], np.array(MINUTES) * 1344).clip(0, len(observations) - 1)
                ][:, columns]
            )

        if adapter == "engine":
            result = evaluate(
                policy,
                MatchupDistribution([opponent], [name]),
                games or 100,
                1,
                on_game=record_game,
                keep_decisions=True,
            )
        else:
            result = evaluate_through_bot(policy, select_backend("sim", name), [opponent], games or 100, 1, record_game)
        workers, army = np.mean(samples, axis=0).T.round(2)
        interval = result.summary()["interval"]
        print(f"{adapter}: workers {workers}, army supply {army}, wins {result.win_rate:.0%} {interval}")


def measure_macro(captures, policy, opponent, games):
    """The policy's economy in games that last longer than twelve minutes."""
    names, long_games = ("workers", "expand_ready", "supply_used"), []

    def record_game(game, observations, _):
        if game.loops > 12 * 1344:
            rows = observations["features"][
                np.searchsorted(observations["loop"], (5 * 1344, 12 * 1344)).clip(0, len(observations) - 1)
            ]
            long_games.append((game.result == "victory", rows[:, [FEATURE_NAMES.index(name) for name in names]]))

    evaluate(
        policy, MatchupDistribution([opponent], expand_maps([captures])), games or 1000, 2027, None, record_game, True
    )
    won, samples = zip(*long_games, strict=True)
    print(f"{sum(won)} wins in {len(won)} games. Median {names} at 5 and 12 minutes:", *np.median(samples, axis=0))


def measure_maps(captures, policy, opponent, _):
    from match.backends import select_backend

    for seed, name in enumerate(expand_maps([captures])):
        (game,) = evaluate_through_bot(policy, select_backend("sim", name), [opponent], 1, seed).game_results
        print(f"{game.map}: {game.result} against {game.race} at {game.loops / 22.4:.0f} s", flush=True)


def main(measurement, captures, policy="classic", opponent="very_easy", games=0):
    globals()[f"measure_{measurement}"](captures, load_policy(policy), find_opponent(opponent), int(games))


if __name__ == "__main__":
    main(*sys.argv[1:])
