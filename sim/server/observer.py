"""Builds one client's game info and observations."""

from typing import Any

import numpy as np
from s2clientprotocol import raw_pb2, sc2api_pb2

from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.terrain import NeutralUnit, get_blocked_cells
from sim.engine.grid import CLIFF, UNBUILDABLE
from sim.engine.state import GRID_SIZE
from sim.games import make_requests
from sim.requests import RequestType
from sim.server.effects import write_effects
from sim.server.encoding.encoder import Encoder, MessageType
from sim.server.score import ScoreKeeper
from sim.server.session import GameSession
from sim.server.tags import LIVE_TAG


def write_image(image: Any, cells: np.ndarray) -> None:
    image.size.y, image.size.x = cells.shape
    image.bits_per_pixel = 1 if cells.dtype == bool else 8 * cells.itemsize
    image.data = (np.packbits(cells) if cells.dtype == bool else cells).tobytes()


class Observer:
    def __init__(self, session: GameSession, owner: int, options: Any) -> None:
        self.session, self.owner, self.options, self.game = session, owner, options, session.game
        self.player = self.game["players"][owner]
        self.fog = session.games.matches["fog"]["cells"][0, owner]
        self.encoder, self.score = Encoder(session.games.matches), ScoreKeeper(session, owner)
        self.camera = session.get_camera_position(owner)
        self.selected_tag = 0  # the unit that a raw command with ability 0 last selected
        self.executed_actions = sc2api_pb2.ResponseObservation()  # holds those since the last observation
        self.ordered_snapshots = self.encoder.view["ordered_snapshots"]
        self.chat_cursor = 0
        self.vision_request = make_requests(1, request_type=RequestType.OBSERVE, owner=owner)
        self.game_info = self._build_game_info()
        self._initialize_view()

    def crop_to_map(self, cells: np.ndarray) -> np.ndarray:
        rows, columns = self.session.terrain.height.shape
        return cells.reshape(GRID_SIZE, GRID_SIZE)[:rows, :columns]

    def _initialize_view(self) -> None:
        """The client starts out knowing the terrain, the map's neutral units, and what its own units see."""
        view, shape = self.encoder.view, self.session.terrain.height.shape
        view["owner"], view["height"] = self.owner, shape[0]
        view["shows_cloaked"], view["shows_placeholders"] = self.options.show_cloaked, self.options.show_placeholders
        units, fields = self.game["units"][: self.game["first_player_slot"]], ["handle", "unit_type", "x", "y"]
        view["neutrals"][fields][: len(units)] = units[fields]
        neutrals = [NeutralUnit(*row) for row in units[["unit_type", "x", "y"]].tolist() if row[0]]
        pathable = self.crop_to_map(view["pathable"])
        pathable[:] = self.crop_to_map(self.game["ground"]) & CLIFF == 0
        pathable[get_blocked_cells(neutrals, shape)] = False
        self._encode_observation()

    def _encode_observation(self) -> bytes:
        self.session.games.process_requests(self.vision_request)
        return self.encoder.encode(MessageType.OBSERVATION)

    def list_passengers(self, tag: int) -> Any:
        """The current `passengers` of the client's unit with this tag."""
        return raw_pb2.Unit.FromString(self.encoder.encode(MessageType.CARGO, [tag])).passengers

    def _build_game_info(self) -> Any:
        """The fields of the `ResponseGameInfo` that never change."""
        info = sc2api_pb2.ResponseGameInfo()
        terrain, raw = self.session.terrain, info.start_raw
        info.map_name, info.local_map_path = terrain.name, self.session.setup.local_map.map_path
        info.options.CopyFrom(self.options)
        for owner, player in enumerate(self.session.players):
            entry = info.player_info.add(player_id=owner + 1, type=player.type, race_requested=player.race)
            entry.player_name = player.player_name
            if player.type == sc2api_pb2.Participant:  # the game reveals even a Random opponent's race
                entry.race_actual = self.game["players"]["race"][owner]
            elif player.type == sc2api_pb2.Computer:
                entry.difficulty, entry.ai_build = player.difficulty, player.ai_build
        raw.map_size.y, raw.map_size.x = terrain.height.shape
        low, high = raw.playable_area.p0, raw.playable_area.p1
        low.x, low.y, high.x, high.y = terrain.area
        write_image(raw.terrain_height, terrain.height)
        write_image(raw.placement_grid, self.crop_to_map(self.game["ground"]) & UNBUILDABLE == 0)
        for x, y in terrain.start_locations:
            if (x, y) != self.session.get_camera_position(self.owner):
                raw.start_locations.add(x=x, y=y)
        return info

    def write_game_info(self, info: Any) -> None:
        info.CopyFrom(self.game_info)
        write_image(info.start_raw.pathing_grid, self.crop_to_map(self.encoder.view["pathable"]).view(bool))

    def observe(self, response: Any) -> None:
        observation, raw = response.observation, response.observation.raw_data
        observation.MergeFromString(self._encode_observation())
        raw.player.camera.x, raw.player.camera.y = self.camera
        write_image(raw.map_state.visibility, self.crop_to_map(self.fog))
        write_image(raw.map_state.creep, self.crop_to_map(self.encoder.view["creep"]).view(bool))
        write_effects(raw, self.game, self.owner, self.fog)
        self.score.write(observation.score)
        self._write_events(response)

    def _write_events(self, response: Any) -> None:
        for handle, ability, result in self.player["action_errors"][: self.player["action_error_count"]].tolist():
            response.action_errors.add(unit_tag=LIVE_TAG | handle, ability_id=ABILITIES[ability].id, result=result)
        for owner, message in self.session.chat[self.chat_cursor :]:
            response.chat.add(player_id=owner + 1, message=message)
        response.MergeFrom(self.executed_actions)
        self.executed_actions = sc2api_pb2.ResponseObservation()
        self.player["action_error_count"], self.chat_cursor = 0, len(self.session.chat)
        for owner in range(len(self.session.players) if self.session.has_ended_for(self.owner) else 0):
            response.player_result.add(player_id=owner + 1, result=self.game["players"]["result"][owner])
