"""Producing units, structures and upgrades: selecting a producer, or a builder and a position."""

from broodmind_core.agent.commands import use_ability, use_ability_at, use_ability_on
from broodmind_core.agent.counts import get_free_slot_count, set_base_status
from broodmind_core.agent.enemy_memory import get_enemy_main
from broodmind_core.agent.interface import MAX_QUERIES, PlacementQuery, SquadId, UnitState
from broodmind_core.agent.placement import add_candidate, add_query, query_next_sites
from broodmind_core.agent.state import Agent, BaseStatus
from broodmind_core.agent.unit_table import add_to_group, get_distance, get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY, WARP_ABILITY, AbilityData, UpgradeState
from broodmind_core.gamedata.ability_types import AbilityType, is_harvest, is_timed
from broodmind_core.gamedata.unit_types import POWER_SOURCE_OF, UNIT_TYPES
from broodmind_core.utils.geometry import get_spiral_offset
from broodmind_core.utils.primitives import take

RETRY_LOOPS = 110  # after a search that found no position
MAX_DEPLOYED_BUILDER_DISTANCE = 30.0  # a worker with another task builds only this near, and so does one at a proxy
CONTACT_RADIUS = 18.0  # a producer with an enemy this near is used last
WARP_CANDIDATES = 12


def has_supply_for(agent: Agent, ability: AbilityData) -> bool:
    return ability.supply <= 0 or agent.player.supply_used + ability.supply <= agent.player.supply_cap


def can_afford(agent: Agent, ability: AbilityData) -> bool:
    return (
        agent.player.minerals >= ability.minerals and agent.player.gas >= ability.gas and has_supply_for(agent, ability)
    )


def has_tech_for(agent: Agent, ability: AbilityData) -> bool:
    if ability.tech_requirement and not agent.counts.ready[ability.tech_requirement]:
        return False
    return not ability.upgrade or agent.counts.upgrades[ability.upgrade] == UpgradeState.RESEARCHED


def select_builder(agent: Agent, x: float, y: float) -> UnitState:
    """Return the worker that can best be spared to build at (`x`, `y`), or the null unit."""
    best, min_cost = agent.units[0], 1e9
    for worker in get_units(agent, agent.groups.workers):
        cost, is_defending = get_distance(worker, x, y), worker.squad == SquadId.WORKER_DEFENSE
        is_available = worker.squad == SquadId.HOME or is_defending or cost < MAX_DEPLOYED_BUILDER_DISTANCE
        if is_available and worker.order != AbilityType.BUILD and worker.flags & flags.MOBILE:
            cost += 6 * (worker.order == AbilityType.RETURN) + 40 * is_defending
            cost += 20 * (is_harvest(worker.order) and worker.mines_gas)
            if cost < min_cost:
                best, min_cost = worker, cost
    return best


def _is_in_contact(agent: Agent, unit: UnitState) -> bool:
    for enemy in get_units(agent, agent.groups.enemies):
        if abs(enemy.x - unit.x) < CONTACT_RADIUS and abs(enemy.y - unit.y) < CONTACT_RADIUS:
            return True
    return False


def _can_produce(agent: Agent, unit: UnitState, ability: AbilityData) -> bool:
    add_on = agent.units[unit.add_on]
    if unit.build_progress < 1 or unit.order == AbilityType.MERGE or not get_free_slot_count(agent, unit):
        return False
    if ability.needs_tech_lab:
        return add_on.flags & flags.TECH_LAB != 0 and add_on.build_progress == 1
    if ability.ability_type == AbilityType.ADD_ON and unit.add_on:
        return False
    return not is_timed(unit.order) or unit.order == ability.ability_type == AbilityType.TRAIN


def select_producer(agent: Agent, ability_index: int) -> UnitState:
    """Return an idle unit with the ability, or the null unit. Tech Labs and units in a fight are used last."""
    best, min_cost, ability = agent.units[0], 1_000, ABILITIES[ability_index]
    for unit in get_units(agent, agent.groups.own):
        if EXACT_ABILITY[unit.unit_type, ability_index] and _can_produce(agent, unit, ability):
            cost = int(agent.units[unit.add_on].flags & flags.TECH_LAB != 0) + int(unit.squad != SquadId.HOME)
            if cost < min_cost and _is_in_contact(agent, unit):
                cost += 2
            if cost < min_cost:
                best, min_cost = unit, cost
            if cost == 0:
                break
    return best


def _order_production(agent: Agent, ability_index: int) -> bool:
    producer = select_producer(agent, ability_index)
    if producer.row:
        use_ability(agent, producer, ability_index)
    return producer.row != 0


def _order_merge(agent: Agent, ability_index: int) -> bool:
    has_pair = agent.counts.idle[ABILITIES[ability_index].producer] >= 2
    return has_pair and _order_production(agent, ability_index) and _order_production(agent, ability_index)


