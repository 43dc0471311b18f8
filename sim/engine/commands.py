"""Commands: each is validated, charged and converted to an order, and returns an `ActionResult`."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITY_BY_ID, SMART, AbilityData, AbilityOption, UpgradeState
from broodmind_core.gamedata.ability_types import (
    AbilityType,
    TargetType,
    is_basic,
    is_free,
    is_harvest,
    is_spell,
    is_timed,
)
from broodmind_core.gamedata.tables import TERRAN, UNIT_TYPE
from broodmind_core.gamedata.unit_types import LARVA, UNIT_TYPES, WARP_GATE
from broodmind_core.utils.geometry import snap_to_grid
from sim.engine.ability_lookup import get_exact_ability, get_smart_ability
from sim.engine.construction import cancel_construction, start_construction
from sim.engine.cooldowns import charge_spell_cost
from sim.engine.effects import get_active_effect_type
from sim.engine.grid import clamp_to_map
from sim.engine.hangar import queue_ammo
from sim.engine.mining import find_nearest_townhall
from sim.engine.orders import assign_order, begin_order, charge_cost, clear_orders
from sim.engine.preconditions import check_cost, check_state, check_tech
from sim.engine.production import cancel_last_order, get_distance_to_nearest, sync_production
from sim.engine.results import ActionResult
from sim.engine.spells import apply_spell, has_capacity_for
from sim.engine.state import MAX_QUEUED_ORDERS, NEUTRAL, Game, Unit, get_type_data, get_unit
from sim.engine.targeting import check_target, is_placed
from sim.engine.transport import call_workers, unload_in_place
from sim.engine.units import find_power_source, morph_unit, spawn_unit

SLOW_WARP_LOOPS, FAST_WARP_RADIUS = 256.0, 14.0
NEXUS = UNIT_TYPE["Nexus"]
CANCEL, LAND = ABILITY_BY_ID[3659], ABILITY_BY_ID[3678]


def resolve_ability(game: Game, unit: Unit, requested_ability: int, target: Unit) -> int:
    """The exact ability that `unit` uses for `requested_ability`, or 0."""
    abilities, index = game.data_tables[unit.owner].abilities, get_exact_ability(unit, requested_ability)
    if abilities[index].ability_type == AbilityType.SMART:
        return get_smart_ability(game, unit, target)
    if requested_ability == CANCEL and unit.active_effect:  # a Ghost has two cancels
        for candidate in range(len(abilities)):
            is_cancel = abilities[candidate].ability_type == AbilityType.CANCEL and get_exact_ability(unit, candidate)
            if is_cancel and abilities[candidate].product == get_active_effect_type(game, unit):
                return get_exact_ability(unit, candidate)
    # A generic research ability resolves to the next level.
    while index != requested_ability and abilities[index].next_level:
        if game.players[unit.owner].upgrades[abilities[index].product] == UpgradeState.NOT_STARTED:
            break
        index = abilities[index].next_level
    return index


def check_ability(game: Game, unit: Unit, index: int, with_cost: bool) -> ActionResult:
    """Check that `unit` can use the exact ability `index` now, assuming a valid target."""
    ability = game.data_tables[unit.owner].abilities[index]
    result = check_state(game, unit, ability) if index else ActionResult.NOT_SUPPORTED
    if result == ActionResult.SUCCESS and (ability.upgrade or not is_free(ability.ability_type)):
        result = check_tech(game, unit, ability)
        if result == ActionResult.SUCCESS and with_cost:
            result = check_cost(game, unit, ability)
    return result


def warp_in(game: Game, warp_gate: Unit, ability: AbilityData, x: float, y: float) -> None:
    anchor_distance = min(
        get_distance_to_nearest(game, warp_gate.owner, NEXUS, x, y),
        get_distance_to_nearest(game, warp_gate.owner, WARP_GATE, x, y),
    )
    is_fast = anchor_distance <= FAST_WARP_RADIUS or find_power_source(game, warp_gate.owner, x, y).flags & flags.FLYING
    charge_spell_cost(game, warp_gate, ability, game.loop)
    unit = spawn_unit(game, warp_gate.owner, ability.product, x, y)
    start_construction(game, unit, ability.loops if is_fast else SLOW_WARP_LOOPS, game.loop)


def try_instant_ability(game: Game, unit: Unit, index: int, target: Unit, x: float, y: float) -> bool:
    """Execute an ability that does not change the unit's orders. Return False for any other ability."""
    ability = game.data_tables[unit.owner].abilities[index]
    ability_type = ability.ability_type
    if ability_type == AbilityType.RALLY or ability_type == AbilityType.RALLY_WORKERS:
        rally = unit.rally if ability_type == AbilityType.RALLY else unit.worker_rally
        rally.target, rally.x, rally.y = target.handle, x, y
    elif ability_type == AbilityType.CANCEL and ability.product:
        unit.active_effect = 0
    elif ability_type == AbilityType.CANCEL:
        unfinished = (
            unit
            if unit.build_progress < 1
            else get_unit(game, unit.add_on if unit.order.ability_type == AbilityType.ADD_ON else 0)
        )
        if unfinished.slot:
            cancel_construction(game, unfinished)
        else:
            cancel_last_order(game, unit)
    elif ability_type == AbilityType.WARP:
        warp_in(game, unit, ability, x, y)
    elif ability_type == AbilityType.ARM:
        queue_ammo(game, unit, ability)
    elif is_spell(ability_type) and (unit.flags & flags.STRUCTURE or ability.options & AbilityOption.INSTANT):
        apply_spell(game, unit, index, target, x, y, game.loop)
    elif ability_type == AbilityType.LOAD and not target.slot:
        call_workers(game, unit, ability.range)
    elif ability_type == AbilityType.UNLOAD and (target.slot == unit.slot or ability.options & AbilityOption.INSTANT):
        unload_in_place(game, unit)
    elif (
        is_timed(unit.order.ability_type)
        and unit.order.ability_type != AbilityType.TRANSFORM
        and is_basic(ability_type)
    ):
        unit.target = target.handle  # a Planetary Fortress continues training while it attacks
    else:
        return False
    return True


