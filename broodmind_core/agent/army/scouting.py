"""The SCOUT squad, which looks into the enemy's bases, and the SPOTTER, which gives vision outside them."""

from broodmind_core.agent.army.goals import ARRIVAL_RADIUS, set_goal, update_progress
from broodmind_core.agent.enemy_memory import MAIN_RADIUS, get_enemy_main, get_enemy_natural, has_enemy_structure_near
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.map_analysis import ROUTE_STEP
from broodmind_core.agent.state import Agent, Squad
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.unit_types import SCOUT_OF, SPOTTER_OF, WORKER_OF
from broodmind_core.utils.geometry import hypot

# The spotter's walking distance from the enemy's main. During an attack it gives vision up the ramp.
SPOTTER_DISTANCE, SPOTTER_ATTACK_DISTANCE = 52, 18


def get_scout_type(agent: Agent, squad_id: SquadId) -> int:
    race = agent.config.race
    if squad_id == SquadId.SPOTTER:
        return int(SPOTTER_OF[race])
    return int(SCOUT_OF[race] if agent.counts.ready[SCOUT_OF[race]] else WORKER_OF[race])


def send_scout(agent: Agent, squad_id: SquadId) -> None:
    """Move the suitable unit that is nearest to the enemy into the squad."""
    unit_type, goal, best, min_distance = get_scout_type(agent, squad_id), get_enemy_main(agent), agent.units[0], 1e9
    for unit in get_units(agent, agent.groups.own):
        if unit.unit_type == unit_type and unit.order != AbilityType.BUILD:
            distance = get_distance(unit, goal.x, goal.y)
            if distance < min_distance:
                best, min_distance = unit, distance
    if best.row:
        best.squad = squad_id


def direct_scout(agent: Agent, squad: Squad) -> None:
    """Visit the enemy's natural, then its main, and return."""
    main, natural, loop = get_enemy_main(agent), get_enemy_natural(agent), agent.player.loop
    is_stalled, agent.enemy.scout_alive_loop = update_progress(agent, squad), loop
    is_first_leg = not squad.has_goal or (squad.goal_x == natural.x and squad.goal_y == natural.y)
    if is_first_leg and not is_stalled and hypot(squad.x - natural.x, squad.y - natural.y) > ARRIVAL_RADIUS + 2:
        set_goal(agent, squad, natural.x, natural.y)
    elif is_stalled or hypot(squad.x - main.x, squad.y - main.y) < ARRIVAL_RADIUS - 1:
        is_enemy_found = has_enemy_structure_near(agent, main, MAIN_RADIUS)
        if not is_enemy_found:
            main.visited_loop = loop
        squad.is_recalled, squad.has_goal = is_enemy_found or is_stalled, False
        agent.enemy.scouted_loop = loop if squad.is_recalled else 0
    else:
        set_goal(agent, squad, main.x, main.y)


def direct_spotter(agent: Agent, squad: Squad) -> None:
    distance = SPOTTER_ATTACK_DISTANCE if agent.army.squads[SquadId.FIELD].count else SPOTTER_DISTANCE
    point = agent.map.route[max(agent.map.route_count - 1 - distance // ROUTE_STEP, agent.map.route_count // 2)]
    set_goal(agent, squad, point.x, point.y)
