"""Proposing positions for structures. The adapter answers which of them the game allows."""

from broodmind_core.agent.bases import find_front_base, find_owned_base, find_vacant_base
from broodmind_core.agent.interface import MAX_CANDIDATES, PlacementQuery, UnitState
from broodmind_core.agent.state import MAX_FAILED_SITES, Agent, BaseStatus, get_total_count
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.expansions import Expansion
from broodmind_core.gamedata.terrain import ADD_ON_X, ADD_ON_Y, MAX_MAP_SIZE
from broodmind_core.gamedata.unit_types import POWER_SOURCE_OF, UNIT_TYPES, UnitTypeData
from broodmind_core.utils.geometry import get_spiral_offset, hypot, snap_to_grid
from broodmind_core.utils.primitives import take

CANDIDATES_PER_BASE = 377  # every other cell, out to 22 from the anchor
NEAR_CANDIDATES = 37  # out to 7
FAILED_SITE_LOOPS = 1344  # for which a position is avoided after construction failed there
POWER_SOURCE_SPACING = 5.0
ADD_ON_WIDTH = 2.0


def is_static_defense(data: UnitTypeData) -> bool:
    return data.combat_value > 0 and data.flags & flags.STRUCTURE != 0


def record_build_failure(agent: Agent, builder: UnitState) -> None:
    """An adapter calls this when the game reports that a build order, which it had accepted, has failed."""
    search = agent.site_search
    site = search.failed_sites[search.failure_count % MAX_FAILED_SITES]
    site.x, site.y, site.until = builder.destination_x, builder.destination_y, agent.player.loop + FAILED_SITE_LOOPS
    search.failure_count, builder.has_built = search.failure_count + 1, False


def add_query(agent: Agent, ability: int, row: int) -> PlacementQuery:
    """Append an empty query. The caller has checked that `agent.query_count` is below `MAX_QUERIES`."""
    query = agent.queries[agent.query_count]
    query.ability, query.command_ability, query.row, query.count, query.needs_vision = ability, ability, row, 0, False
    query.clearance_left = query.clearance_right = query.level_x = query.level_y = 0.0
    agent.query_count += 1
    return query


def add_candidate(agent: Agent, query: PlacementQuery, x: float, y: float) -> None:
    for site in take(agent.site_search.failed_sites, min(agent.site_search.failure_count, MAX_FAILED_SITES)):
        if site.until > agent.player.loop and site.x == x and site.y == y:
            return
    if query.count < MAX_CANDIDATES and 0 < x < MAX_MAP_SIZE and 0 < y < MAX_MAP_SIZE:
        query.x[query.count], query.y[query.count] = x, y
        query.count += 1


def is_blocking_base(agent: Agent, x: float, y: float, half_size: float) -> bool:
    """Whether a structure would stand between a townhall and its minerals, or on an expansion location."""
    for base in take(agent.map.bases, agent.map.base_count):
        dx, dy = x - base.x, y - base.y
        if abs(dx) < 10 and abs(dy) < 10:
            distance, minerals_dx, minerals_dy = hypot(dx, dy), base.minerals_x - base.x, base.minerals_y - base.y
            faces_minerals = dx * minerals_dx + dy * minerals_dy > 0.1 * distance * hypot(minerals_dx, minerals_dy)
            if (distance < 8 and faces_minerals) or max(abs(dx), abs(dy)) < 3.5 + half_size:
                return True
    return False


def _get_add_on_width(data: UnitTypeData) -> float:
    return ADD_ON_WIDTH if data.flags & flags.TAKES_ADD_ON else 0.0


def _is_reserved(agent: Agent, unit_type: int, x: float, y: float) -> bool:
    """Whether the position is too near a planned structure, the space for an add-on, or another power source."""
    shift = _get_add_on_width(UNIT_TYPES[unit_type]) / 2
    center_x, half_size = x + shift, UNIT_TYPES[unit_type].half_width + shift
    for other in get_units(agent, agent.groups.site_reservers):
        if other.order == AbilityType.BUILD:
            planned = UNIT_TYPES[ABILITIES[other.order_ability].product]
            min_distance = half_size + planned.half_width + 1 + _get_add_on_width(planned)
            if max(abs(other.order_x - center_x), abs(other.order_y - y)) < min_distance:
                return True
        elif other.flags & flags.TAKES_ADD_ON:
            if max(abs(other.x + ADD_ON_X - center_x), abs(other.y + ADD_ON_Y - y)) < half_size + 2:
                return True
        elif other.unit_type == unit_type == POWER_SOURCE_OF[agent.config.race]:
            if get_distance(other, x, y) < POWER_SOURCE_SPACING:
                return True
    return False


