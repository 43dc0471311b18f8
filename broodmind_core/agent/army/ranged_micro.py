"""What a ranged ground unit does between two shots: kite, close in, or select its next target."""

from broodmind_core.agent.commands import attack_move, attack_unit, use_ability_at
from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.state import DECISION_LOOPS, Agent
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import MOVE
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.unit_types import UNIT_TYPES, UnitTypeData
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import prioritize

MICRO_STEP_LOOPS = 4  # in a skirmish the agent acts this often, and not only at each decision
MIN_RANGE = 2.0  # a weapon with no more is a melee weapon
PURSUIT_RADIUS = 13.0  # it pursues an enemy this near, past any structure. A sieged tank has this range.
DANGER_RADIUS = 9.0
CLOSE_GAP = 2.5  # it closes to this, so that the units behind it come into range
ARTILLERY_RANGE, ARTILLERY_MARGIN = 10.0, 4.0  # an enemy with more range counts as in range from this much farther
LOW_HEALTH, CRITICAL_HEALTH = 0.5, 0.3
MAX_HARMLESS_WEIGHT = 40.0  # two workers
EXPECTED_HIT_FRACTION = 0.6  # of a shot's damage, since some of the units that aim will move first


def get_step_loops(agent: Agent, loops_since_decision: int) -> int:
    """Return the loops until the agent next acts. A micro step never delays a decision."""
    remaining = max(DECISION_LOOPS - loops_since_decision, 1)
    return MICRO_STEP_LOOPS if agent.army.is_skirmishing and remaining >= 2 * MICRO_STEP_LOOPS else remaining


def _get_type_data(agent: Agent, unit: UnitState) -> UnitTypeData:
    return agent.game_data.unit_types[unit.unit_type]


def _select_targets(agent: Agent, unit: UnitState) -> None:
    """The best target loses most combat value for each point of damage. One that is expected to die comes last."""
    data, engagement, x, y = _get_type_data(agent, unit), agent.engagement, float(unit.x), float(unit.y)
    layers, weapon, best_priority = data.target_layers, data.ground_weapon, 0.0
    engagement.best_target, engagement.nearest_target, engagement.nearest_gap = 0, 0, PURSUIT_RADIUS
    for enemy in get_units(agent, agent.groups.targets):
        dx, dy = enemy.x - x, enemy.y - y
        if -PURSUIT_RADIUS < dx < PURSUIT_RADIUS and -PURSUIT_RADIUS < dy < PURSUIT_RADIUS and enemy.flags & layers:
            gap = hypot(dx, dy) - data.radius - enemy.radius
            if gap < engagement.nearest_gap:
                engagement.nearest_target, engagement.nearest_gap = enemy.row, gap
            if gap < weapon.range + ARTILLERY_MARGIN * (enemy.ground_range > ARTILLERY_RANGE):
                value = float(UNIT_TYPES[enemy.unit_type].combat_value)
                priority = value / max(enemy.expected_life, weapon.damage) if enemy.expected_life > 0 else 1e-3
                if priority > best_priority:
                    engagement.best_target, best_priority = enemy.row, priority


def _has_time_to_step(unit: UnitState) -> bool:
    return unit.weapon_cooldown > MICRO_STEP_LOOPS + 1


def _step(agent: Agent, unit: UnitState, dx: float, dy: float, max_distance: float) -> None:
    """Move in the direction (`dx`, `dy`), and arrive before the weapon is ready. A step in progress continues."""
    if unit.order != AbilityType.MOVE:
        scale = min(_get_type_data(agent, unit).speed * (unit.weapon_cooldown - 2), max_distance) / hypot(dx, dy)
        use_ability_at(agent, unit, MOVE, unit.x + scale * dx, unit.y + scale * dy)


def stay_back_at_critical_health(agent: Agent, unit: UnitState) -> bool:
    """With no enemy in range, it lets the others draw the fire."""
    return not agent.engagement.best_target and unit.health < CRITICAL_HEALTH and unit.weapon_cooldown > 0


