"""The goal of the HOME squad: the threat, cover from it, or the rally point."""

from broodmind_core.agent.army.goals import set_goal
from broodmind_core.agent.army.offense import OUTMATCHED_RATIO
from broodmind_core.agent.bases import find_front_base
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent, ArmyOrder, Squad
from broodmind_core.gamedata.unit_types import GROUND_DEFENSE_OF
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import prioritize

PERIMETER_RADIUS = 12.0  # from a townhall; beyond it, only a weaker enemy is met
LAST_STAND_RADIUS = 13.0  # from the main, within which every threat is fought
COVER_RADIUS = 10.0  # from static defense, likewise
MAX_WORKER_THREAT = 190.0  # a threat up to this value is met even with no army
RESUME_RATIO = 0.9  # a squad that holds back fights again once the threat is below this ratio to its value
COUNTERATTACK_RATIO = 1.3


def _is_cover_elsewhere(agent: Agent) -> bool:
    threat = agent.threat
    has_cover = agent.config.uses_micro and threat.cover_x > 0
    return has_cover and hypot(threat.x - threat.cover_x, threat.y - threat.cover_y) > COVER_RADIUS


def _must_stand(agent: Agent) -> bool:
    main, threat = agent.map.bases[0], agent.threat
    if not agent.config.retreats or hypot(threat.x - main.x, threat.y - main.y) < LAST_STAND_RADIUS:
        return True
    return agent.counts.ready[GROUND_DEFENSE_OF[agent.config.race]] > 0 and not _is_cover_elsewhere(agent)


def _update_stance(agent: Agent, squad: Squad) -> None:
    army, threat = agent.army, agent.threat
    own_value = max(squad.value, threat.defender_value) + 0.3 * min(squad.value, threat.defender_value)
    max_threat = max(own_value * (RESUME_RATIO if army.is_holding_back else OUTMATCHED_RATIO), MAX_WORKER_THREAT)
    army.is_holding_back = threat.value > max_threat and not _must_stand(agent)
    # What is visible may be only the front of the enemy's army.
    is_stronger = squad.value > COUNTERATTACK_RATIO * max(threat.value, 0.6 * agent.enemy.army_value)
    is_willing = not agent.config.retreats or threat.distance < PERIMETER_RADIUS or is_stronger
    army.is_counterattacking = is_willing and not army.is_holding_back


def fall_back_to_cover(agent: Agent, squad: Squad) -> bool:
    if not (agent.army.is_holding_back and _is_cover_elsewhere(agent)):
        return False
    set_goal(agent, squad, agent.threat.cover_x, agent.threat.cover_y)
    return True


def fall_back_to_main(agent: Agent, squad: Squad) -> bool:
    """Units that entered the fight one by one would die for nothing."""
    if not (agent.army.is_holding_back and agent.threat.distance < PERIMETER_RADIUS):
        return False
    set_goal(agent, squad, agent.map.bases[0].minerals_x, agent.map.bases[0].minerals_y)
    return True


def meet_threat(agent: Agent, squad: Squad) -> bool:
    is_ready = agent.army.is_counterattacking and agent.player.loop >= agent.army.retreat_until
    if not (agent.config.uses_automation and agent.threat.value > 0 and is_ready):
        return False
    set_goal(agent, squad, agent.threat.x, agent.threat.y)
    return True


def gather_at_rally_point(agent: Agent, squad: Squad) -> bool:
    config, order = agent.config, agent.army.defense_order
    if config.rally_x:
        set_goal(agent, squad, config.rally_x, config.rally_y)
        return True
    if not config.uses_automation and order == ArmyOrder.NONE:
        return False
    if order == ArmyOrder.DEFEND_MAIN:
        index = 0
    elif order == ArmyOrder.DEFEND_NATURAL:
        index = min(1, agent.map.base_count - 1)
    else:
        index = find_front_base(agent, True)
    set_goal(agent, squad, agent.map.bases[index].rally_x, agent.map.bases[index].rally_y)
    return True


DEFENSE_BEHAVIORS = [fall_back_to_cover, fall_back_to_main, meet_threat, gather_at_rally_point]
_select_goal = prioritize(DEFENSE_BEHAVIORS)


def direct_defense(agent: Agent) -> None:
    squad = agent.army.squads[SquadId.HOME]
    _update_stance(agent, squad)
    _select_goal(agent, squad)
