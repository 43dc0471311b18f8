"""The game state: one record with no pointers, so that copying its bytes copies the game."""

from enum import IntEnum
from typing import Annotated

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import MAX_SPELL_COOLDOWNS
from broodmind_core.gamedata.effects import BUFF_COUNT
from broodmind_core.gamedata.filters import ENEMY, NEUTRAL_OWNER, OWN, TargetFilter, matches_filter
from broodmind_core.gamedata.game_data import GameDataTable
from broodmind_core.gamedata.tables import UNIT_TYPE_COUNT, UPGRADE_COUNT
from broodmind_core.gamedata.unit_types import UnitTypeData
from broodmind_core.utils.records import Record, f32, i8, i16, i32, u8, u16

GRID_SIZE = 256  # the largest map size; a cell's index is y * GRID_SIZE + x
CELL_COUNT = GRID_SIZE * GRID_SIZE
MAX_UNITS = 2048
MAX_QUEUED_ORDERS = 31
MAX_MISSILES = 512
MAX_EFFECTS = 128
MAX_SNAPSHOTS = 256
MAX_ACTION_ERRORS = 64
MAX_OBSTACLES = 32
DISTANCE_FIELD_COUNT = 12
FRONTIER_SIZE = 4096
NEUTRAL = 2  # the owner index of neutral units; the players are 0 and 1
NEVER = 1e9
PERIODIC_UPDATE_LOOPS = 8  # loops between updates of vision, regeneration and creep


class OrderPhase(IntEnum):
    """The state of a unit within its current order."""

    WALKING = 0  # the initial phase of every order
    ARRIVED = 1  # a worker reaches its resource or townhall at its next action time
    WAITING = 2  # a worker has reserved a turn at its resource
    HARVESTING = 3
    RETURNING = 4  # an idle unit has chased too far, and ignores enemies until it is back at its anchor
    CHANNELING = 5  # a caster maintains its `active_effect`


class Order(Record):
    ability: i16
    ability_type: i8
    started: bool  # production has reserved its supply, a builder has placed its structure, or a move is to board
    target: i32
    x: f32
    y: f32
    elapsed_loops: f32


class Rally(Record):
    target: i32
    x: f32
    y: f32


class Unit(Record):
    flags: int  # 0 in a free slot
    x: f32
    y: f32
    radius: f32
    hp: f32
    handle: i32  # the slot index, with a generation count in the upper bits, so that a dead unit's handle is invalid
    slot: i16
    unit_type: i16
    owner: i8
    target_layers: i8
    visible: bool  # the opponent has vision of its position
    targetable: bool  # visible, and not hidden by cloak or burrow
    in_contact: bool  # an enemy is within two sectors
    immovable: bool  # allies avoid it instead of pushing it
    interpolating: bool
    last_observer: i16  # the slot of the enemy that last saw it
    queue_length: i8
    phase: i8
    build_progress: f32  # 1 once built
    shields: f32
    energy: f32
    status: i32  # the status bits of its buffs
    buffed_until: f32
    buff_mask: int  # a bit for each buff that may still be active
    order: Order
    # Combat
    target: i32
    winding_up: bool
    needs_separation: bool
    avoidance_side: i8  # 1 or -1: the side on which it is passing an obstacle
    has_direct_path: bool  # the straight line to its goal is pathable
    weapon_ready_at: f32
    retarget_at: f32
    fired_at: f32
    damaged_at: f32
    # Movement
    goal_x: f32
    goal_y: f32
    waypoint_x: f32
    waypoint_y: f32
    velocity_x: f32  # cells per loop
    velocity_y: f32
    repath_at: f32
    turning_until: f32  # it cannot move before this time; on a mineral field, when an approaching worker arrives
    speed_fraction: f32  # of its full speed, limited by the allies ahead
    loops_since_separation: f32
    stuck_loops: f32  # loops without progress toward its goal
    anchor_x: f32  # its idle position, or the start of its patrol
    anchor_y: f32
    # Mining
    linked_unit: i32  # the townhall, hatchery or Carrier that it belongs to; or a geyser's gas building, and conversely
    last_resource: i32  # where a worker resumes mining after it returns its cargo
    carried_amount: i16
    carries_gas: bool
    powered: bool
    resource_amount: i32
    reserved_until: float  # the end of a resource's last reservation, or of a worker's own
    next_mineral_field: (
        i16  # the slot of the next mineral field in the base's circular list; for a townhall, of any one
    )
    geysers: Annotated[list[i16], 2]  # the slots of a townhall's geysers
    assigned_harvesters: i16
    ideal_harvesters: i16
    # Production and abilities
    larva_count: i8
    inject_count: i8
    cargo_used: i16
    ability_used: bool  # it has used a single-use ability, such as a tumor's spread
    autocast_toggled: bool  # its autocast is in the opposite of the initial state
    ammo: i8  # stored Interceptors or Nukes
    pending_ammo: i8
    launched_ammo: i8
    killed: bool  # it was killed, as opposed to consumed or expired
    creep_cell_count: i16
    snapshot_index: i16
    holders: i8  # for a watchtower, a bit for each player with a unit in capture range
    transport: i32
    add_on: i32
    builder: i32
    source_drone: i32  # the Drone that a structure was made from; on the Drone that a cancel returns, the same handle
    production_updated_at: float
    build_loops: f32
    larva_timer: f32
    inject_timer: f32
    creep_spread_at: f32
    creep_x: f32  # the centre of its creep
    creep_y: f32
    ability_ready_at: f32  # of a warp-in, a build ability, Charge or Barrier
    spell_ready_at: Annotated[list[f32], MAX_SPELL_COOLDOWNS]
    barrier: f32  # the damage that its Barrier can still absorb
    previous_type: i16  # before its last morph
    ammo_ready_at: f32
    ammo_loops: f32  # the build time of one
    active_effect: i32  # the serial of the effect that is bound to it
    spell_x: f32  # the target point of its last spell
    spell_y: f32
    expires_at: f32
    rally: Rally
    worker_rally: Rally
    buffs: Annotated[list[f32], BUFF_COUNT]  # the end time of each buff


