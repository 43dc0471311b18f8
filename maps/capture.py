"""Capture directories: the game's first responses on a map, each an xz-compressed protocol message."""

import contextlib
import lzma
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from s2clientprotocol import raw_pb2, sc2api_pb2

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import UNIT_TYPE_NAMES
from broodmind_core.gamedata.terrain import NeutralUnit, read_terrain
from broodmind_core.gamedata.unit_types import UNIT_TYPE_BY_ID, UNIT_TYPES
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.files import replace_path
from maps.terrain import Terrain
from maps.validation import MAX_MAP_SIZE, check_melee_terrain, check_neutrals

DATA_FILE, GAME_INFO_FILE, OBSERVATION_FILE = "data.pb.xz", "game_info.pb.xz", "observation.pb.xz"
MAX_MESSAGE_BYTES = 4 * 2**20  # ladder maps have up to 0.1 MB
MIN_MATCHING_RESOURCE_FRACTION = 0.7  # about 0.9 or more on ladder maps, where mineral walls do not match
RECAPTURE_HINT = "Capture the map again with `maps capture`."
_MISMATCH = f"{GAME_INFO_FILE} and {OBSERVATION_FILE} are from different maps"


def _read_message(path: Path, message_type: Any) -> Any:
    try:
        with lzma.open(path) as file:
            content = file.read(MAX_MESSAGE_BYTES + 1)
        if len(content) > MAX_MESSAGE_BYTES:
            raise UserError(f"{path} decompresses to over the limit of {MAX_MESSAGE_BYTES >> 20} MB. {RECAPTURE_HINT}")
        return message_type.FromString(content)
    except FileNotFoundError:
        raise UserError(
            f"{path.parent} is not a capture: it has no {path.name}. Make one with `maps capture`."
        ) from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except (lzma.LZMAError, EOFError, DecodeError) as error:
        raise UserError(f"{path} is damaged ({error}). {RECAPTURE_HINT}") from None


def _get_contents(unit: Any) -> int:
    """Return the amount in a resource. Under fog the game reports 0, and the unit type gives the initial amount."""
    unit_type = UNIT_TYPE_BY_ID[unit.unit_type]
    if UNIT_TYPES[unit_type].flags & flags.GEYSER:
        return unit.vespene_contents or 2250
    if UNIT_TYPES[unit_type].flags & flags.MINERAL:
        return unit.mineral_contents or {"450": 450, "750": 900, "900": 900}.get(UNIT_TYPE_NAMES[unit_type][-3:], 1800)
    return 0


def _check_grid_sizes(start_raw: Any, raw_data: Any) -> None:
    width, height = start_raw.map_size.x, start_raw.map_size.y
    if not (0 < width <= MAX_MAP_SIZE and 0 < height <= MAX_MAP_SIZE):
        raise ValueError(f"its map is {width} x {height} cells, and each side must be from 1 to {MAX_MAP_SIZE}")
    for name, bit_depths in (("pathing_grid", (1, 8)), ("placement_grid", (1, 8)), ("terrain_height", (8,))):
        grid = getattr(start_raw, name)
        is_complete = grid.bits_per_pixel in bit_depths and 8 * len(grid.data) == grid.bits_per_pixel * width * height
        if grid.size != start_raw.map_size or not is_complete:
            raise ValueError(f"its {name} does not match the map size of {width} x {height} cells")
    observed = raw_data.map_state.visibility.size
    if raw_data.map_state.HasField("visibility") and observed != start_raw.map_size:
        raise ValueError(f"{_MISMATCH}, of {width} x {height} and {observed.x} x {observed.y} cells")


def _check_resources_match(units: list[Any], buildable: np.ndarray, height: np.ndarray) -> None:
    """Detect files from two maps of equal size: most resources must be on buildable ground, at its altitude."""
    resource_traits = flags.MINERAL | flags.GEYSER
    positions = [unit.pos for unit in units if UNIT_TYPES[UNIT_TYPE_BY_ID[unit.unit_type]].flags & resource_traits]
    match_count = 0
    for position in positions:
        cell = int(position.y), int(position.x)
        altitude = -16 + 32 * int(height[cell]) / 255  # python-sc2's `get_terrain_z_height`
        match_count += buildable[cell] and not (position.HasField("z") and abs(position.z - altitude) > 1)
    if match_count < MIN_MATCHING_RESOURCE_FRACTION * len(positions):
        raise ValueError(f"{_MISMATCH}: only {match_count} of {len(positions)} resources match the terrain")


def _build_terrain(name: str, game_info: Any, raw_data: Any) -> Terrain:
    start_raw = game_info.start_raw
    _check_grid_sizes(start_raw, raw_data)
    townhalls, neutral_units = [], []
    for unit in raw_data.units:
        if unit_type := UNIT_TYPE_BY_ID.get(unit.unit_type):
            if unit.alliance == raw_pb2.Self and UNIT_TYPES[unit_type].flags & flags.TOWNHALL:
                townhalls.append(unit)
            elif unit.alliance == raw_pb2.Neutral and not UNIT_TYPES[unit_type].race:
                neutral_units.append(unit)
    if not townhalls or not start_raw.start_locations:
        raise ValueError("it is not a melee map, which has the player's townhall and another start location")
    neutrals = [
        NeutralUnit(UNIT_TYPE_BY_ID[unit.unit_type], unit.pos.x, unit.pos.y, _get_contents(unit))
        for unit in neutral_units
    ]
    check_neutrals(neutrals, start_raw.map_size.x, start_raw.map_size.y)
    walkable, buildable, height, area = read_terrain(game_info, neutrals)
    _check_resources_match(neutral_units, buildable, height)
    own_start = min(townhalls, key=lambda townhall: townhall.tag & 0xFFFFFFFF).pos
    starts = tuple((point.x, point.y) for point in (own_start, *start_raw.start_locations))
    terrain = Terrain(name, walkable, buildable, np.array(height), area, starts, tuple(neutrals))
    check_melee_terrain(terrain)
    return terrain


def load_capture(directory: Path) -> Terrain:
    game_info = _read_message(directory / GAME_INFO_FILE, sc2api_pb2.ResponseGameInfo)
    observation = _read_message(directory / OBSERVATION_FILE, sc2api_pb2.ResponseObservation)
    try:
        return _build_terrain(directory.resolve().name, game_info, observation.observation.raw_data)
    except ValueError as error:
        raise UserError(f"The capture {directory} cannot be played: {error}. {RECAPTURE_HINT}") from None


def save_capture(directory: Path, data: Any, game_info: Any, observation: Any) -> None:
    """Replace all three files, or none. Every old file is moved out before the first new file is moved in."""
    messages = {DATA_FILE: data, GAME_INFO_FILE: game_info, OBSERVATION_FILE: observation}
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".capture-", dir=directory) as temporary, contextlib.ExitStack() as undo:
        for name, message in messages.items():
            Path(temporary, f"{name}.new").write_bytes(lzma.compress(message.SerializeToString()))
        moves = [
            (directory / name, Path(temporary, f"{name}.old")) for name in messages if (directory / name).is_file()
        ]
        moves += [(Path(temporary, f"{name}.new"), directory / name) for name in messages]
        for source, target in moves:
            undo.callback(_undo_move, source, target)
            replace_path(source, target)
        undo.pop_all()


def _undo_move(source: Path, target: Path) -> None:
    if not source.exists():
        replace_path(target, source)
