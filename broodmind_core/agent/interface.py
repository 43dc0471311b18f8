"""The records that the agent exchanges with an adapter. They hold only what a bot can learn through the API."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import UPGRADE_COUNT
from broodmind_core.utils.records import Record, f32, i8, i16, i32, u8

MAX_ROWS = 2048  # of the unit table; row 0 is the null unit
MAX_ENEMY_STRUCTURES = 128
MAX_HAZARDS = 128
MAX_COMMANDS = 1024
MAX_QUERIES = 16
MAX_CANDIDATES = 32  # positions in one placement query
MAX_HEIGHT_DIFFERENCE = 8  # in height bytes, between two points on the same terrain level


class SquadId(IntEnum):
    HOME = 0  # army units start here; workers and supply units stay unless they are given a task
    FIELD = 1
    RAID = 2
    SCOUT = 3
    SPOTTER = 4
    WORKER_DEFENSE = 5
    PROXY = 6


class PlayerState(Record):
    loop: int
    minerals: float
    gas: float
    supply_used: float
    supply_cap: float
    army_supply: float
    worker_count: int  # including those inside gas buildings, which the unit table omits
    collected_value: float
    destroyed_value: float
    score: float
    enemy_race: int  # 0 for a random opponent
    has_upgrade: Annotated[list[u8], UPGRADE_COUNT]


class UnitState(Record):
    """A row of the unit table. A unit keeps its row while it lives, and other rows refer to it by `row`."""

    # From the adapter, for every unit.
    tag: int
    row: i16
    unit_type: i16
    x: f32
    y: f32
    hp: f32
    shields: f32
    max_life: f32  # hit points plus shields
    build_progress: f32

    # From the adapter, for own units.
    energy: f32
    weapon_cooldown: f32  # loops
    order_x: f32
    order_y: f32
    order_target: i16  # a row; 0 for an order with no unit target
    order_ability: i16
    queued_ability: i16  # of the second order
    order_count: i8
    ready_spells: i32  # a bit for each of `SPELLS` that it could cast now
    is_warp_ready: bool
    is_powered: bool
    is_on_creep: bool  # for units with energy
    is_injected: bool
    is_transfused: bool

    # From the adapter, for enemies.
    is_targetable: bool
    is_cloaked: bool

    # From the adapter, for structures and resources.
    has_resources: bool
    add_on: i16  # a row
    assigned_harvesters: i16
    ideal_harvesters: i16

    # Derived by the agent at each step.
    order: Annotated[AbilityType, np.int8]
    squad: Annotated[SquadId, np.int8]
    command_index: i16  # of its latest command in the buffer
    townhall: i16  # the row of the townhall that a base defender is assigned to
    flags: int
    health: float  # life as a fraction of `max_life`
    combat_weight: float  # its combat value, discounted for damage
    expected_life: f32  # of an enemy, less the damage of shots aimed at it in this step
    radius: f32
    ground_range: f32

    # Remembered by the agent.
    mines_gas: bool
    has_built: bool
    is_focus_firing: bool  # its attack target was commanded, and not acquired automatically
    resource_x: f32  # of the resource that a worker was last ordered to gather
    resource_y: f32
    destination_x: f32  # of its latest command with a point target
    destination_y: f32
    next_attempt_loop: i32
    previous_loop: i32  # at which an enemy was at the previous position
    previous_x: f32
    previous_y: f32
    velocity_x: f32  # cells a loop
    velocity_y: f32


class UnitGroup(Record):
    count: int
    rows: Annotated[list[i16], MAX_ROWS]


class EnemyStructure(Record):
    """One that is visible, or a snapshot."""

    unit_type: i16
    x: f32
    y: f32


class Hazard(Record):
    layers: int
    radius: float
    x: float
    y: float


class Command(Record):
    row: i16
    ability: i16
    target_type: i8
    target: i16  # a row
    x: float
    y: float


class PlacementQuery(Record):
    """Asks for the first of the candidate positions at which the product of `ability` can be placed."""

    ability: int
    clearance_left: float  # if not 0, every cell must be pathable from this far left, below and above the position
    clearance_right: float  # to this far right of it
    level_x: float  # if not 0, the position must be on the terrain level of this point
    level_y: float
    needs_vision: bool
    count: int
    x: Annotated[list[float], MAX_CANDIDATES]
    y: Annotated[list[float], MAX_CANDIDATES]
    answer: int  # from the adapter: the index of that candidate, or -1

    # The agent's own context.
    row: int  # of the unit to command; 0 to select a builder
    command_ability: int
