"""An outside bot that uses the protocol directly. Tests copy it as `run.py`, and replace the hooks with statements."""

import argparse

import websocket
from s2clientprotocol import sc2api_pb2 as api

parser = argparse.ArgumentParser()
for option in ("--GamePort", "--StartPort", "--LadderServer", "--OpponentId"):
    parser.add_argument(option, required=True)
options = parser.parse_args()
"ON_START"
socket = websocket.create_connection(
    f"ws://{options.LadderServer}:{options.GamePort}/sc2api", http_no_proxy=[options.LadderServer]
)


def send(**request):
    socket.send_binary(api.Request(**request).SerializeToString())
    return api.Response.FromString(socket.recv() or exit())


send(join_game={"race": "Terran", "options": {"raw": True}})
while not (response := send(observation={}).observation).player_result:
    loop = response.observation.game_loop
    "ON_STEP"
    send(step={"count": 22})
