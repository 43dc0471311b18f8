"""The engine's adapter: it fills an agent's unit table with what the protocol would show, and submits its commands."""

import math

import numpy as np

from broodmind_core.agent import unit_table
from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.placement import record_build_failure
from broodmind_core.agent.spells.table import SPELL_BITS, SPELL_COUNT, SPELLS
from broodmind_core.agent.state import Agent
from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import ABILITIES, RETURN, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType, is_harvest
from broodmind_core.gamedata.effects import EFFECTS, HAZARD_BY_EFFECT_ID, TRANSFUSED
from broodmind_core.gamedata.tables import UPGRADE_COUNT
from broodmind_core.gamedata.unit_types import WARP_GATE
from broodmind_core.utils.primitives import take
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.commands import check_ability, issue_command
from sim.engine.grid import get_cell_index
from sim.engine.results import ActionResult
from sim.engine.state import NEUTRAL, Game, Unit, get_type_data, get_unit
from sim.engine.unit_counts import get_unit_counts
from sim.engine.vision import can_see, is_detected_by
from sim.players.slots import ControlType, PlayerSlot

HAZARD_BY_EFFECT = np.array([HAZARD_BY_EFFECT_ID.get(effect.effect_id, 0) for effect in EFFECTS])


def _fill_row(game: Game, agent: Agent, unit: Unit) -> UnitState:
    """A unit's row is its slot, and its tag is its handle."""
    row, data = unit_table.claim_row(agent, unit.slot, unit.handle), get_type_data(game, unit)
    row.unit_type, row.x, row.y, row.build_progress = unit.unit_type, unit.x, unit.y, unit.build_progress
    row.hp, row.shields, row.max_life = unit.hp, unit.shields, data.hp + data.shields
    return row


def _fill_orders(game: Game, unit: Unit, row: UnitState) -> None:
    order = unit.order
    row.order_ability, row.order_x, row.order_y = order.ability, order.x, order.y
    row.order_count, row.order_target = (order.ability_type != AbilityType.IDLE) + unit.queue_length, 0
    if unit.carried_amount and is_harvest(order.ability_type):
        row.order_ability = get_exact_ability(unit, RETURN)
    elif order.target:
        row.order_target = get_unit(game, order.target).slot
    if unit.queue_length:
        row.queued_ability = game.queues[unit.slot].orders[0].ability


def _get_ready_spells(game: Game, unit: Unit) -> int:
    bits = 0
    for spell in range(SPELL_COUNT):
        if SPELL_BITS[unit.unit_type] >> spell & 1:
            bits |= int(check_ability(game, unit, SPELLS[spell].ability, True) == ActionResult.SUCCESS) << spell
    return bits


def _add_own_unit(game: Game, agent: Agent, unit: Unit) -> None:
    row = _fill_row(game, agent, unit)
    _fill_orders(game, unit, row)
    row.weapon_cooldown, row.energy = max(unit.weapon_ready_at - game.loop, 0.0), unit.energy
    row.is_transfused = unit.buffed_until > game.loop and unit.buffs[TRANSFUSED] > game.loop
    row.ready_spells = _get_ready_spells(game, unit) if SPELL_BITS[unit.unit_type] else 0
    if unit.energy:
        row.is_on_creep = game.creep[get_cell_index(unit.x, unit.y)] > 0
    if unit.flags & flags.STRUCTURE:
        row.is_powered, row.is_injected, row.has_resources = (
            unit.powered,
            unit.inject_count > 0,
            unit.resource_amount > 0,
        )
        row.assigned_harvesters, row.ideal_harvesters = unit.assigned_harvesters, unit.ideal_harvesters
        row.add_on = get_unit(game, unit.add_on).slot
        row.is_warp_ready = unit.unit_type == WARP_GATE and unit.powered and unit.ability_ready_at <= game.loop
        if unit.flags & flags.TOWNHALL:
            for slot in unit.geysers:
                agent.units[slot].has_resources = game.units[slot].resource_amount > 0
    unit_table.add_own_unit(agent, row)


def _add_enemy(game: Game, agent: Agent, unit: Unit) -> None:
    row = _fill_row(game, agent, unit)
    row.is_targetable, row.is_cloaked = unit.targetable, unit.flags & flags.CLOAKED != 0
    unit_table.add_enemy(agent, row)


def _report_events(game: Game, player_slot: PlayerSlot) -> None:
    agent, player = player_slot.agent, game.players[player_slot.owner]
    for enemy in unit_table.get_units(agent, agent.groups.enemies):
        if not get_unit(game, enemy.tag).slot:
            unit_table.record_enemy_death(agent, enemy)
    for error in take(player.action_errors, player.action_error_count):
        builder = get_unit(game, error.handle)
        if builder.slot and ABILITIES[error.ability].ability_type == AbilityType.BUILD:
            record_build_failure(agent, agent.units[builder.slot])
    player.action_error_count = 0


