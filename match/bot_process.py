"""Running an outside bot's process as a client of a proxied game."""

import asyncio
import contextlib
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter

import psutil

from match.bot_log import BoundedLog
from match.processes import run_process
from match.proxy import LadderProxy
from sim.server.websocket import LOOPBACK

POLL_INTERVAL = 0.05  # seconds
FAILURE_EXIT_TIMEOUT = 2.0  # seconds in which a bot that has forfeited can still write its traceback
PYTHON_VARIABLES = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}


async def _supervise_process(process: subprocess.Popen[bytes], proxy: LadderProxy) -> None:
    """Return when the process has exited after its part in the game, or when a timeout has expired."""
    report, timeouts = proxy.report, proxy.timeouts
    while not proxy.finished.is_set() and not (proxy.game.is_over and report.startup_seconds is not None):
        if not proxy.is_connected and process.poll() is not None:
            await proxy.finish("The bot exited before it joined the game.")
        elif report.startup_seconds is None and perf_counter() - proxy.start_time > timeouts.startup:
            await proxy.finish(f"The bot did not join the game within {timeouts.startup:g} seconds.")
        with contextlib.suppress(psutil.Error):
            report.peak_memory = max(report.peak_memory, psutil.Process(process.pid).memory_info().rss)
        await asyncio.sleep(POLL_INTERVAL)
    end_time, exit_timeout = perf_counter(), timeouts.exit
    if report.failure or proxy.game.failed_starters:
        exit_timeout = min(exit_timeout, FAILURE_EXIT_TIMEOUT)
    while process.poll() is None and perf_counter() - end_time < exit_timeout:
        await asyncio.sleep(POLL_INTERVAL)
    report.exit_seconds, report.exit_status = perf_counter() - end_time, process.returncode
    await proxy.finish("")  # the game is over, or the bot has already forfeited
    if report.has_resigned and report.exit_status:
        report.failure = f"The bot resigned at game loop {proxy.game.session.loop}, and exited with an error."


async def run_bot_process(
    proxy: LadderProxy,
    command: Sequence[str],
    directory: Path,
    environment: Mapping[str, str],
    opponent_id: str,
    marker_prefix: str = "",
) -> None:
    """Start `command` with the ladder's arguments, and run it through one game. This fills `proxy.report`."""
    async with proxy.serve():
        port, log = str(proxy.port), BoundedLog()
        arguments = ["--GamePort", port, "--LadderServer", LOOPBACK, "--StartPort", port, "--OpponentId", opponent_id]
        environment = {**environment, **PYTHON_VARIABLES}
        with run_process([*command, *arguments], directory, environment, log, marker_prefix) as process:
            await _supervise_process(process, proxy)
        proxy.report.log = log.get_content()
