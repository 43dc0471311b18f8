"""One client's protocol state machine: the requests that each status allows, and their handlers."""

import asyncio
from collections.abc import Callable
from typing import Any

from google.protobuf.message import DecodeError
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.utils.errors import UserError
from sim.engine.results import ActionResult
from sim.server.actions import execute_actions
from sim.server.debug import run_debug_command
from sim.server.encoding.encoder import compile_encoders
from sim.server.errors import RequestError
from sim.server.game_data import build_game_data
from sim.server.observer import Observer
from sim.server.queries import answer_query
from sim.server.session import GameSession
from sim.server.spatial import MAX_RESOLUTION, SpatialInterface, is_supported_layer_setup

BASE_BUILD, GAME_VERSION = 94137, "5.0.14.94137"
MAX_STEP_LOOPS = 2**19
MAX_REQUEST_ITEMS = 2**16  # actions, queries or debug commands in one request
JOIN_TIMEOUT = 120.0
NO_REPLAY_NOTICE = b"This is not a replay. Broodmind simulated the game, and records no StarCraft II replays.\n"

SessionFactory = Callable[[Any], GameSession]  # from a RequestCreateGame

_PLAYING_STATUSES = (api.in_game, api.ended)
_ALLOWED_STATUSES = {
    "create_game": (api.launched, api.ended),
    "join_game": (api.init_game,),
    "restart_game": _PLAYING_STATUSES,
    "leave_game": _PLAYING_STATUSES,
    "game_info": _PLAYING_STATUSES,
    "data": _PLAYING_STATUSES,
    "observation": _PLAYING_STATUSES,
    "query": _PLAYING_STATUSES,
    "action": (api.in_game,),
    "step": (api.in_game,),
    "debug": (api.in_game,),
    "save_replay": (api.launched, *_PLAYING_STATUSES),  # python-sc2 also asks after a bot has left
    "ping": (api.launched, api.init_game, *_PLAYING_STATUSES),
    "quit": (api.launched, api.init_game, *_PLAYING_STATUSES),
}


def _check_item_count(name: str, count: int) -> None:
    if count > MAX_REQUEST_ITEMS:
        raise RequestError(f"The request has {count} {name}, but the limit is {MAX_REQUEST_ITEMS}.")


