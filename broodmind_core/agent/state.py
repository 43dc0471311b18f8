"""The state of one player's agent: its configuration, its inputs, what it derives from them, and its memory."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from broodmind_core.agent.interface import (
    MAX_COMMANDS,
    MAX_ENEMY_STRUCTURES,
    MAX_HAZARDS,
    MAX_QUERIES,
    MAX_ROWS,
    Command,
    EnemyStructure,
    Hazard,
    PlacementQuery,
    PlayerState,
    SquadId,
    UnitGroup,
    UnitState,
)
from broodmind_core.agent.map_analysis import MapAnalysis
from broodmind_core.agent.spells.state import SpellState
from broodmind_core.gamedata.abilities import UpgradeState
from broodmind_core.gamedata.expansions import MAX_BASES
from broodmind_core.gamedata.game_data import GameDataTable
from broodmind_core.gamedata.tables import UNIT_TYPE_COUNT, UPGRADE_COUNT
from broodmind_core.utils.records import Record, i16, i32, u8

DECISION_LOOPS = 22
MAX_FAILED_SITES = 16


class BaseStatus(IntEnum):
    VACANT = 0
    OWNED = 1
    UNDER_CONSTRUCTION = 2
    ENEMY = 3


class ArmyOrder(IntEnum):
    NONE = 0
    ATTACK_MAIN = 1
    ATTACK_NATURAL = 2
    DEFEND_NATURAL = 3
    DEFEND_MAIN = 4
    ATTACK = 5
    DEFEND = 6
    HARASS = 7
    RETREAT = 8
    REGROUP = 9


class AgentConfig(Record):
    """Constant during a game. The `classic` action set has every switch off, and `full` has the first four on."""

    uses_automation: bool  # gas, worker transfers and defense, army defense, and the race's own routines
    retreats: bool
    uses_micro: bool  # ranged micro, engaging defenders before structures, lookouts, rotating hurt workers
    dodges: bool
    warps_under_fire: bool  # it warps in at damaged power sources too
    race: int
    rally_x: float  # where army units gather; 0 for the front base
    rally_y: float


class UnitGroups(Record):
    """Rows of the unit table, in the adapter's order."""

    own: UnitGroup
    workers: UnitGroup
    townhalls: UnitGroup  # finished
    gas_buildings: UnitGroup
    casters: UnitGroup  # finished units with energy or a spell
    site_reservers: UnitGroup  # builders, and structures that need free space beside them
    deployed: UnitGroup  # the members of squads other than HOME
    enemies: UnitGroup  # all that are visible, undetected ones included
    targets: UnitGroup  # the targetable enemies with a combat value
    disguised_enemies: UnitGroup
    mineral_fields: UnitGroup
    geysers: UnitGroup
    open_geysers: UnitGroup  # at our bases, with gas, and with no building or builder


class UnitCounts(Record):
    """Own units by type. A type also counts as its tech aliases."""

    ready: Annotated[list[i16], UNIT_TYPE_COUNT]
    pending: Annotated[list[i16], UNIT_TYPE_COUNT]
    idle: Annotated[list[i16], UNIT_TYPE_COUNT]  # free production slots
    upgrades: Annotated[list[Annotated[UpgradeState, np.int8]], UPGRADE_COUNT]
    army_count: int


class Economy(Record):
    mineral_slots: int
    gas_slots: int
    gas_worker_count: int
    is_gas_paused: bool
    income: float  # resources a minute, as an exponential moving average
    previous_collected_value: float
    base_statuses: Annotated[list[Annotated[BaseStatus, np.int8]], MAX_BASES]


class Threat(Record):
    """The enemies near our townhalls. Values are sums of combat weights."""

    value: float
    air_value: float
    intruder_value: float  # the part that workers can fight: ground units among them, and unarmed structures
    x: float  # of the enemy that is nearest to a townhall
    y: float
    distance: float
    defender_value: float  # of our army units and static defense within reach of that enemy
    low_health_worker_count: int
    is_worker_harassed: bool
    cover_x: float  # of our nearest static ground defense; 0 if there is none
    cover_y: float
    roaming_value: float  # of the visible enemy army units outside their own bases


