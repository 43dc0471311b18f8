"""Game backends: the simulator, reached by URL, or a StarCraft II process."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
from loguru import logger
from sc2.controller import Controller

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.names import find_name
from maps.catalog import DEFAULT_MAP, load_map, load_melee_map
from match.installation import WSL2_FIX, Installation, find_installation, get_network_problem
from match.launcher import launch_game
from match.state_recording import RecordedSession
from sim.games import PlayerConfig
from sim.server.session import GameSession
from sim.server.websocket import Server, get_server_url


@dataclass
class GameBackend:
    """Where games are played. `installation` is None for the simulator."""

    installation: Installation | None
    map: str  # a simulator map's name, or a map file's path
    fallback_reason: str = ""  # why the simulator was selected although the game is installed
    opponent: PlayerConfig | None = None  # replaces the computer player in the simulator's next game
    session_factory: Callable[[Any], GameSession] | None = None  # creates the simulator's session for a minigame
    on_game_end: Callable[[RecordedSession], None] | None = None  # if set, the simulator records its melee games

    @property
    def name(self) -> str:
        return "sc2" if self.installation else "sim"

    @property
    def is_simulated(self) -> bool:
        return not self.installation or self.installation.is_simulator

    @property
    def map_name(self) -> str:
        if self.installation or self.session_factory:
            return Path(self.map).stem
        return load_map(self.map).name

    def create_session(self, request: Any) -> GameSession:
        if self.session_factory:
            return self.session_factory(request)
        if self.on_game_end:
            return RecordedSession(load_map(self.map), request, self.opponent, self.on_game_end)
        return GameSession(load_map(self.map), request, self.opponent)

    def open(self) -> contextlib.AbstractAsyncContextManager[Controller]:
        logger.disable("sc2")  # python-sc2 logs to standard output
        return launch_game() if self.installation else _connect_to_simulator(self)


@contextlib.asynccontextmanager
async def _connect_to_simulator(backend: GameBackend) -> AsyncIterator[Controller]:
    async with Server(backend.create_session).serve() as port, aiohttp.ClientSession() as session:
        async with session.ws_connect(get_server_url(port)) as socket:
            yield Controller(socket, None)


def _is_simulator_map(map_name: str) -> bool:
    with contextlib.suppress(UserError):
        return bool(load_map(map_name))
    return False


def _get_fallback_reason(installation: Installation, map_name: str | None, needs_simulator: bool) -> str:
    """Return why `--game auto` selects the simulator instead of `installation`, or "" if it does not."""
    if needs_simulator:
        return "Only the simulator can play this opponent."
    if map_name and not find_name(map_name, installation.list_maps()) and _is_simulator_map(map_name):
        return f"StarCraft II has no map {map_name}."
    if not map_name and not installation.list_melee_maps():
        return installation.describe_missing_maps()
    if not map_name and (problem := get_network_problem()):
        return f"{problem} {WSL2_FIX}"
    return ""


def select_backend(game: str, map_name: str | None, needs_simulator: bool = False) -> GameBackend:
    """`game` is auto, sim or sc2. Auto selects the installed game if that can play the map and the opponent."""
    installation = None if game == "sim" else find_installation(required=game == "sc2")
    fallback_reason = ""
    if installation and game == "auto":
        fallback_reason = _get_fallback_reason(installation, map_name, needs_simulator)
    if installation and not fallback_reason:
        if needs_simulator:
            raise UserError("StarCraft II has only its own ten levels. Play this opponent with --game sim.")
        return GameBackend(installation, str(installation.find_map(map_name)))
    load_melee_map(map_name or DEFAULT_MAP)
    return GameBackend(None, map_name or DEFAULT_MAP, fallback_reason)
