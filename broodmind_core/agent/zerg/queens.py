"""Queens: transfusion, injects, the defense of their base, and creep. A behavior returns True if it has acted."""

from broodmind_core.agent.army.defense import PERIMETER_RADIUS
from broodmind_core.agent.commands import attack_move, use_ability_on
from broodmind_core.agent.interface import SquadId, UnitState
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import find_nearest, get_distance, get_units
from broodmind_core.agent.zerg.creep import MAX_TUMORS, request_tumor
from broodmind_core.gamedata.abilities import ABILITIES, INJECT, TRANSFUSE
from broodmind_core.gamedata.ability_types import is_basic
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import QUEEN, UNIT_TYPES
from broodmind_core.utils.primitives import prioritize

MIN_TRANSFUSE_DAMAGE = 90.0
TRANSFUSE_RADIUS = 8.0
COMBAT_RADIUS = 24.0  # a Queen transfuses only with an enemy this near
CHASE_RADIUS, GUARD_RADIUS = 20.0, 7.0  # she fights a threat this near, with and without a counterattack
SERIOUS_THREAT = 140.0  # against more, all Queens join the army
INJECT_RADIUS, HOME_RADIUS = 6.0, 8.0  # from her hatchery
SPARE_TUMOR_ENERGY, TUMOR_ENERGY = 25.0, 60.0  # for a Queen without and with a hatchery
TUMOR, QUEEN_TUMOR = UNIT_TYPE["CreepTumor"], UNIT_TYPE["CreepTumorQueen"]


def _join_army(agent: Agent, queen: UnitState) -> None:
    attack_move(agent, queen, agent.army.squads[SquadId.HOME].goal_x, agent.army.squads[SquadId.HOME].goal_y)


def transfuse(agent: Agent, queen: UnitState) -> bool:
    if queen.energy < ABILITIES[TRANSFUSE].energy or not queen.is_on_creep:
        return False
    enemy = find_nearest(agent, agent.groups.enemies, queen.x, queen.y)
    if not enemy.row or get_distance(enemy, queen.x, queen.y) > COMBAT_RADIUS:
        return False
    for unit in get_units(agent, agent.groups.own):
        data = UNIT_TYPES[unit.unit_type]
        if data.hp - unit.hp >= MIN_TRANSFUSE_DAMAGE and data.combat_value > 0 and unit.build_progress == 1:
            if (
                unit.row != queen.row
                and not unit.is_transfused
                and get_distance(unit, queen.x, queen.y) < TRANSFUSE_RADIUS
            ):
                unit.is_transfused = True
                use_ability_on(agent, queen, TRANSFUSE, unit)
                return True
    return False


def inject_larva(agent: Agent, queen: UnitState) -> bool:
    hatchery = agent.units[queen.townhall]
    if not hatchery.row or hatchery.is_injected or queen.energy < ABILITIES[INJECT].energy:
        return False
    if agent.threat.value and get_distance(queen, hatchery.x, hatchery.y) >= INJECT_RADIUS:
        return False
    use_ability_on(agent, queen, INJECT, hatchery)
    return True


def fight_threat(agent: Agent, queen: UnitState) -> bool:
    """She is too slow off creep to chase an enemy beyond the base's perimeter."""
    threat = agent.threat
    if not threat.value or threat.distance >= PERIMETER_RADIUS + 5 * (threat.value < SERIOUS_THREAT):
        return False
    if get_distance(queen, threat.x, threat.y) >= (CHASE_RADIUS if agent.army.is_counterattacking else GUARD_RADIUS):
        return False
    attack_move(agent, queen, threat.x, threat.y)
    return True


def join_army_under_threat(agent: Agent, queen: UnitState) -> bool:
    threat, squads = agent.threat, agent.army.squads
    if threat.value > SERIOUS_THREAT:
        if threat.distance < PERIMETER_RADIUS or not agent.army.is_counterattacking:
            _join_army(agent, queen)
        return True
    if agent.enemy.roaming_value > squads[SquadId.HOME].value + SERIOUS_THREAT and not squads[SquadId.FIELD].count:
        _join_army(agent, queen)
        return True
    return False


def plant_tumor(agent: Agent, queen: UnitState) -> bool:
    if agent.threat.value or queen.energy < (TUMOR_ENERGY if queen.townhall else SPARE_TUMOR_ENERGY):
        return False
    if agent.counts.ready[TUMOR] + agent.counts.pending[QUEEN_TUMOR] >= MAX_TUMORS // 3:
        return False
    origin = agent.units[queen.townhall] if queen.townhall else queen
    request_tumor(agent, queen, origin.x, origin.y)
    return True


def return_to_post(agent: Agent, queen: UnitState) -> bool:
    hatchery = agent.units[queen.townhall]
    if not hatchery.row:
        _join_army(agent, queen)
    elif get_distance(queen, hatchery.x, hatchery.y) > HOME_RADIUS:
        attack_move(agent, queen, hatchery.x, hatchery.y)
    return True


QUEEN_BEHAVIORS = [transfuse, inject_larva, fight_threat, join_army_under_threat, plant_tumor, return_to_post]
_control_queen = prioritize(QUEEN_BEHAVIORS)


def control_queens(agent: Agent) -> None:
    """Each Queen is assigned the nearest hatchery that no earlier Queen has."""
    townhalls, claimed_bits = agent.groups.townhalls, 0
    for queen in get_units(agent, agent.groups.casters):
        if queen.unit_type != QUEEN:
            continue
        queen.townhall, choice_bit, min_distance = 0, 0, 1e9
        for index in range(min(townhalls.count, 62)):
            hatchery = agent.units[townhalls.rows[index]]
            distance = get_distance(queen, hatchery.x, hatchery.y)
            if not claimed_bits >> index & 1 and distance < min_distance:
                queen.townhall, choice_bit, min_distance = hatchery.row, 1 << index, distance
        claimed_bits |= choice_bit
        if is_basic(queen.order):
            _control_queen(agent, queen)
