"""Timed orders: training, hatching, morphing and research; and larva spawning."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType, is_timed
from broodmind_core.gamedata.effects import CHRONO
from broodmind_core.gamedata.game_data import apply_upgrade
from broodmind_core.gamedata.tables import ABILITY, UPGRADE
from broodmind_core.gamedata.unit_types import EGG, GATEWAY
from broodmind_core.gamedata.upgrades import UPGRADE_MODIFIERS, Stat
from broodmind_core.utils.geometry import hypot
from sim.engine.ability_lookup import get_smart_ability
from sim.engine.construction import (
    PRODUCTION_UPDATE_INTERVAL,
    attach_add_on,
    detach_add_on,
    get_production_rate,
    spawn_larva,
    start_add_on,
    update_construction,
)
from sim.engine.orders import (
    assign_order,
    fail_order,
    get_order_ability,
    refund_order,
    remove_queued_order,
    start_next_order,
)
from sim.engine.placement import check_placement, is_obstructed
from sim.engine.results import ActionResult
from sim.engine.state import NEVER, Game, Order, Rally, Unit, get_type_data, get_unit
from sim.engine.unit_counts import get_production_slots, has_supply
from sim.engine.units import LARVA_INTERVAL, has_free_slots, kill_unit, morph_unit, spawn_unit

MAX_NATURAL_LARVAE = 3
INJECT_LOOPS, INJECT_LARVAE = 641.0, 3
CHRONO_RATE = 1.5
WARP_GATE_RESEARCH, MORPH_WARP_GATE = UPGRADE["WarpGateResearch"], ABILITY["MORPH_WARPGATE"]


def grant_upgrade(game: Game, owner: int, upgrade: int) -> None:
    game.players[owner].upgrades[upgrade] = UpgradeState.RESEARCHED
    apply_upgrade(game.data_tables[owner], upgrade)
    for modifier in UPGRADE_MODIFIERS:
        changes_units = modifier.upgrade == upgrade and (modifier.stat == Stat.HP or modifier.stat == Stat.MOBILITY)
        for slot in range(game.first_player_slot, game.slots_used if changes_units else 0):
            unit = game.units[slot]
            if unit.unit_type == modifier.subject and unit.owner == owner and unit.hp > 0:
                if modifier.stat == Stat.HP:
                    unit.hp += modifier.amount
                else:
                    unit.flags |= flags.MOBILE


def get_rally(game: Game, producer: Unit, unit_type: int) -> Rally:
    is_worker = game.data_tables[producer.owner].unit_types[unit_type].flags & flags.WORKER
    source = get_unit(game, producer.linked_unit) if producer.unit_type == EGG and not producer.rally.x else producer
    return source.worker_rally if is_worker and source.worker_rally.x else source.rally


def send_to_rally(game: Game, unit: Unit, rally: Rally, now: float) -> None:
    game.next_action_at[unit.slot] = now
    if rally.x:
        target = get_unit(game, rally.target)
        assign_order(game, unit, get_smart_ability(game, unit, target), target.handle, rally.x, rally.y, False, now)


def spawn_trained_unit(game: Game, producer: Unit, unit_type: int, now: float) -> None:
    """Spawn a unit at the edge of `producer`, on the side of the rally point."""
    rally = get_rally(game, producer, unit_type)
    dx, dy = (rally.x - producer.x, rally.y - producer.y) if rally.x else (0.0, -1.0)
    scale = (
        (get_type_data(game, producer).half_width + 0.5) / max(abs(dx), abs(dy), 0.01)
        if producer.unit_type != EGG
        else 0.0
    )
    send_to_rally(
        game, spawn_unit(game, producer.owner, unit_type, producer.x + dx * scale, producer.y + dy * scale), rally, now
    )


def try_transform(game: Game, unit: Unit, order: Order) -> bool:
    """Burrow, siege, lift or land. Return False if the footprint is blocked."""
    unit_type = get_order_ability(game, unit, order).product
    type_data, is_landing = (
        game.data_tables[unit.owner].unit_types[unit_type],
        get_type_data(game, unit).half_width == 0,
    )
    if type_data.half_width > 0 and not type_data.flags & flags.PASSABLE:
        x, y = (order.x, order.y) if is_landing else (unit.x, unit.y)
        if is_landing and check_placement(game, unit.owner, unit_type, x, y) != ActionResult.SUCCESS:
            return False
        if (is_landing or unit.flags & flags.PASSABLE) and is_obstructed(game, unit.owner, type_data.half_width, x, y):
            return False
        unit.x, unit.y = x, y
    detach_add_on(game, unit)
    morph_unit(game, unit, unit_type)
    if unit.flags & flags.TAKES_ADD_ON:
        attach_add_on(game, unit)
    return True


def complete_order(game: Game, unit: Unit, order: Order, now: float) -> None:
    ability = get_order_ability(game, unit, order)
    if order.ability_type != AbilityType.TRANSFORM:
        game.last_progress_loop = game.loop
    if order.ability_type == AbilityType.RESEARCH:
        grant_upgrade(game, unit.owner, ability.product)
    elif order.ability_type == AbilityType.TRAIN or unit.unit_type == EGG:
        for _ in range(ability.count):
            spawn_trained_unit(game, unit, ability.product, now)
        if unit.unit_type == EGG:
            kill_unit(game, unit, False)
    elif order.ability_type == AbilityType.MORPH or order.ability_type == AbilityType.HATCH:
        morph_unit(game, unit, ability.product)


def advance_order(game: Game, unit: Unit, order: Order, now: float, elapsed: float) -> float:
    """Add `elapsed` loops of progress to `order`. Return the loops until its next update, or 0 once it is complete."""
    ability = get_order_ability(game, unit, order)
    rate = get_production_rate(game) * (CHRONO_RATE if unit.buffs[CHRONO] >= now else 1.0)
    if not unit.powered or unit.status & statuses.PRODUCTION_HALTED:
        return PRODUCTION_UPDATE_INTERVAL
    if order.started:
        order.elapsed_loops += elapsed * rate
    elif order.ability_type == AbilityType.TRAIN and not has_supply(game, unit.owner, ability.supply):
        return 4.0
    else:
        order.started, game.counts_stale = True, True
    if order.elapsed_loops < ability.loops - 0.01:
        return min((ability.loops - order.elapsed_loops) / rate, PRODUCTION_UPDATE_INTERVAL)
    if not has_free_slots(game, ability.count):
        return PRODUCTION_UPDATE_INTERVAL
    complete_order(game, unit, order, now)
    return 0.0


def update_production_orders(game: Game, unit: Unit, now: float, elapsed: float) -> float:
    if unit.order.ability_type == AbilityType.ADD_ON and not unit.order.started:
        start_add_on(game, unit, now)
        return 0.0
    wait_loops, second_order = PRODUCTION_UPDATE_INTERVAL, game.queues[unit.slot].orders[0]
    if (
        unit.queue_length
        and second_order.ability_type == AbilityType.TRAIN
        and unit.order.ability_type == AbilityType.TRAIN
        and get_production_slots(game, unit) == 2
    ):
        wait_loops = advance_order(game, unit, second_order, now, elapsed)
        if wait_loops == 0:
            remove_queued_order(game, unit, 0)
            game.counts_stale = True
    remaining_loops = advance_order(game, unit, unit.order, now, elapsed)
    if (
        remaining_loops == 0
        and unit.order.ability_type == AbilityType.TRANSFORM
        and not try_transform(game, unit, unit.order)
    ):
        fail_order(game, unit, ActionResult.INVALID_LOCATION)
    elif remaining_loops == 0 or (
        unit.order.ability_type == AbilityType.ADD_ON and not get_unit(game, unit.add_on).slot
    ):
        hatched = unit.order.ability_type == AbilityType.HATCH and unit.hp > 0
        start_next_order(game, unit, now)
        if hatched:
            send_to_rally(game, unit, unit.rally, now)
    return min(wait_loops, remaining_loops)


def spawn_larvae(game: Game, unit: Unit, elapsed: float) -> float:
    if unit.status & statuses.PRODUCTION_HALTED:
        return PRODUCTION_UPDATE_INTERVAL
    if unit.larva_count < MAX_NATURAL_LARVAE:
        unit.larva_timer -= elapsed
        if unit.larva_timer < 0.01:
            unit.larva_timer = LARVA_INTERVAL
            spawn_larva(game, unit)
    if unit.inject_count:
        unit.inject_timer -= elapsed
        if unit.inject_timer < 0.01:
            unit.inject_count, unit.inject_timer = unit.inject_count - 1, INJECT_LOOPS
            for _ in range(INJECT_LARVAE):
                spawn_larva(game, unit)
    return min(
        unit.larva_timer if unit.larva_count < MAX_NATURAL_LARVAE else NEVER,
        unit.inject_timer if unit.inject_count else NEVER,
    )


def update_production(game: Game, unit: Unit, now: float) -> None:
    """Update all of the unit's timed work to `now`, and schedule its next update."""
    elapsed, wait_loops = max(now - unit.production_updated_at, 0.0), NEVER
    if unit.build_progress < 1:
        wait_loops = update_construction(game, unit, now)
    else:
        if unit.flags & flags.SPAWNS_LARVAE:
            wait_loops = spawn_larvae(game, unit, elapsed)
        if unit.unit_type == GATEWAY and unit.order.ability_type == AbilityType.IDLE and not unit.ability_used:
            wait_loops = 2 * PRODUCTION_UPDATE_INTERVAL
            if game.players[unit.owner].upgrades[WARP_GATE_RESEARCH] == UpgradeState.RESEARCHED:
                unit.ability_used = True
                assign_order(game, unit, MORPH_WARP_GATE, 0, 0.0, 0.0, False, now)
        if is_timed(unit.order.ability_type):
            wait_loops = min(wait_loops, update_production_orders(game, unit, now, elapsed))
    unit.production_updated_at, game.next_production_at[unit.slot] = now, now + wait_loops


def sync_production(game: Game, unit: Unit, now: float) -> None:
    """Update production to `now`. Call it before a change to the production rate or queue."""
    if unit.hp > 0 and unit.production_updated_at <= now:
        update_production(game, unit, min(now, game.next_production_at[unit.slot]))
        game.next_production_at[unit.slot] = min(game.next_production_at[unit.slot], now)


def cancel_last_order(game: Game, unit: Unit) -> None:
    game.counts_stale = True
    if unit.queue_length:
        unit.queue_length -= 1
        refund_order(game, unit, game.queues[unit.slot].orders[unit.queue_length])
        return
    refund_order(game, unit, unit.order)
    start_next_order(game, unit, game.loop)
    if unit.unit_type == EGG:
        kill_unit(game, unit, False)
    elif unit.flags & flags.COCOON:
        morph_unit(game, unit, unit.previous_type)


def get_distance_to_nearest(game: Game, owner: int, unit_type: int, x: float, y: float) -> float:
    """The distance from (x, y) to the owner's nearest finished unit of `unit_type`."""
    min_distance = 1e9
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.unit_type == unit_type and unit.owner == owner and unit.build_progress == 1:
            min_distance = min(min_distance, hypot(unit.x - x, unit.y - y))
    return min_distance
