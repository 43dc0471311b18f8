"""One simulated game under the ladder's rules, between outside bots, policies and computer players."""

import asyncio
import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.gamedata.levels import BUILDS, LEVELS
from broodmind_core.gamedata.tables import MAX_GAME_LOOPS, RACE_NAMES
from maps.catalog import load_map
from maps.terrain import Terrain
from match.bot_process import run_bot_process
from match.opponents import Opponent
from match.outside_bot import BOT_RACES, RANDOM_RACE, stage_bot
from match.processes import create_marker, kill_marked_processes
from match.proxy import ClientReport, LadderProxy, ProxiedGame, Timeouts
from match.state_recording import RecordedSession
from sim.server.session import GameSession

EXIT_TIMEOUT = 10.0  # seconds. It is shorter than the ladder's, because the bot's data directory is discarded.
ALL_RESULTS = ("victory", "tie", "defeat")
HIDDEN_VARIABLES = ("SC2PATH", "AIARENA_TOKEN")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")  # each core runs its own game


@dataclass(frozen=True)
class Workspace:
    """The temporary directory, and the marker of the processes, of all outside bots of one command."""

    directory: Path
    marker: str = field(default_factory=create_marker)

    def stage_players(self, players: Sequence[Opponent], excluded_paths: Sequence[Path] = ()) -> list[Opponent]:
        """Return `players`, with each outside bot replaced by a copy in the workspace."""
        staged_players = list(players)
        for index, player in enumerate(players):
            if player.bot:
                bot = stage_bot(player.bot, self.directory / f"player-{index}", excluded_paths)
                staged_players[index] = replace(player, bot=bot)
        return staged_players


@contextlib.contextmanager
def open_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="broodmind-", ignore_cleanup_errors=True) as directory:
        workspace = Workspace(Path(directory))
        try:
            yield workspace
        finally:
            kill_marked_processes(workspace.marker)


@dataclass(frozen=True)
class GameSetup:
    players: tuple[Opponent, Opponent]  # a computer player is first only if both are
    map: str
    seed: int
    max_loops: int = MAX_GAME_LOOPS
    bot_timeout: float | None = None  # seconds for an outside bot to join or to send a request; None for the ladder's
    saved_results: tuple[str, ...] = ()  # the first player's results for which the game is saved
    handicap: float = 0.0  # of a first player that is a policy, inside the engine


class PlayedGame(NamedTuple):
    result: str  # of the first player
    loops: int
    races: tuple[str, ...]
    reports: tuple[ClientReport, ...] = (ClientReport(), ClientReport())
    saved_game: dict[str, Any] | None = None
    decisions: tuple[np.ndarray, np.ndarray] | None = None  # the first player's observations and actions, if saved


class DecisionLog:
    """A listener that keeps a policy's observations and actions."""

    def __init__(self) -> None:
        self._observations, self._actions = list[np.ndarray](), list[int]()

    def __call__(self, _: Any, observations: np.ndarray, action: int) -> None:
        self._observations.append(observations.copy())
        self._actions.append(action)

    def take_decisions(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the observations and actions since the previous call, or None if there are none."""
        decisions = (np.concatenate(self._observations), np.array(self._actions)) if self._actions else None
        self._observations, self._actions = [], []
        return decisions


def create_session(terrain: Terrain, opponent: Opponent, seed: int, is_recorded: bool = False) -> GameSession:
    """Return a session in which the first player is a client, and the second is `opponent`."""
    setup, opponent_config = api.RequestCreateGame(random_seed=seed % 2**32), None
    setup.player_setup.add(type=api.Participant)
    if opponent.bot or opponent.policy:
        setup.player_setup.add(type=api.Participant)
    else:
        difficulty, build = LEVELS.get(opponent.name, 1), BUILDS[opponent.build]
        setup.player_setup.add(type=api.Computer, race=opponent.get_race(seed), difficulty=difficulty, ai_build=build)
        opponent_config = opponent.create_player_config(seed)
    return (RecordedSession if is_recorded else GameSession)(terrain, setup, opponent_config)


def get_opponent_id(opponent: Opponent) -> str:
    """Return a value for `--OpponentId`. Bots use it in file names."""
    return re.sub(r"[^A-Za-z0-9]+", "_", opponent.name).strip("_")[-64:] or "opponent"


async def _run_outside_bot(proxy: LadderProxy, setup: GameSetup, workspace: Workspace) -> None:
    """Run the bot in its own copy of its files, so that no game sees what another wrote."""
    bot, opponent_id = setup.players[proxy.owner].bot, get_opponent_id(setup.players[1 - proxy.owner])
    assert bot
    environment = {name: value for name, value in os.environ.items() if name not in HIDDEN_VARIABLES}
    environment = dict.fromkeys(THREAD_VARIABLES, "1") | environment
    with tempfile.TemporaryDirectory(dir=workspace.directory, ignore_cleanup_errors=True) as directory:
        shutil.copytree(bot.source, directory, dirs_exist_ok=True)
        await run_bot_process(proxy, bot.command, Path(directory), environment, opponent_id, workspace.marker)


def _get_race_name(player: Opponent, game: ProxiedGame, owner: int) -> str:
    if game.session.started.is_set():
        return RACE_NAMES[game.session.game["players"]["race"][owner]]
    race = (player.bot.race or RANDOM_RACE) if player.bot else player.get_race(game.session.seed)
    return next(name for name, value in BOT_RACES.items() if value == race)


async def play_bot_game(setup: GameSetup, workspace: Workspace, listeners: Sequence[Any] = ()) -> PlayedGame:
    """Play a game whose outside bots are staged in `workspace`. `listeners` are for a first player that is a policy."""
    session = create_session(load_map(setup.map), setup.players[1], setup.seed, bool(setup.saved_results))
    game, decision_log, reports = ProxiedGame(session, setup.max_loops), DecisionLog(), [ClientReport(), ClientReport()]
    timeouts = Timeouts(exit=EXIT_TIMEOUT)
    if setup.bot_timeout:
        timeouts = Timeouts(setup.bot_timeout, setup.bot_timeout, min(setup.bot_timeout, EXIT_TIMEOUT))
    try:
        async with asyncio.TaskGroup() as clients:
            for owner, player in enumerate(setup.players):
                if player.bot:
                    proxy = LadderProxy(game, owner, player.bot.race, timeouts)
                    clients.create_task(_run_outside_bot(proxy, setup, workspace))
                elif player.policy:
                    from match.policy_client import run_policy  # python-sc2 takes half a second to import

                    proxy = LadderProxy(game, owner, player.race, Timeouts())
                    clients.create_task(run_policy(proxy, player.policy, () if owner else [decision_log, *listeners]))
                else:
                    continue
                reports[owner] = proxy.report
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    races = tuple(_get_race_name(player, game, owner) for owner, player in enumerate(setup.players))
    played = PlayedGame(game.get_result(0), session.loop, races, tuple(reports))
    if isinstance(session, RecordedSession) and session.started.is_set() and played.result in setup.saved_results:
        return played._replace(saved_game=session.recorder.finish(), decisions=decision_log.take_decisions())
    return played