class Connection:
    session: GameSession
    observer: Observer

    def __init__(self, session_factory: SessionFactory, session: GameSession | None = None) -> None:
        """`session` is set for the second player of a game that another client has created."""
        self.session_factory, self.status = session_factory, api.init_game if session else api.launched
        if session:
            self.session = session

    async def respond(self, message: bytes) -> bytes:
        response = api.Response()
        try:
            request = api.Request.FromString(message)
            if request.HasField("id"):
                response.id = request.id
            await self._dispatch(request, response)
        except DecodeError:
            response.error.append("The message is not a Request.")
        except RequestError as error:
            response.error.append(str(error))
        response.status = self.status
        return response.SerializeToString()

    async def _dispatch(self, request: Any, response: Any) -> None:
        name = request.WhichOneof("request")
        if name not in _ALLOWED_STATUSES:
            raise RequestError(f"The simulator does not support {name or 'an empty request'}.")
        if self.status not in _ALLOWED_STATUSES[name]:
            has_ended = self.status == api.ended
            raise RequestError(
                "Game has already ended" if has_ended else f"{name} is not allowed in {api.Status.Name(self.status)}."
            )
        getattr(response, name).SetInParent()
        await getattr(self, name)(getattr(request, name), getattr(response, name))

    async def ping(self, _: Any, response: Any) -> None:
        response.game_version, response.base_build, response.data_build = GAME_VERSION, BASE_BUILD, BASE_BUILD
        response.data_version = "broodmind"

    async def create_game(self, request: Any, response: Any) -> None:
        player_types = [player.type for player in request.player_setup]
        if api.Participant not in player_types or api.Observer in player_types or len(player_types) > 2:
            response.error = api.ResponseCreateGame.InvalidPlayerSetup
            response.error_details = "player_setup must be one or two bots, or a bot and a computer, with no observers."
            return
        compile_encoders()  # before a real-time game's clock starts
        try:
            self.session, self.status = self.session_factory(request), api.init_game
        except UserError as error:
            response.error, response.error_details = api.ResponseCreateGame.InvalidMapPath, str(error)

    async def join_game(self, request: Any, response: Any) -> None:
        if not request.HasField("race") or self.session.joined == self.session.clients:
            is_full = request.HasField("race")
            response.error = api.ResponseJoinGame.GameFull if is_full else api.ResponseJoinGame.MissingParticipation
            return
        options = request.options
        if options.HasField("render") or (
            options.HasField("feature_layer") and not is_supported_layer_setup(options.feature_layer)
        ):
            response.error = api.ResponseJoinGame.FeatureUnsupported
            response.error_details = f"Only feature layers of 1 to {MAX_RESOLUTION} pixels per side are supported."
            return
        owner = self.session.join(request)
        try:
            await asyncio.wait_for(self.session.started.wait(), JOIN_TIMEOUT)
        except TimeoutError:
            response.error = api.ResponseJoinGame.NetworkError
            response.error_details = f"The other player did not join within {JOIN_TIMEOUT:.0f} s."
            self.status = api.launched
            return
        self._enter_game(owner, request.options)
        response.player_id = owner + 1

    def _enter_game(self, owner: int, options: Any) -> None:
        self.observer, self.status = Observer(self.session, owner, options), api.in_game
        self.spatial = SpatialInterface(self.observer) if options.HasField("feature_layer") else None

    async def restart_game(self, _: Any, response: Any) -> None:
        if len(self.session.clients) > 1:
            raise RequestError("Only a single-player game can be restarted.")
        self.session.restart()
        self._enter_game(self.observer.owner, self.observer.options)

    async def leave_game(self, *_: Any) -> None:
        if self.status in _PLAYING_STATUSES:
            await self.session.leave(self.observer.owner)
        self.status = api.launched

    async def quit(self, *_: Any) -> None:
        await self.leave_game()
        self.status = api.quit

    async def save_replay(self, _: Any, response: Any) -> None:
        """python-sc2 raises on an error here, before it returns the game's result, so the reply is a notice instead."""
        response.data = NO_REPLAY_NOTICE

    async def game_info(self, _: Any, response: Any) -> None:
        self.observer.write_game_info(response)

    async def data(self, _: Any, response: Any) -> None:
        response.CopyFrom(build_game_data())

    async def observation(self, request: Any, response: Any) -> None:
        await self.session.sync_to_realtime(request.game_loop)
        self.observer.observe(response)
        if self.spatial:
            self.spatial.observe(response.observation)
        if self.session.has_ended_for(self.observer.owner):
            self.status = api.ended

    async def action(self, request: Any, response: Any) -> None:
        _check_item_count("actions", len(request.actions))
        await self.session.sync_to_realtime()
        if self.session.has_ended_for(self.observer.owner):
            response.result.extend([ActionResult.ERROR] * len(request.actions))
        else:
            response.result.extend(execute_actions(self.observer, self.spatial, request.actions))

    async def query(self, request: Any, response: Any) -> None:
        _check_item_count("queries", len(request.pathing) + len(request.placements) + len(request.abilities))
        answer_query(self.observer, request, response)

    async def debug(self, request: Any, _: Any) -> None:
        _check_item_count("debug commands", len(request.debug))
        for command in request.debug:
            await run_debug_command(self.observer, command)

    async def step(self, request: Any, response: Any) -> None:
        if self.session.setup.realtime:
            raise RequestError("A real-time game cannot be stepped.")
        await self.session.step(self.observer.owner, min(max(request.count, 1), MAX_STEP_LOOPS))
        response.simulation_loop = self.session.loop
