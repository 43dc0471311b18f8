"""Terran abilities, against the values of patch 5.0.14."""

import pytest
from pytest import approx

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.ability_types import AbilityType
from sim.engine.results import ActionResult
from sim.requests import RequestType
from tests.support import get_type_name

pytestmark = pytest.mark.bounds_checked


def test_kd8_charge_damages_and_knocks_back(harness):
    marine = harness.spawn_passive("Marine", 25, 30)
    harness.cast(harness.spawn_caster("Reaper"), "KD8CHARGE_KD8CHARGE", (24.0, 30.0))
    assert harness.measure_hit(marine) == 5
    assert marine["x"] == approx(27)


@pytest.mark.parametrize(("upgrade", "damage"), [(None, 400), ("CycloneLockOnDamageUpgrade", 600)])
def test_lock_on_is_autocast_and_deals_20_hits(harness, upgrade, damage):
    if upgrade:
        harness.research(upgrade)
    cyclone, target = harness.spawn("Cyclone", 20, 30), harness.spawn_passive("PlanetaryFortress", 30.5, 30.5)
    harness.wait_until(lambda: harness.has_buff(target, "LockOn"))
    harness.cast(cyclone, "MOVE_MOVE", (15.0, 30.0))
    assert harness.wait_until(lambda: not harness.has_buff(target, "LockOn")) == approx(320, abs=1)
    assert 1500 - target["hp"] == damage
    assert harness.order(cyclone, "LOCKON_LOCKON", target) == ActionResult.COOLDOWN


def test_lock_on_breaks_beyond_range_15(harness):
    cyclone, target = harness.spawn("Cyclone", 20, 30), harness.spawn_passive("Thor", 27, 30)
    harness.wait_until(lambda: harness.has_buff(target, "LockOn"))
    harness.cast(cyclone, "MOVE_MOVE", (3.0, 30.0))
    harness.wait_until(lambda: not harness.has_buff(target, "LockOn"))
    assert 27 - cyclone["x"] - 1.75 == approx(15, abs=0.3)


def test_liberator_attacks_only_inside_its_zone_after_64_loops(harness):
    liberator = harness.spawn("Liberator", 20, 30)
    inside, outside = harness.spawn_passive("Thor", 28, 30), harness.spawn_passive("Marine", 18, 30)
    harness.cast(liberator, "MORPH_LIBERATORAGMODE", (25.0, 30.0))
    assert harness.measure_hit(inside) == 74
    assert (64 < harness.game["loop"] < 76, outside["hp"]) == (True, 45)
    harness.cast(liberator, "MORPH_LIBERATORAAMODE")
    harness.run(27)
    assert (get_type_name(liberator), harness.game["effect_count"]) == ("Liberator", 0)


def test_medivac_boost_keeps_its_order_and_has_a_cooldown(harness):
    medivac = harness.spawn("Medivac", 10, 30)
    harness.cast(medivac, "EFFECT_MEDIVACIGNITEAFTERBURNERS")
    assert harness.measure_speed(medivac) == approx(4.25, rel=0.01)
    assert harness.order(medivac, "EFFECT_MEDIVACIGNITEAFTERBURNERS") == ActionResult.COOLDOWN


def test_yamato_and_tactical_jump_have_separate_cooldowns(harness):
    battlecruiser, thor = harness.spawn_caster("Battlecruiser"), harness.spawn_passive("Thor", 30, 30)
    harness.cast(battlecruiser, "YAMATO_YAMATOGUN", thor)
    assert (harness.measure_hit(thor), harness.game["loop"]) == (240, 56)
    harness.cast(battlecruiser, "EFFECT_TACTICALJUMP", (55.0, 55.0))
    assert harness.wait_until(lambda: battlecruiser["x"] == 55) == 23
    assert harness.wait_until(lambda: not battlecruiser["flags"] & flags.INVULNERABLE) == approx(73, abs=1)