class OrderQueue(Record):
    orders: Annotated[list[Order], MAX_QUEUED_ORDERS]


class Missile(Record):
    impact_at: f32
    shooter: i32
    target: i32
    unit_type: i16
    owner: i8
    uses_air_weapon: bool


class Effect(Record):
    effect_type: i16
    owner: i16
    pulses: i16
    ability: i16
    serial: i32
    caster: i32
    target: i32
    started_at: f32
    x: f32
    y: f32
    radius: f32
    due_at: f32


class RecedingCreep(Record):
    """Creep whose source has died."""

    x: f32
    y: f32
    cell_count: i16
    due_at: f32


class Snapshot(Record):
    """An enemy structure as it was last seen."""

    handle: i32
    unit_type: i16
    x: f32
    y: f32
    build_progress: f32


class ActionError(Record):
    """The failure of an order that had been accepted."""

    handle: i32
    ability: i16
    result: i16


class UnitCounts(Record):
    supply_used: f32
    supply_cap: f32
    army_supply: f32
    workers: i16
    army_count: i16
    structure_count: i16
    townhall_count: i16
    unit_value: f32
    structure_value: f32
    army_value: f32
    pending_army_value: f32  # the cost of army units in production
    ready: Annotated[list[i16], UNIT_TYPE_COUNT]
    pending: Annotated[list[i16], UNIT_TYPE_COUNT]
    free: Annotated[list[i16], UNIT_TYPE_COUNT]  # the free production slots of each unit type


class Player(Record):
    race: i8
    result: i8
    sees_all: bool
    uses_kiting: bool  # units move away from melee attackers between shots
    uses_focus_fire: bool  # units prefer damaged targets
    skips_autocast: bool  # units do not use Barrier or cast spells automatically
    spell_ready_at: Annotated[list[f32], MAX_SPELL_COOLDOWNS]  # the cooldowns that its structures share
    minerals: float
    gas: float
    income: float  # the multiplier on delivered resources
    order_delay: float
    collected_minerals: float
    collected_gas: float
    spent_minerals: float
    spent_gas: float
    killed_unit_value: float
    killed_structure_value: float
    kills: i32
    no_townhall_since: f32
    detector_count: i16
    contact_count: i16
    snapshot_count: i16
    action_error_count: i16
    counts: UnitCounts
    upgrades: Annotated[list[i8], UPGRADE_COUNT]
    losses: Annotated[list[i16], UNIT_TYPE_COUNT]  # the number of its units of each type that were killed
    sectors: Annotated[list[int], 36]  # a bit mask per row of 8x8-cell sectors, set within two columns of its units
    contact_slots: Annotated[list[i16], MAX_UNITS]  # the slots of its units in contact
    snapshots: Annotated[list[Snapshot], MAX_SNAPSHOTS]
    action_errors: Annotated[list[ActionError], MAX_ACTION_ERRORS]


