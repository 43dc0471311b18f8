"""Combat: target selection, approach, and attack timing."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import CHARGING, DEFENDER_ZONE_RADIUS
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE
from broodmind_core.gamedata.unit_types import Weapon
from broodmind_core.utils.geometry import hypot
from sim.engine.buffs import add_buff, get_buff_factors
from sim.engine.collision import is_solid
from sim.engine.damage import fire_weapon
from sim.engine.grid import get_center_distance, get_edge_distance, get_footprint_half_size
from sim.engine.movement import get_move_speed, move_toward, step_in_direction
from sim.engine.state import PERIODIC_UPDATE_LOOPS, Game, Unit, get_type_data, get_unit, sample_uniform

RANGE_SLOP = 1.0  # an attack that has begun still hits this far beyond weapon range
ASSIST_RADIUS = 4.0
THREAT_LOOPS = 40.0
RETARGET_INTERVAL = 4.0
MAX_TARGET_PRIORITY = 30
BLOCKED_LOOPS = 24.0
MELEE_APPROACH_DISTANCE = 3.0
KITE_DISTANCE = 2.0
BLINDED_RANGE = 0.1
CHARGE, BURROWED_MINE = ABILITY["EFFECT_CHARGE"], UNIT_TYPE["WidowMineBurrowed"]
CHARGE_RANGE, CHARGE_COOLDOWN = 4.0, 160.0


def get_attack_damage(weapon: Weapon, target: Unit) -> float:
    return weapon.attacks * (weapon.damage + (weapon.bonus if target.flags & weapon.bonus_against else 0.0))


def should_use_air_weapon(game: Game, unit: Unit, target: Unit) -> bool:
    """Where both weapons can hit `target`, as with a Colossus, the one with more damage is used."""
    layers = unit.target_layers & target.flags
    if layers == flags.LAYERS:
        return get_attack_damage(get_type_data(game, unit).air_weapon, target) > get_attack_damage(
            get_type_data(game, unit).ground_weapon, target
        )
    return layers != flags.GROUND


def select_weapon(game: Game, unit: Unit, target: Unit) -> Weapon:
    return (
        get_type_data(game, unit).air_weapon
        if should_use_air_weapon(game, unit, target)
        else get_type_data(game, unit).ground_weapon
    )


def can_attack(unit: Unit, target: Unit) -> bool:
    if (
        unit.flags & flags.ZONE_WEAPON
        and hypot(target.x - unit.spell_x, target.y - unit.spell_y) > DEFENDER_ZONE_RADIUS
    ):
        return False
    if unit.flags & flags.ZONE_WEAPON and target.flags & flags.STRUCTURE:
        return False
    return (
        unit.target_layers & target.flags != 0 and target.hp > 0 and (target.targetable or target.owner == unit.owner)
    )


def get_target_priority(game: Game, unit: Unit, target: Unit) -> int:
    """Threats rank above the game's attack priorities. A worker is a threat only while it attacks."""
    is_fighting = not target.flags & flags.WORKER or game.loop - target.fired_at < THREAT_LOOPS
    is_armed = target.target_layers & unit.flags != 0 and target.build_progress == 1 and is_fighting
    return get_type_data(game, target).priority + (10 if is_armed or target.cargo_used > 0 else 0)


def select_target(game: Game, unit: Unit, may_chase: bool) -> Unit:
    """The nearest enemy of the highest priority. One that attacks a nearby ally is acquired beyond scan range."""
    enemy, best, best_score = game.players[1 - unit.owner], game.units[0], -1e9
    type_data = get_type_data(game, unit)
    max_range = (
        max(
            type_data.ground_weapon.scan_range,
            type_data.air_weapon.scan_range,
            type_data.ground_weapon.range,
            type_data.air_weapon.range,
        )
        + unit.radius
    )
    for index in range(enemy.contact_count):
        target = game.units[enemy.contact_slots[index]]
        is_attacking = may_chase and game.loop - target.fired_at < THREAT_LOOPS
        dx = target.x - unit.x
        dy = target.y - unit.y
        search_range = 18.0 if is_attacking else max_range + 1.3 * target.radius
        if (
            dx * dx + dy * dy > search_range * search_range
            or not can_attack(unit, target)
            or target.owner == unit.owner
            or target.flags & flags.DISGUISED
        ):
            continue
        weapon, distance = select_weapon(game, unit, target), get_edge_distance(game, unit, target)
        search_range = max(weapon.scan_range, weapon.range) if may_chase else weapon.range
        if is_attacking and distance > search_range:
            victim = get_unit(game, target.target)
            if victim.slot and hypot(victim.x - unit.x, victim.y - unit.y) <= ASSIST_RADIUS + victim.radius:
                search_range = distance
        if distance <= search_range and (distance >= weapon.min_range or weapon.min_range == 0):
            score = 100.0 * get_target_priority(game, unit, target) - distance
            if game.players[unit.owner].uses_focus_fire and distance <= weapon.range:
                score += 40 * (1 - target.hp / get_type_data(game, target).hp)
            if unit.stuck_loops > BLOCKED_LOOPS and distance <= weapon.range + 0.5:
                score += 1e4  # a blocked unit prefers any target in range
            if score > best_score:
                best, best_score = target, score
    return best


