"""Effects: spells in progress, which pulse on an area, on a target or on their caster."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import MOVE
from broodmind_core.gamedata.effects import BUFF, EFFECTS, FORCE_FIELD, RECALLED, EffectAction, EffectOption
from broodmind_core.utils.geometry import clamp, hypot
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.buffs import add_buff, remove_buff
from sim.engine.collision import interpolate_position, wake_idle_unit
from sim.engine.cooldowns import start_cooldown
from sim.engine.damage import apply_damage, apply_splash
from sim.engine.grid import clamp_to_map, get_center_distance, get_distance_to_unit, get_edge_distance, is_line_pathable
from sim.engine.movement import teleport_unit
from sim.engine.orders import assign_order, charge_cost
from sim.engine.production import sync_production
from sim.engine.state import Effect, Game, Unit, get_type_data, get_unit, is_filter_match
from sim.engine.units import kill_unit, spawn_unit

KNOCK_BACK_DISTANCE = 2.0  # an estimate
SALVAGE_REFUND_FRACTION = 0.75
KNOCKED_BACK = BUFF["KD8PrecursorUnitKnockback"]


def begin_stage(game: Game, effect: Effect, effect_type: int, caster: Unit, now: float) -> None:
    """Start `effect_type` in `effect`, as a new effect or as the continuation of one."""
    effect_data = EFFECTS[effect_type]
    flight_loops = (
        hypot(effect.x - caster.x, effect.y - caster.y) / effect_data.missile_speed
        if effect_data.missile_speed
        else 0.0
    )
    effect.effect_type, effect.pulses, effect.radius = effect_type, effect_data.pulses, effect_data.radius
    effect.started_at, effect.due_at = now, now + effect_data.delay + flight_loops
    game.force_field_count += effect_type == FORCE_FIELD
    game.vision_stale = True
    add_buff(game, caster, effect_data.caster_buff, now)
    if effect_data.options & EffectOption.BOUND:
        caster.active_effect = effect.serial


def start_effect(game: Game, caster: Unit, ability: int, target: Unit, x: float, y: float, now: float) -> None:
    """Create the effect of `ability`. The caller must check `has_capacity_for` first."""
    effect, effect_type = game.effects[game.effect_count], game.data_tables[caster.owner].abilities[ability].product
    game.effect_count, game.effect_serial = game.effect_count + 1, game.effect_serial + 1
    if EFFECTS[effect_type].unit_type:
        target = spawn_unit(game, caster.owner, EFFECTS[effect_type].unit_type, caster.x, caster.y)
        target.active_effect = game.effect_serial
        assign_order(game, target, get_exact_ability(target, MOVE), 0, x, y, False, now)
    effect.serial, effect.ability, effect.owner, effect.x, effect.y = game.effect_serial, ability, caster.owner, x, y
    effect.caster, effect.target = caster.handle, target.handle
    begin_stage(game, effect, effect_type, caster, now)


def get_active_effect_type(game: Game, unit: Unit) -> int:
    for index in range(game.effect_count if unit.active_effect else 0):
        if game.effects[index].serial == unit.active_effect:
            return game.effects[index].effect_type
    return 0


def break_force_fields(game: Game, x: float, y: float, radius: float) -> None:
    for index in range(game.effect_count if game.force_field_count else 0):
        effect = game.effects[index]
        if effect.effect_type == FORCE_FIELD and hypot(effect.x - x, effect.y - y) <= effect.radius + radius:
            effect.pulses, effect.due_at = 0, 0.0


def displace_unit(game: Game, effect: Effect, caster: Unit, unit: Unit) -> None:
    """Apply the actions that move an affected unit."""
    action = EFFECTS[effect.effect_type].action
    if action == EffectAction.DISPLACE:
        unit.needs_separation = True
        wake_idle_unit(game, unit)
    elif (
        action == EffectAction.KNOCK_BACK
        and unit.flags & (flags.MOBILE | flags.MASSIVE | flags.STRUCTURE) == flags.MOBILE
    ):
        scale = KNOCK_BACK_DISTANCE / max(hypot(unit.x - effect.x, unit.y - effect.y), 0.01)
        x, y = clamp_to_map(game, unit.x + (unit.x - effect.x) * scale, unit.y + (unit.y - effect.y) * scale)
        add_buff(game, unit, KNOCKED_BACK, effect.due_at)
        if is_line_pathable(game, unit.x, unit.y, x, y, 0.0):
            teleport_unit(game, unit, x, y)
    elif action == EffectAction.PULL:
        scale = (caster.radius + unit.radius) / max(get_center_distance(caster, unit), 0.01)
        teleport_unit(game, unit, caster.x + (unit.x - caster.x) * scale, caster.y + (unit.y - caster.y) * scale)
    elif action == EffectAction.RECALL and unit.status & statuses.RECALLING:
        teleport_unit(game, unit, caster.x + unit.x - effect.x, caster.y + unit.y - effect.y)
        add_buff(game, unit, RECALLED, effect.due_at)


def affect_unit(game: Game, effect: Effect, caster: Unit, unit: Unit, fraction: float) -> None:
    effect_data = EFFECTS[effect.effect_type]
    if effect_data.options & EffectOption.NO_STACKING and unit.buffs[effect_data.buff] > effect.due_at + 0.01:
        return
    if effect_data.options & EffectOption.SPARES_CASTER and unit.slot == caster.slot:
        return
    if unit.flags & flags.STRUCTURE:
        sync_production(game, unit, game.loop)
    damage = (
        effect_data.damage + effect_data.damage_per_energy * unit.energy + min(effect_data.shield_damage, unit.shields)
    )
    damage += effect_data.bonus if unit.flags & effect_data.bonus_against else 0.0
    unit.energy = clamp(unit.energy + effect_data.energy, 0.0, get_type_data(game, unit).energy_max)
    add_buff(game, unit, effect_data.buff, effect.due_at)
    if damage > 0:
        apply_damage(game, unit, fraction * (damage + get_type_data(game, caster).spell_damage), True)
    if effect_data.action:
        displace_unit(game, effect, caster, unit)


def affect_area(game: Game, effect: Effect, caster: Unit) -> None:
    effect_data = EFFECTS[effect.effect_type]
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if abs(unit.x - effect.x) < effect.radius + 4 and is_filter_match(effect_data.affects, effect.owner, unit):
            interpolate_position(game, unit)
            distance, fraction = get_distance_to_unit(game, effect.x, effect.y, unit), 1.0
            if effect_data.options & EffectOption.FALLOFF and distance > 0.5 * effect.radius:
                fraction = 0.5 if distance <= 0.75 * effect.radius else 0.25
            if distance <= effect.radius:
                affect_unit(game, effect, caster, unit, fraction)
    if effect_data.options & EffectOption.BREAKS_FORCE_FIELDS:
        break_force_fields(game, effect.x, effect.y, effect.radius)


def affect_caster(game: Game, effect: Effect, caster: Unit, target: Unit) -> None:
    effect_data, data_table = EFFECTS[effect.effect_type], game.data_tables[caster.owner]
    caster.energy = min(caster.energy + effect_data.caster_energy, get_type_data(game, caster).energy_max)
    if effect_data.action == EffectAction.TELEPORT:
        teleport_unit(game, caster, effect.x, effect.y)
    elif effect_data.action == EffectAction.JOIN_TARGET and not caster.status & statuses.STUNNED:
        teleport_unit(game, caster, target.x, target.y)
    elif effect_data.action == EffectAction.SALVAGE:
        creation_ability = data_table.abilities[data_table.creation_abilities[caster.unit_type]]
        charge_cost(game, caster.owner, creation_ability, -SALVAGE_REFUND_FRACTION)
    elif effect_data.action == EffectAction.DETONATE:
        weapon = data_table.unit_types[get_type_data(game, caster).unit_alias].ground_weapon
        apply_splash(game, weapon, 1 - caster.owner, caster, caster)
    if effect_data.options & EffectOption.CONSUMES_CASTER:
        kill_unit(game, caster, False)


def apply_pulse(game: Game, effect: Effect, caster: Unit, target: Unit) -> None:
    effect_data = EFFECTS[effect.effect_type]
    add_buff(game, target, effect_data.target_buff, effect.due_at)
    if effect_data.affects.alliances:
        affect_area(game, effect, caster)
    elif target.slot and not effect_data.unit_type:
        affect_unit(game, effect, caster, target, 1.0)
    if effect_data.options & EffectOption.NEEDS_CASTER:
        affect_caster(game, effect, caster, target)


def is_interrupted(game: Game, effect: Effect, caster: Unit, target: Unit) -> bool:
    effect_data = EFFECTS[effect.effect_type]
    options = effect_data.options
    if options & EffectOption.NEEDS_CASTER and (not caster.slot or caster.transport):
        return True
    if options & EffectOption.BOUND and caster.active_effect != effect.serial:
        return True
    if options & EffectOption.DAMAGE_INTERRUPTS and caster.damaged_at > effect.started_at:
        return True
    if (options & EffectOption.CHANNELED or effect_data.leash) and caster.status & statuses.CANNOT_CAST:
        return True
    if effect_data.unit_type:
        return target.active_effect != effect.serial
    if effect.target and not effect.radius and not target.flags & flags.LAYERS:
        return True
    is_hidden = target.owner == 1 - caster.owner and not target.targetable
    return effect_data.leash > 0 and (is_hidden or get_edge_distance(game, caster, target) > effect_data.leash)


def end_stage(game: Game, effect: Effect, caster: Unit, target: Unit, is_complete: bool) -> bool:
    """Release what `effect` holds, and start its next stage if it has one. Return whether the effect has ended."""
    effect_data, ability = EFFECTS[effect.effect_type], game.data_tables[effect.owner].abilities[effect.ability]
    game.force_field_count -= effect.effect_type == FORCE_FIELD
    remove_buff(game, caster, effect_data.caster_buff)
    remove_buff(game, target, effect_data.target_buff)
    if effect_data.unit_type:
        kill_unit(game, target, False)
    next_options = EFFECTS[effect_data.next_effect if is_complete else 0].options
    if caster.active_effect == effect.serial and not next_options & EffectOption.BOUND:
        caster.active_effect = 0
    if caster.slot and effect_data.options & EffectOption.COOLDOWN_ON_END:
        start_cooldown(game, caster, ability, game.loop)
    if caster.slot and effect_data.options & EffectOption.DAMAGE_INTERRUPTS and not is_complete:
        caster.energy = min(caster.energy + ability.energy, get_type_data(game, caster).energy_max)
    if is_complete and effect_data.next_effect:
        begin_stage(game, effect, effect_data.next_effect, caster, effect.due_at)
        return False
    return True


def update_effect(game: Game, effect: Effect) -> bool:
    """Run the pulses and stages that are due in this tick. Return whether the effect has ended."""
    caster, target = get_unit(game, effect.caster), get_unit(game, effect.target)
    anchor = caster if EFFECTS[effect.effect_type].options & EffectOption.FOLLOWS_CASTER else target
    if anchor.slot:
        effect.x, effect.y = anchor.x, anchor.y
    while True:
        was_interrupted = is_interrupted(game, effect, caster, target)
        if not was_interrupted and effect.due_at >= game.tick_end:
            return False
        if effect.pulses and not was_interrupted:
            apply_pulse(game, effect, caster, target)
            effect.pulses -= 1
            effect.due_at += EFFECTS[effect.effect_type].period
        if was_interrupted or (not effect.pulses and effect.due_at < game.tick_end):
            if end_stage(game, effect, caster, target, not was_interrupted):
                return True


def update_effects(game: Game) -> None:
    for index in range(game.effect_count - 1, -1, -1):
        if update_effect(game, game.effects[index]):
            game.effect_count -= 1
            game.effects[index] = game.effects[game.effect_count]
