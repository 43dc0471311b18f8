"""Launching a StarCraft II process, and stopping it."""

import asyncio
import contextlib
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any

import psutil
from sc2.controller import Controller

from bot.sc2_internals import GameProcess
from broodmind_core.utils.errors import UserError
from match.installation import WSL2_FIX, get_network_problem

POLL_INTERVAL = 0.1  # seconds


class GameDisconnectedError(UserError):
    """The game's process or its connection was lost, so the game has no result."""


@contextlib.contextmanager
def _redirect_stdout_descriptor() -> Iterator[None]:
    """Point file descriptor 1 at standard error, so that a child process cannot write among the results."""
    sys.stdout.flush()
    saved_descriptor = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved_descriptor, 1)
        os.close(saved_descriptor)


async def _wait_for_connection(game: GameProcess, process: subprocess.Popen[Any]) -> Controller:
    """Connect to `game`, or fail as soon as `process` does. Wine's and WSL's launchers exit early, with status 0."""
    advice = "Start it once manually, or use --game sim."
    connection = asyncio.create_task(game.connect())
    try:
        while not connection.done():
            if exit_status := process.poll():
                raise GameDisconnectedError(
                    f"StarCraft II stopped before it was ready (exit status {exit_status}). {advice}"
                )
            await asyncio.wait([connection], timeout=POLL_INTERVAL)
        if error := connection.exception():
            raise GameDisconnectedError(f"StarCraft II accepted no connection at {game.url} ({error!r}). {advice}")
        return connection.result()
    finally:
        connection.cancel()


def _kill_detached_game(game: GameProcess) -> None:
    """Kill the process that `wine start` detached, which the unique `-tempDir` argument of `game` identifies."""
    for process in psutil.process_iter(["cmdline"]):
        if str(game.temporary_directory) in (process.info["cmdline"] or ()):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@contextlib.asynccontextmanager
async def launch_game() -> AsyncIterator[Controller]:
    """Run the installed game for the duration of the block."""
    if problem := get_network_problem():
        raise UserError(f"{problem} {WSL2_FIX}")
    game = GameProcess()
    try:
        try:
            with _redirect_stdout_descriptor():
                process = game.launch()
        except OSError as error:
            raise UserError(f"StarCraft II could not be started: {error}. Check SC2PATH.") from None
        yield await _wait_for_connection(game, process)
    finally:
        if "WINE" in os.environ:  # python-sc2 then launches through `wine start`
            _kill_detached_game(game)
        await game.close()
