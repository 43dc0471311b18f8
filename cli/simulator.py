"""The `maps` and `sim` commands."""

import contextlib
import itertools
from pathlib import Path

import click

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import lock_output, reserve_output
from cli import options, output


@click.group()
def maps() -> None:
    """List and capture maps."""


@maps.command("list")
@options.as_json
def list_maps(as_json: bool) -> None:
    """Show the bundled maps, and those of an installed game."""
    from maps.catalog import BUNDLED_MAPS
    from match.installation import find_installation

    rows = [
        {"name": name, "game": "sim", "detail": f"{size[0]} x {size[1]}"} for name, (_, *size) in BUNDLED_MAPS.items()
    ]
    if installation := find_installation():
        rows += [{"name": name, "game": "sc2", "detail": str(path)} for name, path in installation.list_maps().items()]
    if as_json:
        for row in rows:
            output.print_json(row)
    else:
        output.print_table("Maps", ("Name", "Game", "Size or file"), (list(row.values()) for row in rows))
        click.echo("The simulator also plays GeneratedN, for any number N, and any capture directory.")


@maps.command()
@click.argument("name", required=False)
@click.option("--map", "map_name", metavar="MAP", help="The same as NAME.")
@click.option("--out", type=options.PATH_TYPE, metavar="DIR", help="[default: captures/NAME]")
@options.game_option("sc2", "sim", "auto")
@options.force
def capture(name: str | None, map_name: str | None, out: Path | None, game: str, force: bool) -> None:
    """Start the game on a map, and save it as a directory that the simulator can play."""
    import asyncio

    from match.backends import select_backend
    from match.capture import capture_map

    if name and map_name:
        raise click.UsageError("Give the map as NAME or as --map, not both.")
    backend = select_backend(game, name or map_name)
    out = out or Path("captures") / backend.map_name
    if out.exists() and not out.is_dir():
        raise UserError(f"--out takes a directory, but {out} is a file.")
    with reserve_output(out, force):
        asyncio.run(capture_map(backend, out))
    click.echo(f"Captured {backend.map_name} in {out}. Play it with --map {out}")


@click.group()
def sim() -> None:
    """Install or serve the simulator for other bots, and compare it with real games."""


@sim.command()
@click.argument("directory", metavar="DIR", type=options.PATH_TYPE)
@click.option("--map", "extra_maps", multiple=True, metavar="[NAME=]MAP", help="Add a map, optionally renamed.")
@click.option("--save-games", is_flag=True, help="Save each melee game for `watch`, in DIR/SavedGames.")
def install(directory: Path, extra_maps: tuple[str, ...], save_games: bool) -> None:
    """Create a directory that python-sc2 and pysc2 accept as SC2PATH."""
    from sim.server.installation import install

    output.load_engine()
    names = install(directory, extra_maps, "match.recording_server" if save_games else install.__module__)
    click.echo(f"Set SC2PATH={directory.resolve()} to play on the simulator. Its maps: {', '.join(names)}.")


@sim.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--map", "map_name", metavar="MAP", help="The map of every game. [default: Estuary]")
@click.option("--save-games", type=options.PATH_TYPE, metavar="DIR", help="Add each game to DIR, for `watch`.")
def serve(port: int, map_name: str | None, save_games: Path | None) -> None:
    """Serve the StarCraft II protocol on loopback, for a client that connects by URL and creates its games."""
    import asyncio

    from maps.catalog import DEFAULT_MAP, find_bundled_map, load_map
    from match.recording_server import serve_map

    find_bundled_map(map_name or DEFAULT_MAP)  # refuses an ambiguous name
    terrain = load_map(map_name or DEFAULT_MAP)
    with lock_output(save_games) if save_games else contextlib.nullcontext():
        if save_games:
            save_games.mkdir(exist_ok=True)
        output.load_engine()
        asyncio.run(serve_map(terrain, port, save_games, click.echo))


def _validate_plot_path(path: Path) -> None:
    from matplotlib.backend_bases import FigureCanvasBase

    if path.is_dir():
        raise UserError(f"--plot takes a file, but {path} is a directory.")
    formats = FigureCanvasBase.get_supported_filetypes()
    if path.suffix and path.suffix[1:].lower() not in formats:
        raise UserError(f"--plot {path} has an unsupported extension. Choose from: {', '.join(formats)}.")


@sim.command()
@click.argument("data", type=options.PATH_TYPE)
@options.maps
@options.games_option(30)
@click.option("--plot", type=options.PATH_TYPE, metavar="PNG", help="Plot simulated against recorded curves.")
@options.force
@options.as_json
def calibrate(data: Path, maps: tuple[str, ...], games: int, plot: Path | None, force: bool, as_json: bool) -> None:
    """Compare the simulator with tables measured from real games. --games is for each level and race."""
    from broodmind_core.gamedata.levels import LEVELS
    from maps.catalog import DEFAULT_MAPS, expand_maps
    from sim.calibration.comparison import compare_with_replays
    from sim.calibration.replay_tables import ReplayTables

    with contextlib.ExitStack() as stack:
        if plot:
            _validate_plot_path(plot)
            stack.enter_context(reserve_output(plot, force))
        recorded, names = ReplayTables(data), expand_maps(options.split_values(maps) or DEFAULT_MAPS[1:])
        recorded.check()
        output.load_engine()
        with output.show_progress(len(LEVELS) + 2) as update:
            counter = itertools.count()
            comparison = compare_with_replays(
                recorded, names, games, lambda phase: update(next(counter), f"Simulating {phase}")
            )
        for title, frame in comparison.tables.items():
            if as_json:
                for row in frame.to_dict("records"):
                    output.print_json({"table": title, **row})
            else:
                output.print_table(title, list(frame.columns), frame.round(3).astype(object).itertuples(index=False))
        if plot:
            comparison.plot(plot)
