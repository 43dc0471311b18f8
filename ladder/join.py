"""Joins a match with the command line that the ladder passes. This needs only numpy and python-sc2."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import gc
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
from loguru import logger
from sc2.client import Client
from sc2.data import Race, Result
from sc2.player import Bot
from sc2.portconfig import Portconfig
from sc2.protocol import ProtocolError

from bot.policy import DEFAULT_POLICY, DEFAULT_POLICY_SPEC, Policy, load_policy
from bot.sc2_internals import join_and_play
from bot.zerg import Broodmind
from broodmind_core.gamedata.tables import MAX_GAME_LOOPS
from broodmind_core.utils.names import BUNDLED_PREFIX
from ladder.history import OpponentHistory

PROJECT_ROOT = Path(__file__).parents[1]
MANIFEST_NAME = "policies.json"  # in a zip: each label's policy file or built-in name, in order of preference
STEP_REPORT_PREFIX = "Step times: "
CONNECT_TIMEOUT = 45.0  # seconds
SAVE_INTERVAL = 1344  # game loops
MAX_LOGGED_ERRORS = 20


def _get_policy_spec(entry: str) -> str:
    return str(PROJECT_ROOT / entry) if entry.endswith(".npz") else BUNDLED_PREFIX + entry


def read_manifest() -> dict[str, str]:
    """Return the argument of `load_policy` for each policy label. Outside a zip there is only the default policy."""
    path = PROJECT_ROOT / MANIFEST_NAME
    if not path.is_file():
        return {DEFAULT_POLICY: DEFAULT_POLICY_SPEC}
    manifest = json.loads(path.read_bytes())
    return {label: _get_policy_spec(entry) for label, entry in manifest.items()}


class LadderBot(Broodmind):
    def __init__(self, label: str, policy: Policy, history: OpponentHistory) -> None:
        super().__init__(policy, history.match_id % 2**32, [self._record_decision])
        self.label, self.history, self.result = label, history, "unknown"
        self.decisions: list[tuple[np.ndarray, int]] = []
        self.step_seconds: list[float] = []
        self.error_count = self.last_save_loop = 0

    def _record_decision(self, _: Broodmind, observation: np.ndarray, action: int) -> None:
        self.decisions.append((observation, action))

    async def on_step(self, iteration: int) -> None:
        start_time = time.perf_counter()
        try:
            if iteration == 0:
                await self.chat_send(f"Tag:{self.label}", team_only=True)
            await super().on_step(iteration)
        except ProtocolError:
            raise
        except Exception:
            self.error_count += 1
            if self.error_count <= MAX_LOGGED_ERRORS:
                logger.exception(
                    f"on_step raised an exception at game loop {self.state.game_loop}. The game continues."
                )
        self.step_seconds.append(time.perf_counter() - start_time)
        if self.state.game_loop >= self.last_save_loop + SAVE_INTERVAL:
            self.last_save_loop = self.state.game_loop
            self.save_history()

    async def on_end(self, game_result: Result) -> None:
        await super().on_end(game_result)
        self.result = game_result.name.lower()

    def infer_result(self) -> str:
        """Return the result, or an estimate from the last state: the ladder may close the socket without a result."""
        if self.result != "unknown":
            return self.result
        if len(self.structures) <= 2 and self.supply_workers < 4:
            return "defeat"
        if self.state.game_loop > MAX_GAME_LOOPS - 100:
            return "tie"
        return "unknown"

    def save_history(self) -> None:
        if not self.decisions:
            return
        observations, actions = zip(*self.decisions, strict=True)
        result = self.infer_result()
        metadata = {"opponent": self.history.opponent_id[:40], "map": self.game_info.map_name}
        self.history.save_result(self.label, result)
        self.history.save_decisions(
            np.concatenate(observations), np.array(actions), self.policy.action_set, result, **metadata
        )


async def _connect_websocket(session: aiohttp.ClientSession, url: str) -> Any:
    async with asyncio.timeout(CONNECT_TIMEOUT):
        while True:
            with contextlib.suppress(aiohttp.ClientError):
                return await session.ws_connect(url, max_msg_size=0)
            await asyncio.sleep(0.2)


async def _play_match(bot: LadderBot, options: argparse.Namespace) -> None:
    ports = None
    if (port := options.StartPort) is not None:
        ports = Portconfig(server_ports=[port + 2, port + 3], player_ports=[[port + 4, port + 5]])
    url = f"ws://{options.LadderServer}:{options.GamePort}/sc2api"
    async with aiohttp.ClientSession() as session, await _connect_websocket(session, url) as socket:
        try:
            await join_and_play(Bot(Race.Zerg, bot, "Broodmind"), Client(socket), options.RealTime, ports)
        except (ProtocolError, ConnectionError, aiohttp.ClientError) as error:
            logger.info(f"The match ended with no result: {error}")


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description="Join a ladder match.")
    parser.add_argument("--GamePort", type=int, required=True)
    parser.add_argument("--StartPort", type=int)
    parser.add_argument("--LadderServer", default="127.0.0.1")
    parser.add_argument("--OpponentId", default="unknown")
    parser.add_argument("--RealTime", action="store_true")
    options, _ = parser.parse_known_args(arguments)
    history, manifest = OpponentHistory(Path("data"), options.OpponentId), read_manifest()
    label = history.select_policy(list(manifest))
    bot = LadderBot(label, load_policy(manifest[label]), history)
    gc.freeze()  # otherwise a full collection would traverse every imported module, in the middle of a step
    try:
        asyncio.run(_play_match(bot, options))
    except TimeoutError:
        sys.exit(f"No game answered at {options.LadderServer}:{options.GamePort} in {CONNECT_TIMEOUT:.0f} seconds.")
    finally:
        bot.save_history()
    step_seconds = bot.step_seconds or [0.0]
    report = {
        "mean_ms": 1000 * float(np.mean(step_seconds)),
        "worst_ms": 1000 * max(step_seconds),
        "errors": bot.error_count,
        "policy": label,
    }
    print(STEP_REPORT_PREFIX + json.dumps(report), flush=True)
