"""Which phase of its plan `scripted_full` is in."""

from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import expects_air_or_cloak, get_seconds
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.utils.geometry import clamp


def interpolate(agent: Agent, early: float, early_seconds: float, late: float, late_seconds: float) -> float:
    """Return a value that changes linearly with game time from `early` to `late`."""
    return early + (late - early) * clamp(
        (get_seconds(agent) - early_seconds) / (late_seconds - early_seconds), 0.0, 1.0
    )


def expects_all_in(agent: Agent, params: ScriptedParams, observation: Observation) -> bool:
    return observation.features[Feature.ENEMY_EXPANSIONS] == 0 and get_seconds(agent) < params.one_base_until


def is_opening(agent: Agent, params: ScriptedParams, observation: Observation) -> bool:
    if agent.army.is_searching or expects_air_or_cloak(agent, observation):
        return False
    is_attacking = agent.army.squads[SquadId.FIELD].count > 0
    return get_seconds(agent) < params.opening_until or (is_attacking and get_seconds(agent) < params.opening_lasts)
