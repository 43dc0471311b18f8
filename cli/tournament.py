"""`tournament`: a round robin between any players."""

from pathlib import Path
from typing import Any

import click

from cli import options, output


def _print_standings(standings: dict[str, Any]) -> None:
    names, table, rating_rows, cross_rows = list(standings["ratings"]), standings["table"], [], []
    for rank, name in enumerate(names, 1):
        rating = "{} ({}-{})".format(standings["ratings"][name], *standings["intervals"][name])
        counts = [sum(cell[key] for cell in table[name].values()) for key in ("wins", "ties", "losses")]
        step_time = output.format_step_times(standings["steps"][name])
        rating_rows.append((rank, name, rating, *counts, standings["crashes"][name], step_time))
        cells = ["" if other == name else "{wins}-{ties}-{losses}".format(**table[name][other]) for other in names]
        cross_rows.append((rank, name, *cells))
    header = "", "Player", "Rating (95% interval)", "Wins", "Ties", "Losses", "Crashes", "Step time"
    output.print_table(f"Ratings from {standings['games']:,} simulated games", header, rating_rows)
    header_ranks = [str(rank) for rank in range(1, len(names) + 1)]
    output.print_table("Wins-ties-losses of each row", ("", "Player", *header_ranks), cross_rows)


@click.command()
@click.argument("player_specs", metavar="PLAYER...", nargs=-1, required=True)
@options.games_option(10)
@click.option("--out", type=options.PATH_TYPE, required=True, metavar="DIR", help="Run the command again to resume.")
@click.option("--save-games", is_flag=True, help="Save every game for `watch`, in DIR/games.")
@options.maps
@options.seed
@options.time_limit
@options.bot_timeout
@options.python
@options.threads
@options.as_json
def tournament(player_specs: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Play a simulated round robin between bots, policies, levels and opponent files. --games is for each pair."""
    from learning.tournament import run_tournament
    from maps.catalog import expand_maps
    from match.opponents import find_player, get_default_maps

    players = [find_player(spec, python=settings["python"]) for spec in options.split_values(player_specs)]
    maps = expand_maps(options.split_values(settings["maps"]) or get_default_maps(players))
    output.load_engine()
    with output.show_progress(1.0) as update:

        def show_game(finished_count: int, game_count: int, record: Any) -> None:
            update(finished_count / game_count, f"{finished_count} of {game_count} games")
            if record:
                output.print_crashes(record, out)
            elif finished_count:
                output.print_note(f"Resuming {out}, which has {finished_count} of the {game_count} games.")

        standings = run_tournament(
            players,
            settings["games"],
            out,
            maps,
            seed=settings["seed"],
            max_loops=options.get_max_loops(settings["time_limit"]),
            bot_timeout=settings["bot_timeout"],
            save_games=settings["save_games"],
            worker_count=settings["threads"],
            on_progress=show_game,
        )
    if as_json:
        output.print_json(standings)
    else:
        _print_standings(standings)
