"""Commands that bots send to workers, producing structures and unfinished units."""

import pytest

from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import CHRONO
from broodmind_core.gamedata.tables import PROTOSS, TERRAN
from sim.engine.results import ActionResult
from tests.support import SimHarness


@pytest.mark.parametrize("queued", [False, True])
def test_smart_on_own_townhall_returns_cargo_and_resumes_mining(queued):
    harness = SimHarness.melee(rich=False)
    townhall, (drone, *others) = harness.get_units("Hatchery")[0], harness.get_units("Drone")
    for other in others:
        harness.kill(other)
    harness.wait_until(lambda: drone["carried_amount"])
    mineral_field = drone["order"]["target"]
    harness.order(drone, "MOVE_MOVE", (float(drone["x"]), float(drone["y"])))
    assert harness.order(drone, "SMART", townhall, queued) == ActionResult.SUCCESS
    harness.wait_until(lambda: harness.players["minerals"][0] == 55, 100)
    assert (drone["order"]["ability_type"], drone["order"]["target"]) == (AbilityType.GATHER, mineral_field)


def test_chrono_boost_applies_at_once_on_a_training_nexus():
    harness = SimHarness.melee(PROTOSS)
    nexus = harness.get_units("Nexus")[0]
    harness.order(nexus, "NEXUSTRAIN_PROBE")
    assert harness.order(nexus, "EFFECT_CHRONOBOOSTENERGYCOST", nexus) == ActionResult.SUCCESS
    assert (nexus["energy"], nexus["queue_length"], nexus["buffs"][CHRONO]) == (0, 0, 448)
    assert harness.order(nexus, "EFFECT_CHRONOBOOSTENERGYCOST", nexus) == ActionResult.NOT_ENOUGH_ENERGY


def test_mule_is_called_down_at_once_by_a_training_orbital():
    harness = SimHarness.melee(TERRAN)
    townhall = harness.get_units("CommandCenter")[0]
    orbital = harness.spawn("OrbitalCommand", townhall["x"], townhall["y"])
    harness.order(orbital, "COMMANDCENTERTRAIN_SCV")
    harness.order(orbital, "CALLDOWNMULE_CALLDOWNMULE", harness.game["units"][townhall["next_mineral_field"]])
    assert (harness.count_units("MULE"), orbital["order"]["ability_type"]) == (1, AbilityType.TRAIN)


def test_morph_on_a_training_structure_is_not_supported():
    harness = SimHarness.melee(TERRAN)
    harness.game["cheats"]["no_tech"] = True
    townhall = harness.get_units("CommandCenter")[0]
    harness.order(townhall, "COMMANDCENTERTRAIN_SCV")
    assert harness.order(townhall, "UPGRADETOORBITAL_ORBITALCOMMAND") == ActionResult.NOT_SUPPORTED


def test_warping_unit_holds_its_order_and_the_gate_has_no_charge():
    harness = SimHarness()
    harness.players["minerals"] = 500
    harness.spawn("Pylon", 30, 30)
    gate = harness.spawn("WarpGate", 26.5, 30.5)
    harness.order(gate, "WARPGATETRAIN_ZEALOT", (33.0, 30.0))
    zealot = harness.get_units("Zealot")[0]
    assert harness.order(zealot, "ATTACK_ATTACK", (40.0, 30.0)) == ActionResult.SUCCESS
    harness.run(79)
    assert zealot["x"] == 33
    harness.run(368)
    assert zealot["x"] == pytest.approx(40, abs=0.2)
    assert harness.order(gate, "WARPGATETRAIN_ZEALOT", (33.0, 30.0)) == ActionResult.NOT_ENOUGH_CHARGES
    harness.run(1)
    assert harness.order(gate, "WARPGATETRAIN_ZEALOT", (33.0, 30.0)) == ActionResult.SUCCESS
