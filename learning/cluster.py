"""Distributed evaluation and rollouts on Ray. Jobs run the same functions as local threads, and are retried if lost."""

import itertools
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import ray

from bot.policy import Policy
from broodmind_core.utils.errors import UserError
from learning.game_runner import GAMES_PER_THREAD, GameSummary, MatchupDistribution, play_seeds
from maps.catalog import load_map, register_maps

UPLOADED_PACKAGES = (
    "bot",
    "broodmind_core",
    "experiments",
    "ladder",
    "learning",
    "maps",
    "match",
    "minigames",
    "rules",
    "sim",
    "viewer",
)
GAMES_PER_JOB = 2 * GAMES_PER_THREAD


def connect_cluster(address: str) -> int:
    """Connect to a running cluster, upload this copy of the code, and return the cluster's CPU count."""
    if not ray.is_initialized():
        host, _, port = address.removeprefix("ray://").rpartition(":")
        root = Path(__file__).parents[1]
        try:
            if address != "auto":  # Ray itself would retry for minutes
                socket.create_connection((host, int(port)), timeout=10).close()
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            runtime_env = {
                "py_modules": [str(root / package) for package in UPLOADED_PACKAGES],
                "excludes": ["__pycache__"],
            }
            ray.init(address, runtime_env=runtime_env, logging_level=logging.ERROR, log_to_driver=False)
        except ray.exceptions.AuthenticationError:
            raise UserError(
                f"The Ray cluster at {address} needs its token. Copy ~/.ray/auth_token from its head to this machine."
            ) from None
        except (OSError, ValueError) as error:
            raise UserError(
                f"There is no Ray cluster at {address} ({error}). Start one with `ray start --head`."
            ) from None
    return int(ray.cluster_resources()["CPU"])


@ray.remote(max_retries=-1)
def _call_function(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def map_on_cluster(address: str, function: Callable[..., Any], jobs: Sequence[tuple]) -> Iterator[tuple[int, Any]]:
    """Yield the index and the result of each job, in order of completion."""
    connect_cluster(address)
    pending_jobs = {_call_function.remote(function, *job): index for index, job in enumerate(jobs)}
    while pending_jobs:
        for finished_job in ray.wait(list(pending_jobs), timeout=0.5)[0]:
            yield pending_jobs.pop(finished_job), ray.get(finished_job)


def _play_job(
    policy: Policy, matchups: MatchupDistribution, terrains: dict[str, Any], seeds: list[int], keep_decisions: bool
) -> list[Any]:
    register_maps(terrains)
    return list(
        play_seeds(policy, matchups, iter(seeds), min(GAMES_PER_THREAD, len(seeds)), threading.Event(), keep_decisions)
    )


def play_on_cluster(
    address: str, policy: Policy, matchups: MatchupDistribution, seeds: list[int], keep_decisions: bool
) -> Iterator[tuple[GameSummary, Any, Any]]:
    job_size = min(GAMES_PER_JOB, len(seeds) // (2 * connect_cluster(address)) + 1)
    shared = [ray.put(item) for item in (policy, matchups, {name: load_map(name) for name in matchups.maps})]
    for _, games in map_on_cluster(
        address,
        _play_job,
        [(*shared, seeds[index : index + job_size], keep_decisions) for index in range(0, len(seeds), job_size)],
    ):
        yield from games


@ray.remote(num_cpus=1)
class _CollectorActor:
    def __init__(self, terrains: dict[str, Any], *arguments: Any) -> None:
        from learning.rollouts import Collector

        register_maps(terrains)
        self.collector = Collector(*arguments)

    def collect(self, *request: Any) -> Any:
        from learning.models import use_one_thread

        with use_one_thread():
            return self.collector.collect(*request)


class RemoteCollectors:
    """The Ray counterpart of `LocalCollectors`. A dead worker is omitted from that iteration, and then replaced."""

    def __init__(self, env_spec: Any, model: Any, counts: list[int], seed: list[int]) -> None:
        terrains = {name: load_map(name) for name in getattr(getattr(env_spec, "matchups", None), "maps", ())}
        worker_ids, self.count = itertools.count(), counts[0]
        actor_class: Any = _CollectorActor
        self.start_worker = lambda count: actor_class.remote(
            terrains, env_spec, model, count, [*seed, next(worker_ids)]
        )
        self.workers, self.worker_count = [self.start_worker(count) for count in counts], len(counts)
        self.jobs: dict[Any, Any] = {}
        self.on_time_workers: set[Any] = set()  # those that finished the last rollout on time

    def start(self, *request: Any) -> None:
        self.request = [ray.put(part) for part in request]
        while len(self.workers) < min(self.worker_count, max(ray.cluster_resources().get("CPU", 0), 1)):
            self.workers.append(self.start_worker(self.count))
        self.jobs |= {
            worker.collect.remote(*self.request): worker for worker in self.workers if worker not in self.jobs.values()
        }

    def finish(self) -> list[Any]:
        """Wait up to a second for workers that were on time. A late worker's rollout goes into a later iteration."""
        rollouts: list[Any] = []
        while not rollouts:
            ray.wait(list(self.jobs))
            if awaited_jobs := [job for job, worker in self.jobs.items() if worker in self.on_time_workers]:
                ray.wait(awaited_jobs, num_returns=len(awaited_jobs), timeout=1.0)
            self.on_time_workers = set()
            for job in ray.wait(list(self.jobs), num_returns=len(self.jobs), timeout=0)[0]:
                self.on_time_workers.add(worker := self.jobs.pop(job))
                try:
                    rollouts.append(ray.get(job))
                except ray.exceptions.RayActorError, ray.exceptions.ObjectLostError:
                    self.workers.remove(worker)
            if not rollouts:
                self.start(*ray.get(self.request))
        return rollouts

    def close(self) -> None:
        for worker in self.workers:
            ray.kill(worker)
        self.workers = []
