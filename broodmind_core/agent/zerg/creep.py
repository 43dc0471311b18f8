"""Spreading creep along the route to the enemy."""

import math

from broodmind_core.agent.interface import MAX_QUERIES, UnitState
from broodmind_core.agent.map_analysis import find_route_index
from broodmind_core.agent.placement import add_candidate, add_query, is_blocking_base
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata.abilities import BUILD_TUMOR
from broodmind_core.gamedata.tables import ABILITY
from broodmind_core.gamedata.unit_types import BURROWED_TUMOR
from broodmind_core.utils.geometry import snap_to_grid

MAX_TUMORS = 14
TUMOR_CANDIDATES = 10
MAX_TUMOR_DISTANCE = 9.3
MATURITY_LOOPS = 1100  # after which a tumor's creep is wide enough to spread on
RETRY_LOOPS = 110
QUEEN_TUMOR_ABILITY = ABILITY["BUILD_CREEPTUMOR_QUEEN"]  # in queries, since it needs no placing unit


def request_tumor(agent: Agent, unit: UnitState, origin_x: float, origin_y: float) -> None:
    """Query positions from the origin towards the enemy. Later candidates are nearer, and to the sides."""
    if agent.query_count == MAX_QUERIES:
        return
    query = add_query(agent, QUEEN_TUMOR_ABILITY, unit.row)
    query.command_ability, query.needs_vision = BUILD_TUMOR, True
    ahead = agent.map.route[min(find_route_index(agent.map, origin_x, origin_y) + 3, agent.map.route_count - 1)]
    heading = math.atan2(ahead.y - origin_y, ahead.x - origin_x)
    for attempt in range(TUMOR_CANDIDATES):
        angle = heading + 0.45 * ((attempt + 1) // 2 % 3) * (1 - 2 * (attempt % 2))
        distance = MAX_TUMOR_DISTANCE - 0.5 * attempt
        x, y = (
            snap_to_grid(origin_x + distance * math.cos(angle), 0.5),
            snap_to_grid(origin_y + distance * math.sin(angle), 0.5),
        )
        if not is_blocking_base(agent, x, y, 0.5):
            add_candidate(agent, query, x, y)


def spread_tumors(agent: Agent) -> None:
    tumor_count, loop = agent.counts.ready[BURROWED_TUMOR], agent.player.loop
    if not tumor_count:
        return
    for tumor in get_units(agent, agent.groups.own):
        if tumor.unit_type == BURROWED_TUMOR and not tumor.has_built and loop >= tumor.next_attempt_loop:
            is_mature = tumor.next_attempt_loop > 0
            if is_mature and tumor_count < MAX_TUMORS:
                request_tumor(agent, tumor, tumor.x, tumor.y)
            tumor.next_attempt_loop = loop + (RETRY_LOOPS if is_mature else MATURITY_LOOPS)
