"""A step interface to a BotAI that runs on its own thread and game process."""

import asyncio
import queue
import threading
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sc2.bot_ai import BotAI

from learning.evaluation import MAX_RESTARTS
from match.backends import GameBackend
from match.launcher import GameDisconnectedError

RESPONSE_TIMEOUT = 300.0  # seconds to wait for a game's response, including its launch


class _Interrupted(BaseException):
    """Aborts the bot's current game. `args[0]` is the next game's seed, or None to stop."""


class RemoteGame(ABC):
    bot: BotAI

    def __init__(self, backend: GameBackend) -> None:
        self.backend = backend
        self.commands: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self.results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    # Called on the bot's thread.

    @abstractmethod
    async def play(self, game: Any, seed: int) -> Any:
        """Play one game with `self.bot`, which calls `request_action`, and return its result."""

    def request_action(self, observation: np.ndarray) -> int:
        self.results.put(observation)
        command, value = self.commands.get()
        if command != "act":
            raise _Interrupted(value)
        return int(value)

    async def _play_from(self, seed: int | None) -> None:
        async with self.backend.open() as game:
            while seed is not None:
                try:
                    self.results.put(await self.play(game, seed))
                    seed = self.commands.get()[1]
                except _Interrupted as interruption:
                    if (seed := interruption.args[0]) is not None:
                        await self.bot.client.leave()

    def _run(self) -> None:
        while (seed := self.commands.get()[1]) is not None:
            try:
                return asyncio.run(self._play_from(seed))
            except Exception as error:
                self.results.put(error)

    # Called on the learner's thread.

    def send_action(self, action: int) -> None:
        self.commands.put(("act", action))

    def receive_result(self) -> Any:
        """Return the next observation, the game's result if it ended, or None if its process died."""
        try:
            result = self.results.get(timeout=RESPONSE_TIMEOUT)
        except queue.Empty:
            raise GameDisconnectedError(f"The game has not responded for {RESPONSE_TIMEOUT:.0f} seconds.") from None
        if isinstance(result, GameDisconnectedError | ConnectionError):
            return None
        if isinstance(result, Exception):
            raise result
        return result

    def start(self, seed: int) -> np.ndarray:
        """Start a game, relaunching the process if it has died, and return the first observation."""
        for attempt in range(MAX_RESTARTS + 1):
            self.commands.put(("start", seed + attempt))
            if isinstance(result := self.receive_result(), np.ndarray):
                return result
        raise GameDisconnectedError(
            "The game process keeps exiting before the first decision. Run `doctor`, or use --game sim."
        )

    def close(self) -> None:
        self.commands.put(("stop", None))
        self.thread.join(10)
