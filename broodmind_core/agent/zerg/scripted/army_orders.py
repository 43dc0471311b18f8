"""When `scripted_full` attacks, retreats and scouts."""

from broodmind_core.agent.actions import Action
from broodmind_core.agent.army.offense import COMMITMENT_SUPPLY
from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import NO_ACTION, count_ready, get_seconds
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.agent.zerg.scripted.phases import interpolate, is_opening
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND


def _is_ready_to_attack(agent: Agent, params: ScriptedParams, observation: Observation) -> bool:
    home, field, enemy = agent.army.squads[SquadId.HOME], agent.army.squads[SquadId.FIELD], agent.enemy
    if enemy.roaming_value > 0.3 * home.value and not field.count:  # the armies would pass each other
        return False
    if agent.player.supply_used > params.attack_supply or agent.army.is_searching:
        return True
    max_air_value = 250 * count_ready(agent, Action.HYDRALISK) + 0.1 * (home.value + field.value)
    if observation.features[Feature.ENEMY_AIR] > max_air_value:
        return False
    if observation.features[Feature.ENEMY_CLOAKED] > 0 and not count_ready(agent, Action.OVERSEER):
        return False
    if field.count:
        return home.value > params.reinforcement * field.value + 100
    if is_opening(agent, params, observation):
        return home.value > max(params.opening_odds * enemy.army_value, params.opening_attack)
    min_value = interpolate(agent, params.early_attack, 240.0, params.late_attack, 480.0)
    min_value -= params.momentum * agent.player.destroyed_value + params.counterattack * enemy.recent_destroyed_value
    floor_value = interpolate(agent, 500.0, 480.0, params.last_attack, 900.0)
    return home.value > max(params.attack_odds * enemy.army_value, min_value, floor_value)


def _is_scout_due(agent: Agent, params: ScriptedParams) -> bool:
    if not agent.enemy.scout_alive_loop:
        return get_seconds(agent) > params.scout_at
    seconds_without_scout = (agent.player.loop - agent.enemy.scout_alive_loop) / LOOPS_PER_SECOND
    return count_ready(agent, Action.ZERGLINGS) > 0 and seconds_without_scout > params.scout_every


def select_army_order(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    home, field = agent.army.squads[SquadId.HOME], agent.army.squads[SquadId.FIELD]
    threat_value, loop = agent.threat.value, agent.player.loop
    if threat_value > home.value + 400 and field.count:
        if observation.features[Feature.FIELD_ADVANCE] < params.recall_advance:
            return Action.DEFEND
    if field.enemy_value > params.retreat_odds * field.value and agent.player.supply_used < COMMITMENT_SUPPLY:
        return Action.RETREAT
    if observation.action_mask[Action.REGROUP] and field.enemy_value > params.regroup_odds * field.front_value:
        return Action.REGROUP
    if home.count and threat_value < 350 and loop > agent.army.retreat_until + 320:
        if _is_ready_to_attack(agent, params, observation):
            return Action.ATTACK
    if loop < 100 and not agent.army.squads[SquadId.SPOTTER].count:
        return Action.SPOTTER
    return Action.SCOUT if not (threat_value or field.count) and _is_scout_due(agent, params) else NO_ACTION
