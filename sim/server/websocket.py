"""The websocket server. It listens on loopback only.

In a two-bot game each bot connects to its own server, as with the real game. The host, which created the game, also
listens on the join request's server port. The guest relays its client's requests to that port.

When either bot's `quit` is answered, python-sc2 kills both servers. So the guest's departure, and the host's `quit`,
are answered only once the other bot has left too.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

import aiohttp
from aiohttp import web
from google.protobuf.message import DecodeError
from s2clientprotocol import sc2api_pb2 as api

from sim.server.connection import JOIN_TIMEOUT, Connection, SessionFactory

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 64 * 2**20  # a request may hold a whole map file
DEPARTURE_TIMEOUT = 5.0  # seconds for which a client that leaves a two-bot game waits for the other to leave


def get_server_url(port: int) -> str:
    return f"ws://{LOOPBACK}:{port}/sc2api"


@contextlib.asynccontextmanager
async def listen(
    port: int, handle_connection: Callable[[web.WebSocketResponse], Awaitable[None]]
) -> AsyncIterator[int]:
    async def accept(request: web.Request) -> web.StreamResponse:
        if "Origin" in request.headers and request.headers["Origin"].split("//")[-1] != request.host:
            raise web.HTTPForbidden(text="Web pages may not use the simulator.")
        # pysc2 sends its binary messages in text frames.
        socket = web.WebSocketResponse(decode_text=False, compress=False, max_msg_size=MAX_REQUEST_BYTES)
        await socket.prepare(request)
        with contextlib.suppress(ConnectionError):
            await handle_connection(socket)  # type: ignore[arg-type]
        return socket

    application = web.Application()
    application.router.add_get("/sc2api", accept)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, port).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def _get_host_port(message: bytes) -> int:
    """The host's port, if `message` is a request to join a two-player game; otherwise 0."""
    with contextlib.suppress(DecodeError):
        port = api.Request.FromString(message).join_game.server_ports.game_port
        return port if 0 < port < 65536 else 0
    return 0


async def _relay_to_host(socket: web.WebSocketResponse, message: bytes, port: int) -> int:
    """Relay requests to the host until the client leaves the game. Return the last status."""
    async with aiohttp.ClientSession() as session, asyncio.timeout(JOIN_TIMEOUT) as timeout:
        while True:
            with contextlib.suppress(aiohttp.ClientConnectorError):
                host = await session.ws_connect(get_server_url(port), max_msg_size=0)
                break
            await asyncio.sleep(0.05)
        timeout.reschedule(None)
        while True:
            await host.send_bytes(message)
            reply = await host.receive()
            if reply.type != aiohttp.WSMsgType.BINARY:
                return api.launched
            await socket.send_bytes(reply.data)
            status, received = api.Response.FromString(reply.data).status, None
            if status in (api.launched, api.quit) or not isinstance((received := await socket.receive()).data, bytes):
                return status
            message = received.data


async def _wait_until(condition: Callable[[], bool]) -> None:
    """Wait for at most `DEPARTURE_TIMEOUT`."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(DEPARTURE_TIMEOUT):
            while not condition():
                await asyncio.sleep(0.01)


class Server:
    def __init__(self, session_factory: SessionFactory) -> None:
        self.session_factory = session_factory
        self.quit_requested = asyncio.Event()
        self.guest_count = 0

    def serve(self, port: int = 0) -> contextlib.AbstractAsyncContextManager[int]:
        """An async context manager that runs the server, and yields its port."""
        connection = Connection(self.session_factory)  # as in the game, its state persists after a socket closes
        return listen(port, lambda socket: self._handle_connection(socket, connection))

    async def _handle_guest(self, socket: web.WebSocketResponse, host: Connection) -> None:
        guest = Connection(self.session_factory, host.session)
        self.guest_count += 1
        try:
            async for message in socket:
                response = await guest.respond(message.data)
                if guest.status in (api.launched, api.quit):
                    await _wait_until(lambda: host.status in (api.launched, api.quit))
                await socket.send_bytes(response)
        finally:
            await guest.leave_game()
            self.guest_count -= 1

    async def _handle_connection(self, socket: web.WebSocketResponse, connection: Connection) -> None:
        async with contextlib.AsyncExitStack() as host_listeners:
            async for message in socket:
                if not isinstance(message.data, bytes):
                    break
                port = _get_host_port(message.data) if connection.status in (api.launched, api.init_game) else 0
                if port and connection.status == api.launched:
                    connection.status = (
                        api.quit if await _relay_to_host(socket, message.data, port) == api.quit else api.launched
                    )
                else:
                    if port and len(connection.session.clients) > 1:
                        await host_listeners.aclose()
                        await host_listeners.enter_async_context(
                            listen(port, lambda guest_socket: self._handle_guest(guest_socket, connection))
                        )
                    response = await connection.respond(message.data)
                    if connection.status == api.quit:
                        await _wait_until(lambda: not self.guest_count)
                    await socket.send_bytes(response)
                if connection.status == api.quit:
                    break
            if connection.status in (api.in_game, api.ended):
                await connection.leave_game()
            if connection.status != api.quit:
                await _wait_until(lambda: not self.guest_count)
        if connection.status == api.quit:
            self.quit_requested.set()
