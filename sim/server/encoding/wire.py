"""The protobuf wire format. As in the game's own responses, a scalar field that is written is present even if 0."""

from typing import Annotated, Any

import numpy as np

from broodmind_core.utils.records import Record, u8

BUFFER_SIZE = 2**26  # above the largest message: 65,536 ability queries of up to 1,024 bytes each
VARINT, LENGTH_DELIMITED, FIXED_32 = 0, 2, 5
LENGTH_SIZE = 4  # bytes; a length is written after its message, as a padded varint


class Writer(Record):
    size: int
    buffer: Annotated[list[u8], BUFFER_SIZE]


def write_byte(writer: Writer, value: int) -> None:
    writer.buffer[writer.size] = value
    writer.size += 1


def write_varint(writer: Writer, value: int) -> None:
    """Write `value` as an unsigned 64-bit integer."""
    while value & ~0x7F:
        write_byte(writer, value & 0x7F | 0x80)
        value = value >> 7 & (1 << 57) - 1
    write_byte(writer, value)


def write_integer(writer: Writer, field: int, value: int) -> None:
    """Write an integer, enum or boolean field."""
    write_varint(writer, field << 3 | VARINT)
    write_varint(writer, value)


def write_float(writer: Writer, field: int, value: float) -> None:
    write_varint(writer, field << 3 | FIXED_32)
    bits: Any = np.float32(value).view(np.uint32)
    for shift in range(0, 32, 8):
        write_byte(writer, bits >> shift & 0xFF)


def begin_message(writer: Writer, field: int) -> int:
    """Begin a message or bytes field. Return the offset of its content, for `end_message`."""
    write_varint(writer, field << 3 | LENGTH_DELIMITED)
    writer.size += LENGTH_SIZE
    return writer.size


def end_message(writer: Writer, start: int) -> None:
    length = writer.size - start
    for index in range(LENGTH_SIZE):
        writer.buffer[start - LENGTH_SIZE + index] = length >> 7 * index & 0x7F | (index < LENGTH_SIZE - 1) << 7
