"""A computer player's spending: its build order, supply, workers and army."""

from broodmind_core.agent.interface import SquadId
from broodmind_core.gamedata.abilities import CREATION_ABILITY, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.unit_types import (
    GAS_BUILDING_OF,
    GATEWAY,
    LARVA,
    PYLON,
    SUPPLY_OF,
    TOWNHALL_OF,
    UNIT_TYPES,
    WORKER_OF,
)
from broodmind_core.utils.geometry import clamp
from broodmind_core.utils.primitives import take
from sim.engine.state import Game
from sim.engine.unit_counts import get_unit_counts
from sim.players.computer.curves import interpolate_curve
from sim.players.computer.tech import (
    TECH_PENDING,
    TECH_READY,
    can_pay,
    count_total,
    find_missing_tech,
    find_tech_lab_ability,
    get_ability,
    get_production_structure,
    start_production,
)
from sim.players.plans.records import STAGE_LOOPS, STAGES, BuildItem, Plan
from sim.players.slots import PlayerSlot

BUILDUP_LOOPS = 2200.0  # duration of the army build-up before the first attack
MIN_TECH_SHARE = 0.1  # a unit type with a smaller share of the army does not trigger new tech
MAX_OVERDUE_LOOPS = 1344  # an item that has waited longer no longer delays the rest of the plan
MAX_PRODUCERS = 12


def _is_item_needed(game: Game, player_slot: PlayerSlot, item: BuildItem) -> bool:
    if item.is_started and not item.count:
        return False
    ability = get_ability(game, player_slot, item.ability)
    if ability.ability_type == AbilityType.RESEARCH:
        return game.players[player_slot.owner].upgrades[ability.product] == UpgradeState.NOT_STARTED
    return not item.count or count_total(game, player_slot, ability.product) < item.count


def execute_build_order(game: Game, player_slot: PlayerSlot, budget: float) -> float:
    """Start the due items, and return the remaining `budget`. Only a level reserves minerals for a blocked item."""
    plan, player = player_slot.plan, game.players[player_slot.owner]
    for item in take(plan.items, plan.item_count):
        if item.loop > game.loop:
            break
        if not _is_item_needed(game, player_slot, item):
            continue
        is_as_written = plan.is_literal and not item.is_started
        tech = TECH_READY if is_as_written else find_missing_tech(game, player_slot, item.ability)
        if tech == TECH_PENDING:
            continue
        index = item.ability if tech == TECH_READY else tech
        ability = get_ability(game, player_slot, index)
        if plan.is_literal or ability.minerals <= budget:
            if start_production(game, player_slot, index, item.proxy and not item.is_started):
                item.is_started |= tech == TECH_READY
                budget -= ability.minerals
        elif ability.gas <= player.gas and game.loop >= player_slot.agent.site_search.retry_loops[ability.product]:
            return budget - ability.minerals
    return budget


def _is_build_order_finished(game: Game, plan: Plan) -> bool:
    for index in range(plan.item_count - 1, -1, -1):
        if not plan.items[index].is_started and plan.items[index].loop + MAX_OVERDUE_LOOPS > game.loop:
            return False
    return True


def _is_build_order_supply_blocked(game: Game, player_slot: PlayerSlot) -> bool:
    """Whether no supply is pending, and none is free or a due item needs more."""
    plan, counts = player_slot.plan, get_unit_counts(game, player_slot.owner)
    if counts.pending[SUPPLY_OF[player_slot.agent.config.race]] or counts.supply_cap >= 200:
        return False
    needed_supply = 0.5
    for item in take(plan.items, plan.item_count):
        if item.loop <= game.loop and not item.is_started:
            needed_supply = max(needed_supply, get_ability(game, player_slot, item.ability).supply)
    return counts.supply_used + needed_supply > counts.supply_cap


def maintain_supply(game: Game, player_slot: PlayerSlot) -> bool:
    """Build supply if needed. Return False while minerals are reserved for it."""
    agent, counts = player_slot.agent, get_unit_counts(game, player_slot.owner)
    unit_type = SUPPLY_OF[agent.config.race]
    planned_cap = counts.supply_cap + 8 * counts.pending[unit_type]
    margin = 1.5 + (agent.economy.income / 230 if counts.supply_used > 16 else 0.0)
    needs_power = unit_type == PYLON and agent.site_search.retry_loops[GATEWAY] > game.loop
    if (needs_power and not counts.pending[unit_type]) or (
        planned_cap < 200 and planned_cap - counts.supply_used < margin
    ):
        index = CREATION_ABILITY[unit_type]
        return start_production(game, player_slot, index) or can_pay(game, player_slot, index)
    return True


