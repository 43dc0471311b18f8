"""Queens, creep and Overlords."""

import math

from broodmind_core.agent.zerg.creep import MATURITY_LOOPS
from broodmind_core.gamedata.abilities import ATTACK, BUILD_TUMOR, INJECT, MOVE, TRANSFUSE
from tests.broodmind_core.agent.harness import MAIN, NATURAL, AgentHarness, Y


def test_each_queen_injects_its_own_hatchery():
    harness = AgentHarness()
    natural = harness.add("Hatchery", *NATURAL)
    first, second = harness.add("Queen", energy=25), harness.add("Queen", energy=25)
    assert harness.decide() == {first: (INJECT, harness.townhall), second: (INJECT, natural)}


def test_only_one_queen_transfuses_a_damaged_unit():
    harness = AgentHarness()
    first, second = (harness.add("Queen", energy=50, is_on_creep=True) for _ in range(2))
    roach = harness.add("Roach", health=0.2)
    harness.add_enemy("Marine", MAIN[0] + 10)
    commands = harness.decide()
    assert commands[first] == (TRANSFUSE, roach) and commands[second][0] != TRANSFUSE


def test_queen_fights_a_threat_at_its_base():
    harness = AgentHarness()
    queen = harness.add("Queen")
    harness.add_enemy("Reaper", MAIN[0] + 10)
    assert harness.decide() == {queen: (ATTACK, (MAIN[0] + 10, Y))}


def test_queen_joins_the_army_against_a_stronger_approaching_one():
    harness = AgentHarness()
    queen = harness.add("Queen", MAIN[0] - 3)
    assert harness.decide() == {}
    for _ in range(5):
        harness.add_enemy("Zealot", 100)
    assert harness.decide() == {queen: (ATTACK, (MAIN[0] + 7, Y))}


def test_queen_returns_to_its_hatchery():
    harness = AgentHarness()
    queen = harness.add("Queen", MAIN[0] + 15)
    assert harness.decide() == {queen: (ATTACK, MAIN)}


def test_queen_with_spare_energy_plants_a_tumor_towards_the_enemy():
    harness = AgentHarness()
    harness.townhall.is_injected = True
    queen = harness.add("Queen", energy=60)
    ability, (x, y) = harness.decide()[queen]
    assert ability == BUILD_TUMOR and x > MAIN[0] + 5 and math.dist((x, y), MAIN) < 10


def test_tumor_spreads_once_when_it_is_mature():
    harness = AgentHarness()
    tumor = harness.add("CreepTumorBurrowed", 80.5)
    assert harness.decide() == {} and harness.decide() == {}
    assert harness.decide(elapsed_loops=MATURITY_LOOPS) == {tumor: (BUILD_TUMOR, (89.5, Y))}
    assert harness.decide(elapsed_loops=MATURITY_LOOPS) == {}


def test_overlord_watches_the_route_until_an_army_approaches():
    harness = AgentHarness()
    overlord = harness.add("Overlord", *MAIN)
    assert harness.decide() == {overlord: (MOVE, (MAIN[0] + 16, Y))}
    overlord.x = MAIN[0] + 16
    harness.add_enemy("Stalker", 100)
    assert harness.decide() == {overlord: (MOVE, MAIN)}