def _guards_front(data: UnitTypeData, ordinal: int) -> bool:
    """Ground defenses do, and every third air defense, so that the army has detection at its rally point."""
    return is_static_defense(data) and (data.target_layers != flags.AIR or ordinal % 3 == 0)


def _is_front_only(data: UnitTypeData) -> bool:
    """A ground defense that needs creep waits for it at the front, and is not built elsewhere."""
    return data.flags & flags.NEEDS_CREEP != 0 and data.target_layers == flags.GROUND


def _find_preferred_base(agent: Agent, data: UnitTypeData, ordinal: int) -> int:
    if _guards_front(data, ordinal):
        return find_front_base(agent, not data.flags & flags.NEEDS_CREEP)
    return find_owned_base(agent, ordinal) if data.target_layers == flags.AIR else 0


def _get_anchor(base: Expansion, data: UnitTypeData, ordinal: int) -> tuple[float, float]:
    if _guards_front(data, ordinal):
        return 0.75 * base.rally_x + 0.25 * base.x, 0.75 * base.rally_y + 0.25 * base.y
    return (base.minerals_x, base.minerals_y) if data.target_layers == flags.AIR else (base.x, base.y)


def _query_near(agent: Agent, anchor_x: float, anchor_y: float, leaves_lanes: bool) -> bool:
    """Query the next positions of the spiral round the anchor. Return False if there is none left.

    With `leaves_lanes`, a free cell stays all round the structure and its add-on, so that no unit is walled in.
    """
    search = agent.site_search
    unit_type = ABILITIES[search.ability].product
    data, query = UNIT_TYPES[unit_type], add_query(agent, search.ability, 0)
    query.level_x, query.level_y = anchor_x, anchor_y
    if leaves_lanes:
        query.clearance_left, query.clearance_right = data.half_width + 1, data.half_width + 1 + _get_add_on_width(data)
    attempt_limit = NEAR_CANDIDATES if leaves_lanes and _is_front_only(data) else CANDIDATES_PER_BASE
    while search.attempt < attempt_limit and query.count < MAX_CANDIDATES:
        dx, dy = get_spiral_offset(search.attempt)
        x, y = snap_to_grid(anchor_x + 2 * dx, data.half_width), snap_to_grid(anchor_y + 2 * dy, data.half_height)
        search.attempt += 1
        if not (
            leaves_lanes and is_blocking_base(agent, x, y, data.half_width) or _is_reserved(agent, unit_type, x, y)
        ):
            add_candidate(agent, query, x, y)
    agent.query_count -= query.count == 0
    return query.count > 0


def _query_expansions(agent: Agent) -> bool:
    if agent.site_search.base_turn:
        return False
    query, index = add_query(agent, agent.site_search.ability, 0), find_vacant_base(agent, 0)
    while index >= 0:
        add_candidate(agent, query, agent.map.bases[index].x, agent.map.bases[index].y)
        index = find_vacant_base(agent, index + 1)
    agent.site_search.base_turn = 1
    return True


def query_next_sites(agent: Agent) -> bool:
    """Add a query for the next positions of `agent.site_search`. Return False if the search is exhausted."""
    search = agent.site_search
    unit_type = ABILITIES[search.ability].product
    data, ordinal = UNIT_TYPES[unit_type], get_total_count(agent, unit_type)
    if search.proxy_x:
        return _query_near(agent, search.proxy_x, search.proxy_y, not is_static_defense(data))
    if data.flags & flags.TOWNHALL:
        return _query_expansions(agent)
    while search.base_turn < (1 if _is_front_only(data) else agent.map.base_count):
        index = (_find_preferred_base(agent, data, ordinal) + search.base_turn) % agent.map.base_count
        if search.base_turn == 0 or agent.economy.base_statuses[index] == BaseStatus.OWNED:
            anchor_x, anchor_y = _get_anchor(agent.map.bases[index], data, ordinal)
            if _query_near(agent, anchor_x, anchor_y, True):
                return True
        search.base_turn, search.attempt = search.base_turn + 1, 0
    return False
