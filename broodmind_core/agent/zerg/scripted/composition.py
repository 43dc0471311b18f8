"""Which army units `scripted_full` produces, and how many it needs to be safe."""

from broodmind_core.agent.actions import ACTIONS, Action
from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import (
    NO_ACTION,
    can_save_for,
    count_ready,
    count_total,
    expects_air,
    expects_cloak,
    get_seconds,
)
from broodmind_core.agent.zerg.scripted.essentials import MAX_QUEENS
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.agent.zerg.scripted.phases import expects_all_in, interpolate, is_opening
from broodmind_core.gamedata.unit_types import UNIT_TYPES

ARMY_ACTIONS = (Action.ZERGLINGS, Action.ROACH, Action.RAVAGER, Action.HYDRALISK, Action.INFESTOR)


def _get_unit_value(action: int) -> float:
    return UNIT_TYPES[ACTIONS[action].object].combat_value


def _get_share(agent: Agent, params: ScriptedParams, observation: Observation, action: int) -> float:
    """Return the unit's target share of the army's value, relative to 1 for Roaches."""
    if action == Action.HYDRALISK:
        return max(params.hydralisks, 0.0) + 4 * observation.features[Feature.ENEMY_AIR] / (
            agent.enemy.army_value + 500
        )
    if action == Action.RAVAGER and agent.threat.value:  # a cocoon cannot fight
        return 0.0
    if action == Action.RAVAGER:
        return params.opening_ravagers if is_opening(agent, params, observation) else params.ravagers
    if action == Action.ZERGLINGS:
        return params.opening_zerglings if is_opening(agent, params, observation) else params.zerglings
    return params.infestors if action == Action.INFESTOR else 1.0


def select_army_unit(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    """Return the unit that is furthest below its share. Zerglings use up the minerals that gas cannot match."""
    threat, roach_count = agent.threat, count_total(agent, Action.ROACH)
    if agent.army.is_searching and observation.action_mask[Action.MUTALISK] and count_total(agent, Action.MUTALISK) < 6:
        return Action.MUTALISK
    if expects_cloak(observation) and not count_total(agent, Action.OVERSEER) and not threat.value:
        return NO_ACTION
    lacks_anti_air = 150 * count_total(agent, Action.HYDRALISK) < observation.features[Feature.ENEMY_AIR] + 300
    holds_ground = threat.value - threat.air_value < agent.army.squads[SquadId.HOME].value + 200
    if expects_air(agent, observation) and lacks_anti_air and holds_ground:
        return Action.HYDRALISK if can_save_for(agent, Action.HYDRALISK) else NO_ACTION
    best, min_fill = NO_ACTION, 1e9
    for action in ARMY_ACTIONS:
        share = _get_share(agent, params, observation, action)
        value = (count_total(agent, action) + 1) * _get_unit_value(action)
        is_needed = share > 0 and (action != Action.ZERGLINGS or value < 100 * share * roach_count)
        if is_needed and value / share < min_fill and can_save_for(agent, action):
            best, min_fill = action, value / share
    if min_fill < 150 * roach_count + 450:
        return best
    is_urgent = agent.player.minerals > 300 or threat.value > 0
    prefers_zerglings = not count_ready(agent, Action.ROACH_WARREN) or best != NO_ACTION or is_urgent
    if prefers_zerglings and agent.player.supply_used < 180 and can_save_for(agent, Action.ZERGLINGS):
        return Action.ZERGLINGS
    return best


def get_defense_value(agent: Agent, params: ScriptedParams) -> float:
    """Return the value of all that could defend, pending units included."""
    value = params.queen_worth * count_total(agent, Action.QUEEN)
    value += params.spine_worth * count_total(agent, Action.SPINE_CRAWLER)
    for action in ARMY_ACTIONS:
        value += count_total(agent, action) * _get_unit_value(action)
    return value


def get_baseline_defense_target(agent: Agent, params: ScriptedParams, observation: Observation) -> float:
    """Return the defense value to have against an attack that has not been seen."""
    target = interpolate(agent, params.early_guard, 240.0, params.late_guard, 480.0)
    if expects_all_in(agent, params, observation):
        target += params.one_base_guard
    return min(target, params.guard_a_drone * agent.player.worker_count)


def _get_scouted_defense_target(agent: Agent, params: ScriptedParams, observation: Observation) -> float:
    enemy_value = agent.enemy.army_value
    if not count_total(agent, Action.HYDRALISK_DEN):
        enemy_value -= observation.features[Feature.ENEMY_AIR]
    target = enemy_value * interpolate(agent, params.early_caution, 120.0, params.late_caution, 300.0)
    if observation.features[Feature.ENEMY_PROXIES] > 0 and get_seconds(agent) < params.one_base_until:
        target += params.proxy_guard
    return min(target, params.caution_a_drone * agent.player.worker_count)


def select_defense(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    threat, value = agent.threat, get_defense_value(agent, params)
    target = _get_scouted_defense_target(agent, params, observation)
    is_attacking = agent.army.squads[SquadId.FIELD].count > 0 and not threat.value
    if agent.player.worker_count <= 8 or (is_attacking and is_opening(agent, params, observation)):
        return NO_ACTION
    if value >= max(target, params.alarm_odds * agent.enemy.roaming_value, params.threat_odds * threat.value):
        return NO_ACTION
    has_time = not threat.value or threat.distance > 14 or threat.value < threat.defender_value
    # With no enemy army, the threat is a cannon rush, which Drones stop.
    is_spine_useful = not expects_air(agent, observation) and (agent.enemy.army_value > 0 or not threat.value)
    lacks_spine = value < target and count_total(agent, Action.SPINE_CRAWLER) + 0.5 < params.alarm_spines
    if lacks_spine and has_time and is_spine_useful and can_save_for(agent, Action.SPINE_CRAWLER):
        return Action.SPINE_CRAWLER
    action = select_army_unit(agent, params, observation)
    can_add_queen = observation.action_mask[Action.QUEEN] and count_total(agent, Action.QUEEN) < MAX_QUEENS
    return Action.QUEEN if action == NO_ACTION and can_add_queen else action