def get_resume_ability(game: Game, unit: Unit, index: int, target: Unit) -> int:
    """The build ability that resumes construction, if this is a repair of an unfinished structure; otherwise 0."""
    data_table = game.data_tables[unit.owner]
    unfinished = (
        target.build_progress < 1
        and target.builder
        and unit.flags & flags.WORKER
        and get_type_data(game, unit).race == TERRAN
    )
    return (
        data_table.creation_abilities[get_type_data(game, target).unit_alias]
        if data_table.abilities[index].ability_type == AbilityType.REPAIR and unfinished
        else 0
    )


def start_order(game: Game, unit: Unit, index: int, target: Unit, x: float, y: float, queued: bool) -> None:
    """Assign an order that has been validated and charged."""
    ability, now = game.data_tables[unit.owner].abilities[index], game.loop + game.players[unit.owner].order_delay
    ability_type, order = ability.ability_type, unit.order
    if (
        ability_type == AbilityType.GATHER
        and order.ability_type == ability_type
        and order.target == target.handle
        and not queued
        and not unit.queue_length
    ):
        return
    if ability_type == AbilityType.STOP and not queued and not is_timed(order.ability_type):
        clear_orders(game, unit)
        begin_order(game, unit, game.loop)
        return
    if is_timed(ability_type):
        now = game.loop
        sync_production(game, get_unit(game, unit.linked_unit) if unit.unit_type == LARVA else unit, now)
    if ability_type == AbilityType.RESEARCH:
        game.players[unit.owner].upgrades[ability.product] = UpgradeState.RESEARCHING
    resume_ability = get_resume_ability(game, unit, index, target)
    if ability_type == AbilityType.RETURN:
        unit.linked_unit = target.handle if target.slot else unit.linked_unit
        target = get_unit(game, order.target if is_harvest(order.ability_type) else unit.last_resource)
        x, y = target.x, target.y
    if resume_ability or ability_type == AbilityType.HATCH:
        queued = False
    assign_order(game, unit, resume_ability if resume_ability else index, target.handle, x, y, queued, now)
    if ability_type == AbilityType.GATHER and not queued:
        unit.linked_unit = find_nearest_townhall(game, unit.owner, x, y).handle
    if resume_ability or ability_type == AbilityType.HATCH or (ability_type == AbilityType.GATHER and not queued):
        order.started = True
    if ability_type == AbilityType.HATCH:
        morph_unit(game, unit, ability.cocoon_type)
    if is_timed(ability_type):
        sync_production(game, unit, now)


