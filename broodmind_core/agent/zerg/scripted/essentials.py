"""The first priorities of `scripted_full`: supply, basic tech, Queens, Spore Crawlers, gas, and counters."""

from broodmind_core.agent.actions import Action, get_planned_supply_cap
from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import (
    NO_ACTION,
    can_save_for,
    count_ready,
    count_total,
    expects_air,
    expects_air_or_cloak,
    expects_cloak,
    expects_hidden_tech,
    get_seconds,
)
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.agent.zerg.scripted.phases import expects_all_in, is_opening

MAX_QUEENS = 8
STARTING_SUPPLY_CAP = 14


def get_free_supply(agent: Agent) -> float:
    return get_planned_supply_cap(agent) - agent.player.supply_used


def _needs_overlord(agent: Agent, params: ScriptedParams) -> bool:
    if agent.player.supply_cap == STARTING_SUPPLY_CAP:
        return get_free_supply(agent) < max(STARTING_SUPPLY_CAP - params.opening_overlord, 0.5)
    income_margin = params.supply_lead * agent.economy.income / 1000 if agent.player.supply_used > 18 else 0.0
    return get_free_supply(agent) < 1.5 + income_margin


def _get_queen_target(agent: Agent, params: ScriptedParams, observation: Observation) -> float:
    air_value = observation.features[Feature.ENEMY_AIR] + 300 * observation.features[Feature.ENEMY_AIRFIELDS]
    against_air = 0.0 if count_ready(agent, Action.HYDRALISK) else air_value / params.air_a_queen
    if is_opening(agent, params, observation):
        return max(params.opening_queens * count_ready(agent, Action.EXPAND), against_air)
    spare_count = params.spare_queens if count_total(agent, Action.DRONE) >= params.spare_queens_from else 0.0
    against_all_in = params.wary_queens if expects_all_in(agent, params, observation) else 0.0
    return count_ready(agent, Action.EXPAND) + max(spare_count, against_air) + against_all_in


def _needs_queen(agent: Agent, params: ScriptedParams, observation: Observation) -> bool:
    queen_count, needs_counters = count_total(agent, Action.QUEEN), expects_air_or_cloak(agent, observation)
    if queen_count + 0.5 >= min(_get_queen_target(agent, params, observation), MAX_QUEENS):
        return False
    is_lair_due = count_total(agent, Action.DRONE) >= (params.wary_lair if needs_counters else params.lair)
    is_lair_first = is_lair_due and not count_total(agent, Action.LAIR) and agent.player.gas >= 100
    return queen_count < 2 or (not is_lair_first and (agent.player.worker_count >= 20 or needs_counters))


def _get_spore_target(agent: Agent, params: ScriptedParams, observation: Observation) -> float:
    worker_count, target = agent.player.worker_count, params.wary_spores
    if expects_air(agent, observation):
        target = max(target, min(observation.features[Feature.ENEMY_AIR] / params.air_a_spore + 2, params.most_spores))
    if expects_air_or_cloak(agent, observation):
        return min(target, (worker_count - 8) / max(params.drones_a_spore, 0.5))
    if not expects_hidden_tech(agent, observation, params.wary_spores_at, params.one_base_until):
        target = 1.0 if get_seconds(agent) > params.spore_at else 0.0
    return min(target, (worker_count - 18) / 3)


def _select_gas_order(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    player = agent.player
    is_calm_opening = is_opening(agent, params, observation) and agent.enemy.roaming_value <= 100
    gas_target = 0.3 * player.minerals + (params.gas_bank if is_calm_opening else 80 + 5 * player.worker_count)
    if observation.action_mask[Action.START_GAS] and player.gas < 0.7 * gas_target:
        return Action.START_GAS
    return Action.STOP_GAS if observation.action_mask[Action.STOP_GAS] and player.gas > gas_target + 20 else NO_ACTION


def select_essential(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    drone_count, threat_value = count_total(agent, Action.DRONE), agent.threat.value
    if _needs_overlord(agent, params) and can_save_for(agent, Action.OVERLORD):
        return Action.OVERLORD
    if drone_count < 10 and count_ready(agent, Action.EXPAND) and threat_value < 100:
        return Action.DRONE
    if not count_ready(agent, Action.SPAWNING_POOL):
        is_threatened = agent.enemy.army_value + observation.features[Feature.ENEMY_PROXIES] > 0
        is_due = drone_count >= params.opening_pool or is_threatened or get_seconds(agent) > 90
        return Action.SPAWNING_POOL if is_due and can_save_for(agent, Action.SPAWNING_POOL) else NO_ACTION
    is_warren_due = count_total(agent, Action.EXTRACTOR) and not threat_value and drone_count >= params.warren
    if is_warren_due and can_save_for(agent, Action.ROACH_WARREN):
        return Action.ROACH_WARREN
    if _needs_queen(agent, params, observation) and can_save_for(agent, Action.QUEEN):
        return Action.QUEEN
    lacks_spore = count_total(agent, Action.SPORE_CRAWLER) + 0.5 < _get_spore_target(agent, params, observation)
    if lacks_spore and can_save_for(agent, Action.SPORE_CRAWLER):
        return Action.SPORE_CRAWLER
    return _select_gas_order(agent, params, observation)


def select_counter(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    """The tech against air and cloak comes before army units, which could fight neither."""
    is_lair_due = expects_air_or_cloak(agent, observation) and count_total(agent, Action.DRONE) >= params.wary_lair
    if is_lair_due and can_save_for(agent, Action.LAIR):
        return Action.LAIR
    overseer_target = int(expects_cloak(observation)) + int(get_seconds(agent) > params.overseer_at)
    if count_total(agent, Action.OVERSEER) < overseer_target and can_save_for(agent, Action.OVERSEER):
        return Action.OVERSEER
    if expects_air(agent, observation) and can_save_for(agent, Action.HYDRALISK_DEN):
        return Action.HYDRALISK_DEN
    return NO_ACTION
