"""Per-player unit counts. They are recomputed on demand after any change, so they cannot become inconsistent."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.ability_types import AbilityType, is_timed
from broodmind_core.gamedata.unit_types import LARVA, WARP_GATE
from broodmind_core.utils.primitives import clear
from sim.engine.orders import get_order_ability
from sim.engine.state import NEUTRAL, Game, Order, Unit, UnitCounts, get_type_data, get_unit

SUPPLY_LIMIT = 200.0


def get_production_slots(game: Game, unit: Unit) -> int:
    """The number of orders that `unit` can produce in parallel."""
    add_on = get_unit(game, unit.add_on)
    return 2 if add_on.flags & flags.REACTOR and add_on.build_progress == 1 else 1


def count_order(game: Game, counts: UnitCounts, unit: Unit, order: Order) -> None:
    ability = get_order_ability(game, unit, order)
    if order.ability_type == AbilityType.BUILD or order.ability_type == AbilityType.ADD_ON:
        counts.pending[ability.product] += not order.started
    elif (
        order.ability_type == AbilityType.TRAIN
        or order.ability_type == AbilityType.HATCH
        or order.ability_type == AbilityType.MORPH
    ):
        counts.pending[ability.product] += ability.count
        product = game.data_tables[unit.owner].unit_types[ability.product]
        if product.flags & flags.ARMY:
            counts.pending_army_value += ability.minerals + ability.gas
        if order.started:
            counts.supply_used += ability.supply
            counts.unit_value += ability.minerals + ability.gas
            if not product.flags & flags.WORKER:
                counts.army_supply += ability.supply


def count_unit(game: Game, counts: UnitCounts, unit: Unit) -> None:
    type_data = get_type_data(game, unit)
    value = 0 if type_data.lifetime else type_data.minerals + type_data.gas
    counts.supply_used += type_data.supply
    if unit.flags & flags.STRUCTURE:
        counts.structure_value += value
        counts.structure_count += not (unit.flags & flags.TUMOR or type_data.lifetime)
        counts.townhall_count += (
            game.data_tables[unit.owner].unit_types[type_data.unit_alias].flags & flags.TOWNHALL != 0
        )
    else:
        counts.unit_value += value
        if unit.flags & flags.WORKER:
            counts.workers += 1
        else:
            counts.army_supply += type_data.supply
        if unit.flags & flags.ARMY:
            counts.army_count += 1
            counts.army_value += value
    if unit.build_progress < 1:
        counts.pending[type_data.unit_alias if unit.flags & flags.GAS_BUILDING else unit.unit_type] += 1
        return
    supply_provided = type_data.supply_provided * (2 if unit.status & statuses.EXTRA_SUPPLY else 1)
    counts.supply_cap = min(counts.supply_cap + supply_provided, SUPPLY_LIMIT)
    counts.ready[unit.unit_type] += 1
    counts.ready[type_data.tech_aliases[0]] += 1
    counts.ready[type_data.tech_aliases[1]] += 1
    is_busy = is_timed(unit.order.ability_type)
    if unit.flags & flags.STRUCTURE and unit.powered and not unit.flags & flags.FLYING and unit.unit_type != WARP_GATE:
        free_slots = max(get_production_slots(game, unit) - is_busy - unit.queue_length, 0)
        counts.free[unit.unit_type] += free_slots
        counts.free[type_data.tech_aliases[0]] += free_slots
        counts.free[type_data.tech_aliases[1]] += free_slots
    elif unit.flags & flags.MOBILE or unit.unit_type == LARVA or unit.unit_type == WARP_GATE:
        counts.free[unit.unit_type] += not is_busy and unit.order.ability_type != AbilityType.BUILD


def count_harvester(game: Game, unit: Unit) -> None:
    resource = get_unit(game, unit.order.target)
    if resource.flags & flags.GAS_BUILDING:
        resource.assigned_harvesters += 1
    elif resource.slot:
        get_unit(game, unit.linked_unit).assigned_harvesters += 1


def get_unit_counts(game: Game, owner: int) -> UnitCounts:
    if game.counts_stale:
        game.counts_stale = False
        clear(game.players[0].counts)
        clear(game.players[1].counts)
        for slot in range(game.first_player_slot, game.slots_used):
            if game.units[slot].flags & (flags.TOWNHALL | flags.GAS_BUILDING):
                game.units[slot].assigned_harvesters = 0
        for slot in range(game.first_player_slot, game.slots_used):
            unit = game.units[slot]
            if unit.hp > 0 and unit.owner != NEUTRAL and not unit.status & statuses.HALLUCINATED:
                counts = game.players[1 - unit.owner if unit.status & statuses.CONTROLLED else unit.owner].counts
                count_unit(game, counts, unit)
                if unit.order.ability_type == AbilityType.GATHER and unit.flags & flags.WORKER:
                    count_harvester(game, unit)
                count_order(game, counts, unit, unit.order)
                for index in range(unit.queue_length):
                    count_order(game, counts, unit, game.queues[slot].orders[index])
        # Unit type 0 means no requirement, which is always met.
        game.players[0].counts.ready[0] = game.players[1].counts.ready[0] = 1
    return game.players[owner].counts


def has_supply(game: Game, owner: int, supply: float) -> bool:
    if supply <= 0 or game.cheats.no_supply:
        return True
    counts = get_unit_counts(game, owner)
    return counts.supply_used + supply <= counts.supply_cap