class EnemyMemory(Record):
    race: int  # 0 until a random opponent is seen
    start_index: int  # into the map's enemy starts
    army_value: float  # of all that is thought to be alive
    roaming_value: float  # the threat's `roaming_value`, with exponential decay
    recent_destroyed_value: float  # destroyed by us in about the last 40 seconds
    previous_destroyed_value: float
    scouted_loop: float  # when a scout last reached the enemy's main
    scout_alive_loop: float  # when a scout was last on its way
    has_only_flying_structures: bool  # and the army has stalled at least once
    seen_type_count: int
    seen_types: Annotated[list[i16], UNIT_TYPE_COUNT]  # unit aliases, which index the next four
    is_seen: Annotated[list[u8], UNIT_TYPE_COUNT]
    is_seen_cloaked: Annotated[list[u8], UNIT_TYPE_COUNT]
    visible_counts: Annotated[list[i16], UNIT_TYPE_COUNT]
    estimated_counts: Annotated[list[i16], UNIT_TYPE_COUNT]


class Squad(Record):
    # Derived at each decision.
    count: int
    anti_air_count: int
    flyer_count: int
    is_fighting: bool
    value: float
    x: float  # of its leader
    y: float
    front_value: float  # of the members near the leader
    enemy_x: float  # of the enemy that is nearest to the leader
    enemy_y: float
    enemy_layers: int
    enemy_defense_radius: float  # if that enemy is static defense: its range from its center
    enemy_value: float  # of the enemies near that one
    engaged_value: float  # of the members near that one

    # Remembered.
    has_goal: bool
    is_recalled: bool
    goal_x: float
    goal_y: float
    waypoint: int  # the index of the search waypoint that is the goal, plus one
    progress_x: float  # where it last made progress
    progress_y: float
    progress_loop: float


class ArmyState(Record):
    pending_order: ArmyOrder  # that has not yet reassigned the units
    attack_order: ArmyOrder
    defense_order: ArmyOrder
    is_searching: bool
    is_holding_back: bool  # the threat is too strong to meet away from the main
    is_counterattacking: bool  # the defenders move out to meet the threat
    is_skirmishing: bool  # at the last step, a ranged unit had an enemy near
    attack_loop: float
    retreat_until: float
    regroup_until: float
    unreachable_x: float  # a goal at which the army stalled
    unreachable_y: float
    unreachable_until: float
    squads: Annotated[list[Squad], len(SquadId)]


class Engagement(Record):
    """The targets of the ranged unit that is being controlled."""

    best_target: int  # the row of the best enemy in range, or 0
    nearest_target: int
    nearest_gap: float  # edge to edge
    goal_x: float
    goal_y: float


class FailedSite(Record):
    x: float
    y: float
    until: float


class SiteSearch(Record):
    """The progress of the search for a structure's position."""

    ability: int  # 0 if there is no search
    base_turn: int  # how many bases have been tried
    attempt: int  # how many positions have been tried at this base
    proxy_x: float  # if not 0, the search is round this point and not at a base
    proxy_y: float
    failure_count: int
    failed_sites: Annotated[list[FailedSite], MAX_FAILED_SITES]  # a ring buffer
    retry_loops: Annotated[list[i32], UNIT_TYPE_COUNT]  # by structure type, after a search that found nothing


class Agent(Record):
    config: AgentConfig
    player: PlayerState
    decision_loop: int
    economy: Economy
    threat: Threat
    army: ArmyState
    engagement: Engagement
    counts: UnitCounts
    enemy: EnemyMemory
    site_search: SiteSearch
    enemy_structure_count: int
    hazard_count: int
    command_count: int
    query_count: int
    row_limit: int  # one more than the highest row that has been used
    enemy_structures: Annotated[list[EnemyStructure], MAX_ENEMY_STRUCTURES]
    hazards: Annotated[list[Hazard], MAX_HAZARDS]
    commands: Annotated[list[Command], MAX_COMMANDS]
    queries: Annotated[list[PlacementQuery], MAX_QUERIES]
    groups: UnitGroups
    spells: SpellState
    map: MapAnalysis
    game_data: GameDataTable
    units: Annotated[list[UnitState], MAX_ROWS]  # last, so that a reset can stop at `row_limit`


def configure_agent(config: AgentConfig, race: int, is_full_action_set: bool) -> None:
    config.race = race
    config.uses_automation = config.retreats = config.uses_micro = config.dodges = is_full_action_set


def get_total_count(agent: Agent, unit_type: int) -> int:
    return agent.counts.ready[unit_type] + agent.counts.pending[unit_type]
