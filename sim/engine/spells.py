"""Spell casting, healing, and area effects."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import AbilityData
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import BILE, CHRONO, EFFECTS, FORCE_FIELD, STORMED
from broodmind_core.utils.geometry import hypot
from sim.engine.ability_lookup import get_smart_ability
from sim.engine.collision import set_position, wake_idle_unit
from sim.engine.construction import start_construction
from sim.engine.damage import add_buff, apply_damage
from sim.engine.grid import (
    BLOCKED,
    find_nearest_clear_point,
    get_center_distance,
    get_distance_to_unit,
    get_edge_distance,
)
from sim.engine.movement import MAX_STUCK_LOOPS, move_to_point, move_to_unit
from sim.engine.orders import assign_order, clear_orders, fail_order, get_order_ability, start_next_order
from sim.engine.production import INJECT_LOOPS, sync_production
from sim.engine.results import ActionResult
from sim.engine.state import MAX_EFFECTS, NEUTRAL, Effect, Game, Unit, get_type_data, get_unit
from sim.engine.units import has_free_slots, kill_unit, morph_unit, spawn_unit

CAST_LOOPS = 2.7
HEAL_PER_LOOP, RESTORE_PER_LOOP, ENERGY_PER_POINT = 9 / 16, 36 / 16, 0.33
HEAL_SEARCH_RADIUS = 8.0


def start_effect(game: Game, unit: Unit, effect_type: int, x: float, y: float, now: float) -> None:
    effect_data, effect = EFFECTS[effect_type], game.effects[game.effect_count]
    game.effect_count, game.effect_serial, game.vision_stale = game.effect_count + 1, game.effect_serial + 1, True
    game.force_field_count += effect_type == FORCE_FIELD
    flight_loops = hypot(x - unit.x, y - unit.y) / effect_data.missile_speed if effect_data.missile_speed else 0.0
    effect.effect_type = effect_type
    effect.owner = unit.owner
    effect.pulses = effect_data.pulses
    effect.serial = game.effect_serial
    effect.x = x
    effect.y = y
    effect.radius = effect_data.radius
    effect.due_at = now + effect_data.delay + flight_loops


def end_effect(effect: Effect) -> None:
    effect.pulses, effect.due_at = 0, 0.0


def apply_effect_pulse(game: Game, effect: Effect) -> None:
    effect_data = EFFECTS[effect.effect_type]
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if abs(unit.x - effect.x) > 8 or unit.hp <= 0 or not unit.flags & flags.LAYERS or unit.owner == NEUTRAL:
            continue
        if get_distance_to_unit(game, effect.x, effect.y, unit) > effect_data.radius:
            continue
        if effect.effect_type == FORCE_FIELD:
            unit.needs_separation = True
            wake_idle_unit(game, unit)
        is_immune = (unit.owner == effect.owner and not effect_data.has_friendly_fire) or unit.buffs[
            STORMED
        ] > effect.due_at + 0.01
        if effect.effect_type == BILE or not (is_immune or unit.flags & flags.STRUCTURE):
            if effect_data.buff:
                add_buff(game, unit, effect_data.buff, effect.due_at)
            if effect_data.damage:
                apply_damage(game, unit, effect_data.damage, True)
    for index in range(game.effect_count if effect.effect_type == BILE else 0):
        other_effect = game.effects[index]
        if (
            other_effect.effect_type == FORCE_FIELD
            and hypot(other_effect.x - effect.x, other_effect.y - effect.y) <= other_effect.radius + effect_data.radius
        ):
            end_effect(other_effect)


def update_effects(game: Game) -> None:
    for index in range(game.effect_count - 1, -1, -1):
        effect = game.effects[index]
        if effect.due_at < game.tick_end and effect.pulses:
            apply_effect_pulse(game, effect)
            effect.pulses -= 1
            effect.due_at += EFFECTS[effect.effect_type].period
        if effect.due_at < game.tick_end and not effect.pulses:
            game.force_field_count -= effect.effect_type == FORCE_FIELD
            game.effect_count -= 1
            game.effects[index] = game.effects[game.effect_count]


def break_force_fields(game: Game, unit: Unit) -> None:
    for index in range(game.effect_count):
        other_effect = game.effects[index]
        if (
            other_effect.effect_type == FORCE_FIELD
            and get_distance_to_unit(game, other_effect.x, other_effect.y, unit) <= other_effect.radius
        ):
            end_effect(other_effect)


def charge_spell_cost(game: Game, unit: Unit, ability: AbilityData, now: float) -> None:
    if not game.cheats.free:
        unit.energy -= ability.energy
    if ability.cooldown and not game.cheats.no_cooldown:
        unit.ability_ready_at = now + ability.cooldown


def apply_spell(game: Game, unit: Unit, ability: AbilityData, target: Unit, x: float, y: float, now: float) -> None:
    charge_spell_cost(game, unit, ability, now)
    if ability.ability_type == AbilityType.AREA:
        start_effect(game, unit, ability.product, x, y, now)
    elif ability.ability_type == AbilityType.INJECT:
        sync_production(game, target, now)
        target.inject_timer = target.inject_timer if target.inject_count else INJECT_LOOPS
        target.inject_count = min(target.inject_count + 1, 100)
    elif ability.ability_type == AbilityType.BUFF:
        if ability.product == CHRONO:
            sync_production(game, target, now)
        add_buff(game, target, ability.product, now)
    elif ability.ability_type == AbilityType.BLINK:
        fraction = min(ability.range / max(hypot(x - unit.x, y - unit.y), 0.01), 1.0)
        x, y = find_nearest_clear_point(
            game, unit.x + (x - unit.x) * fraction, unit.y + (y - unit.y) * fraction, BLOCKED
        )
        set_position(game, unit, x, y)
    else:
        summoned = spawn_unit(game, unit.owner, ability.product, x, y)
        assign_order(game, summoned, get_smart_ability(game, summoned, target), target.handle, x, y, False, now + 66)


def has_capacity_for(game: Game, ability: AbilityData) -> bool:
    """Whether the game has a free slot for the effect or unit that `ability` creates."""
    if ability.ability_type == AbilityType.AREA:
        return game.effect_count < MAX_EFFECTS
    creates_unit = ability.ability_type == AbilityType.SUMMON or ability.ability_type == AbilityType.WARP
    return not creates_unit or has_free_slots(game, 1)


def run_cast_order(game: Game, unit: Unit) -> None:
    """Move into range and cast."""
    ability, target = get_order_ability(game, unit, unit.order), get_unit(game, unit.order.target)
    if (unit.order.target and not target.slot) or unit.stuck_loops > MAX_STUCK_LOOPS:
        fail_order(game, unit, ActionResult.UNREACHABLE)
        return
    if target.slot:
        is_in_range = move_to_unit(game, unit, target, ability.range + 0.15)
    else:
        is_in_range = ability.ability_type == AbilityType.BLINK or move_to_point(
            game, unit, unit.order.x, unit.order.y, ability.range + unit.radius
        )
    if is_in_range and (
        unit.energy < ability.energy
        and not game.cheats.free
        or unit.ability_ready_at > game.tick_end
        and ability.cooldown
    ):
        fail_order(
            game, unit, ActionResult.NOT_ENOUGH_ENERGY if unit.energy < ability.energy else ActionResult.COOLDOWN
        )
    elif is_in_range and not has_capacity_for(game, ability):
        fail_order(game, unit, ActionResult.NO_FREE_SLOT)
    elif is_in_range:
        apply_spell(game, unit, ability, target, unit.order.x, unit.order.y, game.next_action_at[unit.slot])
        start_next_order(game, unit, game.next_action_at[unit.slot] + CAST_LOOPS)


def get_healable_amount(game: Game, healer: Unit, unit: Unit) -> float:
    """The missing health of a biological unit for a Medivac, or the missing shields for a Shield Battery."""
    if (
        unit.owner != healer.owner
        or unit.slot == healer.slot
        or not unit.flags & flags.LAYERS
        or unit.hp <= 0
        or unit.build_progress < 1
    ):
        return 0.0
    if healer.flags & flags.STRUCTURE:
        return get_type_data(game, unit).shields - unit.shields
    return get_type_data(game, unit).hp - unit.hp if unit.flags & flags.BIOLOGICAL else 0.0


def try_heal(game: Game, unit: Unit, ability: AbilityData, target: Unit) -> bool:
    """Heal `target`, or the nearest damaged ally if `target` needs none. Return False if none can be healed."""
    search_radius = HEAL_SEARCH_RADIUS if unit.flags & flags.MOBILE else float(ability.range)
    if get_healable_amount(game, unit, target) <= 0:
        for slot in range(game.first_player_slot, game.slots_used):
            other = game.units[slot]
            if (
                abs(other.x - unit.x) < 12
                and get_healable_amount(game, unit, other) > 0
                and get_edge_distance(game, unit, other) <= search_radius
            ):
                target, search_radius = other, get_edge_distance(game, unit, other)
    healable_amount = get_healable_amount(game, unit, target)
    if (
        healable_amount <= 0
        or unit.energy < 1
        or not unit.powered
        or (unit.flags & flags.STRUCTURE and get_edge_distance(game, unit, target) > ability.range)
    ):
        unit.target = 0
        return False
    unit.target = target.handle
    if move_to_unit(game, unit, target, ability.range):
        rate = RESTORE_PER_LOOP if unit.flags & flags.STRUCTURE else HEAL_PER_LOOP
        amount = min(8 * rate, healable_amount, unit.energy / ENERGY_PER_POINT)
        if unit.flags & flags.STRUCTURE:
            target.shields += amount
        else:
            target.hp += amount
        unit.energy = max(unit.energy - amount * ENERGY_PER_POINT, 0.0)
        game.next_action_at[unit.slot] += 8
    return True


def run_merge_order(game: Game, unit: Unit) -> None:
    """Merge the two nearest templar that have this order into an Archon."""
    partner, ability = game.units[0], get_order_ability(game, unit, unit.order)
    for slot in range(game.first_player_slot, game.slots_used):
        other = game.units[slot]
        if (
            other.order.ability_type == AbilityType.MERGE
            and other.owner == unit.owner
            and other.hp > 0
            and slot != unit.slot
        ):
            if not partner.slot or get_center_distance(unit, other) < get_center_distance(unit, partner):
                partner = other
    if not partner.slot or unit.stuck_loops > MAX_STUCK_LOOPS:
        fail_order(game, unit, ActionResult.INVALID_TARGET)
    elif move_to_unit(game, unit, partner, 0.3):
        now = game.next_action_at[unit.slot]
        kill_unit(game, partner, False)
        clear_orders(game, unit)
        morph_unit(game, unit, ability.product)
        unit.hp, unit.shields = get_type_data(game, unit).hp, get_type_data(game, unit).shields
        start_construction(game, unit, ability.loops, now)
