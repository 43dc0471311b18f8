"""Buffs, and the status bits, flags and owner that follow from them."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.effects import BUFFS
from sim.engine.collision import set_position
from sim.engine.compiler import get_lowest_bit_index
from sim.engine.orders import begin_order, clear_orders, interrupt_action
from sim.engine.state import Game, Unit, get_type_data


def apply_status(game: Game, unit: Unit) -> None:
    """Derive the unit's layers, cloak and weapon from its type and status."""
    type_data, status = get_type_data(game, unit), unit.status
    unit.flags = unit.flags & ~flags.CLOAKED | type_data.flags & flags.CLOAKED
    if status & statuses.CLOAKED:
        unit.flags |= flags.CLOAKED
    if not unit.flags & (flags.LAYERS | flags.INVULNERABLE):  # it is inside another unit
        return
    layers = flags.AIR if status & statuses.LIFTED else type_data.flags & (flags.LAYERS | flags.INVULNERABLE)
    layers = flags.INVULNERABLE if status & statuses.INVULNERABLE else layers
    unit.flags = unit.flags & ~(flags.LAYERS | flags.INVULNERABLE) | layers
    if unit.flags & flags.TOGGLED_WEAPON:
        unit.target_layers = type_data.target_layers if status & statuses.WEAPON_ON else 0
    set_position(game, unit, unit.x, unit.y)


def update_status(game: Game, unit: Unit) -> None:
    """Drop the expired buffs, and apply the status of the others."""
    status, mask, unit.buffed_until = 0, unit.buff_mask, 0.0
    while mask:
        buff = get_lowest_bit_index(mask)
        mask &= mask - 1
        if unit.buffs[buff] > game.loop:
            status |= BUFFS[buff].status
            unit.buffed_until = max(unit.buffed_until, unit.buffs[buff])
        else:
            unit.buff_mask &= ~(1 << buff)
    changed_bits, unit.status = status ^ unit.status, status
    if not changed_bits:
        return
    if changed_bits & status & statuses.STUNNED:
        interrupt_action(game, unit)
    if changed_bits & statuses.CONTROLLED:
        change_owner(game, unit)
    game.counts_stale |= changed_bits & (statuses.CONTROLLED | statuses.EXTRA_SUPPLY | statuses.HALLUCINATED) != 0
    game.vision_stale = True
    apply_status(game, unit)


def change_owner(game: Game, unit: Unit) -> None:
    """Give `unit` to the other player. Its health fraction is preserved."""
    clear_orders(game, unit)
    begin_order(game, unit, game.loop)
    health_fraction = unit.hp / get_type_data(game, unit).hp
    unit.owner, unit.active_effect = 1 - unit.owner, 0
    unit.hp = health_fraction * get_type_data(game, unit).hp


def add_buff(game: Game, unit: Unit, buff: int, now: float) -> None:
    if buff and unit.hp > 0:
        unit.buffs[buff] = max(now, game.loop) + BUFFS[buff].loops
        unit.buff_mask |= 1 << buff
        unit.hp = min(unit.hp + BUFFS[buff].instant_hp, get_type_data(game, unit).hp)
        update_status(game, unit)


def remove_buff(game: Game, unit: Unit, buff: int) -> None:
    if buff and unit.hp > 0:
        unit.buffs[buff] = 0.0
        update_status(game, unit)


def get_buff_factors(game: Game, unit: Unit) -> tuple[float, float]:
    """The multipliers on the unit's speed and attack rate."""
    speed, attack_rate, mask = 1.0, 1.0, unit.buff_mask
    while mask:
        buff = get_lowest_bit_index(mask)
        mask &= mask - 1
        if unit.buffs[buff] > game.loop:
            speed, attack_rate = speed * BUFFS[buff].speed, attack_rate * BUFFS[buff].attack_rate
    return speed, attack_rate


def get_damage_modifiers(unit: Unit) -> tuple[float, float, float, float]:
    """The sums of `armor`, `ranged_reduction`, `air_reduction` and `armored_bonus` over the unit's buffs."""
    armor, ranged_reduction, air_reduction, armored_bonus, mask = 0.0, 0.0, 0.0, 0.0, unit.buff_mask
    while mask:
        buff_data = BUFFS[get_lowest_bit_index(mask)]
        mask &= mask - 1
        armor, ranged_reduction = armor + buff_data.armor, ranged_reduction + buff_data.ranged_reduction
        air_reduction, armored_bonus = air_reduction + buff_data.air_reduction, armored_bonus + buff_data.armored_bonus
    return armor, ranged_reduction, air_reduction, armored_bonus