def finish_wind_up(game: Game, unit: Unit) -> None:
    """Fire the weapon, if the target is still in range at the end of the wind-up."""
    unit.winding_up = False
    target = get_unit(game, unit.target)
    if unit.target_layers & target.flags:
        weapon = select_weapon(game, unit, target)
        if get_edge_distance(game, unit, target) <= weapon.range + RANGE_SLOP:
            period = weapon.period + 3 * sample_uniform(game) - 1  # the game's random delay
            unit.weapon_ready_at = game.next_action_at[unit.slot] + max(
                (period - weapon.damage_point) / get_buff_factors(game, unit)[1], 0.5
            )
            fire_weapon(game, unit, weapon, should_use_air_weapon(game, unit, target), target)


def should_kite(game: Game, unit: Unit, target: Unit) -> bool:
    is_melee = target.target_layers & unit.flags != 0 and get_type_data(game, target).ground_weapon.range < 1.5
    return (
        game.players[unit.owner].uses_kiting
        and is_melee
        and is_solid(unit)
        and unit.flags & flags.MOBILE != 0
        and not unit.order.target
    )


def engage_target(game: Game, unit: Unit, target: Unit) -> None:
    """Approach `target`, kite it, wait for the weapon cooldown, or start an attack."""
    weapon, now = select_weapon(game, unit, target), game.next_action_at[unit.slot]
    distance = get_edge_distance(game, unit, target)
    unit.target = target.handle
    if target.target_layers:
        game.combat_until = game.loop + PERIODIC_UPDATE_LOOPS
    weapon_range = min(weapon.range, BLINDED_RANGE) if unit.status & statuses.BLINDED else weapon.range
    if distance > weapon_range and not (unit.status & statuses.BLINDED and unit.order.ability_type == AbilityType.HOLD):
        if weapon.range < 1.5 and distance < MELEE_APPROACH_DISTANCE and target.flags & flags.ARMY:
            game.melee_combat_until = game.loop + 3
        may_charge = not unit.autocast_toggled or unit.order.ability == CHARGE
        if (
            distance <= CHARGE_RANGE
            and get_type_data(game, unit).charges
            and unit.ability_ready_at <= now
            and may_charge
        ):
            unit.ability_ready_at = now + CHARGE_COOLDOWN
            add_buff(game, unit, CHARGING, now)
        move_toward(
            game, unit, target.x, target.y, distance - weapon_range + 0.06, get_footprint_half_size(game, target)
        )
    elif unit.weapon_ready_at > now + 5 and distance < KITE_DISTANCE < weapon.range and should_kite(game, unit, target):
        now, inverse_distance = min(game.tick_end, now + 2), 1 / (get_center_distance(unit, target) + 1e-6)
        loops, game.next_action_at[unit.slot], unit.immovable = now - game.next_action_at[unit.slot], now, False
        step_in_direction(
            game,
            unit,
            (unit.x - target.x) * inverse_distance,
            (unit.y - target.y) * inverse_distance,
            min(get_move_speed(game, unit) * loops, 0.5),
            loops,
            1.0,
        )
    elif (
        unit.weapon_ready_at > now
        or (weapon.min_range and distance < weapon.min_range)
        or distance > weapon_range
        or unit.status & statuses.DISARMED
    ):
        unit.immovable = True
        game.next_action_at[unit.slot] = (
            min(unit.weapon_ready_at, now + RETARGET_INTERVAL)
            if unit.weapon_ready_at > now
            else now + RETARGET_INTERVAL
        )
    else:
        unit.immovable, unit.winding_up, unit.stuck_loops = True, True, min(unit.stuck_loops, BLOCKED_LOOPS + 1)
        game.next_action_at[unit.slot] = now + max(weapon.damage_point / get_buff_factors(game, unit)[1], 0.01)


def try_auto_attack(game: Game, unit: Unit, may_chase: bool) -> bool:
    """Acquire and engage a target. Return False if there is none."""
    is_disabled_mine = unit.autocast_toggled and unit.unit_type == BURROWED_MINE
    if not (unit.in_contact and unit.target_layers) or unit.status & statuses.HOLDS_FIRE or is_disabled_mine:
        unit.target = 0
        return False
    target, now = get_unit(game, unit.target), game.next_action_at[unit.slot]
    if not can_attack(unit, target):
        target, should_retarget = game.units[0], unit.target != 0 or now >= unit.retarget_at
    else:
        weapon, distance = select_weapon(game, unit, target), get_edge_distance(game, unit, target)
        if distance > weapon.range or (weapon.min_range and distance < weapon.min_range):
            should_retarget = now >= unit.retarget_at or not may_chase or unit.immovable
        else:
            should_retarget = (
                now >= unit.weapon_ready_at
                and now >= unit.retarget_at
                and get_target_priority(game, unit, target) < MAX_TARGET_PRIORITY
            )
    if should_retarget:
        unit.retarget_at = now + RETARGET_INTERVAL
        candidate = select_target(game, unit, may_chase)
        keeps_chasing = may_chase and not candidate.slot and unit.order.ability_type == AbilityType.IDLE
        if not keeps_chasing and not (candidate.slot and should_keep_target(game, unit, target, candidate)):
            target = candidate
    unit.target = target.handle
    if target.slot:
        engage_target(game, unit, target)
    return target.slot != 0


def should_keep_target(game: Game, unit: Unit, target: Unit, other: Unit) -> bool:
    """A unit replaces a target in range only with one of higher priority."""
    if not target.slot:
        return False
    weapon, distance = select_weapon(game, unit, target), get_edge_distance(game, unit, target)
    in_range = distance <= weapon.range and (distance >= weapon.min_range or weapon.min_range == 0)
    return in_range and get_target_priority(game, unit, other) <= get_target_priority(game, unit, target)
