"""The schema of a saved game, and its validation. Frames are validated one at a time, so memory use is bounded."""

import base64
import gzip
import io
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, FailFast, Field, Strict, ValidationError

from broodmind_core.utils.errors import UserError
from match.archives import check_file_size
from match.state_recording import FORMAT_VERSION
from viewer.json_stream import JsonStream

MAX_FILE_BYTES, MAX_UNCOMPRESSED_BYTES = 128 * 2**20, 512 * 2**20
MAX_VALUE_LENGTH = 2**20  # characters of one frame or header value
MAX_FRAMES, MAX_FRAME_UNITS, MAX_MAP_SIZE = 100_000, 4096, 256
# The integers of one unit in a frame. Positions are in eighths of a cell; health and progress are percentages.
UNIT_FIELDS = ("id", "type", "alliance", "x", "y", "health", "progress", "display")

type Array[Item] = Annotated[list[Item], FailFast()]
Index = Annotated[int, Field(ge=0)]
UnitArray = Annotated[list[int], FailFast(), Field(max_length=MAX_FRAME_UNITS * len(UNIT_FIELDS))]


class _Schema(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class TerrainSchema(_Schema):
    width: Annotated[int, Field(ge=1, le=MAX_MAP_SIZE)]
    ground: str  # base64 of one byte a cell: the height, or 0 where it is not pathable


class HeaderSchema(_Schema):
    """Every top-level key except `frames`."""

    format_version: int
    map: str
    terrain: TerrainSchema
    types: dict[str, Annotated[tuple[str, float, bool], Strict(False)]]  # by type id: name, radius, is a structure
    about: dict[str, str | bool | int | float | None]
    actions: Array[str] = []
    features: Array[str] = []
    scores_are: str = ""


class DecisionSchema(_Schema):
    action: Index
    legal: Array[Index]
    features: Array[float]
    scores: Array[float] = []
    win: float = 0.0


class FrameSchema(_Schema):
    loop: Index
    units: UnitArray
    neutrals: UnitArray = []  # present in the frames in which they change
    spells: Array[Annotated[list[float], Field(min_length=4, max_length=4)]]  # effect id, x, y, radius
    curves: Annotated[dict[str, float], Field(max_length=32)]
    shading: Array[Index]  # run-length encoded XOR with the previous frame's visibility and creep
    mind: DecisionSchema | None = None


@dataclass
class _FrameSummary:
    """What the frames require of the header, which may follow them in the file."""

    last_loop: int = -1
    action_count: int = 0
    cell_count: int = 0
    type_ids: set[int] = field(default_factory=set)

    def add_frame(self, frame: FrameSchema) -> None:
        if frame.loop <= self.last_loop:
            raise ValueError(f"game loop {frame.loop} follows game loop {self.last_loop}")
        for units in (frame.units, frame.neutrals):
            if len(units) % len(UNIT_FIELDS):
                raise ValueError(f"a unit at game loop {frame.loop} does not have {len(UNIT_FIELDS)} fields")
            self.type_ids.update(units[UNIT_FIELDS.index("type") :: len(UNIT_FIELDS)])
        if len(self.type_ids) > MAX_FRAME_UNITS:
            raise ValueError(f"it has over {MAX_FRAME_UNITS} unit types")
        self.last_loop, self.cell_count = frame.loop, max(self.cell_count, sum(frame.shading[::2]))
        if frame.mind:
            self.action_count = max(self.action_count, 1 + max([frame.mind.action, *frame.mind.legal]))

    def check_header(self, header: HeaderSchema) -> None:
        if self.last_loop < 0:
            raise ValueError("it has no frames")
        height, remainder = divmod(len(base64.b64decode(header.terrain.ground, validate=True)), header.terrain.width)
        if remainder or not 1 <= height <= MAX_MAP_SIZE or self.cell_count > height * header.terrain.width:
            raise ValueError("terrain.ground does not match terrain.width or the frames' shading")
        if missing_ids := [type_id for type_id in self.type_ids if str(type_id) not in header.types]:
            raise ValueError(f"types lacks the unit type {missing_ids[0]}")
        if self.action_count > len(header.actions) or (self.action_count and not header.features):
            raise ValueError("actions or features lacks a name that a frame refers to")


def _validate_value[Model: _Schema](model: type[Model], value: Any, *location: str | int) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as failure:
        error = failure.errors(include_input=False)[0]
        raise ValueError(f"{'.'.join(map(str, [*location, *error['loc']]))[:100]}: {error['msg']}") from None


def _validate_game(stream: JsonStream, path: Path) -> None:
    header, summary = dict[str, Any](), _FrameSummary()
    unread_keys = [*HeaderSchema.model_fields, "frames"]
    for key in stream.iterate_keys():
        if key not in unread_keys:
            raise ValueError(f"it has an unknown or repeated key {key!r:.40}")
        unread_keys.remove(key)
        if key == "frames":
            for index in stream.iterate_items():
                if index == MAX_FRAMES:
                    raise ValueError(f"it has over {MAX_FRAMES:,} frames")
                summary.add_frame(_validate_value(FrameSchema, stream.read_value(), key, index))
            continue
        header[key] = stream.read_value()
        if key == "format_version" and isinstance(header[key], int) and header[key] > FORMAT_VERSION:
            raise UserError(f"{path} was saved by a later Broodmind. Upgrade to watch it.")
    stream.expect_character("")
    summary.check_header(_validate_value(HeaderSchema, header))


def read_saved_game(path: Path) -> bytes:
    """Validate the saved game at `path`, and return its gzip-compressed JSON."""
    check_file_size(path, MAX_FILE_BYTES, "a saved game")
    content = path.read_bytes()
    try:
        with gzip.open(io.BytesIO(content)) as binary_file:
            if binary_file.seek(MAX_UNCOMPRESSED_BYTES + 1) > MAX_UNCOMPRESSED_BYTES:  # discards what it decompresses
                raise UserError(f"{path} is over the limit of {MAX_UNCOMPRESSED_BYTES // 2**20} MB uncompressed.")
        with gzip.open(io.BytesIO(content), "rt", encoding="utf-8-sig") as file:
            _validate_game(JsonStream(file, MAX_VALUE_LENGTH), path)
    except UserError:
        raise
    except (EOFError, zlib.error) as error:
        raise UserError(f"{path} is truncated or corrupt ({error}). Save the game again with --save FILE.") from None
    except (gzip.BadGzipFile, ValueError) as error:
        raise UserError(f"{path} is not a valid saved game: {error}. Save one with --save FILE.") from None
    return content
