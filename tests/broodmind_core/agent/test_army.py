"""The goals of squads, and the commands that their members receive."""

import math

import pytest

from broodmind_core.agent.army.offense import COMMITMENT_LOOPS, REGROUP_LOOPS
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.threats import GARRISON_RANGE
from broodmind_core.gamedata.abilities import ATTACK, MOVE, STOP
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from tests.broodmind_core.agent.harness import (
    ENEMY_MAIN,
    ENEMY_NATURAL,
    MAIN,
    NATURAL,
    SEARCH_POINTS,
    AgentHarness,
    Y,
)

MAIN_RALLY, NATURAL_RALLY = (MAIN[0] + 7, Y), (NATURAL[0] + 7, Y)


def create_army(type_name, *x_positions, **options):
    harness = AgentHarness(**options)
    return harness, [harness.add(type_name, x) for x in x_positions]


def test_classic_army_stands_until_it_is_ordered():
    harness, (zergling,) = create_army("Zergling", 80, action_set="classic")
    assert harness.decide() == {}
    for action, goal in [
        ("defend_main", MAIN_RALLY),
        ("attack_natural", ENEMY_NATURAL),
        ("defend_natural", NATURAL_RALLY),
        ("attack_main", ENEMY_MAIN),
    ]:
        assert harness.decide(action) == {zergling: (ATTACK, goal)}
        assert harness.decide() == {}


def test_full_army_gathers_at_the_front_base():
    harness, (zergling,) = create_army("Zergling", 80)
    assert harness.decide() == {zergling: (ATTACK, MAIN_RALLY)}
    harness.add("Hatchery", *NATURAL, build_progress=0.5)
    assert harness.decide() == {zergling: (ATTACK, NATURAL_RALLY)}


def test_attack_on_an_empty_base_continues_to_known_structures_and_then_searches():
    harness, (zergling,) = create_army("Zergling", 80)
    harness.decide("attack_main")
    zergling.x, zergling.y = ENEMY_MAIN
    harness.add_snapshot("Pylon", 60.0, 70.0)
    assert harness.decide() == {zergling: (ATTACK, (60.0, 70.0))}
    harness.snapshots, visited = [], set()
    for _ in range(6):
        harness.decide(elapsed_loops=500)
        zergling.x, zergling.y = zergling.order_x, zergling.order_y
        visited.add((zergling.x, zergling.y))
    assert visited == set(SEARCH_POINTS)


def test_distant_reinforcements_do_not_delay_the_front_units():
    harness, roaches = create_army("Roach", 100, 101, 102, 103, 5, 20, 35, 50, 65, 80)
    harness.decide("attack_main")
    harness.decide()
    squad = harness.agent.army.squads[SquadId.FIELD]
    assert squad.x >= 100 and (squad.front_value, squad.value) == (400, 1000)
    assert all((roach.order_x, roach.order_y) == ENEMY_MAIN for roach in roaches)


def test_unit_ahead_of_the_leader_stops():
    harness, roaches = create_army("Roach", 60, 60, 60, 60)
    harness.decide("attack_main")
    roaches[0].x = 75
    assert harness.decide() == {roaches[0]: (STOP, None)}


@pytest.mark.parametrize(("enemy", "expected_goal"), [("Marine", (108, 55)), ("Banshee", ENEMY_MAIN)])
def test_attackers_engage_only_a_defender_that_they_can_hit(enemy, expected_goal):
    harness, (ultralisk,) = create_army("Ultralisk", 100)
    harness.add_enemy(enemy, 108, 55)
    assert harness.decide("attack_main") == {ultralisk: (ATTACK, expected_goal)}


def test_regrouping_front_moves_back_along_the_route_and_then_resumes():
    harness, (front, _, _) = create_army("Ultralisk", 100.5, 100.5, 28.5)
    harness.add_enemy("SiegeTank", 105.5)
    harness.decide("attack_main")
    assert harness.decide("regroup")[front] == (MOVE, (84.5, Y))
    assert harness.decide(elapsed_loops=REGROUP_LOOPS)[front] == (ATTACK, (105.5, Y))


def test_retreat_moves_without_attacking():
    harness, (roach,) = create_army("Roach", 100)
    harness.decide("attack")
    assert harness.decide("retreat") == {roach: (MOVE, MAIN_RALLY)}


