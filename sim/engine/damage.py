"""Damage: armour, shields, bonuses, splash and missiles."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import ATTACK
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import BARRIER, SLOWED
from broodmind_core.gamedata.unit_types import BROODLING, INTERCEPTOR, SplashType, Weapon
from broodmind_core.utils.geometry import clamp, hypot
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.buffs import add_buff, get_damage_modifiers
from sim.engine.grid import get_center_distance, get_distance_to_unit
from sim.engine.orders import write_order
from sim.engine.state import MAX_MISSILES, Game, Unit, get_type_data, get_unit
from sim.engine.units import has_free_slots, kill_unit, spawn_unit

MIN_DAMAGE = 0.5
MAX_MELEE_RANGE = 1.5
BARRIER_CAPACITY, BARRIER_COOLDOWN = 100.0, 720.0
SWEEP_HALF_WIDTH = 1.4
LINE_OVERSHOOT = 1.0
LAUNCH_INTERVAL = 6.0


def absorb_with_barrier(game: Game, unit: Unit, amount: float) -> float:
    """Activate the unit's Barrier if it is ready. Return the part of `amount` that it absorbs."""
    if unit.ability_ready_at <= game.loop and not unit.status & statuses.CANNOT_CAST:
        unit.barrier, unit.ability_ready_at = BARRIER_CAPACITY, game.loop + BARRIER_COOLDOWN
        add_buff(game, unit, BARRIER, game.loop)
    absorbed = min(amount, unit.barrier) if unit.buffs[BARRIER] > game.loop else 0.0
    unit.barrier -= absorbed
    return absorbed


def apply_damage(game: Game, unit: Unit, amount: float, ignores_armor: bool) -> None:
    """Shields absorb damage first, reduced by shield armour. The remainder, reduced by armour, applies to health."""
    if game.cheats.god >> unit.owner & 1 or unit.flags & flags.INVULNERABLE:
        return
    type_data, extra_armor = get_type_data(game, unit), get_damage_modifiers(unit)[0]
    unit.damaged_at = game.loop
    if unit.status & statuses.HALLUCINATED:
        amount, ignores_armor = 2 * amount, True
    elif unit.flags & flags.HAS_BARRIER and not game.players[unit.owner].skips_autocast:
        amount -= absorb_with_barrier(game, unit, amount)
    if unit.shields > 0 and amount > 0:
        amount = amount if ignores_armor else max(amount - type_data.shield_armor - extra_armor, MIN_DAMAGE)
        absorbed = min(amount, unit.shields)
        unit.shields, amount = unit.shields - absorbed, amount - absorbed
    if amount > 0:
        unit.hp -= amount if ignores_armor else max(amount - type_data.armor - extra_armor, MIN_DAMAGE)
    if unit.hp <= 0 or unit.flags & flags.DISGUISED:
        kill_unit(game, unit, True)


def apply_weapon_hit(game: Game, weapon: Weapon, target: Unit, fraction: float, extra_damage: float) -> None:
    if weapon.structure_damage and target.flags & flags.STRUCTURE:
        apply_damage(game, target, weapon.structure_damage * fraction, True)
        return
    damage = weapon.damage + extra_damage + (weapon.bonus if target.flags & weapon.bonus_against else 0.0)
    if target.buff_mask:
        _, ranged_reduction, air_reduction, _ = get_damage_modifiers(target)
        damage -= ranged_reduction * (weapon.range > MAX_MELEE_RANGE)
        fraction *= 1 - air_reduction * weapon.is_airborne
    for _attack in range(weapon.attacks):
        apply_damage(game, target, (damage + min(weapon.shield_bonus, target.shields)) * fraction, False)


def get_segment_distance(x: float, y: float, dx: float, dy: float, unit: Unit) -> float:
    """The distance from the edge of `unit` to the segment from (x, y) to (x + dx, y + dy)."""
    projection = clamp(((unit.x - x) * dx + (unit.y - y) * dy) / (dx * dx + dy * dy + 1e-9), 0.0, 1.0)
    return hypot(x + projection * dx - unit.x, y + projection * dy - unit.y) - unit.radius


def get_splash_distance(game: Game, weapon: Weapon, shooter: Unit, target: Unit, unit: Unit) -> float:
    """The distance from `unit` to the centre, or centre line, of the splash area."""
    attack_distance = get_center_distance(shooter, target) + 1e-6
    dx, dy = (target.x - shooter.x) / attack_distance, (target.y - shooter.y) / attack_distance
    if weapon.splash == SplashType.BURST:
        return get_distance_to_unit(game, shooter.x, shooter.y, unit)
    if weapon.splash == SplashType.CLEAVE:
        is_ahead = (unit.x - shooter.x) * dx + (unit.y - shooter.y) * dy > 0.7 * get_center_distance(unit, shooter)
        return get_distance_to_unit(game, shooter.x, shooter.y, unit) - 0.5 * shooter.radius if is_ahead else 99.0
    if weapon.splash == SplashType.LINE:
        attack_distance = weapon.range + LINE_OVERSHOOT
        return get_segment_distance(shooter.x, shooter.y, dx * attack_distance, dy * attack_distance, unit)
    if weapon.splash == SplashType.SWEEP:
        dx, dy = dx * SWEEP_HALF_WIDTH, dy * SWEEP_HALF_WIDTH
        return get_segment_distance(target.x - dy, target.y + dx, 2 * dy, -2 * dx, unit)
    return get_distance_to_unit(game, target.x, target.y, unit)


