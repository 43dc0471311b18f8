"""`ladder check`: starts a bot's zip as the ladder does, and plays a whole simulated game against it."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from broodmind_core.gamedata.tables import MAX_GAME_LOOPS
from broodmind_core.utils.errors import UserError
from ladder.compatibility import check_compatibility
from ladder.join import STEP_REPORT_PREFIX
from ladder.report import CheckReport
from maps.catalog import load_melee_map
from match.archives import extract_bot_zip, open_zip
from match.bot_game import create_session, get_opponent_id
from match.bot_log import find_crash_cause, split_log_lines
from match.bot_process import run_bot_process
from match.opponents import Opponent
from match.outside_bot import ENTRY_POINT, find_interpreter
from match.proxy import LadderProxy, ProxiedGame, Timeouts

IMPORT_FILTER_DIRECTORY = Path(__file__).with_name("image")
INHERITED_VARIABLES = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "HOME", "USERPROFILE")


@contextlib.contextmanager
def extract_bot(content: bytes, name: str) -> Iterator[Path]:
    """Validate the zip `content`, and yield a temporary directory with its files. Error messages call it `name`."""
    with open_zip(content, name) as archive, tempfile.TemporaryDirectory() as directory:
        extract_bot_zip(archive, name, Path(directory))
        check_compatibility(archive, name)
        yield Path(directory)


def _parse_step_report(lines: list[str]) -> dict[str, Any]:
    """Return the error count and the policy label that a Broodmind bot prints on exit. Other bots print neither."""
    for line in reversed(lines):
        if line.startswith(STEP_REPORT_PREFIX):
            try:
                report = json.loads(line.removeprefix(STEP_REPORT_PREFIX))
                return {"errors": int(report["errors"]), "policy": str(report["policy"])}
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                continue
    return {}


def _create_report(proxy: LadderProxy, zip_size: int) -> CheckReport:
    client, log_lines = proxy.report, split_log_lines(proxy.report.log)
    report = CheckReport(
        size=zip_size,
        start_up=client.startup_seconds,
        longest_silence=client.longest_silence,
        exit_seconds=client.exit_seconds,
        exit_status=client.exit_status,
        result=None if client.failure or client.has_resigned else proxy.game.get_result(0),
        loops=proxy.game.session.loop,
        tags=client.tags,
        faults=[*client.violations, *filter(None, [client.failure])],
        peak_memory=client.peak_memory,
    )
    if client.step_times:
        report.steps = {"mean_ms": client.step_times.mean_ms, "worst_ms": client.step_times.worst_ms}
    report.steps |= _parse_step_report(log_lines)
    if client.has_resigned and not client.failure:
        report.add_fault(f"The bot resigned at game loop {report.loops}, before the game was over.")
    report.check_limits()
    if report.has_crashed:
        report.faults += [f"From its output: {line}" for line in find_crash_cause(log_lines)]
    return report


async def check_bot(
    directory: Path,
    zip_size: int,
    opponent: Opponent,
    map_name: str,
    seed: int = 0,
    python: str = sys.executable,
    max_loops: int = MAX_GAME_LOOPS,
) -> CheckReport:
    """Play one game with the bot in `directory`, which may hold its data from earlier matches."""
    if opponent.policy:
        raise UserError(f"{opponent.name} is a policy. `ladder check` plays against a level or an opponent file.")
    command = [find_interpreter(python), ENTRY_POINT]
    environment = {name: value for name, value in os.environ.items() if name.upper() in INHERITED_VARIABLES}
    environment["PYTHONPATH"] = str(IMPORT_FILTER_DIRECTORY)
    game = ProxiedGame(create_session(load_melee_map(map_name), opponent, seed), max_loops)
    proxy = LadderProxy(game, owner=0, race=0, timeouts=Timeouts())
    await run_bot_process(proxy, command, directory, environment, get_opponent_id(opponent))
    report = _create_report(proxy, zip_size)
    if report.faults:
        with tempfile.NamedTemporaryFile(prefix="broodmind-check-", suffix=".log", delete=False) as log_file:
            log_file.write(proxy.report.log)
        report.log = log_file.name
    return report