class Cheats(Record):
    free: bool
    no_supply: bool
    no_tech: bool
    no_cooldown: bool
    fast_build: bool
    control_enemy: bool
    god: i8  # a bit for each invulnerable player


class DistanceFieldInfo(Record):
    """The goal and validity of a cached distance field."""

    goal: i32
    goal_half_size: f32
    max_cost: i32  # costs up to this are final; 0 in an unused field
    grid_version: i32
    unblock_version: i32
    cache_priority: float  # the lowest is evicted


class DistanceField(Record):
    first_cell: i32  # the range of cells that may be nonzero
    last_cell: i32
    costs: Annotated[list[u16], CELL_COUNT]


class Game(Record):
    loop: int
    tick: int
    tick_end: float  # the end time of the current tick
    rng_state: int
    is_melee: bool  # a player with no structures loses
    over: bool
    counts_stale: bool
    vision_stale: bool
    cheats: Cheats
    last_progress_loop: int  # the last loop that reset the stalemate timer
    combat_until: int  # until this loop, ticks are at most COMBAT_TICK
    melee_combat_until: int  # until this loop, ticks are one loop
    grid_version: i32  # counts changes to the pathing grid
    unblock_version: i32  # counts those changes that removed a footprint
    first_player_slot: i16  # lower slots hold the map's neutral units
    slots_used: i16
    first_free_slot: i16
    unit_count: i16
    dying_count: i16
    missile_count: i16
    effect_count: i16
    force_field_count: i16
    receding_creep_count: i16
    tower_count: i16
    effect_serial: i32
    left: f32  # the playable area
    bottom: f32
    right: f32
    top: f32
    players: Annotated[list[Player], 2]
    next_action_at: Annotated[list[float], MAX_UNITS]  # when each unit next moves or attacks
    next_production_at: Annotated[list[float], MAX_UNITS]  # when each unit's production is next updated
    units: Annotated[list[Unit], MAX_UNITS]  # slot 0 is the null unit
    data_tables: Annotated[list[GameDataTable], 3]
    collider_x: Annotated[list[f32], MAX_UNITS]  # the position of each solid unit
    collider_y: Annotated[list[f32], MAX_UNITS]
    collider_radius: Annotated[list[f32], MAX_UNITS]
    dying: Annotated[list[i16], MAX_UNITS]
    missiles: Annotated[list[Missile], MAX_MISSILES]
    effects: Annotated[list[Effect], MAX_EFFECTS]
    receding_creep: Annotated[list[RecedingCreep], MAX_EFFECTS]
    towers: Annotated[list[i16], 16]
    distance_field_infos: Annotated[list[DistanceFieldInfo], DISTANCE_FIELD_COUNT]
    ground: Annotated[list[u8], CELL_COUNT]
    height: Annotated[list[u8], CELL_COUNT]
    creep: Annotated[list[u8], CELL_COUNT]  # the number of sources that cover each cell
    # The fields below are written before they are read, so a new game does not reset them.
    queues: Annotated[list[OrderQueue], MAX_UNITS]
    distance_fields: Annotated[list[DistanceField], DISTANCE_FIELD_COUNT]
    frontier: Annotated[list[u16], 3 * FRONTIER_SIZE]
    path_cells: Annotated[list[i32], 16]
    obstacles: Annotated[list[f32], 3 * (MAX_OBSTACLES + 1)]


def get_type_data(game: Game, unit: Unit) -> UnitTypeData:
    return game.data_tables[unit.owner].unit_types[unit.unit_type]


def get_unit(game: Game, handle: int) -> Unit:
    """The living unit with this handle, or the null unit in slot 0, which has no flags."""
    unit = game.units[handle & (MAX_UNITS - 1)]
    return unit if unit.handle == handle and unit.hp > 0 else game.units[0]


def sample_uniform(game: Game) -> float:
    """A uniform sample from [0, 1): the top bits of Knuth's 64-bit linear congruential generator."""
    game.rng_state = game.rng_state * 6364136223846793005 + 1442695040888963407
    return ((game.rng_state >> 32) & 0xFFFFFFFF) / 4294967296.0


def is_filter_match(target_filter: TargetFilter, owner: int, unit: Unit) -> bool:
    alliance = OWN if unit.owner == owner else NEUTRAL_OWNER if unit.owner == NEUTRAL else ENEMY
    return unit.hp > 0 and unit.flags & flags.LAYERS != 0 and matches_filter(target_filter, alliance, unit.flags)
