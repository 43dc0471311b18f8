"""Mining, and the defense of a base by workers."""

import itertools

import pytest

from broodmind_core.agent.mining import get_gas_worker_target
from broodmind_core.gamedata.abilities import ATTACK, GATHER
from tests.broodmind_core.agent.harness import MAIN, NATURAL, AgentHarness, Y

INTRUDER = (MAIN[0] - 4, Y)


def add_extractor(harness, worker_count):
    extractor = harness.add("Extractor", MAIN[0], Y + 7, has_resources=True, assigned_harvesters=worker_count)
    return extractor, harness.add_miners(worker_count, resource=extractor)


def find_attackers(commands):
    return {unit for unit, command in commands.items() if command == (ATTACK, INTRUDER)}


def test_idle_worker_gathers_minerals():
    harness = AgentHarness(action_set="classic")
    drone = harness.add("Drone")
    assert harness.decide() == {drone: (GATHER, harness.mineral_field)}
    assert harness.decide() == {}


def test_gas_building_is_filled_one_worker_at_a_time():
    harness = AgentHarness()
    harness.add_miners(14)
    extractor, _ = add_extractor(harness, 0)
    assert list(harness.decide().values()) == [(GATHER, extractor)]


def test_gas_actions_remove_and_return_workers():
    harness = AgentHarness()
    harness.add_miners(14)
    extractor, gas_workers = add_extractor(harness, 3)
    ((worker, command),) = harness.decide("stop_gas").items()
    assert worker in gas_workers and command == (GATHER, harness.mineral_field)
    extractor.assigned_harvesters = 2
    assert list(harness.decide("start_gas").values()) == [(GATHER, extractor)]


def test_gas_leaves_nine_mineral_workers_and_fills_two_buildings_from_fifteen():
    agent = AgentHarness().agent
    for worker_count, slot_count, uses_micro in itertools.product(range(91), range(0, 25, 3), (False, True)):
        agent.player.worker_count, agent.economy.gas_slots, agent.config.uses_micro = (
            worker_count,
            slot_count,
            uses_micro,
        )
        target = get_gas_worker_target(agent)
        assert target <= min(slot_count, max(worker_count - 9, 0))
        assert target >= min(slot_count, 6) or worker_count < 15 or not uses_micro


@pytest.mark.parametrize(("worker_count", "expected_count"), [(16, 0), (18, 1)])
def test_surplus_worker_transfers_to_an_unsaturated_base(worker_count, expected_count):
    harness = AgentHarness()
    harness.townhall.assigned_harvesters = len(harness.add_miners(worker_count))
    harness.add("Hatchery", *NATURAL, ideal_harvesters=16)
    field = harness.add_resource("MineralField", NATURAL[0] - 7, Y)
    assert list(harness.decide().values()) == [(GATHER, field)] * expected_count


@pytest.mark.parametrize(("health", "expected_count"), [(1.0, 0), (0.8, 2)])
def test_lone_enemy_worker_is_fought_only_once_it_damages_a_worker(health, expected_count):
    harness = AgentHarness()
    harness.add_miners(12, health=health)
    harness.add_enemy("Probe", *INTRUDER)
    assert len(find_attackers(harness.decide())) == expected_count


def create_worker_rush(low_health_count):
    harness = AgentHarness()
    harness.add_miners(low_health_count, health=0.2)
    healthy_workers = harness.add_miners(12 - low_health_count)
    for _ in range(12):
        harness.add_enemy("SCV", *INTRUDER)
    return harness, healthy_workers


def test_low_health_workers_stay_out_of_the_fight_until_they_are_the_majority():
    harness, healthy_workers = create_worker_rush(3)
    assert find_attackers(harness.decide()) == set(healthy_workers)
    assert len(find_attackers(create_worker_rush(9)[0].decide())) == 12


def test_worker_rush_stops_gas_and_defenders_return_to_mining_after_it():
    harness, workers = create_worker_rush(0)
    add_extractor(harness, 0)
    assert find_attackers(harness.decide()) == set(workers) and get_gas_worker_target(harness.agent) == 0
    harness.enemies = []
    commands = harness.decide()
    assert all(commands[worker][0] == GATHER for worker in workers) and get_gas_worker_target(harness.agent) == 3
