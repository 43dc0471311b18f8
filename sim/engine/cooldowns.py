"""The cooldowns, energy and ammunition of abilities. A player's structures share the cooldowns of their spells."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import AbilityData, AbilityOption
from broodmind_core.gamedata.ability_types import is_spell
from sim.engine.state import Game, Unit


def get_ready_time(game: Game, unit: Unit, ability: AbilityData) -> float:
    if not ability.cooldown:
        return 0.0
    if not is_spell(ability.ability_type):
        return unit.ability_ready_at
    if unit.flags & flags.STRUCTURE:
        return game.players[unit.owner].spell_ready_at[ability.cooldown_index]
    return unit.spell_ready_at[ability.cooldown_index]


def start_cooldown(game: Game, unit: Unit, ability: AbilityData, now: float) -> None:
    if not ability.cooldown or game.cheats.no_cooldown:
        return
    if not is_spell(ability.ability_type):
        unit.ability_ready_at = now + ability.cooldown
    elif unit.flags & flags.STRUCTURE:
        game.players[unit.owner].spell_ready_at[ability.cooldown_index] = now + ability.cooldown
    else:
        unit.spell_ready_at[ability.cooldown_index] = now + ability.cooldown


def find_armed_structure(game: Game, owner: int) -> Unit:
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.ammo and unit.owner == owner and unit.flags & flags.STRUCTURE and unit.hp > 0:
            return unit
    return game.units[0]


def charge_spell_cost(game: Game, unit: Unit, ability: AbilityData, now: float) -> None:
    if not game.cheats.free:
        unit.energy -= ability.energy
    if ability.options & AbilityOption.NEEDS_AMMO:
        find_armed_structure(game, unit.owner).ammo -= 1
    start_cooldown(game, unit, ability, now)
