"""Selecting among our bases."""

from broodmind_core.agent.enemy_memory import get_enemy_main
from broodmind_core.agent.state import Agent, BaseStatus
from broodmind_core.utils.geometry import hypot


def find_vacant_base(agent: Agent, first_index: int) -> int:
    """Return the index of the next base to take, from `first_index` on, or -1."""
    for index in range(first_index, agent.map.base_count):
        if agent.economy.base_statuses[index] == BaseStatus.VACANT:
            return index
    return -1


def find_front_base(agent: Agent, includes_unfinished: bool) -> int:
    """Return the index of our expansion that is nearest to the enemy, or 0 for the main if there is none."""
    enemy_main, front, min_distance = get_enemy_main(agent), 0, 1e9
    for index in range(1, agent.map.base_count):
        base, status = agent.map.bases[index], agent.economy.base_statuses[index]
        if status == BaseStatus.OWNED or (includes_unfinished and status == BaseStatus.UNDER_CONSTRUCTION):
            distance = hypot(base.x - enemy_main.x, base.y - enemy_main.y)
            if distance < min_distance:
                front, min_distance = index, distance
    return front


def find_owned_base(agent: Agent, ordinal: int) -> int:
    """Return the index of our finished base number `ordinal`, modulo their count."""
    owned_count = 0
    for index in range(agent.map.base_count):
        owned_count += agent.economy.base_statuses[index] == BaseStatus.OWNED
    remaining = ordinal % max(owned_count, 1)
    for index in range(agent.map.base_count):
        remaining -= agent.economy.base_statuses[index] == BaseStatus.OWNED
        if remaining < 0:
            return index
    return 0
