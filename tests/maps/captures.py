"""Builds captures of a bundled map, which tests modify."""

import numpy as np
from s2clientprotocol import raw_pb2
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from maps.capture import save_capture
from maps.catalog import load_map


def add_unit(observation, name, x, y, alliance=raw_pb2.Neutral):
    observation.observation.raw_data.units.add(
        unit_type=UNIT_TYPES[UNIT_TYPE[name]].id, alliance=alliance, pos={"x": x, "y": y}
    )


def create_messages(terrain):
    size = {"x": terrain.height.shape[1], "y": terrain.height.shape[0]}
    (own_start, *enemy_starts), (left, bottom, right, top) = terrain.start_locations, terrain.area
    start_raw = {
        "map_size": size,
        "pathing_grid": {"bits_per_pixel": 1, "size": size, "data": np.packbits(terrain.walkable).tobytes()},
        "placement_grid": {"bits_per_pixel": 1, "size": size, "data": np.packbits(terrain.buildable).tobytes()},
        "terrain_height": {"bits_per_pixel": 8, "size": size, "data": terrain.height.tobytes()},
        "playable_area": {"p0": {"x": left, "y": bottom}, "p1": {"x": right, "y": top}},
        "start_locations": [{"x": x, "y": y} for x, y in enemy_starts],
    }
    units = [
        {"unit_type": UNIT_TYPES[unit_type].id, "alliance": raw_pb2.Neutral, "pos": {"x": x, "y": y}}
        for unit_type, x, y, _ in terrain.neutrals
    ]
    raw_data = {"units": units, "map_state": {"visibility": {"size": size}}}
    observation = api.ResponseObservation(observation={"raw_data": raw_data})
    add_unit(observation, "CommandCenter", *own_start, raw_pb2.Self)
    return api.ResponseGameInfo(start_raw=start_raw), observation


def write_capture(directory, modify=None, terrain=None):
    """`modify` is called with the `start_raw` of the game info, and with the observation."""
    game_info, observation = create_messages(terrain or load_map("Hollow"))
    if modify:
        modify(game_info.start_raw, observation)
    save_capture(directory, api.ResponseData(), game_info, observation)
    return directory
