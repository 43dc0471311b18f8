"""The `ladder` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import check_overwrite, lock_output, reserve_output
from cli import options, output

if TYPE_CHECKING:
    from ladder.report import CheckReport
    from ladder.results import MatchResult

DEFAULT_ZIP_NAME, DEFAULT_OPPONENT, DEFAULT_MAP = "broodmind.zip", "very_easy", "bundled:Estuary"
MAX_RATING_ROWS, MAX_FAILURE_ROWS = 20, 30

_output_file = click.Path(path_type=Path, dir_okay=False)
_policies_option = click.option(
    "--policy", "policies", multiple=True, metavar="POLICY", help="Repeatable; the first is preferred."
)


def _add_server_options(command: Any) -> Any:
    for option in (
        click.option(
            "--timeout", type=click.FloatRange(0, min_open=True), default=60.0, help="Seconds to wait for the site."
        ),
        click.option("--server", default="https://aiarena.net", show_default=True, metavar="URL"),
        click.option(
            "--bot",
            "--bot-id",
            "bot_id",
            type=click.IntRange(1),
            required=True,
            envvar="AIARENA_BOT_ID",
            help="The bot's id on the site.",
        ),
    ):
        command = option(command)
    return command


def _run_check(
    content: bytes, name: str, opponent_spec: str, map_name: str, seed: int = 0, python: str = ""
) -> CheckReport:
    import asyncio
    import sys

    from ladder.check import check_bot, extract_bot
    from match.opponents import find_opponent

    opponent = find_opponent(opponent_spec)
    with extract_bot(content, name) as directory:
        output.load_engine()
        output.print_note(f"Checking {name} against {opponent.name} on the simulator.")
        return asyncio.run(check_bot(directory, len(content), opponent, map_name, seed, python or sys.executable))


def _format_faults(report: CheckReport) -> str:
    return "\n".join([*map(output.sanitize_text, report.faults), f"The bot's log is {report.log}"])


def _print_check_report(report: CheckReport) -> None:
    from ladder.report import MAX_FREE_TIER_ZIP_BYTES, MAX_MEAN_STEP_MS
    from match.proxy import EXIT_TIMEOUT, REQUEST_TIMEOUT, STARTUP_TIMEOUT

    step_time = "no step"
    if "mean_ms" in report.steps:
        step_time = f"{report.steps['mean_ms']:.1f} ms, at worst {report.steps['worst_ms']:.1f} ms"
    rows = [
        ("Size", f"{report.size / 2**20:.2f} MB", f"{MAX_FREE_TIER_ZIP_BYTES // 2**20} MB"),
        ("Start-up", "never" if report.start_up is None else f"{report.start_up:.1f} s", f"{STARTUP_TIMEOUT:.0f} s"),
        ("Step time", step_time, f"{MAX_MEAN_STEP_MS:.0f} ms"),
        ("Longest request delay", f"{report.longest_silence:.2f} s", f"{REQUEST_TIMEOUT:.0f} s"),
        ("Exit", f"{report.exit_seconds:.1f} s", f"{EXIT_TIMEOUT:.0f} s"),
    ]
    output.print_table(f"Simulated game: {report.result or 'no result'}", ("", "Measured", "Ladder limit"), rows)
    click.echo(_format_faults(report) if report.faults else "The zip is ready to upload.")


def _print_results(matches: list[MatchResult]) -> None:
    from ladder.results import count_results, count_results_by, get_daily_ratings

    total, failure_count = count_results(matches), sum(match.is_own_failure for match in matches)
    click.echo(
        f"Win rate {total.win_rate:.0%}: {total.wins} of {len(matches)} finished matches, "
        f"including {failure_count} in which the bot crashed, timed out or failed to start."
    )
    for field in ("opponent", "race", "map"):
        rows = [(name, *counts, f"{counts.win_rate:.0%}") for name, counts in count_results_by(matches, field).items()]
        output.print_table(
            f"Matches by {field}", (field.title(), "Wins", "Ties", "Losses", "No result", "Win rate"), rows
        )
    ratings = list(get_daily_ratings(matches).items())
    stride = len(ratings) // MAX_RATING_ROWS + 1
    output.print_table("Rating", ("Day", "Rating"), ratings[::-stride][::-1])
    failures = [
        (match.id, match.date, match.opponent, match.cause, "ours" if match.is_own_failure else match.result)
        for match in matches
        if not match.ended_normally
    ]
    output.print_table(
        f"{len(failures)} crashes, timeouts and errors",
        ("Match", "Day", "Opponent", "Cause", "Fault or result"),
        failures[-MAX_FAILURE_ROWS:],
    )
    click.echo("To read a match's log, add --log MATCH.")


@click.group()
def ladder() -> None:
    """Put the bot on the AI Arena ladder. Commands that use the site read the token from AIARENA_TOKEN."""


@ladder.command("package")
@_policies_option
@click.option("--out", "output_path", type=_output_file, default=DEFAULT_ZIP_NAME, show_default=True, metavar="ZIP")
@options.force
def package_bot(policies: tuple[str, ...], output_path: Path, force: bool) -> None:
    """Build the zip that the ladder runs."""
    from ladder.package import build_package

    with lock_output(output_path):
        content = build_package(options.split_values(policies))
        has_same_size = output_path.is_file() and output_path.stat().st_size == len(content)
        check_overwrite(output_path, force or (has_same_size and output_path.read_bytes() == content))
        files.write_atomic(output_path, content)
    click.echo(f"Wrote {output_path}, {len(content) / 2**20:.2f} MB.")


@ladder.command("check")
@click.argument("path", metavar="ZIP", type=options.PATH_TYPE)
@click.option("--vs", "opponent_spec", default=DEFAULT_OPPONENT, show_default=True, metavar="OPPONENT")
@click.option("--map", "map_name", default=DEFAULT_MAP, show_default=True, metavar="MAP")
@click.option("--python", default="", metavar="PATH", help="The interpreter that runs the bot. [default: this one]")
@options.seed
@options.as_json
def check_zip(path: Path, opponent_spec: str, map_name: str, python: str, seed: int, as_json: bool) -> None:
    """Start the zip as the ladder does, and play a whole simulated game with it."""
    from match.archives import read_zip_file

    report = _run_check(read_zip_file(path), str(path), opponent_spec, map_name, seed, python)
    if as_json:
        output.print_json({**vars(report), "simulated": True})
    else:
        _print_check_report(report)
    if report.faults:
        raise SystemExit(1)


@ladder.command("upload")
@click.argument("path", metavar="[ZIP]", type=options.PATH_TYPE, required=False)
@_policies_option
@_add_server_options
def upload_bot(path: Path | None, policies: tuple[str, ...], bot_id: int, server: str, timeout: float) -> None:
    """Check a zip and upload it. Without ZIP, package one first."""
    from ladder.client import AiArenaClient
    from ladder.package import build_package
    from match.archives import read_zip_file

    if path and policies:
        raise click.UsageError("Give a zip or --policy, not both.")
    client = AiArenaClient(server, timeout)
    client.get_bot(bot_id)  # reports a wrong token or id before the game is played
    content = read_zip_file(path) if path else build_package(options.split_values(policies))
    report = _run_check(content, str(path or DEFAULT_ZIP_NAME), DEFAULT_OPPONENT, DEFAULT_MAP)
    if report.faults:
        raise UserError(f"The zip failed its check, so nothing was uploaded.\n{_format_faults(report)}")
    click.echo(f"Uploaded to {output.sanitize_text(client.upload_zip(bot_id, content))}. The site has the same zip.")


@ladder.command("results")
@_add_server_options
@click.option(
    "--last", "max_count", type=click.IntRange(1), default=2000, show_default=True, help="How many matches to read."
)
@click.option("--log", "match_id", type=click.IntRange(1), metavar="MATCH", help="Save this match's log instead.")
@click.option("--out", "output_path", type=_output_file, metavar="ZIP", help="For --log. [default: match-MATCH.zip]")
@options.force
@options.as_json
def show_results(
    bot_id: int,
    server: str,
    timeout: float,
    max_count: int,
    match_id: int | None,
    output_path: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Show the win rate, results by opponent, race and map, the rating over time, and crashes."""
    from ladder.client import MAX_RECORDS, AiArenaClient
    from ladder.results import fetch_finished_matches

    client = AiArenaClient(server, timeout)
    if match_id:
        output_path = output_path or Path(f"match-{match_id}.zip")
        with reserve_output(output_path, force):
            files.write_atomic(output_path, client.download_match_log(bot_id, match_id))
        click.echo(f"Saved {output_path}.")
        return
    matches = fetch_finished_matches(client, bot_id, min(max_count, MAX_RECORDS))
    if as_json:
        for match in matches:
            output.print_json(match._asdict())
    elif matches:
        _print_results(matches)
    else:
        click.echo("The bot has finished no match yet. Has it joined a competition on the site?")


@ladder.command("data")
@_add_server_options
@click.option(
    "--out",
    "output_directory",
    type=click.Path(path_type=Path, file_okay=False),
    default="ladder-data",
    show_default=True,
    metavar="DIR",
)
def download_data(bot_id: int, server: str, timeout: float, output_directory: Path) -> None:
    """Download the decisions that the bot saved in its matches, adding to those already in --out."""
    from ladder.client import AiArenaClient

    game_count = AiArenaClient(server, timeout).download_data(bot_id, output_directory)
    click.echo(
        f"Saved {game_count} games in {output_directory}. "
        f"Learn from them with: train --demos {output_directory} --init full --out RUN"
    )
