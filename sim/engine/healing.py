"""Medivac healing and Shield Battery restoration."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import AbilityData
from sim.engine.grid import get_edge_distance
from sim.engine.movement import move_to_unit
from sim.engine.state import Game, Unit, get_type_data

HEAL_PER_LOOP, RESTORE_PER_LOOP, ENERGY_PER_POINT = 9 / 16, 36 / 16, 0.33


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
    search_radius = float(ability.autocast_range)
    if get_healable_amount(game, unit, target) <= 0 and not unit.autocast_toggled:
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
        or unit.status & statuses.SILENCED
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
