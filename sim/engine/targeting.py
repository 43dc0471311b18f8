"""The conditions on an ability's target."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import AbilityData, AbilityOption
from broodmind_core.gamedata.ability_types import AbilityType, is_spell
from broodmind_core.gamedata.effects import BUFFS, EFFECTS
from broodmind_core.gamedata.terrain import ADD_ON_X, ADD_ON_Y
from broodmind_core.utils.geometry import hypot
from sim.engine.grid import get_cell_index, get_edge_distance
from sim.engine.healing import get_healable_amount
from sim.engine.placement import check_known_placement, check_placement
from sim.engine.results import ActionResult
from sim.engine.state import Game, Unit, get_type_data, is_filter_match
from sim.engine.transport import can_load
from sim.engine.vision import can_see

EXCLUSIVE_STATUSES = statuses.EXTRA_SUPPLY | statuses.CONTROLLED | statuses.LIFTED  # a unit cannot get these twice


def is_valid_spell_target(game: Game, unit: Unit, ability: AbilityData, target: Unit) -> bool:
    if (
        not is_filter_match(ability.valid_targets, unit.owner, target)
        or target.order.ability_type == AbilityType.SORTIE
    ):
        return False
    if ability.options & AbilityOption.NEEDS_CREEP and not game.creep[get_cell_index(unit.x, unit.y)]:
        return False
    if ability.ability_type == AbilityType.SPELL:
        effect_data = EFFECTS[ability.product]
        for index in range(game.effect_count if BUFFS[effect_data.buff].status & statuses.EXTRA_SUPPLY else 0):
            if game.effects[index].effect_type == ability.product and game.effects[index].target == target.handle:
                return False
        added_status = BUFFS[effect_data.buff].status | BUFFS[effect_data.target_buff].status
        if added_status & target.status & EXCLUSIVE_STATUSES:
            return False
    is_unfinished_ally = target.owner == unit.owner and target.build_progress < 1
    return not is_unfinished_ally and (target.slot != unit.slot or unit.flags & flags.STRUCTURE != 0)


def is_valid_target(game: Game, unit: Unit, ability: AbilityData, target: Unit) -> bool:
    """Whether `ability` can target this unit."""
    ability_type, is_own = ability.ability_type, target.owner == unit.owner
    if ability_type == AbilityType.ATTACK:
        return target.slot != unit.slot and (unit.target_layers & target.flags != 0 or not unit.target_layers)
    if ability_type == AbilityType.GATHER:
        is_own_gas_building = is_own and target.flags & flags.GAS_BUILDING != 0 and unit.flags & flags.WORKER != 0
        return target.flags & flags.MINERAL != 0 or is_own_gas_building
    if ability_type == AbilityType.REPAIR:
        return is_own and target.flags & flags.MECHANICAL != 0 and target.slot != unit.slot
    if is_spell(ability_type) and ability_type != AbilityType.SUMMON:
        return is_valid_spell_target(game, unit, ability, target)
    if ability_type == AbilityType.HEAL:
        return get_healable_amount(game, unit, target) > 0
    return can_load(game, target, unit) if ability_type == AbilityType.LOAD else True


def is_placed(game: Game, unit: Unit, ability: AbilityData) -> bool:
    """Whether `ability` puts a footprint at its target."""
    if ability.ability_type == AbilityType.SUMMON:
        return game.data_tables[unit.owner].unit_types[ability.product].half_width > 0
    return ability.ability_type == AbilityType.BUILD or ability.ability_type == AbilityType.LAND


def check_target(game: Game, unit: Unit, ability: AbilityData, target: Unit, x: float, y: float) -> ActionResult:
    ability_type = ability.ability_type
    if target.slot and target.owner == 1 - unit.owner and not target.targetable:
        return ActionResult.TARGET_NOT_VISIBLE
    if (
        ability_type == AbilityType.ATTACK
        and target.slot
        and unit.flags & flags.TOGGLED_WEAPON
        and not unit.target_layers
    ):
        return ActionResult.NOT_SUPPORTED
    if target.slot and not is_valid_target(game, unit, ability, target):
        return ActionResult.INVALID_TARGET
    if ability_type == AbilityType.ADD_ON and unit.flags & flags.FLYING:
        result = check_known_placement(game, unit.owner, get_type_data(game, unit).unit_alias, x, y)
        if result != ActionResult.SUCCESS:
            return result
        return check_known_placement(game, unit.owner, ability.product, x + ADD_ON_X, y + ADD_ON_Y)
    if ability_type == AbilityType.ADD_ON:
        return check_placement(game, unit.owner, ability.product, unit.x + ADD_ON_X, unit.y + ADD_ON_Y)
    if (
        unit.flags & flags.STRUCTURE
        and ability.range
        and ability_type != AbilityType.LOAD
        and ability_type != AbilityType.HEAL
    ):
        # Like every range, a tumor's is edge to edge. The new tumor's radius is the same as its own.
        distance = (
            get_edge_distance(game, unit, target) if target.slot else hypot(x - unit.x, y - unit.y) - 2 * unit.radius
        )
        if distance > ability.range:
            return ActionResult.OUT_OF_RANGE
    if ability.options & AbilityOption.NEEDS_VISION and not can_see(game, unit.owner, x, y):
        return ActionResult.LOCATION_NOT_VISIBLE
    if ability_type == AbilityType.SUMMON and is_placed(game, unit, ability):
        return check_placement(game, unit.owner, ability.product, x, y)
    if ability_type == AbilityType.WARP or is_placed(game, unit, ability):
        return check_known_placement(game, unit.owner, ability.product, x, y)
    return ActionResult.SUCCESS
