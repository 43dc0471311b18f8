"""Order execution. Each call either advances the unit's `next_action_at` or changes its order."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.ability_types import AbilityType, is_timed
from broodmind_core.gamedata.tables import ABILITY
from broodmind_core.utils.geometry import hypot
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.combat import can_attack, engage_target, finish_wind_up, try_auto_attack
from sim.engine.construction import run_build_order, run_land_order, run_repair_order
from sim.engine.grid import get_edge_distance
from sim.engine.mining import run_gather_order, run_return_order
from sim.engine.movement import MAX_STUCK_LOOPS, apply_separation, move_to_point, move_to_unit
from sim.engine.orders import get_order_ability, start_next_order
from sim.engine.spells import run_cast_order, run_merge_order, try_heal
from sim.engine.state import NEVER, Game, OrderPhase, Unit, get_unit
from sim.engine.transport import can_load, load_passenger, run_load_order, run_unload_order

MAX_CHASE_DISTANCE = 21.0
UNARMED_SAFE_DISTANCE = 7.0  # an unarmed unit on attack-move stops this far from an enemy that can attack it
HEAL, RESTORE = ABILITY["MEDIVACHEAL_HEAL"], ABILITY["EFFECT_RESTORE"]


def try_auto_heal(game: Game, unit: Unit) -> bool:
    """Autocast healing or shield restoration. Return whether the unit has a target."""
    ability = 0 if unit.target_layers else max(get_exact_ability(unit, HEAL), get_exact_ability(unit, RESTORE))
    return ability != 0 and try_heal(
        game, unit, game.data_tables[unit.owner].abilities[ability], get_unit(game, unit.target)
    )


def run_idle_order(game: Game, unit: Unit) -> None:
    """An idle unit attacks nearby enemies and then returns to its anchor. Workers do not attack."""
    anchor_distance = hypot(unit.x - unit.anchor_x, unit.y - unit.anchor_y)
    can_move = unit.flags & flags.MOBILE != 0 and unit.order.ability_type == AbilityType.IDLE
    is_passive = unit.flags & flags.HARVESTER or not unit.powered
    if (
        not is_passive
        and unit.phase != OrderPhase.RETURNING
        and (try_auto_attack(game, unit, can_move) or try_auto_heal(game, unit))
    ):
        unit.phase = OrderPhase.RETURNING if anchor_distance > MAX_CHASE_DISTANCE else OrderPhase.WALKING
    elif can_move and anchor_distance > 1.5 and unit.stuck_loops < 24 and unit.target_layers:
        move_to_point(game, unit, unit.anchor_x, unit.anchor_y, 1.0)
    elif can_move and unit.needs_separation and unit.flags & flags.SOLID:
        unit.immovable, unit.phase = False, OrderPhase.WALKING
        apply_separation(game, unit)
    else:
        unit.immovable = not can_move
        unit.phase = OrderPhase.WALKING
        unit.stuck_loops = 0.0
        unit.anchor_x = unit.x
        unit.anchor_y = unit.y
        game.next_action_at[unit.slot] = (
            game.tick_end + 4 if unit.order.ability_type != AbilityType.IDLE and unit.target_layers else NEVER
        )


def move_to_order_point(game: Game, unit: Unit) -> bool:
    """Move toward the order's point, and return whether the move has ended. The tolerance grows with `stuck_loops`."""
    return unit.stuck_loops > MAX_STUCK_LOOPS or move_to_point(
        game, unit, unit.order.x, unit.order.y, 0.1 + min(0.08 * unit.stuck_loops, 7.0)
    )


def run_follow_order(game: Game, unit: Unit) -> None:
    leader = get_unit(game, unit.order.target)
    if not leader.slot or (leader.owner == 1 - unit.owner and not leader.visible):
        start_next_order(game, unit, game.next_action_at[unit.slot])
    elif move_to_unit(game, unit, leader, 0.5):
        if can_load(game, unit, leader):
            load_passenger(game, unit, leader)
        elif unit.queue_length or leader.flags & flags.STRUCTURE:
            start_next_order(game, unit, game.next_action_at[unit.slot])
        else:
            game.next_action_at[unit.slot] += 4


