"""Policy evaluation. A game depends only on its seed, so results do not depend on the number of threads."""

import asyncio
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from bot.policy import Policy
from broodmind_core.gamedata.tables import MAX_GAME_LOOPS
from broodmind_core.utils.errors import UserError
from learning.game_runner import GAMES_PER_THREAD, GameSummary, MatchupDistribution, play_seeds
from maps.catalog import load_map
from match.opponents import Opponent, get_game_seed
from sim.games import compile_engine, prepare_map

MAX_RESTARTS = 3  # consecutive restarts of a game process

# Called with each finished game, and with its observations and actions if `keep_decisions` is set.
GameCallback = Callable[[GameSummary, np.ndarray, np.ndarray], None]


def get_cpu_count() -> int:
    return os.process_cpu_count() or 1


def check_counts(**counts: int | None) -> None:
    """Refuse any of the named arguments that is neither None nor a positive integer."""
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int | np.integer) and count >= 1):
            raise UserError(f"{name} is {count!r}, but must be a positive integer.")


def compute_wilson_interval(win_count: float, game_count: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a win rate."""
    from scipy.stats import binomtest  # slow to import

    interval = binomtest(round(win_count), game_count).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


@dataclass(frozen=True)
class Evaluation:
    game_results: Sequence[Any]  # each has the fields of a GameSummary
    seconds: float

    @property
    def win_rate(self) -> float:
        return sum(game.result == "victory" for game in self.game_results) / len(self.game_results)

    def summary(self) -> dict[str, Any]:
        games, results = len(self.game_results), [game.result for game in self.game_results]
        return {
            "games": games,
            "wins": results.count("victory"),
            "ties": results.count("tie"),
            "losses": results.count("defeat"),
            "win_rate": self.win_rate,
            "interval": [round(bound, 4) for bound in compute_wilson_interval(results.count("victory"), games)],
            "loops": sum(game.loops for game in self.game_results),
            "seconds": round(self.seconds, 3),
        }

    def group_by(self, *keys: str) -> dict[tuple, Evaluation]:
        groups: dict[tuple, list[Any]] = {}
        for game in self.game_results:
            groups.setdefault(tuple(getattr(game, key) for key in keys), []).append(game)
        return {key: Evaluation(games, 0.0) for key, games in sorted(groups.items())}


def evaluate(
    policy: Policy,
    matchups: MatchupDistribution,
    games: int,
    seed: int = 0,
    threads: int | None = None,
    on_game: GameCallback | None = None,
    keep_decisions: bool = False,
    ray: str | None = None,
) -> Evaluation:
    """Play `games` games in the engine: on `threads` threads (by default all cores), or on the Ray cluster `ray`."""
    check_counts(games=games, threads=threads)
    compile_engine()
    for name in matchups.maps[:games]:
        prepare_map(load_map(name))
    threads, start_time = min(threads or get_cpu_count(), games), time.perf_counter()
    seeds = map(get_game_seed, [seed] * games, range(games), [games] * games, strict=True)
    played, stop_event, lock = [], threading.Event(), threading.Lock()

    def collect_results(finished_games: Iterator[tuple[GameSummary, np.ndarray, np.ndarray]]) -> None:
        for game, observations, actions in finished_games:
            with lock:
                played.append(game)
                if on_game:
                    on_game(game, observations, actions)

    def run_thread() -> None:
        slot_count = min(GAMES_PER_THREAD, math.ceil(games / threads))
        collect_results(play_seeds(policy, matchups, seeds, slot_count, stop_event, keep_decisions))

    if ray:
        from learning.cluster import play_on_cluster

        collect_results(play_on_cluster(ray, policy, matchups, list(seeds), keep_decisions))
        return Evaluation(sorted(played), time.perf_counter() - start_time)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        try:
            jobs = [pool.submit(run_thread) for _ in range(threads)]
            # Short timeouts let Ctrl-C interrupt the wait on Windows.
            while (status := wait(jobs, 0.2, FIRST_EXCEPTION)).not_done:
                if any(job.exception() for job in status.done):
                    break
        finally:
            stop_event.set()
    for job in jobs:
        job.result()
    return Evaluation(sorted(played), time.perf_counter() - start_time)


def evaluate_through_bot(
    policy: Policy,
    backend: Any,
    opponents: Sequence[Opponent],
    games: int,
    seed: int = 0,
    on_game: GameCallback | None = None,
    max_loops: int = MAX_GAME_LOOPS,
) -> Evaluation:
    """Play through the BotAI on a `GameBackend`. A game whose process dies is replayed, and not scored."""
    from bot.zerg import Broodmind  # python-sc2 takes half a second to import
    from match.launcher import GameDisconnectedError
    from match.play import play_game

    check_counts(games=games)
    played, decisions = list[GameSummary](), list[tuple[np.ndarray, int]]()
    matchups, start_time = MatchupDistribution(opponents, [backend.map]), time.perf_counter()

    def record_decision(_: Any, observation: np.ndarray, action: int) -> None:
        decisions.append((observation, action))

    async def play_remaining_games() -> None:
        async with backend.open() as controller:
            for game_index in range(len(played), games):
                episode_seed = get_game_seed(seed, game_index, games)
                decisions.clear()
                bot = Broodmind(policy, episode_seed, [record_decision])
                outcome = await play_game(
                    controller, backend, bot, matchups.sample_matchup(episode_seed)[0], episode_seed, max_loops
                )
                played.append(GameSummary(*(getattr(outcome, field) for field in GameSummary._fields)))
                if on_game:
                    observations, actions = zip(*decisions, strict=True)
                    on_game(played[-1], np.concatenate(observations), np.array(actions))

    restarts = 0
    while len(played) < games:
        previous_count = len(played)
        try:
            asyncio.run(play_remaining_games())
        except GameDisconnectedError:
            restarts = 1 if len(played) > previous_count else restarts + 1
            if restarts > MAX_RESTARTS:
                raise
    return Evaluation(played, time.perf_counter() - start_time)
