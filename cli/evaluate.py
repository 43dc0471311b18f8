"""`evaluate` and `record`: play many games to measure a win rate or to write a dataset."""

from pathlib import Path
from typing import Any

import click

from cli import options, output

RECORD_SEED = 1_000_000_007  # differs from the default of `evaluate`, so that a cloned policy is tested on unseen games
DEFAULT_GAMES_PER_BOT_MATCHUP = 10


def _create_series(settings: dict[str, Any], **overrides: Any) -> Any:
    from bot.policy import DEFAULT_POLICY_SPEC, load_policy
    from broodmind_core.gamedata.tables import ZERG
    from learning.series import Series
    from maps.catalog import expand_maps
    from match.opponents import Opponent, find_player, get_default_maps, load_bot_player

    python, maps, backend = settings.get("python"), options.split_values(settings["maps"]), None
    if settings.get("bot") is not None:
        player = load_bot_player(settings["bot"], python)
    else:
        policy = load_policy(settings["policy"] or DEFAULT_POLICY_SPEC)
        player = Opponent(policy.name, ZERG, policy=policy)
    names = options.split_values(settings["opponents"]) or ["bundled:very_easy"]
    opponents = [find_player(name, settings["race"], settings["build"], python) for name in names]
    if settings["game"] == "sc2":
        from match.backends import select_backend

        if len(maps) > 1:
            raise click.UsageError("With --game sc2, give one --map.")
        backend = select_backend("sc2", next(iter(maps), None), not all(opponent.is_level for opponent in opponents))
    game_count = settings["games"]
    is_default_count = click.get_current_context().get_parameter_source("games") == click.core.ParameterSource.DEFAULT
    if is_default_count and any(participant.bot for participant in (player, *opponents)):
        game_count = DEFAULT_GAMES_PER_BOT_MATCHUP * len(opponents)
    maps = [backend.map] if backend else expand_maps(maps or get_default_maps([player, *opponents]))
    shared_settings = {name: settings[name] for name in ("seed", "threads", "ray")}
    return Series(player, opponents, maps, game_count, backend=backend, **shared_settings, **overrides)


def _play_games(series: Any, collector: Any, record_game: Any = None) -> float:
    """Play `series` with a progress display, and return the seconds that it took."""
    from learning.series import play_series

    if not series.backend:
        output.load_engine()
    with output.show_progress(series.game_count) as update:
        win_count = 0

        def on_game(record: Any, observations: Any, actions: Any) -> None:
            nonlocal win_count
            win_count, finished_count = win_count + (record.result == "victory"), len(collector.records)
            update(finished_count, f"{finished_count} of {series.game_count} games, {win_count} won")
            output.print_crashes(record)
            if record_game:
                record_game(series.player.policy, record, record.simulated, observations, actions)

        update(0, f"0 of {series.game_count} games")
        return play_series(series, collector, on_game)


def _print_summary(summary: dict[str, Any], seconds: float, has_bots: bool) -> None:
    groups: list[dict[str, Any]] = summary["by_opponent"]
    if len(groups) > 1:
        groups = [*groups, summary | {"opponent": "all", "race": ""}]
    columns = {
        key.replace("_", " ").capitalize(): key for key in ("opponent", "race", "games", "wins", "ties", "losses")
    }
    if has_bots:
        columns |= {"Crashes": "crashes", "Opponent crashes": "opponent_crashes"}
    rows = [
        [*(group[key] for key in columns.values()), output.format_rate(group["win_rate"], group["interval"])]
        for group in groups
    ]
    title = "Simulated games" if summary["simulated"] else "StarCraft II games"
    output.print_table(title, [*columns, "Win rate (95% interval)"], rows)
    for label, key in (("Step time", "steps"), ("The opponents' step time", "opponent_steps")):
        if summary[key]:
            click.echo(f"{label}: {output.format_step_times(summary[key])}.")
    click.echo(f"{summary['loops']:,} game loops in {seconds:.1f} s: {summary['loops'] / seconds:,.0f} a second.")


