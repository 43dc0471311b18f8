"""What the agent remembers and infers about the enemy: its race, its start location, its army and its bases."""

from broodmind_core.agent.counts import TOWNHALL_TOLERANCE
from broodmind_core.agent.map_analysis import Waypoint
from broodmind_core.agent.state import Agent, BaseStatus
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import ZERG
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import take

DECAY_RATE = 0.025  # at each decision
MAIN_RADIUS, NATURAL_RADIUS = 24.0, 10.0
DEFAULT_ENEMY_RACE = ZERG  # assumed for a random opponent until it is seen, as the race that can attack soonest


def get_enemy_race(agent: Agent) -> int:
    return agent.enemy.race or DEFAULT_ENEMY_RACE


def get_enemy_main(agent: Agent) -> Waypoint:
    return agent.map.enemy_mains[agent.enemy.start_index]


def get_enemy_natural(agent: Agent) -> Waypoint:
    return agent.map.enemy_naturals[agent.enemy.start_index]


def has_enemy_structure_near(agent: Agent, point: Waypoint, radius: float) -> bool:
    for structure in take(agent.enemy_structures, agent.enemy_structure_count):
        if hypot(structure.x - point.x, structure.y - point.y) < radius:
            return True
    return False


def locate_enemy_start(agent: Agent) -> None:
    """On a map with several starts, the enemy is at the one with its structures, or else at the first unvisited one."""
    analysis = agent.map
    if analysis.start_count == 1:
        return
    for index in range(analysis.start_count - 1, -1, -1):
        if not analysis.enemy_mains[index].visited_loop:
            agent.enemy.start_index = index
    for index in range(analysis.start_count):
        main, natural = analysis.enemy_mains[index], analysis.enemy_naturals[index]
        if has_enemy_structure_near(agent, main, MAIN_RADIUS) or has_enemy_structure_near(
            agent, natural, NATURAL_RADIUS
        ):
            agent.enemy.start_index = index


def _count_visible_enemies(agent: Agent) -> None:
    memory = agent.enemy
    for alias in take(memory.seen_types, memory.seen_type_count):
        memory.visible_counts[alias] = 0
    for enemy in get_units(agent, agent.groups.enemies):
        data = UNIT_TYPES[enemy.unit_type]
        alias = data.unit_alias
        if not memory.is_seen[alias]:
            memory.is_seen[alias], memory.seen_types[memory.seen_type_count] = True, alias
            memory.seen_type_count += 1
            memory.race = memory.race or data.race
        memory.visible_counts[alias] += 1
        memory.is_seen_cloaked[alias] |= enemy.is_cloaked


def _estimate_army(agent: Agent) -> None:
    memory = agent.enemy
    memory.army_value = 0.0
    for alias in take(memory.seen_types, memory.seen_type_count):
        memory.estimated_counts[alias] = max(memory.estimated_counts[alias], memory.visible_counts[alias])
        if UNIT_TYPES[alias].flags & flags.ARMY and not UNIT_TYPES[alias].detection:
            memory.army_value += memory.estimated_counts[alias] * float(UNIT_TYPES[alias].combat_value)
    roaming_value = max(agent.threat.roaming_value, (1 - DECAY_RATE) * memory.roaming_value)
    memory.roaming_value = min(roaming_value, memory.army_value)


def _review_structures(agent: Agent) -> None:
    statuses = agent.economy.base_statuses
    agent.enemy.has_only_flying_structures = agent.enemy_structure_count > 0 and agent.army.unreachable_until > 0
    for structure in take(agent.enemy_structures, agent.enemy_structure_count):
        structure_flags = UNIT_TYPES[structure.unit_type].flags
        agent.enemy.has_only_flying_structures &= structure_flags & flags.FLYING != 0
        if structure_flags & flags.TOWNHALL:
            for index in range(agent.map.base_count):
                distance = hypot(agent.map.bases[index].x - structure.x, agent.map.bases[index].y - structure.y)
                if statuses[index] == BaseStatus.VACANT and distance < TOWNHALL_TOLERANCE:
                    statuses[index] = BaseStatus.ENEMY


def update_enemy_memory(agent: Agent) -> None:
    memory, player = agent.enemy, agent.player
    memory.race = memory.race or player.enemy_race
    if player.loop > agent.decision_loop:
        destroyed = player.destroyed_value - memory.previous_destroyed_value
        memory.recent_destroyed_value += destroyed - DECAY_RATE * memory.recent_destroyed_value
    memory.previous_destroyed_value = player.destroyed_value
    _count_visible_enemies(agent)
    _estimate_army(agent)
    _review_structures(agent)
    locate_enemy_start(agent)
