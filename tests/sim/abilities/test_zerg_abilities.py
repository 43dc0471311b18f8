"""Zerg abilities, against the values of patch 5.0.14."""

import pytest
from pytest import approx

from broodmind_core.gamedata.tables import UNIT_TYPE
from sim.engine.grid import get_cell_index
from sim.engine.results import ActionResult
from sim.requests import RequestType
from tests.sim.abilities.harness import get_life
from tests.support import get_type_name

pytestmark = pytest.mark.bounds_checked


def test_changeling_disguises_is_not_acquired_and_dies_to_one_hit(harness):
    harness.cast(harness.spawn_caster("Overseer"), "SPAWNCHANGELING_SPAWNCHANGELING")
    zealot = harness.spawn("Zealot", 30, 30, 1)
    harness.run(16)
    (changeling,) = harness.get_units("ChangelingZealot")
    harness.cast(changeling, "MOVE_MOVE", (28.0, 30.0))
    harness.run(100)
    assert get_life(changeling) == 150
    harness.cast(zealot, "ATTACK_ATTACK", changeling)
    harness.wait_until(lambda: zealot["fired_at"] > 0)
    assert changeling["hp"] == 0


def spawn_nydus_network(harness):
    harness.game["creep"] = 1
    return harness.spawn("NydusNetwork", 10.5, 10.5)


def load_roaches(harness, nydus, count):
    roaches = [harness.spawn("Roach", 15, 9 + index) for index in range(count)]
    for roach in roaches:
        harness.cast(roach, "SMART", nydus)
    harness.wait_until(lambda: all(roach["transport"] for roach in roaches))
    return roaches


def test_nydus_worm_needs_vision_and_unloads_the_network_to_its_rally(harness):
    network = spawn_nydus_network(harness)
    harness.players["sees_all"] = False
    assert harness.order(network, "BUILD_NYDUSWORM", (50.5, 50.5)) == ActionResult.LOCATION_NOT_VISIBLE
    harness.spawn("Overlord", 50, 46)
    harness.cast(network, "BUILD_NYDUSWORM", (50.5, 50.5))
    assert harness.wait_until(lambda: harness.count_units("NydusCanal")) == 320
    (worm,), roaches = harness.get_units("NydusCanal"), load_roaches(harness, network, 3)
    harness.cast(worm, "SMART", (50.0, 40.0))
    harness.cast(worm, "UNLOADALL_NYDUSWORM")
    assert harness.wait_until(lambda: not any(roach["transport"] for roach in roaches)) == 16
    harness.run(120)
    assert [roach["y"] for roach in roaches] == approx([40] * 3, abs=2)
    assert network["cargo_used"] == 0


def test_nydus_passengers_die_only_with_the_last_structure(harness):
    network, worm = spawn_nydus_network(harness), harness.spawn("NydusCanal", 50.5, 50.5)
    load_roaches(harness, network, 2)
    harness.kill(network)
    assert (harness.count_units("Roach"), worm["cargo_used"]) == (2, 4)
    harness.kill(worm)
    assert harness.count_units("Roach") == 0


def test_transport_overlord_costs_25_and_carries_units(harness):
    overlord, roach = harness.spawn("Overlord", 20, 30), harness.spawn("Roach", 22, 30)
    harness.cast(overlord, "MORPH_OVERLORDTRANSPORT")
    assert harness.wait_until(lambda: get_type_name(overlord) == "OverlordTransport") == 336
    assert (harness.players["minerals"][0], harness.players["gas"][0]) == (975, 975)
    harness.cast(overlord, "LOAD_OVERLORD", roach)
    harness.wait_until(lambda: roach["transport"])
    harness.cast(overlord, "UNLOADALLAT_OVERLORD", (30.0, 30.0))
    harness.wait_until(lambda: not roach["transport"])
    assert roach["x"] == approx(30, abs=0.6)


def test_overlord_creep_recedes_once_it_leaves(harness):
    overlord = harness.spawn("Overlord", 20.5, 30.5)
    harness.cast(overlord, "BEHAVIOR_GENERATECREEPON")
    harness.run(600)
    assert harness.game["creep"][get_cell_index(22, 30)] and harness.game["creep"].sum() == 45
    harness.cast(overlord, "MOVE_MOVE", (60.0, 30.0))
    harness.run(200)
    assert not harness.game["creep"].any()