def _check_thresholds(summary: dict[str, Any], min_win_rate: float, max_crashes: int | None) -> None:
    failures = []
    if summary["win_rate"] < min_win_rate:
        failures.append(f"The win rate is {summary['win_rate']:.4g}, under --min-win-rate {min_win_rate:g}.")
    if max_crashes is not None and summary["crashes"] > max_crashes:
        failures.append(f"The number of crashes is {summary['crashes']}, over --max-crashes {max_crashes}.")
    if failures:
        output.print_note("\n".join(failures))
        raise SystemExit(1)


def _add_game_options(command: Any) -> Any:
    matchup_options = options.opponents, options.race, options.build, options.maps, options.game_option("sim", "sc2")
    for option in reversed((*matchup_options, options.threads, options.ray, options.as_json)):
        command = option(command)
    return command


@click.command()
@options.policy_option()
@click.option("--bot", metavar="BOT", help="An outside bot, instead of a policy: a directory, a zip or a bot file.")
@click.option(
    "--games",
    type=click.IntRange(1, options.MAX_GAMES),
    default=1000,
    help=f"[default: 1000; with an outside bot, {DEFAULT_GAMES_PER_BOT_MATCHUP} for each opponent]",
)
@click.option(
    "--handicap", type=click.FloatRange(0, 0.9), default=0.0, help="Fraction of our income and damage to cut."
)
@options.seed
@options.time_limit
@options.bot_timeout
@options.python
@click.option("--games-out", type=options.PATH_TYPE, metavar="FILE", help="List every game, one JSON object a line.")
@click.option(
    "--save-losses", type=options.PATH_TYPE, metavar="DIR", help="Save lost games for `watch`, and crash logs."
)
@click.option("--min-win-rate", type=click.FloatRange(0, 1), default=0.0, help="Exit with status 1 under this rate.")
@click.option("--max-crashes", type=click.IntRange(0), help="Exit with status 1 if the bot crashes more often.")
@options.force
@_add_game_options
def evaluate(games_out: Path | None, save_losses: Path | None, **settings: Any) -> None:
    """Measure the win rate of a policy or an outside bot over many games."""
    from learning.game_outputs import open_game_collector, summarize_records

    if settings["bot"] is not None and settings["policy"]:
        raise click.UsageError("Give --policy or --bot, not both. To play one against the other, use --vs.")
    series = _create_series(
        settings,
        max_loops=options.get_max_loops(settings["time_limit"]),
        handicap=settings["handicap"],
        bot_timeout=settings["bot_timeout"],
        saved_results=("defeat",) if save_losses else (),
        output_paths=[path for path in (games_out, save_losses) if path],
    )
    with open_game_collector(games_out, save_losses, settings["force"]) as collector:
        seconds = _play_games(series, collector)
    summary = summarize_records(collector.records, seconds)
    if settings["as_json"]:
        output.print_json(summary)
    else:
        _print_summary(summary, seconds, bool(series.bot_names))
    if save_losses:
        output.print_note(f"Saved {collector.saved_game_count} of {summary['losses']} lost games in {save_losses}.")
    _check_thresholds(summary, settings["min_win_rate"], settings["max_crashes"])


@click.command()
@options.policy_option("bundled:scripted")
@options.games_option(500)
@click.option("--out", type=options.PATH_TYPE, required=True, metavar="DIR")
@options.force
@click.option("--seed", type=click.IntRange(0, 2**63), default=RECORD_SEED, show_default=True)
@_add_game_options
def record(out: Path, force: bool, **settings: Any) -> None:
    """Save a policy's decisions as a Parquet dataset."""
    from learning.evaluation import Evaluation
    from learning.game_outputs import GameCollector
    from learning.recording import open_dataset_writer

    with open_dataset_writer(out, force) as writer:
        series, collector = _create_series(settings, keep_decisions=True), GameCollector()
        evaluation = Evaluation(collector.records, _play_games(series, collector, writer.add_game))
    simulated = collector.records[0].simulated
    if settings["as_json"]:
        counts = {"games": writer.game_count, "decisions": writer.row_count}
        output.print_json({**counts, "win_rate": evaluation.win_rate, "simulated": simulated})
    else:
        games = f"{writer.game_count:,} {'simulated games' if simulated else 'games'}"
        click.echo(f"Saved {writer.row_count:,} decisions from {games} in {out}; {evaluation.win_rate:.1%} were won.")