def _order_warp_in(agent: Agent, ability_index: int) -> bool:
    """Warp a unit in at the power source that is nearest to the enemy."""
    goal, gate, source, min_distance = get_enemy_main(agent), agent.units[0], agent.units[0], 1e9
    for unit in get_units(agent, agent.groups.own):
        if unit.is_warp_ready:
            gate = unit
        elif unit.unit_type == POWER_SOURCE_OF[agent.config.race] and unit.build_progress == 1:
            distance = get_distance(unit, goal.x, goal.y)
            if distance < min_distance and (agent.config.warps_under_fire or unit.health == 1):
                source, min_distance = unit, distance
    if not (gate.row and source.row) or agent.query_count == MAX_QUERIES:
        return False
    gate.is_warp_ready, query = False, add_query(agent, ability_index, gate.row)
    for attempt in range(WARP_CANDIDATES):  # cells 21 to 68 of the spiral lie outside the source and inside its field
        dx, dy = get_spiral_offset(21 + (agent.player.loop + 7 * attempt + int(gate.x + gate.y)) % 48)
        add_candidate(agent, query, source.x + dx, source.y + dy)
    return True


def _order_gas_building(agent: Agent, ability_index: int) -> bool:
    for geyser in get_units(agent, agent.groups.open_geysers):
        builder = select_builder(agent, geyser.x, geyser.y)
        if builder.row and geyser.next_attempt_loop <= agent.player.loop:
            geyser.next_attempt_loop = agent.player.loop + 1  # it is taken for the rest of this step
            builder.destination_x, builder.destination_y = geyser.x, geyser.y
            use_ability_on(agent, builder, ability_index, geyser)
            return True
    return False


def _continue_site_search(agent: Agent) -> bool:
    search = agent.site_search
    if query_next_sites(agent):
        return True
    search.retry_loops[ABILITIES[search.ability].product], search.ability = agent.player.loop + RETRY_LOOPS, 0
    return False


def _order_structure(agent: Agent, ability_index: int, proxy_x: float, proxy_y: float) -> bool:
    search, unit_type = agent.site_search, ABILITIES[ability_index].product
    if UNIT_TYPES[unit_type].flags & flags.GAS_BUILDING:
        return _order_gas_building(agent, ability_index)
    if search.ability or agent.query_count == MAX_QUERIES or agent.player.loop < search.retry_loops[unit_type]:
        return False
    search.ability, search.proxy_x, search.proxy_y = ability_index, proxy_x, proxy_y
    search.base_turn = search.attempt = 0
    return _continue_site_search(agent)


def produce(agent: Agent, ability_index: int, proxy_x: float = 0.0, proxy_y: float = 0.0) -> bool:
    """Start what the ability produces or researches, and deduct its cost. Return False if that is not possible now.

    A structure or a warp-in leaves a placement query. A structure goes near the proxy point, if that is not 0.
    """
    ability, player = agent.game_data.abilities[ability_index], agent.player
    if not (can_afford(agent, ability) and has_tech_for(agent, ability)):
        return False
    if ability.ability_type == AbilityType.BUILD:
        is_started = _order_structure(agent, ability_index, proxy_x, proxy_y)
    elif ability.ability_type == AbilityType.MERGE:
        is_started = _order_merge(agent, ability_index)
    else:
        warp_ability = int(WARP_ABILITY[ability.product]) if ability.ability_type == AbilityType.TRAIN else 0
        is_started = (
            warp_ability != 0 and _order_warp_in(agent, warp_ability) or _order_production(agent, ability_index)
        )
    if is_started:
        player.minerals, player.gas = player.minerals - ability.minerals, player.gas - ability.gas
        player.supply_used += ability.supply
    return is_started


def _order_builder(agent: Agent, query: PlacementQuery, x: float, y: float) -> None:
    builder, agent.site_search.ability = select_builder(agent, x, y), 0
    if not builder.row or (agent.site_search.proxy_x and get_distance(builder, x, y) >= MAX_DEPLOYED_BUILDER_DISTANCE):
        return
    use_ability_at(agent, builder, query.ability, x, y)
    add_to_group(agent.groups.site_reservers, builder)
    if UNIT_TYPES[ABILITIES[query.ability].product].flags & flags.TOWNHALL:
        set_base_status(agent, x, y, BaseStatus.UNDER_CONSTRUCTION)


def apply_placement_answers(agent: Agent) -> None:
    """Turn the answered queries into commands. A search that has found nothing yet leaves a new query."""
    for query in take(agent.queries, agent.query_count):
        if query.answer >= 0 and query.row:
            agent.units[query.row].has_built = True
            use_ability_at(
                agent, agent.units[query.row], query.command_ability, query.x[query.answer], query.y[query.answer]
            )
        elif query.answer >= 0:
            _order_builder(agent, query, query.x[query.answer], query.y[query.answer])
    agent.query_count = 0
    if agent.site_search.ability:
        _continue_site_search(agent)
