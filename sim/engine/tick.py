"""The phases of one tick.

Each unit has its own `next_action_at`, and acts until that passes the end of the tick. The tick length therefore
changes how often units observe each other's positions, but not their movement, attack or build rates.
"""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import AUTOCAST_ABILITY
from broodmind_core.gamedata.effects import BUFFS
from broodmind_core.gamedata.tables import ZERG
from broodmind_core.gamedata.unit_types import BROODLING, CHANGELING
from broodmind_core.utils.geometry import get_spiral_offset
from sim.engine.autocast import is_autocast_enabled, run_autocast, update_disguise
from sim.engine.behaviour import run_current_order
from sim.engine.buffs import remove_buff, update_status
from sim.engine.collision import interpolate_position
from sim.engine.compiler import get_lowest_bit_index
from sim.engine.construction import detach_add_on
from sim.engine.creep import recede_creep, spread_creep, update_overlord_creep
from sim.engine.damage import apply_damage, update_missiles
from sim.engine.effects import break_force_fields, update_effects
from sim.engine.grid import get_cell_index
from sim.engine.hangar import update_ammo
from sim.engine.production import update_production
from sim.engine.results import GameResult
from sim.engine.state import NEUTRAL, NEVER, PERIODIC_UPDATE_LOOPS, Game, Unit, get_type_data, get_unit, sample_uniform
from sim.engine.transport import release_cargo
from sim.engine.unit_counts import get_unit_counts
from sim.engine.units import has_free_slots, kill_unit, release_unit, spawn_unit
from sim.engine.vision import remove_snapshot, update_vision

SHIELD_REGEN, REGEN_DELAY = 2 / 16, 160
OFF_CREEP_DAMAGE = 3 / 16
STALEMATE_LOOPS = 5760
HARD_LOOP_LIMIT = 524288
COMBAT_TICK = 2  # the maximum tick length during combat, in loops
MAX_ACTIONS_PER_TICK = 32  # per unit; bounds a chain of orders that take no time


def apply_buff_rates(game: Game, unit: Unit) -> None:
    """Apply one period of the health and energy rates of the unit's buffs."""
    mask = unit.buff_mask
    while mask:
        buff = get_lowest_bit_index(mask)
        mask &= mask - 1
        hp_delta = PERIODIC_UPDATE_LOOPS * BUFFS[buff].hp_per_loop
        if hp_delta < 0:
            apply_damage(game, unit, -hp_delta, True)
        elif unit.hp > 0:
            unit.hp = min(unit.hp + hp_delta, get_type_data(game, unit).hp)
        unit.energy += PERIODIC_UPDATE_LOOPS * BUFFS[buff].energy_per_loop
        if unit.energy <= 0 and BUFFS[buff].energy_per_loop:
            unit.energy = 0.0
            remove_buff(game, unit, buff)


def apply_regeneration(game: Game, unit: Unit) -> None:
    """Apply one period of regeneration, buff rates and creep spread."""
    type_data = get_type_data(game, unit)
    is_out_of_combat = game.loop - unit.damaged_at >= REGEN_DELAY
    if unit.hp < type_data.hp and (is_out_of_combat or type_data.race == ZERG):
        unit.hp = min(unit.hp + PERIODIC_UPDATE_LOOPS * type_data.hp_regen, type_data.hp)
    if unit.shields < type_data.shields and is_out_of_combat:
        unit.shields = min(unit.shields + PERIODIC_UPDATE_LOOPS * SHIELD_REGEN, type_data.shields)
    unit.energy += PERIODIC_UPDATE_LOOPS * type_data.energy_regen
    if unit.buff_mask:
        apply_buff_rates(game, unit)
    unit.energy = min(unit.energy, type_data.energy_max)
    if unit.flags & flags.NEEDS_CREEP and not game.creep[get_cell_index(unit.x, unit.y)]:
        apply_damage(game, unit, PERIODIC_UPDATE_LOOPS * OFF_CREEP_DAMAGE, True)
    if unit.flags & (flags.SPAWNS_LARVAE | flags.TUMOR | flags.SPREADS_CREEP):
        spread_creep(game, unit)
    elif unit.status & statuses.SPREADS_CREEP or unit.creep_cell_count:
        update_overlord_creep(game, unit)


def run_automatic_abilities(game: Game, unit: Unit) -> None:
    if unit.pending_ammo:
        update_ammo(game, unit)
    if AUTOCAST_ABILITY[unit.unit_type] and is_autocast_enabled(game, unit):
        run_autocast(game, unit)
    if unit.unit_type == CHANGELING:
        update_disguise(game, unit)


def run_periodic_update(game: Game) -> None:
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.buff_mask and unit.hp > 0:
            update_status(game, unit)
        if unit.hp > 0 and unit.build_progress == 1:
            if not unit.status & statuses.INVULNERABLE:
                run_automatic_abilities(game, unit)
                apply_regeneration(game, unit)
            if unit.expires_at <= game.loop:
                kill_unit(game, unit, False)
            if unit.transport:
                unit.x, unit.y = get_unit(game, unit.transport).x, get_unit(game, unit.transport).y
            if game.force_field_count and unit.flags & flags.MASSIVE and unit.flags & flags.GROUND:
                break_force_fields(game, unit.x, unit.y, unit.radius)
    recede_creep(game)
    game.vision_stale = True


