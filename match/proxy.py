"""A websocket proxy between each client and the simulator. It applies the ladder's rules, and times the client."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NoReturn

from aiohttp import web
from google.protobuf.message import DecodeError
from s2clientprotocol import common_pb2
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.utils.errors import UserError
from sim.engine.results import GameResult
from sim.server.connection import Connection
from sim.server.session import GameSession
from sim.server.websocket import LOOPBACK, listen

STARTUP_TIMEOUT, REQUEST_TIMEOUT, EXIT_TIMEOUT = 50.0, 30.0, 60.0  # the ladder's limits, in seconds
REQUEST_TIMEOUTS_PER_STEP = 4  # limits a client that keeps sending requests, but never steps
PROXY_PORTS = range(10001, 20001, 10)  # as on the ladder, the next five ports differ only in the last digit
MAX_TAGS = 100


@dataclass(frozen=True)
class Timeouts:
    """Seconds that a client may take to join, to send its next request, and to exit after the game."""

    startup: float = STARTUP_TIMEOUT
    request: float = REQUEST_TIMEOUT
    exit: float = EXIT_TIMEOUT


@dataclass(frozen=True)
class StepTimes:
    count: int
    mean_ms: float
    worst_ms: float


@dataclass
class ClientReport:
    failure: str | None = None  # why the client forfeited the game, unless it resigned
    has_resigned: bool = False
    startup_seconds: float | None = None  # until it asked to join
    longest_silence: float = 0.0  # the most seconds between a response and the next request
    step_times: StepTimes | None = None
    tags: list[str] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)  # what the ladder's proxy would refuse
    exit_seconds: float = 0.0
    exit_status: int | None = None  # None if the process was killed
    peak_memory: int = 0  # bytes
    log: bytes = b""


class ProxiedGame:
    """The state that the proxies of one game share. The clients are the session's first players.

    The clients take turns, so that a game uses one core, and one client's step time never includes the other's.
    """

    def __init__(self, session: GameSession, max_loops: int) -> None:
        self.session, self.max_loops, self.turn = session, max_loops, asyncio.Lock()
        self.startup_events = [asyncio.Event() for _ in session.clients]  # the client asked to join, or failed
        self.failed_starters: set[int] = set()
        self.has_reached_limit = False

    @property
    def is_over(self) -> bool:
        return bool(self.failed_starters) or self.session.is_over

    def get_result(self, owner: int) -> str:
        if self.failed_starters:
            return "defeat" if owner in self.failed_starters else "victory"
        return GameResult(self.session.game["players"]["result"][owner]).name.lower()

    async def wait_to_join(self, owner: int) -> bool:
        """Return whether all clients have started. The session assigns players in the order of joining."""
        self.startup_events[owner].set()
        for event in self.startup_events:
            await event.wait()
        while not self.failed_starters and len(self.session.joined) < owner:
            await asyncio.sleep(0)
        return not self.failed_starters

    def apply_time_limit(self) -> None:
        if self.session.loop >= self.max_loops and not self.is_over:
            self.has_reached_limit = self.session.game["over"] = True
            self.session.game["players"]["result"] = GameResult.TIE

    async def forfeit(self, owner: int) -> None:
        if self.session.started.is_set():
            await self.session.end(owner)
        else:
            self.failed_starters.add(owner)
            self.startup_events[owner].set()


def _refuse_new_game(_: Any) -> NoReturn:
    raise UserError("A bot cannot create a game during a match.")


class LadderProxy:
    def __init__(self, game: ProxiedGame, owner: int, race: int, timeouts: Timeouts) -> None:
        """`race` replaces the race in the client's join request, unless it is 0."""
        self.game, self.owner, self.race, self.timeouts = game, owner, race, timeouts
        self.report, self.port, self.is_connected, self.finished = ClientReport(), 0, False, asyncio.Event()
        self._connection, self._has_turn = Connection(_refuse_new_game, game.session), False
        self.start_time = self._step_start_time = perf_counter()
        # The client's own time between step requests: the sum of the delays from each response to the next request.
        self._step_seconds = [0.0]
        self._simulator_error: Exception | None = None

    @contextlib.asynccontextmanager
    async def serve(self) -> AsyncIterator[None]:
        """Listen on `port` for the block. An exception of the simulator is raised, and not blamed on the client."""
        async with contextlib.AsyncExitStack() as stack:
            for port in PROXY_PORTS:
                with contextlib.suppress(OSError):
                    self.port = await stack.enter_async_context(listen(port, self._handle_connection))
                    break
            else:
                raise UserError(f"No port from {PROXY_PORTS[0]} to {PROXY_PORTS[-1]} is free on {LOOPBACK}.")
            self.start_time = perf_counter()
            yield
        if self._simulator_error:
            raise self._simulator_error

    async def finish(self, failure: str) -> None:
        """End the client's part in the game. If its result is undecided, it forfeits with the reason `failure`."""
        if self.finished.is_set():
            return
        self.finished.set()
        if not self.game.is_over or self.report.startup_seconds is None:
            self.report.failure = failure
            await self.game.forfeit(self.owner)
        self._release_turn()
        if seconds := self._step_seconds[1:-1]:  # the first step includes `on_start`, and the last is unfinished
            self.report.step_times = StepTimes(len(seconds), 1000 * sum(seconds) / len(seconds), 1000 * max(seconds))

    def _release_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self.game.turn.release()

    def _add_violation(self, message: str) -> None:
        if message not in self.report.violations:
            self.report.violations.append(message)

    def _inspect_request(self, request: api.Request, delay: float) -> None:
        report, request_type = self.report, request.WhichOneof("request")
        report.longest_silence = max(report.longest_silence, delay)
        self._step_seconds[-1] += delay
        if request_type == "step":
            self._step_seconds.append(0.0)
        if report.startup_seconds is None and request_type == "join_game":
            report.startup_seconds, ports = perf_counter() - self.start_time, request.join_game.client_ports
            if not ports or ports[0].base_port // 10 != self.port // 10:
                self._add_violation("The bot's ports are not derived from --StartPort, so the ladder would refuse it.")
        elif report.startup_seconds is None and request_type != "ping":
            self._add_violation(f"The bot sent a {request_type} request before join_game, which fails a match.")
        messages = [action.action_chat.message for action in request.action.actions]
        report.tags += [message.removeprefix("Tag:") for message in messages if message.startswith("Tag:")]
        del report.tags[MAX_TAGS:]

    async def _forward_between_turns(self, request: api.Request) -> bytes:
        self._release_turn()
        response = await self._connection.respond(request.SerializeToString())
        self.game.apply_time_limit()
        if not self.game.is_over:
            self._has_turn, self._step_start_time = await self.game.turn.acquire(), perf_counter()
        return response

    async def _forward_request(self, request: api.Request) -> bytes | None:
        """Return the response, or None if the game cannot start."""
        game, status = self.game, self._connection.status
        match request.WhichOneof("request"):
            case "debug":  # the ladder reports success, and drops it
                return api.Response(id=request.id, debug={}, status=status).SerializeToString()
            case "restart_game":
                error = "A match cannot be restarted."
                return api.Response(id=request.id, error=[error], status=status).SerializeToString()
            case "join_game" if status == api.init_game:
                if not await game.wait_to_join(self.owner):
                    return None
                request.join_game.race = self.race or request.join_game.race or common_pb2.Random
                response = await self._forward_between_turns(request)
                return response if self._connection.status == api.in_game else None
            case "step" if status == api.in_game and not game.is_over:
                request.step.count = min(request.step.count, game.max_loops - game.session.loop)
                return await self._forward_between_turns(request)
            case "leave_game" | "quit" if status == api.in_game and not game.is_over:
                self.report.has_resigned = True
            case "observation":
                request.observation.ClearField("disable_fog")
        return await self._connection.respond(request.SerializeToString())

    async def _relay_requests(self, socket: web.WebSocketResponse) -> str:
        """Relay until the client's part in the game ends. Return the reason."""
        response, step_timeout = None, REQUEST_TIMEOUTS_PER_STEP * self.timeouts.request
        while not self.finished.is_set():
            if self.game.is_over:
                self._release_turn()
            response_time = perf_counter()
            if self._has_turn and response_time - self._step_start_time > step_timeout:
                return f"The bot did not finish a step within {step_timeout:g} seconds."
            try:
                async with asyncio.timeout(self.timeouts.request if response else self.timeouts.startup):
                    if response:
                        await socket.send_bytes(response)
                    if self.game.has_reached_limit:  # the ladder closes the socket, and sends no result
                        break
                    message = (await socket.receive()).data
            except TimeoutError:
                self.report.longest_silence = perf_counter() - response_time
                return f"The bot sent no request for over {self.timeouts.request:g} seconds."
            except ConnectionError:
                break
            if not isinstance(message, bytes):
                break
            try:
                request = api.Request.FromString(message)
            except DecodeError:
                return "The bot sent a message that is not a protocol Request."
            self._inspect_request(request, perf_counter() - response_time)
            if not (response := await self._forward_request(request)):
                return "The game refused the bot's join request."
        return f"The bot left at game loop {self.game.session.loop}, before the game was over."

    async def _handle_connection(self, socket: web.WebSocketResponse) -> None:
        if self.is_connected:  # as on the ladder, a client has one connection
            return
        self.is_connected, reason = True, "The simulator failed."
        try:
            reason = await self._relay_requests(socket)
        except Exception as error:
            self._simulator_error = error
        finally:
            await self.finish(reason)
            self._release_turn()  # the turn may have been acquired after an earlier `finish`