def pursue_nearest_target(agent: Agent, unit: UnitState) -> bool:
    engagement = agent.engagement
    if engagement.best_target:
        return False
    target = agent.units[engagement.nearest_target]
    if get_distance(target, engagement.goal_x, engagement.goal_y) < PURSUIT_RADIUS:
        attack_unit(agent, unit, target)
    else:
        attack_move(agent, unit, engagement.goal_x, engagement.goal_y)
    return True


def finish_shot(agent: Agent, unit: UnitState) -> bool:
    """A new order would cancel the attack that it is starting."""
    return unit.weapon_cooldown <= 0 and unit.order != AbilityType.MOVE


def kite(agent: Agent, unit: UnitState) -> bool:
    """Step away from the enemies that could hit it, if it outranges one of them or has low health."""
    if not _has_time_to_step(unit):
        return False
    data, x, y = _get_type_data(agent, unit), float(unit.x), float(unit.y)
    away_x, away_y, danger, is_worthwhile = 0.0, 0.0, 0.0, unit.health < LOW_HEALTH
    for enemy in get_units(agent, agent.groups.targets):
        dx, dy = x - enemy.x, y - enemy.y
        if -DANGER_RADIUS < dx < DANGER_RADIUS and -DANGER_RADIUS < dy < DANGER_RADIUS and enemy.ground_range > 0:
            distance = hypot(dx, dy) + 1e-3
            gap = distance - data.radius - enemy.radius
            if gap < max(enemy.ground_range, 2.0) + 2:
                repulsion = enemy.combat_weight / (distance * distance)
                away_x, away_y, danger = away_x + repulsion * dx, away_y + repulsion * dy, danger + enemy.combat_weight
                own_range = data.ground_weapon.range
                is_worthwhile |= enemy.ground_range + 0.5 < own_range and gap < own_range + 1
    if not (is_worthwhile and danger > MAX_HARMLESS_WEIGHT and (away_x or away_y)):
        return False
    _step(agent, unit, away_x, away_y, 1e9)
    return True


def close_in(agent: Agent, unit: UnitState) -> bool:
    """Step towards an enemy that it does not outrange."""
    gap, nearest = agent.engagement.nearest_gap, agent.units[agent.engagement.nearest_target]
    if not (_has_time_to_step(unit) and gap > CLOSE_GAP and unit.health > LOW_HEALTH):
        return False
    if nearest.ground_range + 0.5 < _get_type_data(agent, unit).ground_weapon.range:
        return False
    _step(agent, unit, nearest.x - unit.x, nearest.y - unit.y, gap - CLOSE_GAP + 0.5)
    return True


def focus_fire(agent: Agent, unit: UnitState) -> bool:
    target = agent.units[agent.engagement.best_target]
    target.expected_life -= EXPECTED_HIT_FRACTION * _get_type_data(agent, unit).ground_weapon.damage
    attack_unit(agent, unit, target)
    return True


RANGED_BEHAVIORS = [stay_back_at_critical_health, pursue_nearest_target, finish_shot, kite, close_in, focus_fire]
_control_ranged_unit = prioritize(RANGED_BEHAVIORS)


def fight_towards(agent: Agent, unit: UnitState, x: float, y: float) -> None:
    """Attack-move to (`x`, `y`), with micro for a ranged ground unit that has an enemy near."""
    has_targets = agent.config.uses_micro and agent.groups.targets.count > 0
    if has_targets and not unit.flags & flags.FLYING and _get_type_data(agent, unit).ground_weapon.range > MIN_RANGE:
        _select_targets(agent, unit)
        if agent.engagement.nearest_target:
            agent.army.is_skirmishing, agent.engagement.goal_x, agent.engagement.goal_y = True, x, y
            _control_ranged_unit(agent, unit)
            return
    attack_move(agent, unit, x, y)