def update_units(game: Game) -> None:
    first_slot, count = int(game.first_player_slot), game.slots_used - game.first_player_slot
    # A random order, so that neither player always acts first.
    slot, step = (first_slot, 1) if sample_uniform(game) < 0.5 else (first_slot + count - 1, -1)
    for _ in range(count):
        unit = game.units[slot]
        while game.next_production_at[slot] < game.tick_end and unit.hp > 0:
            update_production(game, unit, game.next_production_at[slot])
        action_count = 0
        while game.next_action_at[slot] < game.tick_end and action_count < MAX_ACTIONS_PER_TICK and unit.hp > 0:
            game.next_action_at[slot] = max(game.next_action_at[slot], game.loop)
            run_current_order(game, unit)
            action_count += 1
        slot += step


def process_death(game: Game, unit: Unit) -> None:
    if unit.cargo_used:
        release_cargo(game, unit)
    if unit.flags & flags.GAS_BUILDING:
        for slot in range(game.first_player_slot, game.slots_used):  # wake the workers that are inside
            if game.units[slot].order.target == unit.handle:
                game.next_action_at[slot] = game.next_action_at[slot] if game.units[slot].interpolating else game.loop
    detach_add_on(game, unit)
    if unit.owner != NEUTRAL:
        enemy, type_data = game.players[1 - unit.owner], get_type_data(game, unit)
        if unit.snapshot_index >= 0 and unit.visible:
            remove_snapshot(game, enemy, unit.snapshot_index)
        is_loss = unit.killed and not unit.status & statuses.HALLUCINATED
        game.players[unit.owner].losses[unit.unit_type] += is_loss
        if is_loss and unit.flags & flags.STRUCTURE:
            enemy.killed_structure_value += type_data.minerals + type_data.gas
            game.last_progress_loop = game.loop
        elif is_loss:
            enemy.killed_unit_value += type_data.minerals + type_data.gas
            enemy.kills += 1
    broodling_count = get_type_data(game, unit).broodlings if unit.killed and unit.build_progress == 1 else 0
    owner, x, y = unit.owner, unit.x, unit.y
    release_unit(game, unit)
    for index in range(broodling_count if has_free_slots(game, broodling_count) else 0):
        dx, dy = get_spiral_offset(index)
        spawn_unit(game, owner, BROODLING, x + 0.75 * dx, y + 0.75 * dy)


def update_game_result(game: Game) -> None:
    is_alive = get_unit_counts(game, 0).structure_count > 0
    is_other_alive = get_unit_counts(game, 1).structure_count > 0
    for owner in range(2):
        player = game.players[owner]
        player.no_townhall_since = NEVER if player.counts.townhall_count else min(player.no_townhall_since, game.loop)
    if (
        not (is_alive and is_other_alive)
        or game.loop - game.last_progress_loop >= STALEMATE_LOOPS
        or game.loop >= HARD_LOOP_LIMIT
    ):
        game.over = True
        game.players[0].result = (
            GameResult.TIE if is_alive == is_other_alive else GameResult.VICTORY if is_alive else GameResult.DEFEAT
        )
        game.players[1].result = (
            GameResult.TIE if is_alive == is_other_alive else GameResult.DEFEAT if is_alive else GameResult.VICTORY
        )


def remove_dead_units(game: Game) -> bool:
    """Process and release every dying unit. Return whether any was a structure."""
    index, structure_died = 0, False
    while index < game.dying_count:  # the list grows when a transport's passengers die
        structure_died |= game.units[game.dying[index]].flags & flags.STRUCTURE != 0
        process_death(game, game.units[game.dying[index]])
        index += 1
    game.dying_count = 0
    return structure_died


def run_tick(game: Game, loops: int) -> None:
    game.tick_end = game.loop + loops + 1e-4  # an event that is due on the last loop belongs to this tick
    for owner in range(2):
        player = game.players[owner]
        for index in range(player.contact_count):
            interpolate_position(game, game.units[player.contact_slots[index]])
    update_units(game)
    update_missiles(game)
    update_effects(game)
    game.loop += loops
    if game.loop % PERIODIC_UPDATE_LOOPS < loops:
        run_periodic_update(game)
    if (remove_dead_units(game) or game.loop % 128 < loops) and game.is_melee:
        update_game_result(game)


def advance_game(game: Game, loops: int) -> None:
    while loops > 0 and not game.over:
        if game.vision_stale:
            update_vision(game)
        max_length = (
            1
            if game.loop < game.melee_combat_until
            else COMBAT_TICK
            if game.loop < game.combat_until
            else PERIODIC_UPDATE_LOOPS
        )
        tick_length = min(loops, game.tick, max_length, PERIODIC_UPDATE_LOOPS - game.loop % PERIODIC_UPDATE_LOOPS)
        run_tick(game, tick_length)
        loops -= tick_length
    for slot in range(game.first_player_slot, game.slots_used):
        interpolate_position(game, game.units[slot])
