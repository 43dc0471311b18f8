"""When a computer player attacks, defends, and sends workers to its proxy."""

from broodmind_core.agent.army.orders import give_army_order
from broodmind_core.agent.commands import use_ability_at
from broodmind_core.agent.enemy_memory import get_enemy_main
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.map_analysis import ROUTE_STEP
from broodmind_core.agent.state import ArmyOrder
from broodmind_core.agent.unit_table import get_units
from broodmind_core.agent.worker_selection import find_miner
from broodmind_core.gamedata.abilities import MOVE
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import TERRAN
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import take
from sim.players.computer.curves import get_proxy_point, interpolate_curve
from sim.players.slots import PlayerSlot

WORKER_SPEED = 0.175  # cells a loop
MAX_PROXY_DELAY_LOOPS = 2000  # after which a proxy item no longer holds a worker


def _launch_attack(player_slot: PlayerSlot) -> None:
    plan, agent = player_slot.plan, player_slot.agent
    remaining_count = plan.pulled_workers if player_slot.attack_count == 0 else 0
    for worker in get_units(agent, agent.groups.workers):
        if remaining_count and worker.order != AbilityType.BUILD:
            worker.squad, remaining_count = SquadId.FIELD, remaining_count - 1
    give_army_order(agent, ArmyOrder.ATTACK)
    player_slot.attack_count += 1
    if player_slot.attack_count < plan.attack_count:
        player_slot.next_attack_loop = plan.attacks[player_slot.attack_count].loop
    else:
        player_slot.next_attack_loop = agent.player.loop + plan.attack_every


def update_army_stance(player_slot: PlayerSlot) -> None:
    plan, agent = player_slot.plan, player_slot.agent
    home, field, threat = agent.army.squads[SquadId.HOME], agent.army.squads[SquadId.FIELD], agent.threat
    if not plan.is_literal and field.count and threat.value > home.value + 100:
        enemy_main = get_enemy_main(agent)
        if hypot(field.x - threat.x, field.y - threat.y) < hypot(field.x - enemy_main.x, field.y - enemy_main.y):
            give_army_order(agent, ArmyOrder.DEFEND)
            return
    if agent.player.loop < player_slot.next_attack_loop or not (home.count or plan.pulled_workers):
        return
    min_value = 0.4 * min(interpolate_curve(plan, True, agent.player.loop), 6000.0) if player_slot.attack_count else 0.0
    if plan.is_literal or (threat.value < 100 and home.value >= min_value):
        _launch_attack(player_slot)


def send_proxy_workers(player_slot: PlayerSlot) -> None:
    """Send workers ahead, so that they arrive when proxy items are due. Only an SCV is occupied by what it builds."""
    plan, agent, point, needed_count = player_slot.plan, player_slot.agent, get_proxy_point(player_slot), 0
    travel_loops = (ROUTE_STEP * agent.map.route_count - plan.proxy_distance) / WORKER_SPEED
    for item in take(plan.items, plan.item_count):
        if item.proxy and not item.is_started:
            needed_count += item.loop - travel_loops <= agent.player.loop < item.loop + MAX_PROXY_DELAY_LOOPS
    is_builder_occupied = agent.config.race == TERRAN
    if not is_builder_occupied:
        needed_count = min(needed_count, 1)
    for worker in get_units(agent, agent.groups.workers):
        if worker.squad == SquadId.PROXY and not (is_builder_occupied and worker.order == AbilityType.BUILD):
            worker.squad, needed_count = SquadId.PROXY if needed_count > 0 else SquadId.HOME, needed_count - 1
    worker = find_miner(agent, point.x, point.y) if needed_count > 0 else agent.units[0]
    if worker.row:
        worker.squad = SquadId.PROXY
        use_ability_at(agent, worker, MOVE, point.x, point.y)
