"""The potential by which the `win` reward is shaped."""

from broodmind_core.agent.state import Agent, get_total_count
from broodmind_core.gamedata.unit_types import QUEEN, SPAWNING_POOL


def compute_standing(agent: Agent) -> float:
    """Return an estimate of how well the game is going, in resources: employed Drones, the army, and damage done."""
    player, economy = agent.player, agent.economy
    employed_count = min(player.worker_count, economy.mineral_slots + economy.gas_worker_count)
    economy_value = 75 * (employed_count - 12) + 200 * get_total_count(agent, SPAWNING_POOL)
    army_value = 50 * (player.army_supply - agent.counts.ready[QUEEN])
    return 0.7 * (economy_value + army_value) + 1.5 * player.destroyed_value
