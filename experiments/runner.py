"""A study's output directory, size parameters and worker pool."""

import math
import multiprocessing
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from learning.evaluation import check_counts, get_cpu_count


def _run_job(job: tuple[int, Callable[..., Any], tuple]) -> tuple[int, Any]:
    index, function, arguments = job
    return index, function(*arguments)


@dataclass(frozen=True)
class ExperimentRunner:
    out: Path
    seeds: Sequence[int] = range(5)
    epochs: int | None = None  # overrides the thesis's number
    minutes: float | None = None  # for each run of one of our learners, on one core
    threads: int | None = None
    ray: str | None = None
    on_job: Callable[[int, int], Any] = lambda finished_count, total: None

    def __post_init__(self) -> None:
        check_counts(epochs=self.epochs, threads=self.threads)
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UserError(f"minutes is {self.minutes}, but must be positive and finite.")

    def map(self, function: Callable[..., Any], jobs: Sequence[tuple]) -> list[Any]:
        """Return `function(*job)` for each job, in order. Each job runs on one core."""
        if self.ray:
            from learning.cluster import map_on_cluster

            return self._gather_results(map_on_cluster(self.ray, function, jobs), len(jobs))
        workers, ignore_sigint = min(self.threads or get_cpu_count(), len(jobs)), (signal.SIGINT, signal.SIG_IGN)
        with multiprocessing.get_context("spawn").Pool(workers, signal.signal, ignore_sigint) as pool:
            return self._gather_results(
                pool.imap_unordered(_run_job, [(index, function, job) for index, job in enumerate(jobs)]), len(jobs)
            )

    def _gather_results(self, finished: Any, total: int) -> list[Any]:
        results: dict[int, Any] = {}
        for index, result in finished:
            results[index] = result
            self.on_job(len(results), total)
        return [results[index] for index in range(total)]

    def save(self, name: str, content: pd.DataFrame | Figure) -> None:
        with files.open_atomic(self.out / name) as file:
            if isinstance(content, Figure):
                content.savefig(file, format="png", dpi=90)
            else:
                content.to_csv(file, index=False)


def aggregate_seeds(values: pd.Series, keys: list[str]) -> pd.DataFrame:
    """Return each condition's mean over seeds, and its 95% interval from Student's t distribution."""
    groups = values.astype(float).groupby(level=keys, sort=False)
    margin = groups.sem() * stats.t.ppf(0.975, groups.count() - 1)  # NaN for a single seed
    mean = groups.mean()
    table = pd.DataFrame({"measure": values.name, "mean": mean, "low": mean - margin, "high": mean + margin})
    return table.assign(seeds=groups.count()).round(3).reset_index()
