"""The automation of a Zerg player."""

from broodmind_core.agent.commands import move_to
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent, BaseStatus
from broodmind_core.agent.unit_table import get_units
from broodmind_core.agent.zerg.creep import spread_tumors
from broodmind_core.agent.zerg.queens import control_queens
from broodmind_core.gamedata.unit_types import OVERLORD

LOOKOUT_COUNT = 2
FIRST_LOOKOUT_INDEX, LOOKOUT_SPACING = 4, 6  # points of the route
MAX_SAFE_ROAMING_VALUE = 40.0


def position_overlords(agent: Agent) -> None:
    """Spare Overlords watch the route from the enemy, and return to the main when its army has been seen outside."""
    ordinal = 0
    for unit in get_units(agent, agent.groups.own):
        if unit.unit_type == OVERLORD and unit.squad == SquadId.HOME:
            has_natural = agent.economy.base_statuses[1] != BaseStatus.VACANT
            is_safe = agent.enemy.roaming_value < MAX_SAFE_ROAMING_VALUE and (ordinal == 0 or has_natural)
            index = FIRST_LOOKOUT_INDEX + LOOKOUT_SPACING * ordinal if is_safe else 0
            point = agent.map.route[min(index, agent.map.route_count - 1)]
            move_to(agent, unit, point.x, point.y)
            ordinal += 1
            if ordinal == LOOKOUT_COUNT:
                return


def run_zerg_automation(agent: Agent) -> None:
    if agent.config.uses_micro:
        position_overlords(agent)
    control_queens(agent)
    spread_tumors(agent)
