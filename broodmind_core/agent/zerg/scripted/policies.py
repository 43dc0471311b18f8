"""The two scripted policies."""

from broodmind_core.agent.actions import Action
from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import NO_ACTION
from broodmind_core.agent.zerg.overrides import override_action
from broodmind_core.agent.zerg.scripted.army_orders import select_army_order
from broodmind_core.agent.zerg.scripted.build_order import select_macro_step, select_opening_step
from broodmind_core.agent.zerg.scripted.composition import select_defense
from broodmind_core.agent.zerg.scripted.essentials import select_counter, select_essential
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.agent.zerg.scripted.phases import is_opening


def select_classic_action(observation: Observation) -> int:
    """The rule of the thesis's appendix B, which ignores legality."""
    features = observation.features
    minerals, pool_count, queen_count = (
        features[Feature.MINERALS],
        features[Feature.SPAWNING_POOLS],
        features[Feature.QUEENS],
    )
    if features[Feature.SUPPLY_CAP] - features[Feature.SUPPLY_USED] <= 1:
        return Action.OVERLORD
    if minerals > 200 and pool_count < 1:
        return Action.SPAWNING_POOL
    if features[Feature.WORKERS] < 16:
        return Action.DRONE
    if minerals > 150 and pool_count >= 1 and queen_count < 1:
        return Action.QUEEN
    if queen_count > 0 and features[Feature.QUEEN_ENERGY] > 25:
        return Action.INJECT
    return Action.ATTACK_MAIN if features[Feature.ARMY_COUNT] > 20 else Action.ZERGLINGS


def select_full_action(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    action = select_army_order(agent, params, observation)
    if action == NO_ACTION or not observation.action_mask[action]:
        action = select_essential(agent, params, observation)
    if action == NO_ACTION:
        action = select_counter(agent, params, observation)
    if action == NO_ACTION:
        action = select_defense(agent, params, observation)
    if action != NO_ACTION:
        return action
    if is_opening(agent, params, observation):
        return select_opening_step(agent, params, observation)
    return select_macro_step(agent, params, observation)


def select_expert_action(agent: Agent, params: ScriptedParams, observation: Observation) -> int:
    """Return the legal action that the scripted policy of the agent's action set would execute."""
    is_full = agent.config.uses_automation
    action = select_full_action(agent, params, observation) if is_full else select_classic_action(observation)
    is_legal = action != NO_ACTION and observation.action_mask[action] != 0
    return override_action(agent, observation, action if is_legal else Action.WAIT)
