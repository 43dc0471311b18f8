"""Upgrades, changes of form, and autocast."""

import pytest
from pytest import approx

from broodmind_core.gamedata.upgrades import UPGRADE_IDS
from sim.engine.results import ActionResult
from tests.support import get_type_name

pytestmark = pytest.mark.bounds_checked


def test_every_upgrade_that_python_sc2_can_research_is_modelled():
    from sc2.dicts.unit_research_abilities import RESEARCH_INFO

    assert {upgrade.value for upgrades in RESEARCH_INFO.values() for upgrade in upgrades} <= set(UPGRADE_IDS)


@pytest.mark.parametrize(
    ("name", "ability", "upgrade", "loops"),
    [
        ("WidowMine", "BURROWDOWN_WIDOWMINE", "DrillClaws", [52, 28]),
        ("Hellion", "MORPH_HELLBAT", "SmartServos", [64, 32]),
        ("Thor", "MORPH_THORHIGHIMPACTMODE", "SmartServos", [42, 18]),
        ("LurkerMP", "BURROWDOWN_LURKER", "DiggingClaws", [42, 32]),
    ],
)
def test_upgrade_shortens_a_transform(harness, name, ability, upgrade, loops):
    for expected_loops in loops:
        unit = harness.spawn(name, 20, 30)
        harness.cast(unit, ability)
        assert harness.wait_until(lambda unit=unit: get_type_name(unit) != name) == expected_loops
        harness.research(upgrade)


@pytest.mark.parametrize(
    ("name", "ability"), [("Observer", "MORPH_SURVEILLANCEMODE"), ("Overseer", "MORPH_OVERSIGHTMODE")]
)
def test_stationary_mode_extends_detection(harness, name, ability):
    detector, templar = harness.spawn(name, 20, 30), harness.spawn_passive("DarkTemplar", 33, 30)
    harness.cast(detector, ability)
    assert not templar["targetable"]
    harness.run(17)
    assert templar["targetable"]
    assert harness.order(detector, "MOVE_MOVE", (30.0, 30.0)) == ActionResult.NOT_SUPPORTED


def test_burrowed_roach_moves_only_with_tunneling_claws(harness):
    roach = harness.spawn("RoachBurrowed", 20, 30)
    assert harness.order(roach, "MOVE_MOVE", (30.0, 30.0)) == ActionResult.ERROR
    harness.research("TunnelingClaws")
    assert harness.measure_speed(roach) == approx(1.4062, rel=0.01)


def test_tectonic_destabilizers_and_neosteel_armor(harness):
    harness.research("TempestGroundAttackUpgrade")
    harness.research("TerranBuildingArmor", 1)
    harness.spawn("Tempest", 20, 30)
    assert harness.measure_hit(harness.spawn("Barracks", 28.5, 30.5, 1)) == 40 + 40 - 3


def test_caduceus_reactor_doubles_energy_regeneration(harness):
    harness.research("MedivacCaduceusReactor")
    medivac = harness.spawn("Medivac", 20, 30)
    harness.run(160)
    assert medivac["energy"] == approx(50 + 2 * 5.625)


@pytest.mark.parametrize("is_toggled", [False, True])
@pytest.mark.parametrize(
    ("name", "ability", "target_name", "starts_enabled"),
    [("SCV", "EFFECT_REPAIR_SCV", "Hellion", False), ("Medivac", "MEDIVACHEAL_HEAL", "Marauder", True)],
)
def test_toggle_inverts_automatic_healing(harness, name, ability, target_name, starts_enabled, is_toggled):
    healer, target = harness.spawn(name, 20, 30), harness.spawn(target_name, 24, 30)
    target["hp"] = 10
    if is_toggled:
        assert harness.toggle_autocast(healer, ability) == ActionResult.SUCCESS
    harness.run(80)
    assert (target["hp"] > 10) == (starts_enabled != is_toggled)


@pytest.mark.parametrize(
    ("name", "ability"), [("Cyclone", "LOCKON_LOCKON"), ("WidowMineBurrowed", "WIDOWMINEATTACK_WIDOWMINEATTACK")]
)
def test_disabled_autocast_needs_an_order(harness, name, ability):
    unit, target = harness.spawn(name, 20, 30), harness.spawn_passive("Thor", 27.5 if name == "Cyclone" else 25, 30)
    harness.toggle_autocast(unit, ability)
    harness.run(60)
    assert target["hp"] == 400
    harness.cast(unit, ability, target)
    harness.run(60)
    assert target["hp"] < 400


def test_unburrow_autocast_triggers_on_a_nearby_enemy(harness):
    roach = harness.spawn("RoachBurrowed", 20, 30)
    assert harness.toggle_autocast(roach, "MOVE_MOVE") == ActionResult.NOT_SUPPORTED
    harness.toggle_autocast(roach, "BURROWUP_ROACH")
    harness.run(40)
    assert get_type_name(roach) == "RoachBurrowed"
    harness.spawn_passive("Marine", 22, 30)
    harness.run(20)
    assert get_type_name(roach) == "Roach"
