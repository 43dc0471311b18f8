"""Terminal output. Results go to standard output, and progress and notes to standard error."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click


def print_note(text: str) -> None:
    click.echo(text, file=sys.stderr)  # a progress bar replaces the stream, to print above itself


def print_json(record: dict[str, Any]) -> None:
    click.echo(json.dumps(record))


def format_duration(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def format_rate(value: float, interval: Sequence[float]) -> str:
    return f"{value:.1%} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"


def format_step_times(step_times: dict[str, float] | None) -> str:
    return "{mean_ms:.1f} ms, at worst {worst_ms:.0f} ms".format(**step_times) if step_times else ""


def print_crashes(record: Any, log_directory: Path = Path()) -> None:
    """Print a note for each player of a `GameRecord` that crashed. Its log's path is relative to `log_directory`."""
    for name, crash, log in (
        (record.player, record.crash, record.log),
        (record.opponent, record.opponent_crash, record.opponent_log),
    ):
        if crash:
            print_note(sanitize_text(f"{name} forfeits the game with seed {record.seed} on {record.map}. {crash}"))
        if log:
            print_note(f"  Its log is {log_directory / log}")


def sanitize_text(text: Any) -> str:
    """Replace non-printable characters, so that untrusted text cannot contain terminal escape sequences."""
    return "".join(character if character.isprintable() else "?" for character in str(text))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    rich_table = Table(*header, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        rich_table.add_row(*map(sanitize_text, row))
    console = Console(markup=False, highlight=False)
    for column in rich_table.columns:
        column.overflow = "fold"  # wrap, so that a narrow terminal truncates no name or number
    if not console.is_terminal:
        console.width = 200
    console.print(rich_table)


@contextlib.contextmanager
def show_progress(total: float | None, print_interval: float = 10.0) -> Iterator[Callable[[float, str], None]]:
    """Yield `update(completed, text)`. Without a terminal, `text` is printed once per `print_interval` seconds."""
    import time

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console, last_print_time = Console(stderr=True), time.monotonic()
    columns = BarColumn(bar_width=16), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=total)

        def update(completed: float, text: str) -> None:
            nonlocal last_print_time
            bar.update(task, completed=completed, description=text)
            if not console.is_terminal and time.monotonic() - last_print_time >= print_interval:
                last_print_time = time.monotonic()
                print_note(text)

        yield update


def load_engine() -> None:
    """Load the engine, with a note if it must be compiled first."""
    from sim.games import compile_engine, needs_compiling

    if needs_compiling():
        from sim.server.encoding.encoder import compile_encoders

        print_note("Compiling the simulator. This happens once, and takes about a minute.")
        compile_encoders()  # here, so that worker processes do not each compile them
    compile_engine()
