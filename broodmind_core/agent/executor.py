"""The agent's entry points. At each decision an adapter fills the unit table, and then calls:

1. `update_state`, and `observe`, which gives the policy its observation;
2. `act`, with the policy's action;
3. `apply_placement_answers`, after answering the placement queries, until none is left.

It then submits the commands. Between decisions, as often as `get_step_loops` says, it calls `run_micro`.
"""

from broodmind_core.agent.actions import (
    ACTION_COUNT,
    ACTIONS,
    CLASSIC_ACTION_COUNT,
    ActionType,
    find_caster,
    get_purchase_ability,
    is_legal,
    is_purchase,
)
from broodmind_core.agent.army.dodging import dodge_hazards
from broodmind_core.agent.army.movement import control_squads
from broodmind_core.agent.army.orders import give_army_order, update_squad_goals
from broodmind_core.agent.army.scouting import send_scout
from broodmind_core.agent.army.squads import update_squads
from broodmind_core.agent.commands import use_ability_on
from broodmind_core.agent.counts import update_counts
from broodmind_core.agent.enemy_memory import update_enemy_memory
from broodmind_core.agent.features import Observation, write_features
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.mining import assign_idle_workers, balance_gas_workers, transfer_workers
from broodmind_core.agent.production import produce
from broodmind_core.agent.spells.casting import cast_spells
from broodmind_core.agent.state import Agent, ArmyOrder
from broodmind_core.agent.threats import update_defenders, update_threats
from broodmind_core.agent.unit_table import find_nearest
from broodmind_core.agent.worker_defense import defend_with_workers
from broodmind_core.agent.zerg.automation import run_zerg_automation
from broodmind_core.agent.zerg.overrides import override_action
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.agent.zerg.scripted.policies import select_expert_action
from broodmind_core.agent.zerg.standing import compute_standing
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import ZERG
from broodmind_core.gamedata.unit_types import UNIT_TYPES

MINERALS_PER_EXTRA_UNIT = 200
MAX_BATCH_SIZE = 8


def update_state(agent: Agent) -> None:
    """Derive the state of this decision from the unit table."""
    update_counts(agent)
    update_threats(agent)
    update_defenders(agent)
    update_enemy_memory(agent)
    update_squads(agent)
    agent.decision_loop = agent.player.loop


def observe(agent: Agent, scripted_params: ScriptedParams, observation: Observation) -> None:
    """`scripted_params` affects only the observation's `expert_action`."""
    write_features(agent, observation)
    for action in range(ACTION_COUNT if agent.config.uses_automation else CLASSIC_ACTION_COUNT):
        observation.action_mask[action] = is_legal(agent, action)
    observation.loop, observation.score = agent.player.loop, agent.player.score
    observation.standing = compute_standing(agent)
    observation.expert_action = select_expert_action(agent, scripted_params, observation)


def _get_batch_size(agent: Agent, action: int) -> int:
    """One decision a second could not spend a large income on one army unit at a time."""
    if ACTIONS[action].action_type != ActionType.PRODUCE or not agent.config.uses_automation:
        return 1
    data = UNIT_TYPES[ACTIONS[action].object]
    if not (data.flags & flags.SQUAD_UNIT and data.target_layers):
        return 1
    return min(1 + int(agent.player.minerals) // MINERALS_PER_EXTRA_UNIT, MAX_BATCH_SIZE)


def cast_on_townhall(agent: Agent, ability: int) -> None:
    caster = find_caster(agent, ability)
    if caster.order_ability != ability:
        use_ability_on(agent, caster, ability, find_nearest(agent, agent.groups.townhalls, caster.x, caster.y))


def execute_action(agent: Agent, action: int) -> None:
    action_type, target = ACTIONS[action].action_type, ACTIONS[action].object
    if is_purchase(action):
        for _ in range(_get_batch_size(agent, action)):
            if not produce(agent, get_purchase_ability(agent, action)):
                break
    elif action_type == ActionType.CAST_ON_TOWNHALL:
        cast_on_townhall(agent, target)
    elif action_type == ActionType.ORDER_ARMY:
        give_army_order(agent, ArmyOrder(target))
    elif action_type == ActionType.SEND_SCOUT:
        send_scout(agent, SquadId(target))
    elif action_type == ActionType.RESUME_GAS or action_type == ActionType.PAUSE_GAS:
        agent.economy.is_gas_paused = action_type == ActionType.PAUSE_GAS


def run_automation(agent: Agent) -> None:
    """All that a player does at a decision besides its action. Later commands take precedence."""
    update_squad_goals(agent)
    control_squads(agent)
    defend_with_workers(agent)
    assign_idle_workers(agent)
    if agent.config.uses_automation:
        balance_gas_workers(agent)
        transfer_workers(agent)
        if agent.config.race == ZERG:
            run_zerg_automation(agent)
    dodge_hazards(agent)
    cast_spells(agent)


def act(agent: Agent, observation: Observation, action: int) -> None:
    """An illegal `action` counts as a wait."""
    if not (0 <= action < ACTION_COUNT and observation.action_mask[action]):
        action = 0
    execute_action(agent, override_action(agent, observation, action))
    run_automation(agent)


def run_micro(agent: Agent) -> None:
    update_threats(agent)
    control_squads(agent)
    dodge_hazards(agent)