def test_outmatched_attackers_return_home():
    harness, (roach, _) = create_army("Roach", 100, 28)
    harness.decide()
    harness.decide("attack")
    for _ in range(10):
        harness.add_enemy("Marauder", 110)
    assert harness.decide(elapsed_loops=COMMITMENT_LOOPS)[roach] == (MOVE, MAIN_RALLY)


def test_raid_takes_only_fast_units_to_the_outermost_townhall():
    harness, (zergling,) = create_army("Zergling", MAIN_RALLY[0])
    harness.add("Roach", *MAIN_RALLY)
    for position in (ENEMY_MAIN, (150.5, 90.5), ENEMY_NATURAL):
        harness.add_snapshot("Nexus", *position)
    assert harness.decide("harass") == {zergling: (ATTACK, (150.5, 90.5))}


def test_scout_visits_the_natural_and_the_main_and_returns():
    harness, (_, scout) = create_army("Zergling", MAIN_RALLY[0], MAIN_RALLY[0] + 1)
    harness.add_snapshot("Nexus", *ENEMY_MAIN)
    assert harness.decide("scout") == {}  # squads are counted at the next decision
    for goal in (ENEMY_NATURAL, ENEMY_MAIN, MAIN_RALLY):
        assert harness.decide() == {scout: (MOVE, goal)}
        scout.x, scout.y = goal


def test_spotter_waits_outside_the_enemy_natural():
    harness, (overlord,) = create_army("Overlord", 30)
    harness.decide("spotter")
    assert harness.decide() == {overlord: (MOVE, (ENEMY_MAIN[0] - 52, Y))}


def test_changeling_is_attacked_directly():
    harness, (zergling,) = create_army("Zergling", MAIN_RALLY[0])
    changeling = harness.add_enemy("ChangelingZergling", MAIN_RALLY[0] + 4)
    assert harness.decide() == {zergling: (ATTACK, changeling)}


def test_automatically_acquired_target_causes_no_new_order():
    harness, (zergling,) = create_army("Zergling", 80)
    harness.decide("attack_main")
    zergling.order_target, zergling.order_x, zergling.order_y = harness.add_enemy("SupplyDepot", 82).row, 0.0, 0.0
    assert harness.decide() == {} and harness.run_micro() == {}


@pytest.mark.parametrize(
    ("defense", "ravager_count", "stays_outside"), [("Bunker", 2, True), ("Bunker", 8, False), ("Marine", 2, False)]
)
def test_weak_front_stays_between_the_range_of_static_defense_and_that_of_bile(defense, ravager_count, stays_outside):
    harness, (ravager, *_) = create_army("Ravager", *[100] * ravager_count)
    enemy = harness.add_enemy(defense, 110)
    ability, target = harness.decide("attack_main")[ravager]
    if stays_outside:
        gap = math.dist(target, (110, Y)) - enemy.radius - UNIT_TYPES[ravager.unit_type].radius
        assert ability == MOVE and GARRISON_RANGE < gap < 9
    else:
        assert (ability, target) == (ATTACK, enemy)


def create_attacked_natural(zealot_count):
    harness, (zergling,) = create_army("Zergling", 44)
    harness.add("Hatchery", *NATURAL)
    harness.add_miners(20, resource=harness.add_resource("MineralField", NATURAL[0] - 7, Y))
    for _ in range(zealot_count):
        harness.add_enemy("Zealot", NATURAL[0] + 3)
    return harness, zergling


def test_defenders_meet_a_weak_threat():
    harness, zergling = create_attacked_natural(1)
    assert harness.decide()[zergling] == (ATTACK, (NATURAL[0] + 3, Y))


def test_outmatched_defenders_fall_back_to_the_main():
    harness, zergling = create_attacked_natural(5)
    assert harness.decide() == {zergling: (MOVE, (MAIN[0] - 7, Y))}


def test_outmatched_defenders_stay_by_their_spine_crawler():
    harness, zergling = create_attacked_natural(5)
    spine = harness.add("SpineCrawler", 25, 55)
    assert harness.decide() == {zergling: (MOVE, (25, 55))}
    spine.x, spine.y = NATURAL
    commands = harness.decide()
    assert commands[zergling] == (ATTACK, (NATURAL[0] + 3, Y)) and len(commands) > 1  # workers join it
