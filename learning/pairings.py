"""Single games between any two players: inside the engine, or on the server if either is an outside bot."""

import asyncio
import contextlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from bot.network import get_uniform_samples
from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata.tables import RACE_NAMES, ZERG
from learning.decision_recording import add_decisions
from learning.evaluation import get_cpu_count
from learning.game_runner import MAP_SAMPLE_STEP, RESULT_NAMES, MatchupDistribution, VectorGameRunner
from maps.catalog import load_map
from match.bot_game import DecisionLog, GameSetup, PlayedGame, Workspace, play_bot_game
from match.bot_log import find_crash_cause, split_log_lines
from match.opponents import get_game_seed
from match.proxy import ClientReport, StepTimes
from match.state_recording import StateRecorder, compress_saved_game
from match.workers import run_jobs
from sim.engine.results import GameResult
from sim.games import GameBatch
from sim.requests import RequestType

Result = Literal["victory", "tie", "defeat"]


@dataclass(frozen=True, slots=True)
class GameRecord:
    """One line of `--games-out`. `result` is that of `player`, and `race` is that of `opponent`."""

    seed: int
    opponent: str
    race: str
    map: str
    result: Result
    loops: int
    player: str
    player_race: str
    simulated: bool = True
    crash: str | None = None  # why the player forfeited
    opponent_crash: str | None = None
    steps: StepTimes | None = None  # for a player that is a client of the server
    opponent_steps: StepTimes | None = None
    log: str | None = None  # the path of the player's output, if it crashed
    opponent_log: str | None = None
    saved_game: str | None = None  # a path


class FinishedGame(NamedTuple):
    """A game's record, and the content of the files that the record does not name yet."""

    record: GameRecord
    log: bytes | None = None
    opponent_log: bytes | None = None
    saved_game: bytes | None = None


def _play_policy_game(setup: GameSetup, actions: Iterator[int]) -> PlayedGame:
    policy, decision_log = setup.players[0].policy, DecisionLog()
    assert policy
    matchups = MatchupDistribution(setup.players[1:], [setup.map], handicap=setup.handicap, max_loops=setup.max_loops)
    runner = VectorGameRunner(1, policy.action_set, matchups)
    runner.start(0, setup.seed)
    recorder = StateRecorder(runner.games, load_map(setup.map))
    while runner.playing[0]:
        if (action := next(actions, None)) is None:
            action = int(policy.select_actions(runner.observations, runner.get_uniform_samples([0]))[0])
        if setup.saved_results:
            recorder.record_frame()
            decision_log(None, runner.observations, action)
        finished_games = runner.step(np.array([action]))
    game = finished_games[0]
    played = PlayedGame(game.result, game.loops, (RACE_NAMES[ZERG], game.race))
    if played.result in setup.saved_results:
        return played._replace(saved_game=recorder.finish(), decisions=decision_log.take_decisions())
    return played


def _play_computer_game(setup: GameSetup) -> PlayedGame:
    games, terrain = GameBatch(1), load_map(setup.map)
    # The seed's two lowest ternary digits select the races, so that they are independent.
    configs = setup.players[0].create_player_config(setup.seed // 3), setup.players[1].create_player_config(setup.seed)
    games.start(0, terrain, configs, setup.seed)
    game, recorder = games.get_game(0), StateRecorder(games, terrain)
    while not game["over"] and game["loop"] < setup.max_loops:
        if setup.saved_results:
            recorder.record_frame()
        games.send_request(RequestType.ADVANCE, argument=DECISION_LOOPS)
    result = RESULT_NAMES[game["players"]["result"][0] or GameResult.TIE]
    played = PlayedGame(result, int(game["loop"]), tuple(RACE_NAMES[config.race] for config in configs))
    return played._replace(saved_game=recorder.finish()) if result in setup.saved_results else played


def _describe_crash(report: ClientReport) -> str | None:
    return report.failure and " ".join([report.failure, *find_crash_cause(split_log_lines(report.log))[-1:]])


def _finish_game(setup: GameSetup, played: PlayedGame) -> FinishedGame:
    (player, opponent), (report, opponent_report) = setup.players, played.reports
    fields: dict[str, Any] = {"seed": setup.seed, "opponent": opponent.name, "race": played.races[1]}
    fields |= {"map": load_map(setup.map).name, "result": played.result, "loops": played.loops, "simulated": True}
    record = GameRecord(
        **fields,
        player=player.name,
        player_race=played.races[0],
        crash=_describe_crash(report),
        opponent_crash=_describe_crash(opponent_report),
        steps=report.step_times,
        opponent_steps=opponent_report.step_times,
    )
    if played.saved_game and played.decisions:
        add_decisions(played.saved_game, player.policy, *played.decisions)
    return FinishedGame(
        record,
        log=report.log if report.failure else None,
        opponent_log=opponent_report.log if opponent_report.failure else None,
        saved_game=compress_saved_game(played.saved_game, policy=player.name, **fields) if played.saved_game else None,
    )


def play_engine_game(setup: GameSetup, actions: Iterable[int] = ()) -> FinishedGame:
    """Play a game with no outside bot. A first player that is a policy repeats `actions` before it selects any."""
    is_policy = setup.players[0].policy is not None
    return _finish_game(setup, _play_policy_game(setup, iter(actions)) if is_policy else _play_computer_game(setup))


def play_pairing(setup: GameSetup, workspace: Workspace, listeners: Sequence[Any] = ()) -> FinishedGame:
    """Play one game in this process. `listeners` are for a first player that is a policy in the BotAI."""
    if any(player.bot for player in setup.players):
        return _finish_game(setup, asyncio.run(play_bot_game(setup, workspace, listeners)))
    return play_engine_game(setup)


def play_pairings(
    setups: Iterable[GameSetup], workspace: Workspace, worker_count: int | None = None
) -> contextlib.closing[Generator[tuple[GameSetup, FinishedGame]]]:
    """Return a context manager for an iterator over the games, which are played on all cores by default."""
    return contextlib.closing(run_jobs(play_pairing, setups, workspace, worker_count or get_cpu_count()))


def iterate_series(maps: Sequence[str], seed: int, game_count: int) -> Iterator[tuple[int, str]]:
    """Yield the seed and the map of each game of a series."""
    for game_index in range(game_count):
        game_seed = get_game_seed(seed, game_index, game_count)
        yield game_seed, maps[int(get_uniform_samples(game_seed, MAP_SAMPLE_STEP)[0] * len(maps))]