def issue_command(
    game: Game,
    unit: Unit,
    requested_ability: int,
    target_type: int,
    target_handle: int,
    x: float,
    y: float,
    queued: bool,
) -> ActionResult:
    """Validate and execute a command. `target_type` is a single `TargetType`."""
    target = get_unit(game, target_handle if target_type == TargetType.UNIT else 0)
    if not unit.slot or unit.owner == NEUTRAL:
        return ActionResult.CANNOT_CONTROL
    if target_type == TargetType.UNIT and not target.slot:
        return ActionResult.INVALID_TARGET
    index = resolve_ability(game, unit, requested_ability, target)
    ability = game.data_tables[unit.owner].abilities[index]
    is_smart_return = requested_ability == SMART and ability.ability_type == AbilityType.RETURN
    if index and not ability.target_types & target_type and not is_smart_return:
        if target_type == TargetType.UNIT and ability.target_types & TargetType.POINT:
            x, y, target = target.x, target.y, game.units[0]
        else:
            return ActionResult.MUST_TARGET_UNIT if ability.target_types == TargetType.UNIT else ActionResult.ERROR
    x, y = (float(target.x), float(target.y)) if target.slot else clamp_to_map(game, x, y)
    must_land = ability.ability_type == AbilityType.ADD_ON and unit.flags & flags.FLYING != 0
    if must_land and target_type == TargetType.NONE:
        return ActionResult.ERROR
    if must_land or (is_placed(game, unit, ability) and not target.slot):
        half_size = UNIT_TYPES[ability.producer if must_land else ability.product].half_width
        x, y = snap_to_grid(x, half_size), snap_to_grid(y, half_size)
    result = check_ability(game, unit, index, True)
    if result == ActionResult.SUCCESS:
        result = check_target(game, unit, ability, target, x, y)
    if result == ActionResult.SUCCESS and queued and unit.queue_length + must_land >= MAX_QUEUED_ORDERS:
        result = ActionResult.QUEUE_FULL
    is_instant = unit.flags & flags.STRUCTURE or ability.options & AbilityOption.INSTANT
    if result == ActionResult.SUCCESS and is_instant and not has_capacity_for(game, ability):
        result = ActionResult.NO_FREE_SLOT
    if result == ActionResult.SUCCESS:
        charge_cost(game, unit.owner, ability, 1.0)
        if must_land:
            assign_order(game, unit, get_exact_ability(unit, LAND), 0, x, y, queued, game.loop)
            assign_order(game, unit, index, 0, x, y, True, game.loop)
        elif not try_instant_ability(game, unit, index, target, x, y):
            start_order(game, unit, index, target, x, y, queued)
    return result


def use_ability(game: Game, unit: Unit, ability: int) -> bool:
    return issue_command(game, unit, ability, TargetType.NONE, 0, 0.0, 0.0, False) == ActionResult.SUCCESS


def use_ability_at(game: Game, unit: Unit, ability: int, x: float, y: float) -> bool:
    return issue_command(game, unit, ability, TargetType.POINT, 0, x, y, False) == ActionResult.SUCCESS


def use_ability_on(game: Game, unit: Unit, ability: int, target: Unit) -> bool:
    return issue_command(game, unit, ability, TargetType.UNIT, target.handle, 0.0, 0.0, False) == ActionResult.SUCCESS