def is_threatened(game: Game, unit: Unit) -> bool:
    enemy = game.players[1 - unit.owner]
    for index in range(enemy.contact_count if unit.in_contact else 0):
        other = game.units[enemy.contact_slots[index]]
        if (
            other.targetable
            and other.target_layers & unit.flags
            and get_edge_distance(game, unit, other) < UNARMED_SAFE_DISTANCE
        ):
            return True
    return False


def run_attack_move_order(game: Game, unit: Unit) -> None:
    """Execute an attack-move or patrol order."""
    order = unit.order
    if try_auto_attack(game, unit, unit.flags & flags.MOBILE != 0) or try_auto_heal(game, unit):
        return
    if not unit.target_layers and is_threatened(game, unit):
        game.next_action_at[unit.slot] += 4
    elif not unit.flags & flags.MOBILE or move_to_order_point(game, unit):
        if order.ability_type == AbilityType.PATROL and not unit.queue_length:
            order.x, order.y, unit.anchor_x, unit.anchor_y, unit.stuck_loops = (
                unit.anchor_x,
                unit.anchor_y,
                order.x,
                order.y,
                0.0,
            )
            game.next_action_at[unit.slot] += 1
        else:
            start_next_order(game, unit, game.next_action_at[unit.slot])


def run_attack_unit_order(game: Game, unit: Unit) -> None:
    """Attack the order's target. If it is no longer targetable, attack-move to its last known position."""
    target = get_unit(game, unit.order.target)
    is_unreachable = not unit.flags & flags.MOBILE and target.slot and get_edge_distance(game, unit, target) > 14
    if can_attack(unit, target) and not is_unreachable:
        unit.order.x, unit.order.y = target.x, target.y
        engage_target(game, unit, target)
    elif target.slot and not unit.target_layers:
        run_follow_order(game, unit)
    elif target.slot and not unit.queue_length and not is_unreachable:
        unit.order.target = 0
    else:
        start_next_order(game, unit, game.next_action_at[unit.slot])


def run_current_order(game: Game, unit: Unit) -> None:
    ability_type = unit.order.ability_type
    if unit.interpolating:
        unit.x, unit.y, unit.interpolating = unit.waypoint_x, unit.waypoint_y, False
    if ability_type == AbilityType.GATHER:
        run_gather_order(game, unit)
    elif unit.build_progress < 1 or ability_type == AbilityType.TRANSFORM:
        game.next_action_at[unit.slot] = NEVER
    elif unit.winding_up:
        finish_wind_up(game, unit)
    elif ability_type == AbilityType.ATTACK and unit.order.target:
        run_attack_unit_order(game, unit)
    elif ability_type == AbilityType.ATTACK or ability_type == AbilityType.PATROL:
        run_attack_move_order(game, unit)
    elif ability_type == AbilityType.IDLE or ability_type == AbilityType.HOLD or is_timed(ability_type):
        run_idle_order(game, unit)
    elif ability_type == AbilityType.MOVE and unit.order.target:
        run_follow_order(game, unit)
    elif ability_type == AbilityType.MOVE or ability_type == AbilityType.STOP:
        if ability_type == AbilityType.STOP or not unit.flags & flags.MOBILE or move_to_order_point(game, unit):
            start_next_order(game, unit, game.next_action_at[unit.slot])
    else:
        run_ability_order(game, unit)


def run_ability_order(game: Game, unit: Unit) -> None:
    ability_type = unit.order.ability_type
    if ability_type == AbilityType.RETURN:
        run_return_order(game, unit)
    elif ability_type == AbilityType.BUILD:
        run_build_order(game, unit)
    elif ability_type == AbilityType.REPAIR:
        run_repair_order(game, unit)
    elif ability_type == AbilityType.LAND:
        run_land_order(game, unit)
    elif ability_type == AbilityType.LOAD:
        run_load_order(game, unit)
    elif ability_type == AbilityType.UNLOAD:
        run_unload_order(game, unit)
    elif ability_type == AbilityType.MERGE:
        run_merge_order(game, unit)
    elif ability_type == AbilityType.HEAL:
        if not try_heal(game, unit, get_order_ability(game, unit, unit.order), get_unit(game, unit.order.target)):
            start_next_order(game, unit, game.next_action_at[unit.slot])
    else:
        run_cast_order(game, unit)
