"""Playing games with the BotAI."""

import contextlib
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
from sc2.bot_ai import BotAI
from sc2.client import Client
from sc2.controller import Controller
from sc2.data import AIBuild, CreateGameError, Difficulty, Race
from sc2.maps import Map
from sc2.player import Bot, Computer
from sc2.protocol import ConnectionAlreadyClosedError, ProtocolError

from bot.policy import Policy
from bot.sc2_internals import create_client, join_and_play, send_request
from bot.zerg import Broodmind, Listener
from broodmind_core.gamedata.levels import BUILDS, LEVELS
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND, MAX_GAME_LOOPS, RACE_NAMES
from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from match.backends import GameBackend
from match.launcher import GameDisconnectedError
from match.opponents import Opponent, get_game_seed


@dataclass(frozen=True)
class GameOutcome:
    """The fields are the keys of `--vs OPPONENT --json`."""

    game: str  # sim or sc2
    simulated: bool
    result: str
    loops: int
    policy: str
    opponent: str
    race: str
    map: str
    seed: int
    seconds: float
    replay: str | None


@contextlib.contextmanager
def translate_connection_errors() -> Iterator[None]:
    """Convert the errors of a lost connection to `GameDisconnectedError`."""
    try:
        yield
    except (ConnectionAlreadyClosedError, ConnectionError, aiohttp.ClientError) as error:
        raise GameDisconnectedError(
            "The game closed its connection before the match ended, so there is no result. Try again; "
            "if StarCraft II keeps crashing, try another map, or use --game sim."
        ) from error


async def create_game(controller: Controller, backend: GameBackend, players: list[Any], seed: int) -> Client:
    """Create a game on the map of `backend`, and return a client that has not joined it yet."""
    game_map = Map(Path("map"))  # the simulator takes its map from `backend`, and ignores the path
    if backend.installation:
        # python-sc2 sends `relative_path`, and its constructor would strip the map directory from an absolute path.
        game_map.path = game_map.relative_path = backend.installation.get_request_path(Path(backend.map))
    try:
        response = (await controller.create_game(game_map, players, realtime=False, random_seed=seed)).create_game
    except ConnectionAlreadyClosedError:
        raise
    except ProtocolError as error:
        cause = str(error)
    else:
        if not response.HasField("error"):
            return create_client(controller)
        cause = f"{CreateGameError(response.error).name} {response.error_details}".strip()
    requested_map = game_map.relative_path if backend.installation else backend.map
    raise UserError(f"The game could not be created on the map {requested_map} ({cause}). Try another --map.")


async def _save_replay(client: Client, backend: GameBackend, seed: int) -> str | None:
    """Save the replay in the installation's directory. Return its path, or None if there is no replay."""
    if backend.installation:
        file_name = f"{time.strftime('%Y%m%d-%H%M%S')}-{seed}.SC2Replay"
        path = backend.installation.directory / "Replays" / "Broodmind" / file_name
        with contextlib.suppress(ProtocolError, OSError):  # the game records no replay, or the directory is read-only
            files.write_atomic(path, (await send_request(client, save_replay={})).save_replay.data)
            return str(path)
    return None


async def play_game(
    controller: Controller,
    backend: GameBackend,
    bot: BotAI,
    opponent: Opponent,
    seed: int,
    max_loops: int = MAX_GAME_LOOPS,
) -> GameOutcome:
    if opponent.policy:
        raise UserError(f"{opponent.name} is a policy. Only `evaluate`, `tournament` and `train` can play against one.")
    race, start_time = opponent.get_race(seed), time.perf_counter()
    backend.opponent = None if opponent.is_level else opponent.create_player_config(seed)
    difficulty = Difficulty(LEVELS.get(opponent.name, 1))
    players = [Bot(Race.Zerg, bot, "Broodmind"), Computer(Race(race), difficulty, AIBuild(BUILDS[opponent.build]))]
    with translate_connection_errors():
        client = await create_game(controller, backend, players, seed)
        result = await join_and_play(players[0], client, game_time_limit=max_loops / LOOPS_PER_SECOND)
        if not hasattr(bot, "agent") and isinstance(bot, Broodmind):
            raise UserError(f"The bot could not start on {backend.map_name}. It needs a melee map; try another --map.")
        replay = await _save_replay(client, backend, seed)
        await client.leave()
    return GameOutcome(
        game=backend.name,
        simulated=backend.is_simulated,
        result=result.name.lower(),
        loops=bot.state.game_loop,
        policy=bot.policy.name if isinstance(bot, Broodmind) else type(bot).__name__,
        opponent=opponent.name,
        race=RACE_NAMES[race],
        map=backend.map_name,
        seed=seed,
        seconds=round(time.perf_counter() - start_time, 2),
        replay=replay,
    )


async def play_games(
    backend: GameBackend,
    policy: Policy,
    opponent: Opponent,
    game_count: int,
    seed: int,
    listeners: Sequence[Listener] = (),
    max_loops: int = MAX_GAME_LOOPS,
) -> AsyncGenerator[GameOutcome]:
    """Play `game_count` games in one game process, each with a new bot."""
    async with backend.open() as controller:
        for game_index in range(game_count):
            game_seed = get_game_seed(seed, game_index, game_count)
            bot = Broodmind(policy, game_seed, listeners)
            yield await play_game(controller, backend, bot, opponent, game_seed, max_loops)
