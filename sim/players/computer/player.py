"""A computer player's initialization, and its step."""

from broodmind_core.agent.executor import run_automation, update_state
from broodmind_core.agent.map_analysis import ROUTE_STEP
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import clamp
from broodmind_core.utils.primitives import take
from sim.engine.state import NEVER, Game, sample_uniform
from sim.players.adapter import submit_commands, update_economy, update_units
from sim.players.computer.abilities import use_abilities
from sim.players.computer.attacks import send_proxy_workers, update_army_stance
from sim.players.computer.curves import get_proxy_point, interpolate_curve
from sim.players.computer.spending import spend_resources
from sim.players.placement import answer_placement_queries
from sim.players.plans.records import CURVE_POINTS, STAGES
from sim.players.slots import PlayerSlot

MIN_RETREAT_LEVEL, MIN_FOCUS_FIRE_LEVEL, MIN_DODGE_LEVEL, MIN_KITE_LEVEL = 4, 5, 5, 6
ARMY_SPEED = 0.14  # cells a loop
ARRIVAL_DISTANCE = 22.0  # cells from the enemy's start location at which an attack has arrived
MIN_PROXY_RALLY_DISTANCE = 40.0  # above this `proxy_distance`, the army rallies at the proxy
MAX_FIRST_ATTACK_RATIO = 1.1  # the first attack's value, as a multiple of the army curve
MAX_INCOME_LOOP = 19200.0  # the income multiplier reaches `income_end` at this loop


def _sample_level_variation(game: Game, player_slot: PlayerSlot) -> None:
    plan = player_slot.plan
    sampled, first = plan.attacks[int(sample_uniform(game) * plan.attack_count)], plan.attacks[0]
    travel_loops = (ROUTE_STEP * player_slot.agent.map.route_count - ARRIVAL_DISTANCE) / ARMY_SPEED
    arrival_loop = sampled.loop * (1 + 0.08 * (sample_uniform(game) - 0.5))
    first.value = min(sampled.value, max(MAX_FIRST_ATTACK_RATIO * interpolate_curve(plan, True, arrival_loop), 450.0))
    first.loop, plan.attack_count = arrival_loop - travel_loops, 1
    economy_bias = plan.variety * (2 * sample_uniform(game) - 1)
    for point in range(CURVE_POINTS):
        plan.workers[point] *= 1 + 0.4 * economy_bias
        plan.army[point] *= 1 - economy_bias
    for entry in take(plan.mix, plan.mix_count):
        max_weight = 9.0 if UNIT_TYPES[entry.unit_type].target_layers else 0.9  # no army is mostly Medivacs
        weight = min(0.15 + 3 * sample_uniform(game) ** 3, max_weight)
        for stage in range(STAGES):
            entry.shares[stage] *= weight


def initialize_computer_player(game: Game, player_slot: PlayerSlot) -> None:
    plan, player, config = player_slot.plan, game.players[player_slot.owner], player_slot.agent.config
    player.sees_all = plan.sees_all
    player.skips_autocast = True  # the levels were calibrated without Lock On and Barrier
    player.uses_kiting, player.uses_focus_fire = plan.skill >= MIN_KITE_LEVEL, plan.skill >= MIN_FOCUS_FIRE_LEVEL
    config.uses_automation, config.retreats = True, plan.skill >= MIN_RETREAT_LEVEL
    config.dodges = plan.skill >= MIN_DODGE_LEVEL and sample_uniform(game) < 0.5  # unknown for the built-in AI
    config.warps_under_fire = plan.is_literal
    if plan.proxy_distance > MIN_PROXY_RALLY_DISTANCE:  # otherwise new units would walk to the main base and back
        config.rally_x, config.rally_y = get_proxy_point(player_slot).x, get_proxy_point(player_slot).y
    if not plan.is_literal:
        _sample_level_variation(game, player_slot)
    player_slot.next_attack_loop = plan.attacks[0].loop if plan.attack_count else NEVER


def step_computer_player(game: Game, player_slot: PlayerSlot) -> None:
    plan, agent = player_slot.plan, player_slot.agent
    if plan.income_end:
        fraction = clamp((game.loop - plan.income_from) / (MAX_INCOME_LOOP - plan.income_from), 0.0, 1.0)
        game.players[player_slot.owner].income = plan.income_start + fraction * (plan.income_end - plan.income_start)
    update_economy(game, player_slot)
    update_units(game, player_slot)
    update_state(agent)
    spend_resources(game, player_slot)
    if plan.proxy_distance:
        send_proxy_workers(player_slot)
    update_army_stance(player_slot)
    run_automation(agent)
    answer_placement_queries(game, player_slot)
    submit_commands(game, agent)
    use_abilities(game, player_slot)
