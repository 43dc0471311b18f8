"""The compiled entry point of the encoders, and the buffers that they write to."""

import mmap
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from sim.engine.compiler import compile_function
from sim.engine.state import get_unit
from sim.players.slots import Match
from sim.server.encoding.abilities import write_available_abilities
from sim.server.encoding.observation import write_observation
from sim.server.encoding.units import write_cargo
from sim.server.encoding.view import ClientView
from sim.server.encoding.wire import Writer
from sim.server.tags import HANDLE_MASK


class MessageType(IntEnum):
    OBSERVATION = 0  # an `Observation`
    ABILITIES = 1  # a `ResponseQuery` with the abilities that each of `tags` can use and afford
    ABILITIES_WITHOUT_COST = 2
    CARGO = 3  # a `Unit` with only the cargo of the one unit in `tags`


def write_message(
    writers: list[Writer], matches: list[Match], views: list[ClientView], message_type: int, tags: list[int]
) -> int:
    """Return the size of the message."""
    writer, match, view = writers[0], matches[0], views[0]
    writer.size = 0
    if message_type == MessageType.OBSERVATION:
        write_observation(writer, match.game, view, match.fog[view.owner])
    elif message_type == MessageType.CARGO:
        write_cargo(writer, match.game, get_unit(match.game, tags[0] & HANDLE_MASK))
    else:
        for tag in tags:
            write_available_abilities(writer, match.game, view.owner, tag, message_type == MessageType.ABILITIES)
    return writer.size


write_message_compiled = compile_function(write_message)


class Encoder:
    """Encodes messages about the first of `matches`, for one client."""

    def __init__(self, matches: np.ndarray) -> None:
        self.matches, self.views = matches, np.zeros(1, ClientView.dtype)
        self.writers = np.frombuffer(mmap.mmap(-1, Writer.dtype.itemsize), Writer.dtype)  # committed as it is used
        self.view, self.buffer = self.views[0], self.writers["buffer"][0]

    def encode(self, message_type: MessageType, tags: Sequence[int] = ()) -> bytes:
        tag_array = np.array(tags, np.uint64).view(np.int64)
        size = write_message_compiled(self.writers, self.matches, self.views, int(message_type), tag_array)
        return self.buffer[:size].tobytes()


def compile_encoders() -> None:
    """Compile the encoders, or load them from the cache."""
    Encoder(np.zeros(1, Match.dtype)).encode(MessageType.ABILITIES)
