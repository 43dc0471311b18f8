"""A game session: one game, and its one or two clients."""

import asyncio
import secrets
import time
from typing import Any

from s2clientprotocol import sc2api_pb2

from broodmind_core.gamedata.levels import BUILDS, LEVELS
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND, PROTOSS, TERRAN, ZERG
from maps.terrain import Terrain
from sim.engine.results import GameResult
from sim.games import GameBatch, PlayerConfig
from sim.players.plans.levels import get_level_plan
from sim.requests import RequestType
from sim.validation import check_terrain

SERVER_TICK = 2
_LEVEL_NAMES = {value: name for name, value in LEVELS.items()}
_BUILD_NAMES = {value: name for name, value in BUILDS.items()}


class GameSession:
    def __init__(self, terrain: Terrain, setup: Any, opponent: PlayerConfig | None = None) -> None:
        """`setup` is the `RequestCreateGame`. `opponent`, if given, replaces the computer player."""
        check_terrain(terrain)
        self.terrain, self.setup, self.opponent = terrain, setup, opponent
        self.players = [player for player in setup.player_setup if player.type != sc2api_pb2.Observer]
        self.seed = setup.random_seed if setup.HasField("random_seed") else secrets.randbits(32)
        self.clients = [owner for owner, player in enumerate(self.players) if player.type == sc2api_pb2.Participant]
        self.joined: list[int] = []
        self.games = GameBatch(1)
        self.game = self.games.get_game(0)
        self.started = asyncio.Event()
        self.advanced = asyncio.Condition()
        self.requested_loops = [0, 0]  # the loop to which each client has asked to step
        self.uninformed_clients: set[int] = set()  # their opponent has left, which they learn at their next step
        self.chat: list[tuple[int, str]] = []
        self.start_time = 0.0
        self.score: int | None = None  # set by minigames

    @property
    def loop(self) -> int:
        return int(self.game["loop"])

    @property
    def is_over(self) -> bool:
        return bool(self.game["over"])

    def has_ended_for(self, owner: int) -> bool:
        return self.is_over and owner not in self.uninformed_clients

    def join(self, request: Any) -> int:
        owner = self.clients[len(self.joined)]
        self.joined.append(owner)
        self.players[owner].race, self.players[owner].player_name = request.race, request.player_name
        if self.joined == self.clients:
            self.start_game()
            self.started.set()
        return owner

    def _make_player_config(self, owner: int) -> PlayerConfig:
        if owner >= len(self.players):
            return PlayerConfig(race=TERRAN)
        player, races = self.players[owner], (TERRAN, ZERG, PROTOSS)
        race = player.race if player.race in races else races[(self.seed // 3**owner) % 3]
        if player.type == sc2api_pb2.Participant:
            return PlayerConfig(race=race)
        plan = get_level_plan(_LEVEL_NAMES[player.difficulty], race, _BUILD_NAMES[player.ai_build])
        return self.opponent or PlayerConfig.computer(race, plan)

    def initialize_game(self) -> None:
        if self.terrain.start_locations:
            self.games.start(
                0, self.terrain, [self._make_player_config(0), self._make_player_config(1)], self.seed, SERVER_TICK
            )
        else:  # an empty map for debug commands, with no starting units and no defeat condition
            self.games.clear(0, self.terrain, self.seed, SERVER_TICK)
            self.game["players"]["race"] = self._make_player_config(0).race, self._make_player_config(1).race

    def get_camera_position(self, owner: int) -> tuple[float, float]:
        """The player's initial camera position: its main base."""
        main_base = self.games.matches["slots"]["agent"]["map"]["bases"][0, owner, 0]
        return float(main_base["x"]), float(main_base["y"])

    def get_extra_discs(self) -> list[Any]:
        """Feature-layer discs for objects that are not engine units."""
        return []

    def start_game(self) -> None:
        self.initialize_game()
        self.games.matches["fog"]["cells"] = 0
        self.game["players"]["sees_all"] |= self.setup.disable_fog
        self.requested_loops, self.start_time = [0, 0], time.monotonic()
        self.chat.clear()

    def restart(self) -> None:
        self.seed += 1
        self.start_game()

    def advance(self, loops: int) -> None:
        self.games.send_request(RequestType.ADVANCE, argument=loops)

    async def step(self, owner: int, loops: int) -> None:
        """Advance to the lowest loop that the clients have requested, and wait until this request is reached."""
        self.requested_loops[owner] = self.loop + loops
        self.uninformed_clients.discard(owner)
        self.advance(min(self.requested_loops[client] for client in self.clients) - self.loop)
        async with self.advanced:
            self.advanced.notify_all()
            await self.advanced.wait_for(lambda: self.is_over or self.loop >= self.requested_loops[owner])

    async def sync_to_realtime(self, loop: int = 0) -> None:
        """In a real-time game, advance to the wall-clock time, and wait until `loop` is reached."""
        if self.setup.realtime:
            while True:
                self.advance(int((time.monotonic() - self.start_time) * LOOPS_PER_SECOND) - self.loop)
                if self.is_over or self.loop >= loop:
                    return
                await asyncio.sleep(0.25 / LOOPS_PER_SECOND)

    async def leave(self, owner: int) -> None:
        """Concede. As in the game, two clients that leave on the same step are not told of each other's leaving."""
        if not self.is_over and not self.setup.realtime:
            others = (client for client in self.clients if client != owner)
            self.uninformed_clients = {client for client in others if self.requested_loops[client] <= self.loop}
        await self.end(owner)

    async def end(self, loser: int) -> None:
        if not self.is_over:
            self.game["over"] = True
            self.game["players"]["result"] = (
                (GameResult.VICTORY, GameResult.DEFEAT) if loser else (GameResult.DEFEAT, GameResult.VICTORY)
            )
        async with self.advanced:
            self.advanced.notify_all()
