"""Writing to the command buffer. Each command also updates the unit's row, so later behaviors see the new order."""

from broodmind_core.agent.interface import MAX_COMMANDS, UnitState
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_distance
from broodmind_core.gamedata.abilities import ABILITIES, ATTACK, EXACT_ABILITY, MOVE
from broodmind_core.gamedata.ability_types import AbilityType, TargetType, is_basic, is_timed
from broodmind_core.utils.geometry import hypot

SAME_DESTINATION_RADIUS = 3.0
MOVE_ARRIVAL_RADIUS = 4.0
ATTACK_ARRIVAL_RADIUS = 6.0


def _add_command(
    agent: Agent, unit: UnitState, ability: int, target_type: int, target: int, x: float, y: float
) -> None:
    """A command replaces the unit's earlier one in the buffer if that was only to move, stop or attack."""
    is_buffered = unit.command_index < agent.command_count and agent.commands[unit.command_index].row == unit.row
    if not (is_buffered and is_basic(unit.order)):
        if agent.command_count == MAX_COMMANDS:
            return
        unit.command_index = agent.command_count
        agent.command_count += 1
    command = agent.commands[unit.command_index]
    command.row, command.ability, command.target_type, command.target = unit.row, ability, target_type, target
    command.x, command.y = x, y
    unit.order_count = unit.order_count + 1 if is_timed(unit.order) else 1
    unit.order_ability = int(EXACT_ABILITY[unit.unit_type, ability])
    unit.order, unit.order_target = ABILITIES[unit.order_ability].ability_type, target
    unit.order_x, unit.order_y, unit.is_focus_firing = x, y, target != 0


def use_ability(agent: Agent, unit: UnitState, ability: int) -> None:
    _add_command(agent, unit, ability, TargetType.NONE, 0, 0.0, 0.0)


def use_ability_at(agent: Agent, unit: UnitState, ability: int, x: float, y: float) -> None:
    unit.destination_x, unit.destination_y = x, y
    _add_command(agent, unit, ability, TargetType.POINT, 0, x, y)


def use_ability_on(agent: Agent, unit: UnitState, ability: int, target: UnitState) -> None:
    _add_command(agent, unit, ability, TargetType.UNIT, target.row, target.x, target.y)


def move_to(agent: Agent, unit: UnitState, x: float, y: float) -> None:
    """Order a move, unless `unit` is near the point or already moving there."""
    is_on_its_way = (
        unit.order == AbilityType.MOVE and hypot(unit.order_x - x, unit.order_y - y) <= SAME_DESTINATION_RADIUS
    )
    if not is_on_its_way and get_distance(unit, x, y) > MOVE_ARRIVAL_RADIUS:
        use_ability_at(agent, unit, MOVE, x, y)


def _is_attack_move_redundant(unit: UnitState, x: float, y: float) -> bool:
    if unit.order == AbilityType.IDLE:
        return get_distance(unit, x, y) < ATTACK_ARRIVAL_RADIUS
    if unit.order != AbilityType.ATTACK or unit.is_focus_firing:
        return False
    if not unit.order_target:
        return hypot(unit.order_x - x, unit.order_y - y) < SAME_DESTINATION_RADIUS
    # The real game may list a target that the unit acquired by itself as its first order.
    is_on_its_way = hypot(unit.destination_x - x, unit.destination_y - y) < SAME_DESTINATION_RADIUS
    return is_on_its_way or get_distance(unit, x, y) < ATTACK_ARRIVAL_RADIUS


def attack_move(agent: Agent, unit: UnitState, x: float, y: float) -> None:
    """Order an attack-move, unless `unit` stands at the point or is already attacking towards it."""
    if not _is_attack_move_redundant(unit, x, y):
        use_ability_at(agent, unit, ATTACK, x, y)


def attack_unit(agent: Agent, unit: UnitState, target: UnitState) -> None:
    if unit.order != AbilityType.ATTACK or unit.order_target != target.row:
        use_ability_on(agent, unit, ATTACK, target)
