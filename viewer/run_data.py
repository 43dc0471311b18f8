"""Loads and validates the files of a training run that the report shows."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, FiniteFloat, TypeAdapter

from bot.network import Network
from broodmind_core.utils.errors import UserError
from learning.league_state import LeagueState
from match.archives import check_file_size

MAX_METRICS_BYTES, MAX_LEAGUE_BYTES, MAX_POLICY_BYTES = 16 * 2**20, 4 * 2**20, 512 * 2**20
MAX_METRICS_ROWS, MAX_METRICS_LINE_BYTES = 200_000, 2**14
MAX_PLOTTED_VALUE = 1e30  # Matplotlib's axes overflow near the limit of a float
METRIC_TITLES = {
    "win_rate": "Win rate in training",
    "validation_win_rate": "Win rate in validation",
    "score": "Score",
    "loss": "Loss",
}

_Count = Annotated[int, Field(ge=0, lt=2**63)]
type Ratings = dict[str, FiniteFloat]
type PairResults = dict[str, dict[str, tuple[_Count, _Count]]]  # wins and games, by player and opponent


@dataclass(frozen=True)
class RunData:
    directory: Path
    metrics: pd.DataFrame
    network: Network
    league: tuple[Ratings, PairResults] | None

    @property
    def name(self) -> str:
        return self.directory.resolve().name


def _load_metrics(path: Path) -> pd.DataFrame:
    check_file_size(path, MAX_METRICS_BYTES, "a run's metrics")
    content = path.read_bytes()
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_METRICS_ROWS:
        raise UserError(f"{path} is over the limit of {MAX_METRICS_ROWS:,} rows.")
    if any(len(line) > MAX_METRICS_LINE_BYTES for line in content.splitlines()):
        raise UserError(f"{path} has a line that is over the limit of {MAX_METRICS_LINE_BYTES:,} bytes.")
    try:
        metrics = pd.read_csv(io.BytesIO(content), dtype=float, usecols={"seconds", *METRIC_TITLES}.__contains__)
        metrics = metrics.where(metrics.abs() < MAX_PLOTTED_VALUE)
        return metrics.assign(minutes=metrics["seconds"] / 60)
    except ValueError, KeyError:
        raise UserError(f"{path} is damaged: expected comma-separated numbers, with a `seconds` column.") from None


def _load_network(path: Path) -> Network:
    check_file_size(path, MAX_POLICY_BYTES, "a policy file")
    try:
        network = Network.load(path)
    except RecursionError:
        raise UserError(f"{path} is damaged: its `training` JSON is nested too deeply.") from None
    if not isinstance(network.training, dict):
        raise UserError(f"{path} is damaged: its `training` JSON is not an object.")
    return network


def _load_league(path: Path) -> tuple[Ratings, PairResults]:
    check_file_size(path, MAX_LEAGUE_BYTES, "a league's ratings")
    try:
        state = LeagueState.load(path)
        return TypeAdapter(tuple[Ratings, PairResults]).validate_python((state.ratings, state.table))
    except ValueError, RecursionError:
        raise UserError(f"{path} is damaged: expected JSON with ratings, and wins and games for each pair.") from None


def load_run(directory: Path) -> RunData:
    if not (directory / "metrics.csv").exists():
        raise UserError(f"{directory} is not a training run: it has no metrics.csv.")
    metrics, network = _load_metrics(directory / "metrics.csv"), _load_network(directory / "policy.npz")
    league_path = directory / "league.json"
    return RunData(directory, metrics, network, _load_league(league_path) if league_path.exists() else None)
