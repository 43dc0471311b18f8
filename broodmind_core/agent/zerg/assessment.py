"""Queries that the action overrides and the scripted policy share: what an action has produced, and what to expect."""

from broodmind_core.agent.actions import ACTIONS, get_purchase_data, is_available
from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.placement import is_static_defense
from broodmind_core.agent.state import Agent, get_total_count
from broodmind_core.agent.worker_defense import is_worker_defense_critical
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND
from broodmind_core.gamedata.unit_types import UNIT_TYPES

NO_ACTION = -1


def get_seconds(agent: Agent) -> float:
    return agent.player.loop / LOOPS_PER_SECOND


def count_total(agent: Agent, action: int) -> int:
    """Count the finished and pending units of the type that `action` produces."""
    return get_total_count(agent, ACTIONS[action].object)


def count_ready(agent: Agent, action: int) -> int:
    return agent.counts.ready[ACTIONS[action].object]


def count_pending(agent: Agent, action: int) -> int:
    return agent.counts.pending[ACTIONS[action].object]


def takes_needed_defender(agent: Agent, purchase: int) -> bool:
    """Whether `purchase` would turn a Drone into a structure that cannot fight, while every Drone has to."""
    ability = get_purchase_data(agent, purchase)
    if ability.ability_type != AbilityType.BUILD or is_static_defense(UNIT_TYPES[ability.product]):
        return False
    return is_worker_defense_critical(agent)


def can_plan(agent: Agent, purchase: int) -> bool:
    return is_available(agent, purchase) and not takes_needed_defender(agent, purchase)


def can_save_for(agent: Agent, purchase: int) -> bool:
    """Whether `purchase` lacks at most minerals."""
    return can_plan(agent, purchase) and get_purchase_data(agent, purchase).gas <= agent.player.gas


def expects_air(agent: Agent, observation: Observation) -> bool:
    features = observation.features
    return features[Feature.ENEMY_AIR] > 0.4 * agent.enemy.army_value + 100 or features[Feature.ENEMY_AIRFIELDS] > 1


def expects_cloak(observation: Observation) -> bool:
    return observation.features[Feature.ENEMY_CLOAKED] > 0 or observation.features[Feature.ENEMY_CLOAK_TECH] > 1


def expects_air_or_cloak(agent: Agent, observation: Observation) -> bool:
    return expects_air(agent, observation) or expects_cloak(observation)


def expects_hidden_tech(agent: Agent, observation: Observation, start_seconds: float, end_seconds: float) -> bool:
    """Whether the enemy has one base and a small ground army between these times, so its money has gone elsewhere."""
    features, seconds = observation.features, get_seconds(agent)
    has_small_army = agent.enemy.army_value - features[Feature.ENEMY_AIR] < 2 * seconds
    return has_small_army and features[Feature.ENEMY_EXPANSIONS] == 0 and start_seconds < seconds < end_seconds
