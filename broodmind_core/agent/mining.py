"""Distributing workers over mineral fields and gas buildings."""

from broodmind_core.agent.commands import move_to, use_ability_on
from broodmind_core.agent.counts import BASE_RADIUS, WORKERS_PER_GAS_BUILDING
from broodmind_core.agent.interface import SquadId, UnitState
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import find_nearest, get_distance, get_units
from broodmind_core.agent.worker_defense import is_worker_defense_critical
from broodmind_core.agent.worker_selection import find_miner
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import GATHER
from broodmind_core.gamedata.ability_types import is_basic

MIN_MINERAL_WORKERS = 9
WORKER_SIGHT = 8.0


def get_gas_worker_target(agent: Agent) -> int:
    """A one-base opening depends on gas, so an agent with micro fills two gas buildings as soon as it can."""
    if agent.economy.is_gas_paused or is_worker_defense_critical(agent):
        return 0
    spare_count = max(agent.player.worker_count - MIN_MINERAL_WORKERS, 0)
    early_count = min(spare_count, 2 * WORKERS_PER_GAS_BUILDING) if agent.config.uses_micro else 0
    return min(agent.economy.gas_slots, max(spare_count * 2 // 3, early_count))


def _gather(agent: Agent, worker: UnitState, resource: UnitState) -> None:
    worker.resource_x, worker.resource_y = resource.x, resource.y
    worker.mines_gas = resource.flags & flags.GAS_BUILDING != 0
    use_ability_on(agent, worker, GATHER, resource)


def _find_unsaturated_townhall(agent: Agent, unit: UnitState) -> UnitState:
    """Return the nearest townhall that lacks miners, or else the nearest with minerals, or else the null unit."""
    best, min_cost = agent.units[0], 1e9
    for townhall in get_units(agent, agent.groups.townhalls):
        cost = get_distance(townhall, unit.x, unit.y) + 500 * (
            townhall.assigned_harvesters >= townhall.ideal_harvesters
        )
        if townhall.ideal_harvesters and cost < min_cost:
            best, min_cost = townhall, cost
    return best


def _send_to_minerals(agent: Agent, worker: UnitState) -> None:
    townhall = _find_unsaturated_townhall(agent, worker)
    origin = townhall if townhall.row else worker
    field = find_nearest(agent, agent.groups.mineral_fields, origin.x, origin.y)
    if not field.row:
        return
    if townhall.row:
        townhall.assigned_harvesters += 1
    if townhall.row or get_distance(worker, field.x, field.y) < WORKER_SIGHT:
        _gather(agent, worker, field)
    else:  # the field may be a snapshot of one that has been mined out
        move_to(agent, worker, field.x, field.y)


def assign_idle_workers(agent: Agent) -> None:
    for worker in get_units(agent, agent.groups.workers):
        if is_basic(worker.order) and worker.squad == SquadId.HOME and worker.flags & flags.MOBILE:
            _send_to_minerals(agent, worker)


def balance_gas_workers(agent: Agent) -> None:
    """Move at most one worker to or from each gas building."""
    shortage = get_gas_worker_target(agent) - agent.economy.gas_worker_count
    for building in get_units(agent, agent.groups.gas_buildings):
        assigned = building.assigned_harvesters
        if building.build_progress < 1:
            continue
        if assigned > WORKERS_PER_GAS_BUILDING or (assigned and shortage < 0):
            worker = find_miner(agent, building.x, building.y, mines_gas=True, max_resource_distance=1.0)
            if worker.row:
                _send_to_minerals(agent, worker)
                shortage += 1
        elif assigned < WORKERS_PER_GAS_BUILDING and building.has_resources and shortage > 0:
            worker = find_miner(agent, building.x, building.y)
            if worker.row:
                _gather(agent, worker, building)
                shortage -= 1


def transfer_workers(agent: Agent) -> None:
    """Move one worker from each oversaturated townhall, if another lacks miners."""
    for townhall in get_units(agent, agent.groups.townhalls):
        if townhall.assigned_harvesters > townhall.ideal_harvesters:
            destination = _find_unsaturated_townhall(agent, townhall)
            if destination.assigned_harvesters < destination.ideal_harvesters:
                worker = find_miner(agent, townhall.x, townhall.y, max_resource_distance=BASE_RADIUS)
                if worker.row:
                    _send_to_minerals(agent, worker)
