"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click

MAX_GAMES = 10_000_000

as_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON, one object a line.")
seed = click.option("--seed", type=click.IntRange(0, 2**63), default=0, show_default=True)
race = click.option("--race", metavar="RACE", help="The opponent's race: terran, zerg or protoss. [default: random]")
build = click.option(
    "--build", default="random", metavar="BUILD", help="A level's build: rush, timing, power, macro or air."
)
threads = click.option("--threads", type=click.IntRange(1, 1024), help="[default: all cores]")
ray = click.option("--ray", metavar="ADDRESS", help="Play on the Ray cluster at this address.")
force = click.option("--force", is_flag=True, help="Replace existing output.")
maps = click.option(
    "--map", "maps", multiple=True, metavar="MAP", help="A map, or a directory of captures. Repeatable."
)
opponents = click.option(
    "--vs", "opponents", multiple=True, metavar="OPPONENT", help="A level, opponent, policy or bot. Repeatable."
)
time_limit = click.option(
    "--time-limit",
    type=click.FloatRange(0, 60, min_open=True),
    default=60.0,
    show_default=True,
    metavar="MINUTES",
    help="Game time after which a game is a tie.",
)
bot_timeout = click.option(
    "--bot-timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="How long an outside bot may take to join, or to send a request. [default: the ladder's 50 and 30]",
)
python = click.option(
    "--python", metavar="PATH", help="The interpreter for a bot's directory or zip. [default: its .venv, or this one]"
)
PATH_TYPE = click.Path(path_type=Path)
save = click.option("--save", type=PATH_TYPE, metavar="FILE", help="Save each game for `watch`; several are numbered.")


def policy_option(default: str | None = None) -> Any:
    help_text = "A policy file, classic, full, scripted, scripted_full, random, or module:function."
    return click.option("--policy", default=default, metavar="POLICY", help=help_text)


def games_option(default: int, max_count: int = MAX_GAMES) -> Any:
    return click.option("--games", type=click.IntRange(1, max_count), default=default, show_default=True)


def game_option(*choices: str) -> Any:
    choice_type = click.Choice(choices, case_sensitive=False)
    return click.option(
        "--game", type=choice_type, default=choices[0], show_default=True, help="Simulator or StarCraft II."
    )


def get_max_loops(minutes: float) -> int:
    from broodmind_core.gamedata.tables import LOOPS_PER_SECOND

    return max(round(60 * LOOPS_PER_SECOND * minutes), 1)


def split_values(values: tuple[str, ...]) -> list[str]:
    """Flatten the values of a repeatable option, each of which is an existing path or a comma-separated list."""
    items = []
    for value in values:
        items += [value] if Path(value).exists() else value.split(",")
    return [item.strip() for item in items if item]