def test_emp_removes_100_shields_and_energy_and_decloaks(harness):
    archon, raven = harness.spawn_passive("Archon", 28, 30), harness.spawn("Raven", 28, 30, 1)
    observer = harness.spawn("Observer", 28, 31, 1)
    raven["energy"] = 150
    harness.cast(harness.spawn_caster("Ghost"), "EMP_EMP", (28.0, 30.0))
    harness.run(7)
    assert (archon["shields"], raven["energy"], raven["hp"]) == (250, 50, 140)
    assert (observer["hp"], observer["shields"], observer["targetable"]) == (40, 0, True)


@pytest.mark.parametrize(("name", "damage"), [("Ultralisk", 130), ("Queen", 170)])
def test_snipe_lands_after_32_loops(harness, name, damage):
    target = harness.spawn_passive(name, 29, 30)
    harness.cast(harness.spawn_caster("Ghost"), "EFFECT_GHOSTSNIPE", target)
    assert (harness.measure_hit(target), harness.game["loop"]) == (damage, 32)


def test_damage_interrupts_snipe_and_refunds_its_energy(harness):
    ghost, target = harness.spawn_caster("Ghost"), harness.spawn_passive("Ultralisk", 29, 30)
    harness.cast(ghost, "EFFECT_GHOSTSNIPE", target)
    harness.spawn("Marine", 22, 30, 1)
    harness.run(40)
    assert (target["hp"], ghost["energy"]) == (500, 200)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_nuke_needs_arming_and_lands_after_320_loops(harness, is_cancelled):
    ghost, academy = harness.spawn_caster("Ghost"), harness.spawn("GhostAcademy", 10.5, 10.5)
    center, rim = harness.spawn("CommandCenter", 32.5, 30.5, 1), harness.spawn_passive("Thor", 40, 30)
    assert harness.order(ghost, "TACNUKESTRIKE_NUKECALLDOWN", (32.0, 30.0)) == ActionResult.NOT_SUPPORTED
    harness.cast(academy, "BUILD_NUKE")
    assert harness.order(academy, "BUILD_NUKE") == ActionResult.QUEUE_FULL
    assert harness.wait_until(lambda: academy["ammo"]) == 960
    harness.cast(ghost, "TACNUKESTRIKE_NUKECALLDOWN", (32.0, 30.0))
    harness.run(100)
    if is_cancelled:
        harness.cast(ghost, 3659)
    harness.run(219)
    assert center["hp"] == 1500
    harness.run(1)
    assert (center["hp"], rim["hp"], academy["ammo"]) == ((1500, 400, 0) if is_cancelled else (1000, 325, 0))


def test_ghost_holding_fire_attacks_only_when_ordered(harness):
    ghost, target = harness.spawn("Ghost", 20, 30), harness.spawn_passive("Thor", 24, 30)
    harness.cast(ghost, "BEHAVIOR_HOLDFIREON_GHOST")
    harness.run(50)
    assert target["hp"] == 400
    harness.cast(ghost, "ATTACK_ATTACK", target)
    assert harness.measure_hit(target) == 9


def test_auto_turret_fires_and_expires(harness):
    raven, target = harness.spawn_caster("Raven"), harness.spawn_passive("Thor", 26, 30)
    harness.spawn("SupplyDepot", 20, 28)
    assert harness.order(raven, "BUILDAUTOTURRET_AUTOTURRET", (20.0, 28.0)) == ActionResult.INVALID_LOCATION
    harness.cast(raven, "BUILDAUTOTURRET_AUTOTURRET", (22.0, 30.0))
    assert harness.measure_hit(target) == 17
    harness.wait_until(lambda: not harness.count_units("AutoTurret"))
    assert harness.game["loop"] == 176


def test_interference_matrix_disables_weapons_and_transforms(harness):
    tank, raven = harness.spawn("SiegeTank", 28, 30, 1), harness.spawn_caster("Raven")
    harness.cast(raven, "EFFECT_INTERFERENCEMATRIX", tank)
    harness.run(6)
    target = harness.spawn_passive("Thor", 28, 34, 0)
    assert harness.order(tank, "SIEGEMODE_SIEGEMODE") == ActionResult.NOT_SUPPORTED
    assert harness.wait_until(lambda: target["hp"] < 400) == approx(246, abs=8)


