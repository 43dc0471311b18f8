"""The producer, builder and position that each race's purchases select."""

import math

import pytest

from broodmind_core.agent.placement import record_build_failure
from broodmind_core.agent.production import RETRY_LOOPS
from broodmind_core.gamedata.abilities import WARP_ABILITY
from broodmind_core.gamedata.tables import PROTOSS, TERRAN, UNIT_TYPE
from tests.broodmind_core.agent.harness import MAIN, NATURAL, THIRD, AgentHarness, Y, get_creation_ability


def create_zerg_base():
    harness = AgentHarness(minerals=1000)
    harness.add_miners(2)
    return harness


def get_build_position(commands):
    ((_, position),) = commands.values()
    return position


def test_purchases_in_one_decision_share_the_bank():
    harness = AgentHarness(minerals=50)
    larvae = [harness.add("Larva") for _ in range(3)]
    assert harness.produce("Drone", 5) == {larvae[0]: (get_creation_ability("Drone"), None)}


def test_structure_avoids_the_mineral_line_and_counts_as_pending():
    harness = create_zerg_base()
    ((ability, (x, y)),) = harness.decide("spawning_pool").values()
    assert ability == get_creation_ability("SpawningPool") and x >= MAIN[0] and 5 <= math.dist((x, y), MAIN) < 8
    assert harness.get_features()["spawning_pool_pending"] == 1


def test_failed_position_is_not_selected_again():
    harness = create_zerg_base()
    ((builder, (_, position)),) = harness.decide("spawning_pool").items()
    record_build_failure(harness.agent, builder)
    harness.own.remove(builder)
    assert get_build_position(harness.decide("spawning_pool")) != position


def test_structure_without_a_position_is_illegal_until_the_retry():
    harness = create_zerg_base()
    harness.is_placeable = lambda x, y: False
    assert harness.decide("spawning_pool") == {}
    assert not harness.observe(RETRY_LOOPS - 1).action_mask[3] and harness.observe(1).action_mask[3]


def test_expansion_skips_a_base_that_the_enemy_holds():
    assert get_build_position(create_zerg_base().decide("expand")) == NATURAL
    harness = create_zerg_base()
    harness.add_snapshot("Nexus", *NATURAL)
    assert get_build_position(harness.decide("expand")) == THIRD


def test_gas_building_targets_a_free_geyser():
    harness = create_zerg_base()
    _, free_geyser = (harness.add_resource("VespeneGeyser", MAIN[0], Y + dy) for dy in (7, -7))
    harness.add("Extractor", MAIN[0], Y + 7, build_progress=0.5)
    assert list(harness.decide("extractor").values()) == [(get_creation_ability("Extractor"), free_geyser)]


def create_barracks(*add_on_names):
    harness, barracks = AgentHarness(TERRAN, minerals=1000, gas=1000), []
    for index, name in enumerate(add_on_names):
        add_on_row = harness.add(name, 32.0, 20.0 + 5 * index).row if name else 0
        barracks.append(harness.add("Barracks", 29.5, 20.5 + 5 * index, add_on=add_on_row))
    return harness, barracks


def test_marauder_needs_a_tech_lab_and_marine_leaves_it_free():
    harness, (with_lab, plain) = create_barracks("BarracksTechLab", None)
    assert harness.produce("Marine") == {plain: (get_creation_ability("Marine"), None)}
    assert harness.produce("Marauder") == {with_lab: (get_creation_ability("Marauder"), None)}
    assert create_barracks(None, "BarracksReactor")[0].produce("Marauder") == {}


@pytest.mark.parametrize(("add_on", "expected_count"), [(None, 1), ("BarracksReactor", 2)])
def test_reactor_doubles_the_production_slots(add_on, expected_count):
    harness, (barracks,) = create_barracks(add_on)
    harness.produce("Marine", 3)
    assert harness.list_commands() == [(barracks, get_creation_ability("Marine"), None)] * expected_count


def test_add_on_goes_to_a_structure_without_one():
    harness, (_, plain) = create_barracks("BarracksReactor", None)
    assert harness.produce("BarracksTechLab", 2) == {plain: (get_creation_ability("BarracksTechLab"), None)}


def test_barracks_query_reserves_space_for_an_add_on():
    harness = AgentHarness(TERRAN, minerals=1000)
    harness.add_miners(1, "SCV")
    harness.add("SupplyDepot", 10, 10)
    harness.produce("Barracks")
    (query,) = harness.answered_queries
    assert (query.clearance_left, query.clearance_right) == (2.5, 4.5)


def find_position(race, worker, type_name, neighbor=None):
    harness = AgentHarness(race, minerals=1000)
    harness.add_miners(1, worker)
    if neighbor:
        harness.add(*neighbor)
    return get_build_position(harness.produce(type_name))


def test_structure_leaves_the_space_for_an_add_on_free():
    x, y = find_position(TERRAN, "SCV", "SupplyDepot")
    new_x, new_y = find_position(TERRAN, "SCV", "SupplyDepot", ("Barracks", x - 2.5, y + 0.5))
    assert max(abs(new_x - x), abs(new_y - y)) >= 3


def test_pylons_are_spaced():
    first = find_position(PROTOSS, "Probe", "Pylon")
    assert math.dist(first, find_position(PROTOSS, "Probe", "Pylon", ("Pylon", *first))) >= 5


def test_unpowered_gateway_does_not_train():
    harness = AgentHarness(PROTOSS, minerals=1000)
    _, powered = harness.add("Gateway", is_powered=False), harness.add("Gateway")
    assert harness.produce("Zealot", 2) == {powered: (get_creation_ability("Zealot"), None)}


def test_warp_in_uses_a_ready_gate_and_the_most_forward_pylon():
    harness = AgentHarness(PROTOSS, minerals=1000)
    gate, _ = harness.add("WarpGate", is_warp_ready=True), harness.add("WarpGate")
    for x in (30, 120):
        harness.add("Pylon", x, 50)
    ((unit, (ability, position)),) = harness.produce("Zealot", 2).items()
    assert (unit, ability) == (gate, WARP_ABILITY[UNIT_TYPE["Zealot"]]) and 2 < math.dist(position, (120, 50)) < 6.5


@pytest.mark.parametrize(("templar_count", "expected_count"), [(1, 0), (2, 2), (3, 2)])
def test_merge_orders_exactly_two_templar(templar_count, expected_count):
    harness = AgentHarness(PROTOSS)
    templar = [harness.add("HighTemplar") for _ in range(templar_count)]
    assert harness.produce("Archon") == dict.fromkeys(templar[:expected_count], (get_creation_ability("Archon"), None))
