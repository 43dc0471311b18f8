"""`--vs`: play games with the bot."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from cli import options, output
from cli.view import create_recorder

GameCallback = Callable[[dict[str, Any], bytes | None], None]  # called with the JSON object and the saved game


def _format_outcome(outcome: dict[str, Any]) -> str:
    from broodmind_core.gamedata.tables import LOOPS_PER_SECOND

    label = " (simulated)" if outcome["simulated"] else ""
    replay = f" Replay: {outcome['replay']}" if outcome["replay"] else ""
    game_time = output.format_duration(outcome["loops"] / LOOPS_PER_SECOND)
    return (
        f"{outcome['result'].title()} against {outcome['opponent']} {outcome['race']} after {game_time} of game time, "
        f"played in {outcome['seconds']} s{label}. Seed: {outcome['seed']}.{replay}"
    )


async def _play_computer(series: Any, backend: Any, recorder: Any, show_decision: Any, on_game: GameCallback) -> None:
    import contextlib
    import dataclasses

    from learning.decision_recording import add_decisions
    from match.bot_game import DecisionLog
    from match.play import play_games
    from match.state_recording import compress_saved_game

    policy, decision_log, listeners = series.player.policy, DecisionLog(), [show_decision]
    if recorder and backend.installation:
        listeners += [decision_log, recorder.record_frame]
    elif recorder:
        listeners.append(decision_log)
        backend.on_game_end = lambda session: recorder.game.update(session.recorder.finish())
    outcomes = play_games(
        backend, policy, series.opponents[0], series.game_count, series.seed, listeners, series.max_loops
    )
    async with contextlib.aclosing(outcomes):
        async for outcome in outcomes:
            fields, saved_game = dataclasses.asdict(outcome), None
            if decisions := decision_log.take_decisions():
                add_decisions(recorder.game, policy, *decisions)
                saved_game, recorder.game = compress_saved_game(recorder.game, **fields | {"replay": None}), {}
            on_game(fields, saved_game)


def _play_outside_bot(series: Any, show_decision: Any, on_game: GameCallback) -> None:
    import time

    from learning.game_outputs import GameCollector, summarize_records
    from learning.pairings import play_pairing
    from match.bot_game import open_workspace

    collector = GameCollector()
    with open_workspace() as workspace:
        for setup in series.iterate_setups(series.player, workspace.stage_players(series.opponents)):
            start_time, game = time.perf_counter(), play_pairing(setup, workspace, [show_decision])
            record = collector.add_game(game._replace(saved_game=None))
            output.print_crashes(record)
            fields = {name: getattr(record, name) for name in ("result", "opponent", "race", "map", "seed")}
            summary = summarize_records([record], round(time.perf_counter() - start_time, 2))
            on_game({"game": "sim", "policy": record.player, **fields, "replay": None, **summary}, game.saved_game)


def play_series(vs: str, map_name: str | None, games: int, as_json: bool, save: Path | None, **settings: Any) -> None:
    import asyncio

    from bot.policy import DEFAULT_POLICY_SPEC, load_policy
    from broodmind_core.agent.actions import ACTION_NAMES
    from broodmind_core.gamedata.tables import ZERG
    from learning.series import Series
    from match.backends import select_backend
    from match.bot_game import ALL_RESULTS
    from match.opponents import Opponent, find_player

    opponent = find_player(vs, settings["race"], settings["build"], settings["python"])
    policy, results = load_policy(settings["policy"] or DEFAULT_POLICY_SPEC), list[str]()
    backend = select_backend(settings["game"], map_name, needs_simulator=not opponent.is_level)
    recorder, save_paths = create_recorder(save, games, settings["force"])
    series = Series(
        Opponent(policy.name, ZERG, policy=policy),
        [opponent],
        [backend.map],
        games,
        settings["seed"],
        options.get_max_loops(settings["time_limit"]),
        bot_timeout=settings["bot_timeout"],
        saved_results=ALL_RESULTS if save else (),
    )
    location = f"StarCraft II at {backend.installation.directory}" if backend.installation else "the simulator"
    matchup = f"Playing {policy.name} against {opponent.name} on {backend.map_name}, in {location}."
    label = "This game is simulated." if backend.is_simulated else ""
    output.print_note(f"{backend.fallback_reason} {matchup} {label}".strip())
    if not backend.installation:
        output.load_engine()

    def report_game(outcome: dict[str, Any], saved_game: bytes | None) -> None:
        if saved_game:
            recorder.write_file(save_paths[len(results)], saved_game)
        elif save:
            output.print_note(f"The game never started, so {save_paths[len(results)]} is not written.")
        results.append(outcome["result"])
        if as_json:
            output.print_json(outcome)
        else:
            click.echo(_format_outcome(outcome))

    with output.show_progress(None, print_interval=2.0) as update:

        def show_decision(bot: Any, _: Any, action: int) -> None:
            state = bot.agent.player
            supply = f"{state.supply_used:.0f}/{state.supply_cap:.0f}"
            counts = f"{state.worker_count} drones, {bot.agent.counts.army_count} army, supply {supply}"
            update(0, f"Game {len(results) + 1}  {output.format_duration(bot.time)}  {counts}  {ACTION_NAMES[action]}")

        if opponent.bot:
            _play_outside_bot(series, show_decision, report_game)
        else:
            asyncio.run(_play_computer(series, backend, recorder, show_decision, report_game))
    if games > 1 and not as_json:
        click.echo(f"Won {results.count('victory')}, tied {results.count('tie')} and lost {results.count('defeat')}.")
