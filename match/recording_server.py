"""Servers for a user's own client, which save each melee game for `watch`."""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import RACE_NAMES
from broodmind_core.utils import files
from maps.terrain import Terrain
from match.processes import create_marker
from match.state_recording import SAVED_GAME_SUFFIX, RecordedSession, compress_saved_game
from sim.engine.results import GameResult
from sim.server import installation
from sim.server.session import GameSession
from sim.server.websocket import Server, get_server_url

SAVED_GAME_DIRECTORY = "SavedGames"  # in an installation
_LEVEL_NAMES = {value: name for name, value in LEVELS.items()}


def _get_player_name(session: GameSession, owner: int) -> str:
    if owner >= len(session.players):
        return "nobody"
    player = session.players[owner]
    return (
        _LEVEL_NAMES[player.difficulty] if player.type == api.Computer else player.player_name or f"Player {owner + 1}"
    )


def save_session(session: RecordedSession, directory: Path) -> Path:
    """Write the session's finished game to a new file in `directory`, and return its path."""
    players = session.game["players"]
    content = compress_saved_game(
        session.recorder.finish(),
        policy=_get_player_name(session, 0),
        opponent=_get_player_name(session, 1),
        race=RACE_NAMES[players["race"][1]],
        result=GameResult(players["result"][0]).name.lower(),
        loops=session.loop,
        seed=session.seed,
        simulated=True,
    )
    path = directory / (create_marker(time.strftime("%Y%m%d-%H%M%S-")) + SAVED_GAME_SUFFIX)
    files.write_atomic(path, content)
    return path


async def serve_map(terrain: Terrain, port: int, directory: Path | None, notify: Callable[[str], None]) -> None:
    """Serve games on `terrain` until a client sends `quit`, and save them in `directory` if it is given."""

    def save_game(session: RecordedSession) -> None:
        assert directory
        notify(f"Saved {save_session(session, directory)}")

    create_session: Any = functools.partial(RecordedSession, on_game_end=save_game) if directory else GameSession
    server = Server(functools.partial(create_session, terrain))
    async with server.serve(port) as port:
        notify(f"Simulating {terrain.name} at {get_server_url(port)}. Press Ctrl-C to stop.")
        await server.quit_requested.wait()


def _create_installed_session(directory: Path, setup: Any) -> GameSession:
    session = installation.create_session(directory, setup)
    if type(session) is not GameSession:  # a minigame
        return session
    save_game = functools.partial(save_session, directory=directory / SAVED_GAME_DIRECTORY)
    return RecordedSession(session.terrain, setup, on_game_end=save_game)


def main() -> None:
    """Run the executable of an installation that was made with `--save-games`."""
    installation.main(_create_installed_session)
