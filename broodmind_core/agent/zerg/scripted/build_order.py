"""The opening and the macro game of `scripted_full`."""

from broodmind_core.agent.actions import Action
from broodmind_core.agent.features import Observation
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import (
    NO_ACTION,
    can_plan,
    can_save_for,
    count_pending,
    count_ready,
    count_total,
    expects_air_or_cloak,
    get_seconds,
)
from broodmind_core.agent.zerg.scripted.composition import (
    get_baseline_defense_target,
    get_defense_value,
    select_army_unit,
)
from broodmind_core.agent.zerg.scripted.essentials import get_free_supply
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.agent.zerg.scripted.phases import expects_all_in
from broodmind_core.gamedata.unit_types import LARVA

TECH_ORDER = (
    Action.LAIR,
    Action.EVOLUTION_CHAMBER,
    Action.HYDRALISK_DEN,
    Action.ZERGLING_SPEED,
    Action.MISSILE_ATTACKS,
    Action.ROACH_SPEED,
    Action.HYDRALISK_RANGE,
    Action.GROUND_ARMOR,
    Action.HYDRALISK_SPEED,
    Action.INFESTATION_PIT,
    Action.SPIRE,
)


def select_opening_step(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    drone_count, extractor_count = count_total(agent, Action.DRONE), count_total(agent, Action.EXTRACTOR)
    has_pool = count_total(agent, Action.SPAWNING_POOL) > 0
    is_natural_due = drone_count >= params.opening_natural or agent.player.minerals > params.opening_bank
    has_other_use = agent.threat.value or agent.counts.idle[LARVA]
    if (
        is_natural_due
        and not has_other_use
        and count_total(agent, Action.EXPAND) < 2
        and can_save_for(agent, Action.EXPAND)
    ):
        return Action.EXPAND
    gas_drone_count = params.opening_second_geyser if extractor_count else params.opening_geyser
    is_gas_due = has_pool and drone_count >= min(gas_drone_count, params.opening_drones - 0.5)
    if is_gas_due and extractor_count + 0.5 < params.opening_geysers and can_save_for(agent, Action.EXTRACTOR):
        return Action.EXTRACTOR
    if drone_count + 0.5 < params.opening_drones or not has_pool:
        return Action.DRONE
    is_warren_pending = count_pending(agent, Action.ROACH_WARREN) > 0
    if (is_warren_pending or count_pending(agent, Action.SPAWNING_POOL)) and get_free_supply(
        agent
    ) < params.opening_supply:
        return Action.OVERLORD
    if is_warren_pending and agent.player.minerals < 450:
        return Action.WAIT
    return select_army_unit(agent, params, observation)


def _is_expansion_due(agent: Agent, params: ScriptedParams, observation: Observation) -> bool:
    economy, worker_count = agent.economy, agent.player.worker_count
    drone_count, townhall_count = count_total(agent, Action.DRONE), count_total(agent, Action.EXPAND)
    if agent.player.minerals > params.mineral_bank and townhall_count < 6:
        return True
    if drone_count < params.wary_natural and expects_air_or_cloak(agent, observation):
        return False
    is_expanding = count_pending(agent, Action.EXPAND) > 0
    is_saturated = not is_expanding and worker_count >= economy.mineral_slots + economy.gas_slots - 4
    is_mining_out = not is_expanding and economy.mineral_slots < min(worker_count - economy.gas_worker_count, 20)
    if townhall_count < 2:
        return True
    if not is_saturated and expects_all_in(agent, params, observation):
        return False
    return is_mining_out or (drone_count >= params.third if townhall_count == 2 else is_saturated)


def _select_economy_structure(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    threat, player, drone_count = agent.threat, agent.player, count_total(agent, Action.DRONE)
    is_safe = not threat.value or (threat.distance > 14 and threat.value < 0.5 * get_defense_value(agent, params))
    if is_safe and _is_expansion_due(agent, params, observation) and can_save_for(agent, Action.EXPAND):
        return Action.EXPAND
    extractor_count = agent.economy.gas_slots // 3 + count_pending(agent, Action.EXTRACTOR)
    gas_drone_count = params.second_geyser + params.drones_a_geyser * (extractor_count - 1) if extractor_count else 14.0
    lacks_gas = player.minerals > 250 and player.gas < 100 and drone_count >= 10 + 5 * extractor_count
    is_gas_due = (drone_count >= gas_drone_count or lacks_gas) and count_total(agent, Action.SPAWNING_POOL) > 0
    return Action.EXTRACTOR if is_gas_due and can_save_for(agent, Action.EXTRACTOR) else NO_ACTION


def _is_tech_due(agent: Agent, params: ScriptedParams, action: int) -> bool:
    """Tech is timed by the Drone count. From seven minutes on, every ten seconds count as one more Drone."""
    drone_count = min(count_total(agent, Action.DRONE), params.most_drones) + 0.1 * max(get_seconds(agent) - 420, 0.0)
    if action == Action.EVOLUTION_CHAMBER:
        target = int(drone_count >= params.evolution) + int(drone_count >= params.second_evolution)
        return count_total(agent, action) < target
    if action == Action.LAIR:
        return drone_count >= params.lair or agent.army.is_searching
    if action == Action.HYDRALISK_DEN:
        return drone_count >= params.den
    if action == Action.INFESTATION_PIT:
        return drone_count >= params.pit
    if action == Action.ZERGLING_SPEED:
        return drone_count >= params.zergling_speed
    return agent.army.is_searching if action == Action.SPIRE else drone_count >= 25


def _find_next_tech(agent: Agent, params: ScriptedParams) -> int:
    """Return the next tech that is due, even if the gas for it has not been mined yet."""
    for action in TECH_ORDER:
        if _is_tech_due(agent, params, action) and can_plan(agent, action):
            return action
    return NO_ACTION


def select_macro_step(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    economy, player = agent.economy, agent.player
    is_established = count_ready(agent, Action.EXPAND) > 1 and player.worker_count > 24 and not agent.threat.value
    lacks_spine = count_total(agent, Action.SPINE_CRAWLER) + 0.5 < params.spines
    if is_established and lacks_spine and can_save_for(agent, Action.SPINE_CRAWLER):
        return Action.SPINE_CRAWLER
    structure, tech = _select_economy_structure(agent, params, observation), _find_next_tech(agent, params)
    if structure != NO_ACTION:
        return structure
    if tech != NO_ACTION and can_save_for(agent, tech):
        return tech
    needs_scouts = not count_total(agent, Action.ZERGLINGS) and player.worker_count > 18 and player.supply_used < 180
    if needs_scouts and can_save_for(agent, Action.ZERGLINGS):
        return Action.ZERGLINGS
    army_unit = select_army_unit(agent, params, observation)
    lacks_army = get_defense_value(agent, params) < get_baseline_defense_target(agent, params, observation)
    if lacks_army and player.worker_count > 16 and army_unit != NO_ACTION:
        return army_unit
    worker_slots = economy.mineral_slots + economy.gas_slots + 10 * count_pending(agent, Action.EXPAND) + 4
    if count_total(agent, Action.DRONE) < min(params.most_drones, worker_slots):
        return Action.DRONE
    return army_unit if tech == NO_ACTION or player.minerals > 400 else NO_ACTION