def _select_army_unit(game: Game, player_slot: PlayerSlot, target_value: float, skipped_bits: int) -> int:
    """Return the index of the mix entry with the largest deficit, or -1. `skipped_bits` has one bit for each entry."""
    plan, total_share = player_slot.plan, 1e-6
    stage = min(int((game.loop + 900) / STAGE_LOOPS), STAGES - 1)
    for entry in take(plan.mix, plan.mix_count):
        total_share += entry.shares[stage]
    best, max_deficit = -1, -1e9
    for index in range(plan.mix_count):
        unit_type, share = plan.mix[index].unit_type, plan.mix[index].shares[stage] / total_share
        value = (count_total(game, player_slot, unit_type) + 0.5) * UNIT_TYPES[unit_type].combat_value
        if share > 0 and share * target_value - value > max_deficit and not skipped_bits >> index & 1:
            if (
                share >= MIN_TECH_SHARE
                or find_missing_tech(game, player_slot, CREATION_ABILITY[unit_type]) == TECH_READY
            ):
                best, max_deficit = index, share * target_value - value
    return best


def _add_production(game: Game, player_slot: PlayerSlot, index: int) -> None:
    """Spend surplus minerals on a producer, Tech Lab or gas building for the ability `index`."""
    player, counts = game.players[player_slot.owner], get_unit_counts(game, player_slot.owner)
    ability = get_ability(game, player_slot, index)
    structure = get_production_structure(player_slot, ability)
    if ability.gas > player.gas:
        structure = int(GAS_BUILDING_OF[player.race])
    elif ability.needs_tech_lab and counts.free[structure]:
        start_production(game, player_slot, find_tech_lab_ability(structure))
        return
    if counts.pending[structure] < 1 + player.minerals // 800 and counts.ready[structure] < MAX_PRODUCERS:
        start_production(game, player_slot, CREATION_ABILITY[structure])


def train_army(game: Game, player_slot: PlayerSlot, target_value: float, budget: float) -> None:
    player, skipped_bits, has_added_production = game.players[player_slot.owner], 0, False
    for _ in range(10):
        counts = get_unit_counts(game, player_slot.owner)
        choice = _select_army_unit(game, player_slot, target_value, skipped_bits)
        if choice < 0 or counts.supply_used > 198:
            return
        unit_type = player_slot.plan.mix[choice].unit_type
        tech = find_missing_tech(game, player_slot, CREATION_ABILITY[unit_type])
        planned_value = counts.army_value + counts.pending_army_value + 0.4 * UNIT_TYPES[unit_type].combat_value
        if tech == TECH_READY and planned_value > target_value:
            return
        if tech != TECH_PENDING:
            index = int(CREATION_ABILITY[unit_type]) if tech == TECH_READY else tech
            ability = get_ability(game, player_slot, index)
            if ability.minerals > budget and ability.gas <= player.gas and counts.free[ability.producer]:
                return
            if ability.minerals <= budget and start_production(game, player_slot, index):
                budget -= ability.minerals
                continue
            lacks_producers = counts.ready[ability.producer] < target_value / 1500 and ability.producer != LARVA
            if not has_added_production and (budget >= 300 or (lacks_producers and not skipped_bits)):
                _add_production(game, player_slot, index)
                has_added_production = True
        skipped_bits |= 1 << choice


def train_workers(game: Game, player_slot: PlayerSlot, budget: float) -> float:
    agent, target_count = player_slot.agent, interpolate_curve(player_slot.plan, False, game.loop + 330)
    worker, townhall = WORKER_OF[agent.config.race], TOWNHALL_OF[agent.config.race]
    for _ in range(3):
        if budget < 50 or count_total(game, player_slot, worker) + 0.5 >= target_count:
            break
        if not start_production(game, player_slot, CREATION_ABILITY[worker]):
            break
        budget -= 50
    is_oversaturated = agent.player.worker_count > 1.5 * agent.economy.mineral_slots + agent.economy.gas_slots + 2
    if is_oversaturated and not get_unit_counts(game, player_slot.owner).pending[townhall]:
        start_production(game, player_slot, CREATION_ABILITY[townhall])
    return budget


def spend_resources(game: Game, player_slot: PlayerSlot) -> None:
    plan, player, agent = player_slot.plan, game.players[player_slot.owner], player_slot.agent
    if plan.is_literal:
        execute_build_order(game, player_slot, player.minerals)
        if not _is_build_order_finished(game, plan):
            if player.minerals > 300 and _is_build_order_supply_blocked(game, player_slot):
                start_production(game, player_slot, CREATION_ABILITY[SUPPLY_OF[player.race]])
            return
    if not maintain_supply(game, player_slot):
        return
    first_attack, buildup_value = plan.attacks[0], 0.0
    if player_slot.attack_count == 0:
        buildup_value = first_attack.value * clamp(1 - (first_attack.loop - 500 - game.loop) / BUILDUP_LOOPS, 0.0, 1.0)
    curve_value = interpolate_curve(plan, True, game.loop + 450)
    is_building_up = buildup_value > max(curve_value, 1.3 * get_unit_counts(game, player_slot.owner).army_value)
    if is_building_up or agent.threat.value > agent.army.squads[SquadId.HOME].value:
        train_army(game, player_slot, max(curve_value, buildup_value), player.minerals)
    budget = train_workers(game, player_slot, player.minerals)
    if not plan.is_literal:
        budget = execute_build_order(game, player_slot, budget)
    train_army(game, player_slot, max(curve_value, buildup_value), budget)
    agent.economy.is_gas_paused = player.gas > (300 if agent.economy.is_gas_paused else 600) + 0.5 * player.minerals
