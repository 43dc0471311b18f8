"""`minigame`, and `maps build`."""

import contextlib
from pathlib import Path
from typing import Any

import click

from broodmind_core.utils.outputs import reserve_output
from cli import options, output
from cli.simulator import maps
from cli.train import add_run_options, format_command_line, merge_settings, report_training
from cli.view import create_recorder

_policy_option = click.option(
    "--policy", metavar="POLICY", help="A file, a bundled controller, scripted, random or none."
)


def _make_episodes_option(default: int) -> Any:
    return click.option("--episodes", type=click.IntRange(1, options.MAX_GAMES), default=default, show_default=True)


def _load_engine(name: str | None) -> None:
    """Check the minigame `name`, if given, before the engine is compiled."""
    from minigames.catalog import find_scenarios, find_simple_minigame
    from minigames.vector_env import compile_minigames, needs_compiling

    is_simple = name and find_simple_minigame(name)
    if name and not is_simple:
        find_scenarios(name)
    output.load_engine()
    if name and not is_simple and needs_compiling():
        output.print_note("Compiling the minigames. This happens once, and takes half a minute.")
        compile_minigames()


def _print_results(results: Any, simulated: bool, as_json: bool) -> None:
    summary = results.summary()
    if as_json:
        return output.print_json({**summary, "simulated": simulated})
    rate = output.format_rate(summary["win_rate"], summary["interval"])
    won = f"won {rate}, and {summary['wave_win_rate']:.1%} of waves"
    scores = f"Mean score {summary['mean_score']:g}, best {summary['max_score']:g}"
    click.echo(f"{summary['episodes']:,} {'simulated ' if simulated else ''}episodes: {won}. {scores}.")


@click.group()
def minigame() -> None:
    """Train and evaluate spell controllers, and the thesis's small games."""


@minigame.command("list")
@options.as_json
def list_minigames(as_json: bool) -> None:
    """Show the minigames. A scenario file's path works too."""
    from minigames.catalog import get_descriptions

    if not as_json:
        return output.print_table("Minigames", ("Name", "What it is"), get_descriptions().items())
    for name, description in get_descriptions().items():
        output.print_json({"name": name, "description": description})


@minigame.command()
@click.argument("name")
@click.option("--preset", type=click.Choice(["paper"]), help="The paper's A3C on Atari-net, for 5,000 episodes.")
@click.option("--algo", metavar="ALGO", help="dqn, a3c or ppo. [default: ppo]")
@click.option("--episodes", "games", type=int, help="Stop after this many episodes.")
@click.option("--game", type=click.Choice(["sim", "sc2"], case_sensitive=False), help="[default: sim]")
@add_run_options
def train(
    name: str, out: Path, resume: bool, force: bool, as_json: bool, settings_file: Path | None, **overrides: Any
) -> None:
    """Train a controller. It takes 3 minutes by default."""
    from learning.settings import LearnerSettings
    from minigames.catalog import train

    settings = merge_settings(LearnerSettings, settings_file, overrides)
    _load_engine(None if resume else name)  # a resumed run has its own copy of a scenario file
    with report_training(out, as_json) as show:
        train(name, out, resume, force, show, format_command_line(), **settings)


@minigame.command()
@click.argument("name")
@_policy_option
@_make_episodes_option(2000)
@options.seed
@options.threads
@options.as_json
def evaluate(name: str, policy: str | None, episodes: int, seed: int, threads: int | None, as_json: bool) -> None:
    """Measure a controller inside the engine."""
    from minigames.catalog import evaluate

    _load_engine(name)
    _print_results(evaluate(name, policy, episodes, seed, threads), True, as_json)


