"""Deriving unit counts, upgrades and the state of the economy from the unit table."""

from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.state import Agent, BaseStatus
from broodmind_core.agent.unit_table import add_to_group, get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType, is_free, is_timed
from broodmind_core.gamedata.game_data import apply_upgrade
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND, UNIT_TYPE_COUNT, UPGRADE_COUNT
from broodmind_core.gamedata.unit_types import UNIT_TYPES, WORKER_OF
from broodmind_core.utils.primitives import take

BASE_RADIUS = 10.0  # a townhall's resources lie within it
TOWNHALL_TOLERANCE = 6.0  # a townhall this near an expansion location occupies it
WORKERS_PER_GAS_BUILDING = 3
INCOME_SMOOTHING = 0.1  # at each decision


def set_base_status(agent: Agent, x: float, y: float, status: BaseStatus) -> None:
    for index in range(agent.map.base_count):
        base = agent.map.bases[index]
        if abs(base.x - x) < TOWNHALL_TOLERANCE and abs(base.y - y) < TOWNHALL_TOLERANCE:
            agent.economy.base_statuses[index] = status


def get_free_slot_count(agent: Agent, unit: UnitState) -> int:
    """Return how many more things a finished `unit` could start producing now."""
    if not unit.flags & flags.STRUCTURE:
        can_produce = unit.flags & (flags.MOBILE | flags.LARVA) != 0
        return int(can_produce and not is_timed(unit.order) and unit.order != AbilityType.BUILD)
    if not unit.is_powered and unit.flags & flags.NEEDS_POWER or unit.flags & flags.FLYING:
        return 0
    add_on = agent.units[unit.add_on]
    slot_count = 2 if add_on.flags & flags.REACTOR and add_on.build_progress == 1 else 1
    return max(slot_count - unit.order_count, 0) if is_timed(unit.order) else slot_count


def _has_started_construction(agent: Agent, builder: UnitState, product: int) -> bool:
    """A builder that stays with its structure keeps its order, which must not count a second time."""
    for unit in get_units(agent, agent.groups.own):
        if unit.unit_type == product and get_distance(unit, builder.order_x, builder.order_y) < 1:
            return True
    return False


def _count_order(agent: Agent, unit: UnitState, ability_index: int) -> None:
    ability, counts = ABILITIES[ability_index], agent.counts
    ability_type = ability.ability_type
    if ability_type == AbilityType.RESEARCH:
        counts.upgrades[ability.product] = UpgradeState.RESEARCHING
    elif ability_type == AbilityType.TRAIN or ability_type == AbilityType.HATCH or ability_type == AbilityType.MORPH:
        counts.pending[ability.product] += ability.count
    elif ability_type == AbilityType.BUILD and not _has_started_construction(agent, unit, ability.product):
        counts.pending[ability.product] += 1
        if UNIT_TYPES[ability.product].flags & flags.TOWNHALL:
            set_base_status(agent, unit.order_x, unit.order_y, BaseStatus.UNDER_CONSTRUCTION)


def _count_unit(agent: Agent, unit: UnitState) -> None:
    counts = agent.counts
    if not is_free(unit.order):
        _count_order(agent, unit, unit.order_ability)
    if unit.order_count > 1 and is_timed(unit.order):
        _count_order(agent, unit, unit.queued_ability)
    if unit.flags & flags.TOWNHALL:
        set_base_status(
            agent, unit.x, unit.y, BaseStatus.OWNED if unit.build_progress == 1 else BaseStatus.UNDER_CONSTRUCTION
        )
    if unit.flags & flags.ARMY:
        counts.army_count += 1
    if unit.build_progress < 1:
        counts.pending[unit.unit_type] += 1
        return
    free_slot_count = get_free_slot_count(agent, unit)
    counts.ready[unit.unit_type] += 1
    counts.idle[unit.unit_type] += free_slot_count
    for alias in UNIT_TYPES[unit.unit_type].tech_aliases:
        if alias:
            counts.ready[alias] += 1
            counts.idle[alias] += free_slot_count if unit.flags & flags.STRUCTURE else 0