def test_locusts_fly_swoop_attack_and_expire(harness):
    host, target = harness.spawn("SwarmHostMP", 20, 30), harness.spawn("CommandCenter", 35.5, 30.5, 1)
    harness.cast(host, "EFFECT_SPAWNLOCUSTS", (35.0, 30.0))
    assert harness.count_units("LocustMPFlying") == 2
    assert harness.order(host, "EFFECT_SPAWNLOCUSTS", (35.0, 30.0)) == ActionResult.COOLDOWN
    assert harness.measure_hit(target) in (9, 18)
    assert harness.count_units("LocustMP") == 2
    harness.wait_until(lambda: not harness.count_units("LocustMP"))
    assert harness.game["loop"] == 400


def test_abduct_pulls_the_target_to_the_viper(harness):
    viper, tank = harness.spawn_caster("Viper"), harness.spawn("SiegeTankSieged", 30, 30, 1)
    harness.cast(viper, "EFFECT_ABDUCT", tank)
    harness.run(10)
    assert tank["x"] == approx(21.875)


def test_blinding_cloud_reduces_range_to_melee_for_120_loops(harness):
    harness.spawn("SiegeTankSieged", 30, 30, 1)
    harness.cast(harness.spawn_caster("Viper"), "BLINDINGCLOUD_BLINDINGCLOUD", (30.0, 30.0))
    harness.run(1)
    target = harness.spawn_passive("Thor", 24, 30, 0)
    assert harness.wait_until(lambda: target["hp"] < 400) == approx(128, abs=8)


def test_consume_trades_150_structure_health_for_50_energy(harness):
    viper, other_viper = harness.spawn("Viper", 20, 30), harness.spawn("Viper", 20, 32)
    structure = harness.spawn("Barracks", 25.5, 30.5)
    harness.cast(viper, "VIPERCONSUMESTRUCTURE_VIPERCONSUME", structure)
    harness.run(400)
    assert (structure["hp"], viper["energy"] - other_viper["energy"]) == approx((850, 50))


def test_parasitic_bomb_deals_120_to_nearby_flyers_and_does_not_stack(harness):
    targets = [harness.spawn_passive("Battlecruiser", x, 30) for x in (27, 30, 36)]
    for y in (29, 31):
        harness.cast(harness.spawn_caster("Viper", y=y), "PARASITICBOMB_PARASITICBOMB", targets[0])
    harness.run(220)
    assert [550 - target["hp"] for target in targets] == [120, 120, 0]


@pytest.mark.parametrize("kills_caster", [False, True])
def test_neural_parasite_controls_a_unit_for_240_loops(harness, kills_caster):
    infestor, thor = harness.spawn_caster("Infestor"), harness.spawn_passive("Thor", 28, 30)
    harness.cast(infestor, "NEURALPARASITE_NEURALPARASITE", thor)
    harness.wait_until(lambda: thor["owner"] == 0)
    assert harness.get_counts(1)["supply_used"] == 6
    harness.cast(thor, "MOVE_MOVE", (28.0, 34.0))
    if kills_caster:
        harness.kill(infestor)
    assert harness.wait_until(lambda: thor["owner"] == 1) == (1 if kills_caster else 240)


@pytest.mark.parametrize(("attacker", "damage"), [("Banshee", 10), ("Marine", 5)])
def test_microbial_shroud_halves_the_damage_of_flyers(harness, attacker, damage):
    target = harness.spawn_passive("Thor", 26, 30, 0)
    harness.cast(harness.spawn_caster("Infestor"), "AMORPHOUSARMORCLOUD_AMORPHOUSARMORCLOUD", (26.0, 30.0))
    harness.cast(harness.spawn(attacker, 30, 30, 1), "ATTACK_ATTACK", target)
    assert harness.measure_hit(target) == damage