def apply_splash(game: Game, weapon: Weapon, victim_owner: int, shooter: Unit, target: Unit) -> None:
    player, layer = game.players[victim_owner], flags.GROUND if target.flags & flags.GROUND else flags.AIR
    for index in range(player.contact_count):
        unit = game.units[player.contact_slots[index]]
        is_candidate = abs(unit.x - target.x) < 10 and unit.hp > 0 and unit.owner == victim_owner and unit.flags & layer
        if is_candidate and unit.slot != target.slot and unit.slot != shooter.slot:
            distance = get_splash_distance(game, weapon, shooter, target, unit)
            for ring in range(3):
                if distance <= weapon.splash_radii[ring]:
                    apply_weapon_hit(game, weapon, unit, weapon.splash_fractions[ring], 0.0)
                    break


def apply_bounces(game: Game, weapon: Weapon, victim_owner: int, target: Unit) -> None:
    player, fraction, current, previous = game.players[victim_owner], 1.0, target, target
    for _ in range(2):
        nearest, min_distance = game.units[0], float(weapon.splash_radii[0])
        for index in range(player.contact_count):
            unit = game.units[player.contact_slots[index]]
            if (
                unit.hp > 0
                and unit.targetable
                and unit.flags & flags.LAYERS
                and unit.owner == victim_owner
                and unit.slot != current.slot
                and unit.slot != previous.slot
            ):
                distance = get_distance_to_unit(game, current.x, current.y, unit)
                if distance < min_distance:
                    nearest, min_distance = unit, distance
        if not nearest.slot:
            return
        fraction, previous, current = fraction * weapon.splash_fractions[0], current, nearest
        apply_weapon_hit(game, weapon, nearest, fraction, 0.0)


def resolve_attack(game: Game, owner: int, unit_type: int, uses_air_weapon: bool, shooter: Unit, target: Unit) -> None:
    """Apply an attack on impact. `shooter` is the null unit if it died while the missile was in flight."""
    attacker = game.data_tables[owner].unit_types[unit_type]
    weapon = attacker.air_weapon if uses_air_weapon else attacker.ground_weapon
    extra_damage = get_damage_modifiers(shooter)[3] if target.flags & flags.ARMORED else 0.0
    apply_weapon_hit(game, weapon, target, 10.0 if game.cheats.god >> owner & 1 else 1.0, extra_damage)
    if attacker.slows and not target.flags & (flags.MASSIVE | flags.STRUCTURE) and target.hp > 0:
        add_buff(game, target, SLOWED, game.loop)
    if weapon.splash == SplashType.BOUNCE:
        apply_bounces(game, weapon, 1 - owner, target)
    elif weapon.splash == SplashType.BROODLING:
        if has_free_slots(game, 1):
            spawn_unit(game, owner, BROODLING, target.x, target.y)
    elif weapon.splash and not (weapon.splash == SplashType.BLAST and target.radius >= 1.25):
        apply_splash(game, weapon, 1 - owner, shooter, target)
        if weapon.splash == SplashType.BLAST:
            apply_splash(game, weapon, owner, shooter, target)


def launch_interceptor(game: Game, carrier: Unit) -> None:
    carrier.weapon_ready_at = carrier.fired_at + LAUNCH_INTERVAL
    if carrier.ammo and has_free_slots(game, 1):
        carrier.ammo, carrier.launched_ammo = carrier.ammo - 1, carrier.launched_ammo + 1
        interceptor = spawn_unit(game, carrier.owner, INTERCEPTOR, carrier.x, carrier.y)
        interceptor.linked_unit = carrier.handle
        write_order(
            interceptor.order, get_exact_ability(interceptor, ATTACK), AbilityType.SORTIE, 0, carrier.x, carrier.y
        )


def fire_weapon(game: Game, unit: Unit, weapon: Weapon, uses_air_weapon: bool, target: Unit) -> None:
    unit.fired_at = game.next_action_at[unit.slot]
    if unit.status & statuses.HALLUCINATED:
        return
    if weapon.splash == SplashType.LAUNCH:
        launch_interceptor(game, unit)
    elif weapon.missile_speed and game.missile_count < MAX_MISSILES:
        missile = game.missiles[game.missile_count]
        game.missile_count += 1
        missile.impact_at = (
            unit.fired_at
            + max(get_center_distance(unit, target) - unit.radius - target.radius, 0.0) / weapon.missile_speed
        )
        missile.shooter, missile.target = unit.handle, target.handle
        missile.unit_type, missile.owner, missile.uses_air_weapon = unit.unit_type, unit.owner, uses_air_weapon
    else:
        resolve_attack(game, unit.owner, unit.unit_type, uses_air_weapon, unit, target)
    if weapon.splash == SplashType.BURST:
        kill_unit(game, unit, True)


def update_missiles(game: Game) -> None:
    for index in range(game.missile_count - 1, -1, -1):
        missile = game.missiles[index]
        if missile.impact_at < game.tick_end:
            target = get_unit(game, missile.target)
            if target.flags & flags.LAYERS:
                resolve_attack(
                    game,
                    missile.owner,
                    missile.unit_type,
                    missile.uses_air_weapon,
                    get_unit(game, missile.shooter),
                    target,
                )
            game.missile_count -= 1
            game.missiles[index] = game.missiles[game.missile_count]
