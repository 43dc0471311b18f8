"""The conditions on a unit and its owner for using an ability: state, tech and cost."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import AbilityData, AbilityOption, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType, is_basic, is_spell, is_timed
from broodmind_core.gamedata.effects import BUFFS, EFFECTS, FUNGAL, EffectOption
from broodmind_core.gamedata.unit_types import BURROWED_TUMOR, UNIT_TYPES
from sim.engine.construction import has_tech
from sim.engine.cooldowns import find_armed_structure, get_ready_time
from sim.engine.effects import get_active_effect_type
from sim.engine.results import ActionResult
from sim.engine.state import MAX_QUEUED_ORDERS, Game, OrderPhase, Unit, get_unit
from sim.engine.transport import find_passenger
from sim.engine.unit_counts import get_production_slots, get_unit_counts, has_supply

PRODUCTION_QUEUE_SIZE = 5


def get_effect_options(ability: AbilityData) -> int:
    has_effect = ability.ability_type == AbilityType.AREA or ability.ability_type == AbilityType.SPELL
    return EFFECTS[ability.product if has_effect else 0].options


def can_cast(game: Game, unit: Unit, ability: AbilityData) -> bool:
    """Whether the caster's status, toggles, effects and ammunition allow the spell `ability`."""
    if unit.status & statuses.CANNOT_CAST:
        return False
    if ability.ability_type == AbilityType.TOGGLE_ON or ability.ability_type == AbilityType.TOGGLE_OFF:
        return (unit.buffs[ability.product] > game.loop) == (ability.ability_type == AbilityType.TOGGLE_OFF)
    if ability.options & AbilityOption.NEEDS_AMMO and not find_armed_structure(game, unit.owner).slot:
        return False
    if ability.options & AbilityOption.TELEPORTS and unit.buffs[FUNGAL] > game.loop:
        return False
    options = get_effect_options(ability)
    is_occupied = unit.active_effect and unit.phase != OrderPhase.CHANNELING
    return not (options & EffectOption.BOUND and is_occupied) and not (
        options & EffectOption.CONSUMES_CASTER and unit.cargo_used
    )


def is_forbidden_by_status(unit: Unit, ability: AbilityData) -> bool:
    if unit.status & statuses.HALLUCINATED:
        return not is_basic(ability.ability_type)
    if unit.status & statuses.CONTROLLED and (
        ability.ability_type == AbilityType.HATCH or ability.ability_type == AbilityType.MERGE
    ):
        return True
    return unit.status & statuses.CANNOT_CAST != 0 and is_timed(ability.ability_type)


