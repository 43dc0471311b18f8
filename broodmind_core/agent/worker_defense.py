"""Defending a base with workers, against intruders that the army does not match."""

from broodmind_core.agent.commands import attack_move
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent
from broodmind_core.agent.threats import LOW_WORKER_HEALTH
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.agent.worker_selection import find_miner
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.unit_types import WORKER_VALUE

MAX_DEFENDERS = 24
SAFETY_FACTOR = 1.3
MAX_SCOUT_VALUE = 20.0  # one worker
MAX_VALUE_PER_WORKER = 45.0  # against more, workers cannot change the outcome
CRITICAL_FRACTION = 0.7  # of all workers
LAST_STAND_FRACTION = 0.6  # with this fraction at low health, withdrawing them would only lose them one by one
SMALL_THREAT = 200.0  # such as a cannon under construction, for which workers leave their own base
SMALL_THREAT_RADIUS, LARGE_THREAT_RADIUS = 30.0, 23.0


def get_defender_count(agent: Agent) -> int:
    threat, worker_count = agent.threat, agent.player.worker_count
    is_scout = threat.intruder_value <= MAX_SCOUT_VALUE and not threat.is_worker_harassed
    if not agent.config.uses_automation or agent.army.is_holding_back or is_scout:
        return 0
    excess = SAFETY_FACTOR * threat.intruder_value - threat.defender_value
    if excess <= 0 or excess > MAX_VALUE_PER_WORKER * worker_count:
        return 0
    return min(int(excess / WORKER_VALUE) + 1 + threat.low_health_worker_count, worker_count, MAX_DEFENDERS)


def is_worker_defense_critical(agent: Agent) -> bool:
    """In a fight such as a worker rush, no worker can be spared for gas or for building."""
    return agent.config.uses_micro and get_defender_count(agent) > CRITICAL_FRACTION * agent.player.worker_count


def get_min_defender_health(agent: Agent) -> float:
    """A worker with less returns to mining, and a healthy one replaces it."""
    can_rotate = agent.threat.low_health_worker_count < LAST_STAND_FRACTION * agent.player.worker_count
    return LOW_WORKER_HEALTH if agent.config.uses_micro and can_rotate else 0.0


def defend_with_workers(agent: Agent) -> None:
    threat, defender_count, min_health = agent.threat, get_defender_count(agent), get_min_defender_health(agent)
    current_count = agent.army.squads[SquadId.WORKER_DEFENSE].count
    if not (defender_count or current_count):
        return
    radius = SMALL_THREAT_RADIUS if threat.value < SMALL_THREAT else LARGE_THREAT_RADIUS
    for _ in range(defender_count - current_count):
        worker = find_miner(agent, threat.x, threat.y, min_health=min_health)
        if not worker.row or get_distance(worker, threat.x, threat.y) >= radius:
            break
        worker.squad = SquadId.WORKER_DEFENSE
        attack_move(agent, worker, threat.x, threat.y)
    for worker in get_units(agent, agent.groups.workers):
        if worker.squad != SquadId.WORKER_DEFENSE:
            continue
        if worker.order == AbilityType.BUILD or defender_count == 0 or worker.health < min_health:
            worker.squad = SquadId.HOME
        else:
            attack_move(agent, worker, threat.x, threat.y)
