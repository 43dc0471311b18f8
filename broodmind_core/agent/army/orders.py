"""Applying the policy's army orders, and updating every squad's goal."""

from broodmind_core.agent.army.defense import direct_defense
from broodmind_core.agent.army.offense import RETREAT_LOOPS, direct_attack, direct_raid, regroup, retreat_if_outmatched
from broodmind_core.agent.army.scouting import direct_scout, direct_spotter
from broodmind_core.agent.army.squads import MOVING_SQUADS, assign_squads, summarize_squads
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent, ArmyOrder


def give_army_order(agent: Agent, order: ArmyOrder) -> None:
    army, has_new_goal = agent.army, order == ArmyOrder.REGROUP
    army.pending_order = order
    if order == ArmyOrder.REGROUP:
        army.pending_order = ArmyOrder.NONE
        regroup(agent)
    elif order == ArmyOrder.ATTACK or order == ArmyOrder.ATTACK_MAIN or order == ArmyOrder.ATTACK_NATURAL:
        if order != army.attack_order:
            army.squads[SquadId.FIELD].has_goal, has_new_goal = False, True
        army.attack_order, army.attack_loop, army.retreat_until = order, agent.player.loop, 0.0
    elif order != ArmyOrder.HARASS:
        army.defense_order = order
        if order == ArmyOrder.RETREAT:
            army.retreat_until = agent.player.loop + RETREAT_LOOPS
    if assign_squads(agent) or has_new_goal:
        summarize_squads(agent)
    army.pending_order = ArmyOrder.NONE


def update_squad_goals(agent: Agent) -> None:
    for squad_id in MOVING_SQUADS:
        squad = agent.army.squads[squad_id]
        squad.is_recalled = False
        if not squad.count:
            squad.has_goal = False
        elif squad_id == SquadId.SCOUT:
            direct_scout(agent, squad)
        elif squad_id == SquadId.SPOTTER:
            direct_spotter(agent, squad)
        elif retreat_if_outmatched(agent, squad_id):
            continue
        elif squad_id == SquadId.RAID:
            direct_raid(agent, squad)
        elif agent.player.loop >= agent.army.regroup_until:
            direct_attack(agent, squad)
    direct_defense(agent)
