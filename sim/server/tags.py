"""Unit tags. The low 31 bits of a tag are the engine's handle, and the bits from 32 up say what the tag refers to."""

from typing import Any

from sim.engine.state import MAX_UNITS

LIVE_TAG, EFFECT_TAG = 1 << 32, 2 << 32
FIRST_SNAPSHOT_TAG = 3 << 32  # each new snapshot takes the next multiple of 2**32
HANDLE_MASK = 0x7FFFFFFF


def get_handle(tag: int) -> int:
    """The handle of the unit that a live or snapshot `tag` refers to; otherwise 0."""
    return tag & HANDLE_MASK if tag >> 32 == LIVE_TAG >> 32 or tag >= FIRST_SNAPSHOT_TAG else 0


def find_unit_by_tag(game: Any, tag: int) -> Any:
    """The living unit with this tag, or None."""
    handle = get_handle(tag)
    unit = game["units"][handle % MAX_UNITS]
    return unit if unit["handle"] == handle and unit["hp"] > 0 else None
