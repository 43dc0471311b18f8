"""Construction for each race, add-ons, landing, repair and cancellation."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import GATHER
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import TERRAN
from broodmind_core.gamedata.terrain import ADD_ON_X, ADD_ON_Y
from broodmind_core.gamedata.unit_types import BURROWED_TUMOR, DRONE, LARVA, PYLON, RICH_GAS_BUILDING_OF
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.cooldowns import charge_spell_cost, get_ready_time
from sim.engine.grid import get_center_distance, get_distance_to_unit
from sim.engine.movement import MAX_STUCK_LOOPS, move_to_point, move_to_unit, move_toward
from sim.engine.orders import charge_cost, clear_orders, fail_order, get_order_ability, start_next_order
from sim.engine.placement import check_placement, find_free_geyser, is_obstructed
from sim.engine.results import ActionResult
from sim.engine.state import NEVER, Game, Unit, get_type_data, get_unit
from sim.engine.unit_counts import get_unit_counts
from sim.engine.units import has_free_slots, kill_unit, morph_unit, spawn_unit, update_power

START_HEALTH_FRACTION = 0.1
CANCEL_REFUND_FRACTION = 0.75
REPAIR_COST_FRACTION = 0.25
PRODUCTION_UPDATE_INTERVAL = 16.0  # the most loops between updates of a timed order


def get_production_rate(game: Game) -> float:
    return 10.0 if game.cheats.fast_build else 1.0


def start_construction(game: Game, unit: Unit, loops: float, now: float) -> None:
    unit.build_progress, unit.build_loops, unit.production_updated_at = 0.0, loops, now
    unit.hp, unit.shields = START_HEALTH_FRACTION * unit.hp, START_HEALTH_FRACTION * unit.shields
    game.next_production_at[unit.slot], game.next_action_at[unit.slot], game.last_progress_loop = now, NEVER, game.loop
    if unit.unit_type == PYLON:
        update_power(game, unit)


def spawn_larva(game: Game, hatchery: Unit) -> None:
    if hatchery.larva_count < 19 and has_free_slots(game, 1):
        position_index = hatchery.larva_count % 6
        larva = spawn_unit(game, hatchery.owner, LARVA, hatchery.x + 0.6 * position_index - 1.5, hatchery.y - 3.1)
        larva.linked_unit = hatchery.handle
        hatchery.larva_count += 1


def finish_construction(game: Game, unit: Unit, now: float) -> None:
    unit.build_progress, unit.creep_spread_at, game.counts_stale = 1.0, now, True
    game.next_action_at[unit.slot] = now
    if unit.flags & flags.SPAWNS_LARVAE:
        spawn_larva(game, unit)
    if unit.flags & flags.TUMOR:
        morph_unit(game, unit, BURROWED_TUMOR)
        unit.ability_ready_at = now + 304
    if unit.unit_type == PYLON:
        update_power(game, unit)


def update_construction(game: Game, unit: Unit, now: float) -> float:
    """Update an unfinished structure or warping unit to `now`. Return the loops until its next update."""
    type_data, builder = get_type_data(game, unit), get_unit(game, unit.builder)
    if unit.builder and not (builder.target == unit.handle and builder.order.ability_type == AbilityType.BUILD):
        return PRODUCTION_UPDATE_INTERVAL  # Terran construction pauses without an SCV
    progress_delta = min(
        (now - unit.production_updated_at) * get_production_rate(game) / unit.build_loops, 1 - unit.build_progress
    )
    unit.build_progress += progress_delta
    unit.hp = min(unit.hp + (1 - START_HEALTH_FRACTION) * progress_delta * type_data.hp + 0.001, type_data.hp)
    unit.shields = min(
        unit.shields + (1 - START_HEALTH_FRACTION) * progress_delta * type_data.shields + 0.001, type_data.shields
    )
    remaining_loops = (1 - unit.build_progress) * unit.build_loops / get_production_rate(game)
    if remaining_loops < 0.01:
        finish_construction(game, unit, now)
        return 0.0
    return min(max(round(remaining_loops * 16) / 16, 0.01), PRODUCTION_UPDATE_INTERVAL)


def place_structure(game: Game, unit: Unit) -> None:
    ability, order, now = get_order_ability(game, unit, unit.order), unit.order, game.next_action_at[unit.slot]
    type_data = game.data_tables[unit.owner].unit_types[ability.product]
    result = check_placement(game, unit.owner, ability.product, order.x, order.y)
    if result == ActionResult.SUCCESS and not type_data.flags & flags.GAS_BUILDING:
        result = (
            ActionResult.INVALID_LOCATION
            if is_obstructed(game, unit.owner, type_data.half_width, order.x, order.y)
            else result
        )
    if get_ready_time(game, unit, ability) > game.tick_end:
        result = ActionResult.COOLDOWN
    if unit.energy < ability.energy or not has_free_slots(game, 1):
        result = ActionResult.NOT_ENOUGH_ENERGY if unit.energy < ability.energy else ActionResult.NO_FREE_SLOT
    if result != ActionResult.SUCCESS:
        fail_order(game, unit, result)
        return
    geyser = find_free_geyser(game, order.x, order.y) if type_data.flags & flags.GAS_BUILDING else game.units[0]
    unit_type = RICH_GAS_BUILDING_OF[type_data.race] if geyser.flags & flags.RICH else ability.product
    structure = spawn_unit(game, unit.owner, unit_type, order.x, order.y)
    start_construction(game, structure, ability.loops, now)
    if geyser.slot:
        structure.linked_unit = geyser.handle
        geyser.linked_unit = structure.handle
        structure.resource_amount = geyser.resource_amount
        structure.ideal_harvesters = 3
    order.started, unit.ability_used = True, True
    charge_spell_cost(game, unit, ability, now)
    if unit.unit_type == DRONE:
        structure.source_drone = unit.handle
        kill_unit(game, unit, False)
    elif type_data.race == TERRAN:
        structure.builder, unit.target = unit.handle, structure.handle
    else:
        start_next_order(game, unit, now)


def continue_construction(game: Game, unit: Unit) -> None:
    """Keep an SCV at its structure until that is finished."""
    structure = get_unit(game, unit.target if unit.target else unit.order.target)
    if not structure.slot or structure.build_progress == 1:
        if structure.flags & flags.GAS_BUILDING and not unit.queue_length:
            unit.order.ability_type, unit.order.target, unit.order.started = (
                AbilityType.GATHER,
                structure.handle,
                False,
            )
            unit.order.ability, game.counts_stale = get_exact_ability(unit, GATHER), True
        else:
            start_next_order(game, unit, game.next_action_at[unit.slot])
    elif unit.target:
        game.next_action_at[unit.slot] += 8
    elif move_to_unit(game, unit, structure, 0.4):
        unit.target = structure.handle
        structure.builder = unit.handle
        structure.production_updated_at = game.next_action_at[unit.slot]


def run_build_order(game: Game, unit: Unit) -> None:
    ability, order = get_order_ability(game, unit, unit.order), unit.order
    type_data = game.data_tables[unit.owner].unit_types[ability.product]
    if order.started:
        continue_construction(game, unit)
    elif unit.stuck_loops > MAX_STUCK_LOOPS:
        fail_order(game, unit, ActionResult.UNREACHABLE)
    elif type_data.flags & flags.GAS_BUILDING:
        geyser = get_unit(game, order.target)
        if get_distance_to_unit(game, unit.x, unit.y, geyser) < unit.radius + 0.4:
            place_structure(game, unit)
        else:
            move_toward(game, unit, order.x, order.y, get_center_distance(unit, geyser), 1.5)
    else:
        build_range = ability.range + unit.radius + (0.3 if unit.unit_type == DRONE else type_data.half_width + 0.2)
        if move_to_point(game, unit, order.x, order.y, build_range + min(0.1 * unit.stuck_loops, 2.0)):
            place_structure(game, unit)


def start_add_on(game: Game, unit: Unit, now: float) -> None:
    ability = get_order_ability(game, unit, unit.order)
    x, y = unit.x + ADD_ON_X, unit.y + ADD_ON_Y
    if (
        get_unit(game, unit.add_on).slot
        or unit.flags & flags.FLYING
        or not has_free_slots(game, 1)
        or check_placement(game, unit.owner, ability.product, x, y) != ActionResult.SUCCESS
    ):
        fail_order(game, unit, ActionResult.INVALID_LOCATION)
        return
    add_on = spawn_unit(game, unit.owner, ability.product, x, y)
    start_construction(game, add_on, ability.loops, now)
    unit.add_on, unit.order.started = add_on.handle, True


def detach_add_on(game: Game, unit: Unit) -> None:
    add_on, unit.add_on = get_unit(game, unit.add_on), 0
    if add_on.slot and get_type_data(game, add_on).tech_aliases[0]:
        clear_orders(game, add_on)
        morph_unit(game, add_on, get_type_data(game, add_on).tech_aliases[0])


def attach_add_on(game: Game, unit: Unit) -> None:
    for slot in range(game.first_player_slot, game.slots_used):
        add_on = game.units[slot]
        if add_on.owner == unit.owner and add_on.x == unit.x + ADD_ON_X and add_on.y == unit.y + ADD_ON_Y:
            for ability in game.data_tables[unit.owner].abilities:
                is_compatible = (
                    game.data_tables[unit.owner].unit_types[ability.product].tech_aliases[0] == add_on.unit_type
                    and add_on.unit_type
                )
                if ability.ability_type == AbilityType.ADD_ON and ability.producer == unit.unit_type and is_compatible:
                    morph_unit(game, add_on, ability.product)
                    unit.add_on = add_on.handle


def run_land_order(game: Game, unit: Unit) -> None:
    """Move to the landing position, where the order becomes a TRANSFORM."""
    if unit.stuck_loops > MAX_STUCK_LOOPS:
        fail_order(game, unit, ActionResult.UNREACHABLE)
    elif move_to_point(game, unit, unit.order.x, unit.order.y, 0.2 + min(0.05 * unit.stuck_loops, 1.0)):
        unit.order.ability_type = AbilityType.TRANSFORM
        unit.production_updated_at = game.next_production_at[unit.slot] = game.next_action_at[unit.slot]


def cancel_construction(game: Game, unit: Unit) -> None:
    data_table = game.data_tables[unit.owner]
    ability = data_table.abilities[data_table.creation_abilities[get_type_data(game, unit).unit_alias]]
    charge_cost(game, unit.owner, ability, -CANCEL_REFUND_FRACTION)
    kill_unit(game, unit, False)
    if ability.producer == DRONE and has_free_slots(game, 1):
        source_drone = unit.source_drone
        spawn_unit(game, unit.owner, DRONE, unit.x, unit.y).source_drone = source_drone


def run_repair_order(game: Game, unit: Unit) -> None:
    target, player = get_unit(game, unit.order.target), game.players[unit.owner]
    type_data, data_table = get_type_data(game, target), game.data_tables[unit.owner]
    if not target.slot or target.hp >= type_data.hp or unit.stuck_loops > MAX_STUCK_LOOPS:
        start_next_order(game, unit, game.next_action_at[unit.slot])
    elif move_to_unit(game, unit, target, 0.4):
        base_ability = data_table.abilities[
            data_table.creation_abilities[type_data.tech_aliases[0] if target.flags & flags.TOWNHALL else 0]
        ]
        loops = max(
            data_table.abilities[data_table.creation_abilities[type_data.unit_alias]].loops, base_ability.loops, 100.0
        )
        fraction = min(8 / loops, 1 - target.hp / type_data.hp)
        minerals = REPAIR_COST_FRACTION * fraction * type_data.minerals
        gas = REPAIR_COST_FRACTION * fraction * type_data.gas
        if minerals > player.minerals or gas > player.gas:
            fail_order(game, unit, ActionResult.NOT_ENOUGH_MINERALS)
            return
        player.minerals, player.spent_minerals = player.minerals - minerals, player.spent_minerals + minerals
        player.gas, player.spent_gas = player.gas - gas, player.spent_gas + gas
        target.hp = min(target.hp + fraction * type_data.hp + 0.001, type_data.hp)
        game.next_action_at[unit.slot] += 8


def has_tech(game: Game, owner: int, unit_type: int) -> bool:
    return unit_type == 0 or game.cheats.no_tech or get_unit_counts(game, owner).ready[unit_type] > 0