def test_contaminate_halts_production_for_480_loops(harness):
    barracks = harness.spawn("Barracks", 24.5, 30.5, 1)
    harness.cast(barracks, "BARRACKSTRAIN_MARINE")
    harness.cast(harness.spawn_caster("Overseer"), "CONTAMINATE_CONTAMINATE", barracks)
    assert harness.wait_until(lambda: harness.count_units("Marine", 1)) == approx(880, abs=16)


def test_caustic_spray_ramps_up_after_96_loops(harness):
    target = harness.spawn("CommandCenter", 27.5, 30.5, 1)
    harness.cast(harness.spawn("Corruptor", 20, 30), "CAUSTICSPRAY_CAUSTICSPRAY", target)
    harness.run(95)
    assert target["hp"] == 1470
    harness.run(32)
    assert target["hp"] == 1420


def test_burrowed_baneling_explodes_on_command(harness):
    baneling, marine = harness.spawn("BanelingBurrowed", 20, 30), harness.spawn_passive("Marine", 21.5, 30)
    harness.cast(baneling, "EXPLODE_EXPLODE")
    harness.run(1)
    assert (marine["hp"], baneling["hp"]) == (10, 0)


@pytest.mark.parametrize(("name", "count"), [("Hatchery", 9), ("SpawningPool", 6), ("SpineCrawler", 0)])
def test_killed_structure_spawns_broodlings(harness, name, count):
    harness.game["creep"] = 1
    harness.games.send_request(RequestType.KILL, unit=harness.spawn(name, 30, 30)["handle"], queued=True)
    assert harness.count_units("Broodling") == count
    assert harness.players["losses"][0, UNIT_TYPE[name]] == 1
    harness.run(128)
    assert harness.count_units("Broodling") == 0


def test_rich_geyser_makes_a_rich_extractor_that_a_cancel_refunds(harness):
    geyser, drone = harness.spawn("RichVespeneGeyser", 24.5, 30.5, 2), harness.spawn("Drone", 20, 30)
    drone_handle = drone["handle"]
    harness.cast(drone, "ZERGBUILD_EXTRACTOR", geyser)
    harness.wait_until(lambda: harness.get_units("ExtractorRich"))
    assert harness.get_counts()["pending"][UNIT_TYPE["Extractor"]] == 1
    harness.cast(harness.get_units("ExtractorRich")[0], 3659)
    assert harness.players["minerals"][0] == 1000 - 25 / 4
    assert harness.get_units("Drone")[0]["source_drone"] == drone_handle


def test_fungal_growth_prevents_blink(harness):
    stalker = harness.spawn_passive("Stalker", 26, 30)
    harness.cast(harness.spawn_caster("Infestor"), "FUNGALGROWTH_FUNGALGROWTH", (26.0, 30.0))
    harness.run(10)
    assert harness.order(stalker, "EFFECT_BLINK_STALKER", (32.0, 30.0)) == ActionResult.NOT_SUPPORTED


def test_ultralisk_is_immune_to_neural_parasite(harness):
    infestor, ultralisk = harness.spawn_caster("Infestor"), harness.spawn_passive("Ultralisk", 26, 30)
    harness.run(1)
    assert harness.order(infestor, "NEURALPARASITE_NEURALPARASITE", ultralisk) == ActionResult.INVALID_TARGET


def test_cancelled_overseer_morph_restores_the_transport_overlord(harness):
    overlord = harness.spawn("OverlordTransport", 20, 30)
    harness.cast(overlord, "MORPH_OVERSEER")
    harness.run(10)
    harness.cast(overlord, 3659)
    assert get_type_name(overlord) == "OverlordTransport"


def test_abducted_scv_stops_constructing(harness):
    scv = harness.spawn("SCV", 27, 30, 1)
    harness.cast(scv, "TERRANBUILD_SUPPLYDEPOT", (29.0, 30.0))
    harness.run(20)
    (depot,) = harness.get_units("SupplyDepot", 1)
    harness.cast(harness.spawn_caster("Viper"), "EFFECT_ABDUCT", scv)
    harness.run(10)
    progress = depot["build_progress"]
    harness.run(40)
    assert depot["build_progress"] == progress
    harness.wait_until(lambda: depot["build_progress"] == 1)
