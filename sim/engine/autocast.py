"""Abilities that units use without an order. Healing, Charge and the Widow Mine's attack are part of combat."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import AUTOCAST_ABILITY, AbilityData, AbilityOption
from broodmind_core.gamedata.ability_types import AbilityType, TargetType, is_basic, is_spell
from broodmind_core.gamedata.unit_types import DISGUISE_OF
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.commands import check_ability, use_ability, use_ability_on
from sim.engine.grid import get_center_distance, get_edge_distance
from sim.engine.results import ActionResult
from sim.engine.spells import apply_spell, has_capacity_for
from sim.engine.state import Game, Unit, get_type_data
from sim.engine.targeting import is_valid_spell_target
from sim.engine.units import morph_unit

DISGUISE_RADIUS = 12.0
SWOOP_STANDOFF = 2.0  # a Locust lands this far from the enemy that triggered its swoop


def is_autocast_enabled(game: Game, unit: Unit) -> bool:
    ability = game.data_tables[unit.owner].abilities[AUTOCAST_ABILITY[unit.unit_type]]
    return ability.id != 0 and (ability.options & AbilityOption.AUTOCAST_ON != 0) != unit.autocast_toggled


def toggle_autocast(unit: Unit, requested_ability: int) -> ActionResult:
    index = get_exact_ability(unit, requested_ability)
    if not index or index != AUTOCAST_ABILITY[unit.unit_type]:
        return ActionResult.NOT_SUPPORTED
    unit.autocast_toggled = not unit.autocast_toggled
    return ActionResult.SUCCESS


def find_autocast_target(game: Game, unit: Unit, ability: AbilityData) -> Unit:
    """The nearest valid target within the autocast range, or the null unit."""
    best, min_distance, is_repair = (
        game.units[0],
        float(ability.autocast_range),
        ability.ability_type == AbilityType.REPAIR,
    )
    for slot in range(game.first_player_slot, game.slots_used if is_repair or unit.in_contact else 0):
        other = game.units[slot]
        if abs(other.x - unit.x) < 12 and is_valid_spell_target(game, unit, ability, other):
            is_candidate = (
                other.hp < get_type_data(game, other).hp
                if is_repair
                else other.targetable and not other.flags & flags.DISGUISED
            )
            # Lock On is not wasted on larvae, cocoons and unarmed structures.
            is_candidate = is_candidate and not (
                ability.target_types == TargetType.UNIT and not is_repair and get_type_data(game, other).priority < 19
            )
            if is_candidate and get_edge_distance(game, unit, other) <= min_distance:
                best, min_distance = other, get_edge_distance(game, unit, other)
    return best


def run_autocast(game: Game, unit: Unit) -> None:
    index, order_type = AUTOCAST_ABILITY[unit.unit_type], unit.order.ability_type
    ability = game.data_tables[unit.owner].abilities[index]
    ability_type = ability.ability_type
    if ability_type == AbilityType.ARM:
        if not unit.pending_ammo:
            use_ability(game, unit, index)
    elif ability_type == AbilityType.REPAIR or ability_type == AbilityType.TRANSFORM:
        target = find_autocast_target(game, unit, ability) if order_type == AbilityType.IDLE else game.units[0]
        if target.slot and ability_type == AbilityType.TRANSFORM:
            use_ability(game, unit, index)
        elif target.slot and game.players[unit.owner].minerals >= 1:
            use_ability_on(game, unit, index, target)
    elif is_spell(ability_type) and is_basic(order_type) and order_type != AbilityType.MOVE:
        if game.players[unit.owner].skips_autocast or check_ability(game, unit, index, True) != ActionResult.SUCCESS:
            return
        target = find_autocast_target(game, unit, ability)
        if target.slot and has_capacity_for(game, ability):
            x, y = float(target.x), float(target.y)
            if ability_type == AbilityType.AREA:
                fraction = max(1 - (SWOOP_STANDOFF + target.radius) / max(get_center_distance(unit, target), 0.01), 0.0)
                x, y, target = unit.x + (x - unit.x) * fraction, unit.y + (y - unit.y) * fraction, game.units[0]
            apply_spell(game, unit, index, target, x, y, game.loop)


def update_disguise(game: Game, changeling: Unit) -> None:
    """A Changeling takes the form of the basic unit of the first enemy that comes near."""
    enemy = game.players[1 - changeling.owner]
    for index in range(enemy.contact_count if changeling.in_contact else 0):
        other = game.units[enemy.contact_slots[index]]
        if other.hp > 0 and other.targetable and get_edge_distance(game, changeling, other) <= DISGUISE_RADIUS:
            morph_unit(game, changeling, DISGUISE_OF[get_type_data(game, other).race])
            changeling.shields = get_type_data(game, changeling).shields
            return
