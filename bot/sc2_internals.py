"""All use of python-sc2's private members. `tests/bot/test_sc2_internals.py` checks each against the library."""

from __future__ import annotations

import operator
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sc2 import paths
from sc2.bot_ai import BotAI
from sc2.client import Client
from sc2.controller import Controller
from sc2.data import Result
from sc2.game_data import AbilityData, GameData
from sc2.ids.ability_id import AbilityId
from sc2.main import _play_game
from sc2.player import Bot
from sc2.portconfig import Portconfig
from sc2.protocol import Protocol
from sc2.sc2process import SC2Process

WSL_PLATFORMS = ("WSL1", "WSL2")
TERMINATE_TIMEOUT = 2.0  # seconds


async def send_request(connection: Protocol, **request: Any) -> Any:
    """Send one request through a `Client` or `Controller`, and return the `Response`.

    The keyword is the name of a field of `sc2api_pb2.Request`.
    """
    return await connection._execute(**request)


def create_client(controller: Controller) -> Client:
    """Return a `Client` that shares the websocket of `controller`."""
    return Client(controller._ws)


async def join_and_play(
    player: Bot,
    client: Client,
    realtime: bool = False,
    portconfig: Portconfig | None = None,
    game_time_limit: float | None = None,
) -> Result:
    """Join the created game and step `player` until it ends. Reaching `game_time_limit` (game seconds) is a tie."""
    return await _play_game(player, client, realtime, portconfig, game_time_limit)


async def advance_steps(bot: BotAI, loops: int) -> None:
    """Submit the actions of `bot`, step the game by `loops`, and update `bot`, from inside its `on_step`."""
    await bot._advance_steps(loops)


class GameProcess:
    """An `SC2Process`, used without its context manager, which replaces the SIGINT handler and stops other games."""

    def __init__(self) -> None:
        self._game = SC2Process()

    @property
    def url(self) -> str:
        return self._game.ws_url

    @property
    def temporary_directory(self) -> Path:
        """The value of the game's `-tempDir` argument, which is unique to this process."""
        return Path(self._game._tmp_dir)

    def launch(self) -> subprocess.Popen[Any]:
        self._game._process = self._game._launch()
        return self._game._process

    async def connect(self) -> Controller:
        """Wait for the game's websocket. python-sc2 raises TimeoutError after 180 attempts, one per second."""
        return Controller(await self._game._connect(), self._game)

    async def close(self) -> None:
        """Stop the process, and release its port, temporary directory and connection."""
        process = self._game._process
        if process and paths.PF not in WSL_PLATFORMS:  # on WSL, `_clean` stops the Windows process by its id
            process.terminate()
            try:
                process.wait(TERMINATE_TIMEOUT)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            self._game._process = None  # otherwise `_clean` runs `wineserver -k`, which stops all Wine programs
        self._game._clean(verbose=False)
        await self._game._close_connection()


get_proto: Callable[[Any], Any] = operator.attrgetter("_proto")  # the protocol message behind a python-sc2 object


def register_ability(game_data: GameData, ability: Any) -> AbilityId:
    """Return an `AbilityId` for the `AbilityData` message `ability`, and let units' orders refer to it.

    python-sc2's enum holds the ids of one patch, and maps any other to NULL_NULL.
    """
    game_data.abilities[ability.ability_id] = AbilityData(game_data, ability)
    if AbilityId(ability.ability_id).value == ability.ability_id:
        return AbilityId(ability.ability_id)
    member = object.__new__(AbilityId)
    member._name_, member._value_ = ability.link_name, ability.ability_id
    return member


class FilteredBotAI(BotAI):
    """A `BotAI` that can edit each observation before python-sc2 parses it."""

    def filter_observation(self, raw: Any) -> None:
        """Edit the `ObservationRaw` in place."""

    def _prepare_start(self, client: Client, *args: Any, **options: Any) -> None:
        get_observation = client.observation

        async def get_filtered_observation(*arguments: Any) -> Any:
            response = await get_observation(*arguments)
            self.filter_observation(response.observation.observation.raw_data)
            return response

        client.observation = get_filtered_observation
        super()._prepare_start(client, *args, **options)
