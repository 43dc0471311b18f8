"""Taking a worker off its resource."""

from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.gamedata.ability_types import AbilityType, is_harvest
from broodmind_core.utils.geometry import hypot

CARGO_PENALTY = 6.0  # cells


def find_miner(
    agent: Agent,
    x: float,
    y: float,
    mines_gas: bool = False,
    max_resource_distance: float = 1e9,
    min_health: float = 0.0,
) -> UnitState:
    """Return the harvesting worker that is nearest to (`x`, `y`), preferably without cargo, or the null unit.

    Its resource lies within `max_resource_distance` of that point.
    """
    best, min_cost = agent.units[0], 1e9
    for worker in get_units(agent, agent.groups.workers):
        if is_harvest(worker.order) and worker.mines_gas == mines_gas and worker.health >= min_health:
            cost = get_distance(worker, x, y) + CARGO_PENALTY * (worker.order == AbilityType.RETURN)
            if cost < min_cost and hypot(worker.resource_x - x, worker.resource_y - y) < max_resource_distance:
                best, min_cost = worker, cost
    return best
