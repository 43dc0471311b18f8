"""What one client has been shown of a game, which later observations depend on."""

from typing import Annotated

from broodmind_core.utils.records import Record, f32, i16, i32, u8
from sim.engine.state import CELL_COUNT, MAX_SNAPSHOTS, MAX_UNITS


class KnownNeutral(Record):
    """One of the map's neutral units, as last seen."""

    snapshot_tag: int  # 0 while it is in sight
    handle: i32  # 0 once it is known to be gone
    unit_type: i16
    x: f32
    y: f32


class OrderedSnapshot(Record):
    """The snapshot that a unit was last ordered to target."""

    tag: int
    x: f32
    y: f32


class ClientView(Record):
    owner: int
    height: int  # of the map
    shows_cloaked: bool
    shows_placeholders: bool
    snapshot_serial: int  # the number of snapshot tags issued
    snapshot_count: int
    snapshot_tags: Annotated[list[int], MAX_SNAPSHOTS]  # of the enemy structures in the last observation
    next_snapshot_tags: Annotated[list[int], MAX_SNAPSHOTS]
    # By slot
    neutrals: Annotated[list[KnownNeutral], MAX_UNITS]
    reported_handles: Annotated[list[i32], MAX_UNITS]  # of the units whose death the client would see
    source_drones: Annotated[list[i32], MAX_UNITS]  # of its unfinished structures
    facings: Annotated[list[f32], MAX_UNITS]
    ordered_snapshots: Annotated[list[OrderedSnapshot], MAX_UNITS]
    # By cell, as last seen
    creep: Annotated[list[u8], CELL_COUNT]
    pathable: Annotated[list[u8], CELL_COUNT]