def _update_upgrades(agent: Agent) -> None:
    upgrades = agent.counts.upgrades
    for upgrade in range(UPGRADE_COUNT):
        if not agent.player.has_upgrade[upgrade]:
            upgrades[upgrade] = UpgradeState.NOT_STARTED
        elif upgrades[upgrade] != UpgradeState.RESEARCHED:
            upgrades[upgrade] = UpgradeState.RESEARCHED
            apply_upgrade(agent.game_data, upgrade)


def _resolve_order_targets(agent: Agent) -> None:
    """The API shows no resource while a worker returns its cargo, so each worker remembers its last one."""
    for worker in get_units(agent, agent.groups.workers):
        if worker.order_target and (worker.order == AbilityType.GATHER or worker.order == AbilityType.BUILD):
            target = agent.units[worker.order_target]
            if target.flags & (flags.MINERAL | flags.GEYSER | flags.STRUCTURE):
                worker.order_x, worker.order_y = target.x, target.y
            if worker.order == AbilityType.GATHER and target.flags & (flags.MINERAL | flags.GAS_BUILDING):
                worker.resource_x, worker.resource_y = target.x, target.y
                worker.mines_gas = target.flags & flags.GAS_BUILDING != 0


def _is_geyser_taken(agent: Agent, geyser: UnitState) -> bool:
    for building in get_units(agent, agent.groups.gas_buildings):
        if get_distance(geyser, building.x, building.y) < 1:
            return True
    for builder in get_units(agent, agent.groups.site_reservers):
        if builder.order == AbilityType.BUILD and builder.order_target == geyser.row:
            return True
    for structure in take(agent.enemy_structures, agent.enemy_structure_count):
        if abs(structure.x - geyser.x) < 1 and abs(structure.y - geyser.y) < 1:
            return True
    return False


def _update_economy(agent: Agent) -> None:
    economy, groups, player = agent.economy, agent.groups, agent.player
    economy.mineral_slots = economy.gas_slots = economy.gas_worker_count = groups.open_geysers.count = 0
    for building in get_units(agent, groups.gas_buildings):
        if building.build_progress == 1 and building.has_resources:
            economy.gas_slots += WORKERS_PER_GAS_BUILDING
            economy.gas_worker_count += building.assigned_harvesters
    for townhall in get_units(agent, groups.townhalls):
        economy.mineral_slots += townhall.ideal_harvesters
        for geyser in get_units(agent, groups.geysers):
            is_at_base = (geyser.x - townhall.x) ** 2 + (geyser.y - townhall.y) ** 2 < BASE_RADIUS**2
            if is_at_base and geyser.has_resources and not _is_geyser_taken(agent, geyser):
                add_to_group(groups.open_geysers, geyser)
    if player.loop > agent.decision_loop:
        collected = player.collected_value - economy.previous_collected_value
        rate = collected / (player.loop - agent.decision_loop) * LOOPS_PER_SECOND * 60
        economy.income += INCOME_SMOOTHING * (rate - economy.income)
    economy.previous_collected_value = player.collected_value


def update_counts(agent: Agent) -> None:
    counts = agent.counts
    for unit_type in range(UNIT_TYPE_COUNT):
        counts.ready[unit_type] = counts.pending[unit_type] = counts.idle[unit_type] = 0
    for index in range(agent.map.base_count):
        agent.economy.base_statuses[index] = BaseStatus.VACANT
    counts.army_count = 0
    _update_upgrades(agent)
    _resolve_order_targets(agent)
    for unit in get_units(agent, agent.groups.own):
        _count_unit(agent, unit)
    counts.ready[WORKER_OF[agent.config.race]] = agent.player.worker_count
    _update_economy(agent)
