"""A fake StarCraft II executable. It listens on loopback, and answers `create_game` with InvalidMapPath."""

import argparse

from aiohttp import web
from s2clientprotocol import sc2api_pb2 as api


async def handle_connection(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        response = api.Response(status=api.launched)
        if api.Request.FromString(message.data).HasField("create_game"):
            response.create_game.error = api.ResponseCreateGame.InvalidMapPath
        await socket.send_bytes(response.SerializeToString())
    return socket


def create_application():
    application = web.Application()
    application.router.add_get("/sc2api", handle_connection)
    return application


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-port", type=int)
    port = parser.parse_known_args()[0].port
    web.run_app(create_application(), host="127.0.0.1", port=port, handle_signals=False, print=None)