def check_state(game: Game, unit: Unit, ability: AbilityData) -> ActionResult:
    """Check that the unit's construction, order and cargo state allows `ability`."""
    ability_type, is_busy = ability.ability_type, is_timed(unit.order.ability_type)
    if is_forbidden_by_status(unit, ability) or unit.order.ability_type == AbilityType.SORTIE:
        return ActionResult.NOT_SUPPORTED
    if ability_type == AbilityType.CANCEL and ability.product:
        is_active = get_active_effect_type(game, unit) == ability.product
        return ActionResult.SUCCESS if is_active else ActionResult.NOTHING_TO_CANCEL
    if ability_type == AbilityType.CANCEL:
        unfinished = unit.build_progress < 1 and unit.flags & flags.STRUCTURE
        return (
            ActionResult.SUCCESS
            if unfinished or (is_busy and unit.order.ability_type != AbilityType.TRANSFORM)
            else ActionResult.NOTHING_TO_CANCEL
        )
    if ability_type == AbilityType.RALLY or ability_type == AbilityType.RALLY_WORKERS:
        return ActionResult.SUCCESS
    if unit.build_progress < 1 and (unit.flags & flags.STRUCTURE or not is_basic(ability_type)):
        return ActionResult.UNDER_CONSTRUCTION
    if (
        unit.transport
        or not unit.powered
        or (unit.unit_type == BURROWED_TUMOR and (unit.ability_used or unit.order.ability_type == AbilityType.BUILD))
    ):
        return ActionResult.NOT_SUPPORTED
    if (is_spell(ability_type) and not can_cast(game, unit, ability)) or (
        unit.cargo_used and (ability_type == AbilityType.HATCH or ability_type == AbilityType.MORPH)
    ):
        return ActionResult.NOT_SUPPORTED
    if ability_type == AbilityType.ARM and unit.ammo + unit.pending_ammo + unit.launched_ammo >= ability.count:
        return ActionResult.QUEUE_FULL
    if ability_type == AbilityType.TRAIN or ability_type == AbilityType.RESEARCH:
        if is_busy and unit.order.ability_type != AbilityType.TRAIN and unit.order.ability_type != AbilityType.RESEARCH:
            return ActionResult.NOT_SUPPORTED
        return (
            ActionResult.QUEUE_FULL
            if unit.queue_length + 1 >= PRODUCTION_QUEUE_SIZE + 3 * (get_production_slots(game, unit) - 1)
            else ActionResult.SUCCESS
        )
    if (is_timed(ability_type) and is_busy) or (
        ability_type == AbilityType.ADD_ON and get_unit(game, unit.add_on).slot
    ):
        return ActionResult.NOT_SUPPORTED
    if (ability_type == AbilityType.RETURN and not unit.carried_amount) or (
        ability_type == AbilityType.UNLOAD and not find_passenger(game, unit).slot
    ):
        return ActionResult.ERROR
    if is_basic(ability_type) and not (unit.flags & flags.MOBILE or unit.target_layers):
        return ActionResult.ERROR
    return ActionResult.QUEUE_FULL if unit.queue_length == MAX_QUEUED_ORDERS and is_busy else ActionResult.SUCCESS


def check_tech(game: Game, unit: Unit, ability: AbilityData) -> ActionResult:
    upgrades, add_on = game.players[unit.owner].upgrades, get_unit(game, unit.add_on)
    if ability.ability_type == AbilityType.RESEARCH and upgrades[ability.product] != UpgradeState.NOT_STARTED:
        return ActionResult.NOT_SUPPORTED
    if ability.ability_type == AbilityType.TRAIN and UNIT_TYPES[ability.product].flags & flags.HEROIC:
        counts = get_unit_counts(game, unit.owner)
        if counts.ready[ability.product] + counts.pending[ability.product]:
            return ActionResult.NOT_SUPPORTED
    lacks_tech_lab = ability.needs_tech_lab and not (add_on.flags & flags.TECH_LAB and add_on.build_progress == 1)
    lacks_upgrade = ability.upgrade and upgrades[ability.upgrade] != UpgradeState.RESEARCHED
    if ((lacks_tech_lab or lacks_upgrade) and not game.cheats.no_tech) or not has_tech(
        game, unit.owner, ability.tech_requirement
    ):
        return ActionResult.TECH_MISSING
    if get_ready_time(game, unit, ability) > game.loop:
        return ActionResult.NOT_ENOUGH_CHARGES if ability.ability_type == AbilityType.WARP else ActionResult.COOLDOWN
    return ActionResult.SUCCESS


def check_cost(game: Game, unit: Unit, ability: AbilityData) -> ActionResult:
    player = game.players[unit.owner]
    if not game.cheats.free:
        if ability.minerals > player.minerals:
            return ActionResult.NOT_ENOUGH_MINERALS
        if ability.gas > player.gas:
            return ActionResult.NOT_ENOUGH_GAS
        if ability.energy > unit.energy:
            return ActionResult.NOT_ENOUGH_ENERGY
    if ability.ability_type == AbilityType.BUFF and unit.hp + BUFFS[ability.product].instant_hp <= 0:
        return ActionResult.NOT_ENOUGH_LIFE
    return ActionResult.SUCCESS if has_supply(game, unit.owner, ability.supply) else ActionResult.NOT_ENOUGH_SUPPLY