def test_anti_armor_missile_removes_2_armor(harness):
    target = harness.spawn_passive("Thor", 28, 30)
    harness.cast(harness.spawn_caster("Raven"), "EFFECT_ANTIARMORMISSILE", target)
    harness.run(40)
    harness.spawn("Marine", 25, 30)
    assert harness.measure_hit(target) == 7


def test_supply_drop_adds_8_supply_once(harness):
    orbital, depot = harness.spawn_caster("OrbitalCommand"), harness.spawn("SupplyDepot", 40, 40)
    harness.cast(orbital, "SUPPLYDROP_SUPPLYDROP", depot)
    for _ in range(2):
        assert harness.order(orbital, "SUPPLYDROP_SUPPLYDROP", depot) == ActionResult.INVALID_TARGET
        harness.run(64)
    assert harness.get_counts()["supply_cap"] == 15 + 16


def test_salvage_refunds_three_quarters_of_an_empty_bunker(harness):
    bunker, marine = harness.spawn("Bunker", 20.5, 30.5), harness.spawn("Marine", 28, 30)
    harness.cast(bunker, "LOAD_BUNKER", marine)
    harness.wait_until(lambda: marine["transport"])
    assert harness.order(bunker, "SALVAGEEFFECT_SALVAGE") == ActionResult.NOT_SUPPORTED
    assert (
        harness.games.send_request(RequestType.UNLOAD_PASSENGER, unit=marine["handle"])["result"]
        == ActionResult.SUCCESS
    )
    harness.cast(bunker, "SALVAGEEFFECT_SALVAGE")
    assert harness.wait_until(lambda: not harness.count_units("Bunker")) == 80
    assert harness.players["minerals"][0] == 1075


def test_unload_on_the_transport_itself_keeps_its_move(harness):
    medivac, marine = harness.spawn("Medivac", 20, 30), harness.spawn("Marine", 21, 30)
    harness.cast(medivac, "LOAD_MEDIVAC", marine)
    harness.wait_until(lambda: marine["transport"])
    harness.cast(medivac, "MOVE_MOVE", (50.0, 30.0))
    harness.cast(medivac, "UNLOADALLAT_MEDIVAC", medivac)
    assert (marine["transport"], medivac["cargo_used"], medivac["order"]["ability_type"]) == (0, 0, AbilityType.MOVE)


@pytest.mark.parametrize("is_blocked", [False, True])
def test_flying_barracks_lands_and_builds_its_add_on_or_gets_a_refund(harness, is_blocked):
    barracks = harness.spawn("BarracksFlying", 20, 30)
    harness.cast(barracks, "BUILD_REACTOR_BARRACKS", (24.3, 30.7))
    assert harness.players["gas"][0] == 950
    if is_blocked:
        harness.spawn("SupplyDepot", 24, 30)
    harness.run(950)
    assert (harness.count_units("BarracksReactor"), harness.players["gas"][0]) == (
        (0, 1000) if is_blocked else (1, 950)
    )


def test_command_center_loads_five_scvs_only_on_load_all(harness):
    townhall = harness.spawn("CommandCenter", 20.5, 30.5)
    workers = [harness.spawn("SCV", 26, 27 + index) for index in range(7)]
    harness.cast(workers[0], "SMART", townhall)
    harness.run(40)
    assert townhall["cargo_used"] == 0
    harness.cast(townhall, "COMMANDCENTERTRAIN_SCV")
    harness.cast(townhall, "LOADALL_COMMANDCENTER")
    harness.run(60)
    assert townhall["cargo_used"] == 5
    harness.cast(townhall, "UNLOADALL_COMMANDCENTER")
    assert (townhall["cargo_used"], townhall["order"]["ability_type"]) == (0, AbilityType.TRAIN)