def update_units(game: Game, player_slot: PlayerSlot) -> None:
    """Fill in what every step needs. A computer player, whose vision may cover the map, gets only nearby enemies."""
    agent, owner = player_slot.agent, player_slot.owner
    player, is_computer = game.players[owner], player_slot.control == ControlType.COMPUTER
    agent.player.loop = game.loop
    _report_events(game, player_slot)
    unit_table.begin_update(agent)
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.hp <= 0 or not unit.flags & (flags.LAYERS | flags.INVULNERABLE):
            continue
        if unit.owner == owner:
            _add_own_unit(game, agent, unit)
        elif unit.visible and unit.owner != NEUTRAL and (unit.in_contact or not is_computer):
            is_known_hallucination = unit.status & statuses.HALLUCINATED != 0 and is_detected_by(game, unit, player)
            if (unit.targetable or not unit.flags & flags.BURROWED) and not is_known_hallucination:
                _add_enemy(game, agent, unit)
    for snapshot in take(player.snapshots, player.snapshot_count):
        structure = get_unit(game, snapshot.handle)
        if not (structure.targetable and structure.slot and (structure.in_contact or not is_computer)):
            unit_table.add_enemy_structure(agent, snapshot.unit_type, snapshot.x, snapshot.y)
    for effect in take(game.effects, game.effect_count):
        hazard_type, is_own = HAZARD_BY_EFFECT[effect.effect_type], effect.owner == owner
        if hazard_type and (is_own or can_see(game, owner, int(effect.x) + 0.5, int(effect.y) + 0.5)):
            unit_table.add_hazard(agent, hazard_type, is_own, effect.x, effect.y)


def _update_resources(game: Game, player_slot: PlayerSlot) -> None:
    """A mineral field that was mined out under fog stays listed until its position is seen."""
    agent, player_slot.resource_version = player_slot.agent, game.grid_version
    unit_table.begin_resource_update(agent)
    for slot in range(1, game.slots_used):
        unit, row = game.units[slot], agent.units[slot]
        if unit.flags & (flags.MINERAL | flags.GEYSER):
            row = _fill_row(game, agent, unit)
            row.has_resources = unit.resource_amount > 0
            unit_table.add_resource(agent, row)
        elif slot < game.first_player_slot and row.flags & flags.MINERAL:
            if can_see(game, player_slot.owner, int(row.x) + 0.5, int(row.y) + 0.5):
                row.flags = 0
            else:
                player_slot.resource_version = 0
                unit_table.add_resource(agent, row)


def update_bank(game: Game, player_slot: PlayerSlot) -> None:
    state, player = player_slot.agent.player, game.players[player_slot.owner]
    counts = get_unit_counts(game, player_slot.owner)
    state.minerals, state.gas, state.supply_cap = int(player.minerals), int(player.gas), counts.supply_cap
    state.supply_used, state.army_supply = math.ceil(counts.supply_used), math.ceil(counts.army_supply)  # as python-sc2


def update_economy(game: Game, player_slot: PlayerSlot) -> None:
    """Fill in the player's state and the resources, which only a decision needs. It precedes `update_units`."""
    state, player = player_slot.agent.player, game.players[player_slot.owner]
    counts = get_unit_counts(game, player_slot.owner)
    update_bank(game, player_slot)
    state.worker_count, state.enemy_race = counts.workers, game.players[1 - player_slot.owner].race
    state.collected_value = player.collected_minerals + player.collected_gas
    state.destroyed_value = player.killed_unit_value + player.killed_structure_value
    state.score = state.minerals + state.gas + int(counts.unit_value + counts.structure_value)
    for upgrade in range(UPGRADE_COUNT):
        state.has_upgrade[upgrade] = player.upgrades[upgrade] == UpgradeState.RESEARCHED
    if player_slot.resource_version != game.grid_version:
        _update_resources(game, player_slot)


def submit_commands(game: Game, agent: Agent) -> bool:
    """Return whether the game accepted the last command."""
    is_accepted = False
    for command in take(agent.commands, agent.command_count):
        unit, target = get_unit(game, agent.units[command.row].tag), agent.units[command.target].tag
        result = issue_command(game, unit, command.ability, command.target_type, target, command.x, command.y, False)
        is_accepted = result == ActionResult.SUCCESS
    agent.command_count = 0
    return is_accepted
