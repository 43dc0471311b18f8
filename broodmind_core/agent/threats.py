"""Weighing the visible enemies, the threat that they are to our bases, and what we have to meet it."""

from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.state import Agent, BaseStatus
from broodmind_core.agent.unit_table import add_to_group, get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import hypot

THREAT_RADIUS = 22.0  # an enemy this near a townhall threatens it
INTRUDER_RADIUS = 10.0  # and this near, it is among the workers
ENEMY_HOME_RADIUS = 38.0  # round the enemy's main; it includes the natural
DEFENDER_RADIUS = 20.0  # mobile units this near the threat count as defenders
HARASSMENT_RADIUS = 4.0  # an enemy this near a damaged worker is attacking it, and not only scouting
LOW_WORKER_HEALTH = 0.4
UNFINISHED_DEFENSE_WEIGHT = 45.0  # so that four workers are sent against it
UNARMED_STRUCTURE_WEIGHT = 25.0
GARRISON_RANGE = 6.0  # of a Bunker with Marines inside


def get_combat_weight(unit: UnitState) -> float:
    """Return the unit's combat value, discounted by up to half for damage. Harmless structures have a small weight."""
    combat_value = UNIT_TYPES[unit.unit_type].combat_value
    if not unit.flags & flags.STRUCTURE or (unit.build_progress == 1 and combat_value > 0):
        return combat_value * (0.5 + 0.5 * unit.health)
    if combat_value > 0:
        return UNFINISHED_DEFENSE_WEIGHT
    return 0.0 if unit.flags & (flags.TUMOR | flags.FLYING) else UNARMED_STRUCTURE_WEIGHT


def _get_base_distance(agent: Agent, enemy: UnitState) -> float:
    distance = THREAT_RADIUS
    for index in range(agent.map.base_count):
        status = agent.economy.base_statuses[index]
        if status == BaseStatus.OWNED or status == BaseStatus.UNDER_CONSTRUCTION:
            distance = min(distance, get_distance(enemy, agent.map.bases[index].x, agent.map.bases[index].y))
    return distance


def _add_threat(agent: Agent, enemy: UnitState) -> None:
    threat, weight, enemy_main = agent.threat, enemy.combat_weight, agent.map.enemy_mains[agent.enemy.start_index]
    is_armed_army_unit = enemy.flags & flags.ARMY and UNIT_TYPES[enemy.unit_type].target_layers
    if is_armed_army_unit and get_distance(enemy, enemy_main.x, enemy_main.y) > ENEMY_HOME_RADIUS:
        threat.roaming_value += weight
    distance = _get_base_distance(agent, enemy)
    if distance == THREAT_RADIUS:
        return
    if threat.value == 0 or distance < threat.distance:
        threat.distance, threat.x, threat.y = distance, enemy.x, enemy.y
    threat.value += weight
    if enemy.flags & flags.FLYING:
        threat.air_value += weight
    elif enemy.flags & flags.STRUCTURE:
        threat.intruder_value += weight if weight <= UNFINISHED_DEFENSE_WEIGHT else 0.0
    elif enemy.flags & flags.GROUND and distance < INTRUDER_RADIUS:
        threat.intruder_value += weight


def update_threats(agent: Agent) -> None:
    threat, groups = agent.threat, agent.groups
    threat.value = threat.air_value = threat.intruder_value = threat.roaming_value = 0.0
    groups.targets.count = groups.disguised_enemies.count = 0
    for enemy in get_units(agent, groups.enemies):
        if not enemy.is_targetable:
            continue
        data = UNIT_TYPES[enemy.unit_type]
        enemy.combat_weight = get_combat_weight(enemy)
        if enemy.combat_weight > 0:
            _add_threat(agent, enemy)
        if enemy.flags & flags.DISGUISED:
            add_to_group(groups.disguised_enemies, enemy)
        elif enemy.build_progress == 1 and data.combat_value > 0:
            is_garrison = enemy.flags & flags.STRUCTURE and data.cargo_space
            enemy.ground_range = GARRISON_RANGE if is_garrison else data.ground_weapon.range
            enemy.radius, enemy.expected_life = data.radius, enemy.hp + enemy.shields
            add_to_group(groups.targets, enemy)


def _add_worker(agent: Agent, worker: UnitState, distance: float) -> None:
    if agent.config.uses_micro and distance < THREAT_RADIUS:
        agent.threat.low_health_worker_count += worker.health < LOW_WORKER_HEALTH
        agent.threat.is_worker_harassed |= worker.health < 1 and distance < HARASSMENT_RADIUS


def _add_defender(agent: Agent, unit: UnitState, distance: float) -> None:
    threat, data = agent.threat, agent.game_data.unit_types[unit.unit_type]
    is_static = unit.flags & flags.STRUCTURE != 0
    if distance < (data.ground_weapon.range + 2 if is_static else DEFENDER_RADIUS):
        threat.defender_value += data.combat_value
    if is_static and (not threat.cover_x or distance < hypot(threat.cover_x - threat.x, threat.cover_y - threat.y)):
        threat.cover_x, threat.cover_y = unit.x, unit.y


def update_defenders(agent: Agent) -> None:
    threat = agent.threat
    threat.defender_value, threat.cover_x = 0.0, 0.0
    threat.low_health_worker_count, threat.is_worker_harassed = 0, False
    if not threat.value:
        return
    for unit in get_units(agent, agent.groups.own):
        if unit.flags & flags.WORKER:
            _add_worker(agent, unit, get_distance(unit, threat.x, threat.y))
        elif unit.build_progress == 1 and UNIT_TYPES[unit.unit_type].target_layers & flags.GROUND:
            _add_defender(agent, unit, get_distance(unit, threat.x, threat.y))
