"""The `watch` and `report` commands, and the recorder behind `--save`."""

import contextlib
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import check_overwrite, lock_output, reserve_output
from cli import options, output

MAX_SAVED_GAMES = 1000
MAX_HELD_LOCKS = 100  # each is an open file, and macOS allows a process 256 by default

_output_file = click.Path(path_type=Path, dir_okay=False)


def create_recorder(save: Path | None, count: int, force: bool) -> tuple[Any, list[Path]]:
    """Return the recorder for `--save`, and the output path of each of `count` games.

    The first `MAX_HELD_LOCKS` paths are reserved until the current command ends, and the others while they are written.
    """
    if save is None:
        return None, []
    from viewer.recording import Recorder, get_game_paths

    if save.is_dir():
        raise UserError(f"--save takes a file name, and {save} is a directory.")
    if count > MAX_SAVED_GAMES:
        raise UserError(f"--save takes at most {MAX_SAVED_GAMES} games, not {count}.")
    paths = get_game_paths(save, count)
    reserved_paths = paths[:MAX_HELD_LOCKS]
    for path in reserved_paths:
        click.get_current_context().with_resource(reserve_output(path, force))
    for path in paths[MAX_HELD_LOCKS:]:
        check_overwrite(path, force)
    return Recorder(
        lambda path: contextlib.nullcontext() if path in reserved_paths else reserve_output(path, force)
    ), paths


@contextlib.contextmanager
def _reserve_page(path: Path, sources: Sequence[Path], force: bool) -> Iterator[None]:
    """Lock `path`. Without `force`, only a page that was generated from the same `sources` may be replaced."""
    from viewer.pages import is_page_for

    if path.resolve() in [source.resolve() for source in sources]:
        raise UserError(f"{path} is both the input and the output. Name another with --out.")
    with lock_output(path):
        check_overwrite(path, force or is_page_for(path, sources))
        yield


def _write_page(path: Path, page: str, open_browser: bool) -> None:
    import webbrowser

    files.write_atomic(path, page)
    click.echo(f"Wrote {path}.")
    if open_browser and sys.stdout.isatty():
        webbrowser.open(path.resolve().as_uri())


@click.command()
@click.argument("file", type=options.PATH_TYPE)
@click.option("--out", type=_output_file, metavar="HTML", help="[default: beside FILE, and opened in a browser]")
@options.force
def watch(file: Path, out: Path | None, force: bool) -> None:
    """Convert a game saved with --save to an HTML page."""
    from viewer.pages import render_game_page
    from viewer.saved_game import read_saved_game

    compressed_game = read_saved_game(file)
    output_path = out or file.with_suffix(".html")
    with _reserve_page(output_path, [file], force):
        _write_page(output_path, render_game_page(compressed_game, file), open_browser=not out)


@click.command()
@click.argument("directories", metavar="DIR...", nargs=-1, required=True, type=options.PATH_TYPE)
@click.option("--out", type=_output_file, metavar="HTML", help="[default: report.html, opened in a browser]")
@options.games_option(20, max_count=10_000)
@options.force
def report(directories: tuple[Path, ...], out: Path | None, games: int, force: bool) -> None:
    """Convert training runs to an HTML page. --games is for each level and race."""
    from broodmind_core.gamedata.levels import LEVELS
    from broodmind_core.gamedata.tables import RACES
    from viewer.report import render_report
    from viewer.run_data import load_run

    runs, output_path = [load_run(directory) for directory in directories], out or Path("report.html")
    with _reserve_page(output_path, directories, force):
        output.load_engine()
        with output.show_progress(len(runs) * len(LEVELS) * len(RACES) * games) as update:
            game_counter = itertools.count(1)
            page = render_report(runs, games, lambda: update(next(game_counter), "Playing the ten levels"))
        _write_page(output_path, page, open_browser=not out)