@minigame.command()
@click.argument("name")
@_policy_option
@_make_episodes_option(1)
@options.game_option("auto", "sim", "sc2")
@options.seed
@options.save
@options.force
@options.as_json
def play(
    name: str, policy: str | None, episodes: int, game: str, seed: int, save: Path | None, force: bool, as_json: bool
) -> None:
    """Play a scenario through the BotAI; or through pysc2, for an Atari-net."""
    import asyncio

    from broodmind_core.utils.errors import UserError
    from minigames.catalog import find_policy, find_scenarios, make_controller, make_player
    from minigames.live import create_scenario_backend, play_scenario
    from minigames.results import EpisodeResults

    scenario, loaded_policy = find_scenarios(name, unseen=True)[0], find_policy(policy, name)
    recorder, paths = create_recorder(save, episodes, force)
    backend, results = create_scenario_backend(scenario, game), EpisodeResults([])
    output.print_note(f"Playing {scenario.name} in {'the simulator' if backend.is_simulated else 'StarCraft II'}.")
    if backend.is_simulated:
        output.load_engine()
    if getattr(loaded_policy, "task", None) == "atari":
        from minigames.atari import play_through_pysc2

        if save:
            raise UserError("--save records what the BotAI sees, and an Atari-net plays through pysc2. Leave it out.")
        if not backend.installation:
            raise UserError(
                "An Atari-net plays through pysc2, which needs SC2PATH: the game's, or one from `sim install`."
            )
        player: Any = make_player(loaded_policy)
        return _print_results(play_through_pysc2(scenario, player, episodes, seed), backend.is_simulated, as_json)

    async def play_episodes() -> None:
        listeners = [recorder.record_frame] if recorder else []
        generator: Any = play_scenario(backend, scenario, make_controller(loaded_policy), episodes, seed, listeners)
        with output.show_progress(episodes) as update:
            async with contextlib.aclosing(generator):
                async for result, _ in generator:
                    if recorder:
                        metadata = {
                            "policy": Path(policy or "The controller").name,
                            "opponent": "the waves",
                            "result": f"score {result.score:g}",
                        }
                        recorder.save_game(paths[len(results.episodes)], simulated=backend.is_simulated, **metadata)
                    results.episodes.append(result)
                    update(len(results.episodes), f"Episode {len(results.episodes)}: score {result.score:g}")

    asyncio.run(play_episodes())
    _print_results(results, backend.is_simulated, as_json)


@maps.command()
@click.argument("names", nargs=-1)
@click.option("--out", type=options.PATH_TYPE, metavar="DIR", help="[default: the game's Maps/Broodmind, or else here]")
@click.option("--check", is_flag=True, help="Load each map in the installed game, and test that it works.")
@options.force
def build(names: tuple[str, ...], out: Path | None, check: bool, force: bool) -> None:
    """Turn scenarios into .SC2Map files: by default choke, divide and combo."""
    import asyncio

    from broodmind_core.utils import files
    from maps.building import build_map, get_map_name
    from match.installation import find_installation
    from minigames.catalog import find_scenarios
    from minigames.live import create_scenario_backend, install_map
    from minigames.map_check import check_map

    installation = None if out and not check else find_installation(required=check)
    scenarios, passed = [find_scenarios(name)[0] for name in names or ("choke", "divide", "combo")], True
    paths = [(out or Path()) / f"{get_map_name(scenario.name)}.SC2Map" for scenario in scenarios]
    if duplicates := [path.name for path in paths if paths.count(path) > 1]:
        raise click.UsageError(f"Two of the scenarios would both be built as {duplicates[0]}. Name each once.")
    with contextlib.ExitStack() as reservations:
        for path in () if installation and not out else paths:
            reservations.enter_context(reserve_output(path, force))
        for scenario, path in zip(scenarios, paths, strict=True):
            if installation and not out:
                path = install_map(scenario, installation)
            else:
                files.write_atomic(path, build_map(scenario))
            click.echo(f"Built {path}")
            findings = asyncio.run(check_map(create_scenario_backend(scenario, "sc2"), scenario)) if check else {}
            for finding, is_ok in findings.items():
                click.echo(f"  {'ok    ' if is_ok else 'FAILED'} {finding}")
                passed &= is_ok
    if not check:
        output.print_note(
            "We have not loaded these maps in StarCraft II. If you have the game, test them with --check."
        )
    if not passed:
        raise SystemExit(1)
