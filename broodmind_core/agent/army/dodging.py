"""Moving army units out of hazards, such as Storms, Biles and Liberator zones."""

from broodmind_core.agent.commands import use_ability_at
from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import MOVE
from broodmind_core.gamedata.ability_types import is_basic
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import take

TRIGGER_MARGIN, EXIT_MARGIN = 0.2, 1.0  # cells between the edges of a unit and a hazard


def _dodge_deepest_hazard(agent: Agent, unit: UnitState) -> None:
    max_depth, exit_x, exit_y, unit_radius = -TRIGGER_MARGIN, 0.0, 0.0, UNIT_TYPES[unit.unit_type].radius
    for hazard in take(agent.hazards, agent.hazard_count):
        dx, dy = unit.x - hazard.x + 0.01, unit.y - hazard.y  # the offset gives a direction at the exact center
        distance, reach = hypot(dx, dy), unit_radius + hazard.radius
        if reach - distance > max_depth and hazard.layers & unit.flags:
            scale = (reach + EXIT_MARGIN) / (distance + 1e-6)
            max_depth, exit_x, exit_y = reach - distance, hazard.x + scale * dx, hazard.y + scale * dy
    if max_depth > -TRIGGER_MARGIN:
        use_ability_at(agent, unit, MOVE, exit_x, exit_y)


def dodge_hazards(agent: Agent) -> None:
    if agent.config.dodges and agent.hazard_count:
        for unit in get_units(agent, agent.groups.own):
            if unit.flags & flags.ARMY and unit.flags & flags.MOBILE and is_basic(unit.order):
                _dodge_deepest_hazard(agent, unit)
