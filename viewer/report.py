"""Renders one or more training runs as an HTML page."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from bot.policy import NetworkPolicy
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import RACES
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from maps.catalog import BUNDLED_MAPS
from match.opponents import Opponent, derive_game_seed, find_opponent
from viewer.build_order import OPENING_LOOPS, compute_build_order
from viewer.pages import render_page
from viewer.run_data import METRIC_TITLES, PairResults, Ratings, RunData

MAX_PLOTS, MAX_LEAGUE_COLUMNS = 3, 8
MAX_POINTS_WITH_MARKERS = 50
TRAINING_KEYS = ("command", "algo", "seed", "games", "minutes")


def _render_table(title: str, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    def render_row(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(render_row("td", row) for row in rows)
    return f"<h2>{escape(title)}</h2><table>{render_row('th', header)}{body}</table>"


def _render_learning_curves(runs: Sequence[RunData]) -> str:
    names = [name for name in METRIC_TITLES if any(name in run.metrics for run in runs)][:MAX_PLOTS] or ["loss"]
    with style.context(["dark_background", {"text.parse_math": False}]):
        figure = Figure((4.6 * len(names), 3.2), layout="constrained")
        for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
            for index, run in enumerate(runs):
                rows = run.metrics.reindex(columns=["minutes", name]).dropna()
                line_format = ".-" if len(rows) < MAX_POINTS_WITH_MARKERS else "-"
                # The space keeps a name that starts with an underscore in the legend.
                axes.plot(rows["minutes"], rows[name], line_format, color=f"C{index}", label=f" {run.name}")
            axes.set(title=METRIC_TITLES[name], xlabel="Minutes", ylim=(0, 1.02) if "rate" in name else None)
        figure.axes[0].legend(fontsize=8)
        figure.savefig(image := io.BytesIO(), format="png", transparent=True)
    return f'<img alt="Learning curves" src="data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}">'


@dataclass(frozen=True)
class _RoundRobinMatchups(MatchupDistribution):
    """Gives each opponent the same number of games in one batch, so that no core idles during a long game."""

    opponent_indices: dict[int, int] = field(default_factory=dict)  # by game seed

    def sample_matchup(self, seed: int) -> tuple[Opponent, str]:
        return self.opponents[self.opponent_indices.get(seed, 0)], super().sample_matchup(seed)[1]


def _render_win_rates(policy: NetworkPolicy, game_count: int, on_game: Callable[[], None]) -> str:
    opponents, rows = [find_opponent(f"bundled:{level}", race) for level in LEVELS for race in RACES], []
    opponent_indices = {
        derive_game_seed(0, index): index % len(opponents) for index in range(game_count * len(opponents))
    }
    matchups = _RoundRobinMatchups(opponents, list(BUNDLED_MAPS), opponent_indices=opponent_indices)
    results = evaluate(policy, matchups, len(opponent_indices), on_game=lambda *_: on_game()).group_by(
        "opponent", "race"
    )
    for level in LEVELS:
        summaries = [results[level, race].summary() for race in RACES]
        cells = ["{:.0%} ({:.0%} to {:.0%})".format(summary["win_rate"], *summary["interval"]) for summary in summaries]
        rows.append([level, *cells])
    return _render_table(f"Simulated win rate in {game_count} games a cell, with its 95% interval", ["", *RACES], rows)


def _render_build_order(policy: NetworkPolicy, game_count: int) -> str:
    games, matchups = (
        list[Any](),
        MatchupDistribution([find_opponent("bundled:hard")], list(BUNDLED_MAPS), max_loops=OPENING_LOOPS),
    )
    evaluate(policy, matchups, game_count, on_game=lambda _, *game: games.append(game), keep_decisions=True)
    rows = []
    for step in compute_build_order(games):
        minutes, seconds = divmod(int(step.seconds), 60)
        rows.append((step.supply, f"{minutes}:{seconds:02}", step.label, step.worker_count, f"{step.frequency:.0%}"))
    return _render_table("Build order against hard (medians)", ("Supply", "Time", "", "Drones", "Of games"), rows)


def _render_league(ratings: Ratings, results: PairResults) -> str:
    players, rows = list(results)[-MAX_LEAGUE_COLUMNS:], []
    for name, rating in sorted(ratings.items(), key=lambda item: -item[1]):
        counts = [results[player].get(name, (0, 0)) for player in players]
        cells = [f"{wins / game_count:.0%} of {game_count}" if game_count else "" for wins, game_count in counts]
        rows.append([name, round(rating), *cells])
    return _render_table("League: each column's win rate against each row", ["", "Rating", *players], rows)


def render_report(runs: Sequence[RunData], game_count: int, on_game: Callable[[], None]) -> str:
    """Evaluate each macro policy in `game_count` games for each level and race. `on_game` is called after each."""
    sections = [f"<h2>Learning curves</h2>{_render_learning_curves(runs)}"]
    for run in runs:
        training = [(key, run.network.training[key]) for key in TRAINING_KEYS if key in run.network.training]
        parts = [f"<h1>{escape(run.name)}</h1>", _render_table("Training", (), training)]
        if run.network.task == "macro":
            policy = NetworkPolicy(run.name, run.network)
            parts += [_render_win_rates(policy, game_count, on_game), _render_build_order(policy, game_count)]
        if run.league:
            parts.append(_render_league(*run.league))
        sections.append("".join(parts))
    body = "".join(f"<section>{section}</section>" for section in sections)
    sources = [run.directory for run in runs]
    return render_page("Broodmind report", f'<main class="report"><h1>Training report</h1>{body}</main>', sources)
