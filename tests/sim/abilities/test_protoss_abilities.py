"""Protoss abilities, against the values of patch 5.0.14."""

import pytest
from pytest import approx

from broodmind_core.gamedata import flags
from sim.engine.results import ActionResult
from tests.sim.abilities.harness import get_life

pytestmark = pytest.mark.bounds_checked


@pytest.mark.parametrize("canceller", [None, "Adept", "AdeptPhaseShift"])
def test_adept_joins_its_shade_after_160_loops_unless_cancelled(harness, canceller):
    adept = harness.spawn("Adept", 20, 30)
    harness.spawn("PhotonCannon", 40, 36, 1)["powered"] = True
    harness.cast(adept, "ADEPTPHASESHIFT_ADEPTPHASESHIFT", (40.0, 30.0))
    assert harness.order(adept, "ADEPTPHASESHIFT_ADEPTPHASESHIFT", (40.0, 30.0)) != ActionResult.SUCCESS
    harness.run(158)
    (shade,) = harness.get_units("AdeptPhaseShift")
    assert (adept["x"], get_life(shade), shade["visible"]) == (20, 140, True)
    if canceller:
        harness.cast(harness.get_units(canceller)[0], 3659)
    harness.run(2)
    assert adept["x"] == approx(20 if canceller else 40, abs=0.4)
    assert not harness.get_units("AdeptPhaseShift")


def test_oracle_attacks_only_while_its_beam_drains_energy(harness):
    oracle, target = harness.spawn("Oracle", 20, 30), harness.spawn("SupplyDepot", 24, 30, 1)
    harness.run(1)
    assert harness.order(oracle, "ATTACK_ATTACK", target) == ActionResult.NOT_SUPPORTED
    harness.cast(oracle, "BEHAVIOR_PULSARBEAMON")
    assert oracle["energy"] == 25
    assert harness.measure_hit(target) == 14
    harness.wait_until(lambda: not oracle["target_layers"])
    assert harness.game["loop"] == approx(25 / (2 - 0.5625) * 16, abs=8)


def test_revelation_reveals_and_detects_for_448_loops(harness):
    oracle, templar = harness.spawn_caster("Oracle"), harness.spawn_passive("DarkTemplar", 33, 30)
    harness.players["sees_all"] = False
    harness.cast(oracle, "ORACLEREVELATION_ORACLEREVELATION", (30.0, 30.0))
    harness.run(9)
    assert templar["targetable"]
    assert harness.wait_until(lambda: not templar["visible"]) == approx(440, abs=8)


def test_stasis_ward_freezes_ground_enemies_for_480_loops(harness):
    harness.cast(harness.spawn_caster("Oracle"), "BUILD_STASISTRAP", (24.5, 30.5))
    harness.run(90)
    assert (harness.count_units("OracleStasisTrap"), harness.get_counts()["structure_count"]) == (1, 0)
    drone = harness.spawn("Drone", 32, 30.5, 1)
    harness.cast(drone, "MOVE_MOVE", (10.0, 30.5))
    harness.wait_until(lambda: drone["flags"] & flags.INVULNERABLE)
    frozen_x, marine = drone["x"], harness.spawn("Marine", 28, 33)
    harness.run(475)
    assert (drone["x"], drone["hp"], harness.count_units("OracleStasisTrap")) == (frozen_x, 40, 0)
    harness.run(30)
    assert drone["x"] < frozen_x and marine["fired_at"] > 0


def test_prismatic_alignment_adds_6_against_armored_until_cancelled(harness):
    void_ray, target = harness.spawn("VoidRay", 20, 30), harness.spawn("Barracks", 25.5, 30.5, 1)
    harness.cast(void_ray, "EFFECT_VOIDRAYPRISMATICALIGNMENT")
    assert harness.measure_hit(target) == 15
    harness.cast(void_ray, 3659)
    assert harness.measure_hit(target) == 9


@pytest.mark.parametrize(("attacker", "damage"), [("Marine", 4), ("Zergling", 5)])
def test_guardian_shield_reduces_ranged_damage_by_2(harness, attacker, damage):
    sentry = harness.spawn_caster("Sentry")
    harness.cast(sentry, "GUARDIANSHIELD_GUARDIANSHIELD")
    harness.run(1)
    harness.spawn(attacker, 22, 30, 1)
    assert harness.measure_hit(sentry) == damage


def test_phasing_warp_prism_gives_power_and_fast_warp_ins(harness):
    harness.spawn("Pylon", 10, 10)
    gate, prism = harness.spawn("WarpGate", 13.5, 10.5), harness.spawn("WarpPrism", 50, 50)
    remote_gateway = harness.spawn("Gateway", 47.5, 50.5)
    assert harness.order(gate, "WARPGATETRAIN_ZEALOT", (52.0, 50.0)) == ActionResult.NO_POWER
    harness.cast(prism, "MORPH_WARPPRISMPHASINGMODE")
    assert harness.wait_until(lambda: remote_gateway["powered"]) == 24
    assert harness.order(gate, "WARPGATETRAIN_ZEALOT", (54.0, 50.0)) == ActionResult.NO_POWER
    harness.cast(gate, "WARPGATETRAIN_ZEALOT", (52.0, 50.0))
    assert harness.wait_until(lambda: harness.count_units("Zealot")) == 80
    harness.cast(prism, "MORPH_WARPPRISMTRANSPORTMODE")
    assert harness.wait_until(lambda: not remote_gateway["powered"]) == 24


def test_feedback_drains_all_energy_and_deals_half_as_damage(harness):
    templar, raven = harness.spawn_caster("HighTemplar"), harness.spawn("Raven", 28, 30, 1)
    marine = harness.spawn_passive("Marine", 28, 32)
    raven["energy"] = 100
    harness.cast(templar, "FEEDBACK_FEEDBACK", raven)
    harness.run(1)
    assert (raven["hp"], raven["energy"], templar["energy"]) == (90, 0, 150)
    assert harness.order(templar, "FEEDBACK_FEEDBACK", marine) == ActionResult.INVALID_TARGET


def test_hallucinations_are_harmless_and_take_double_damage(harness):
    sentry = harness.spawn_caster("Sentry")
    harness.cast(sentry, "HALLUCINATION_STALKER")
    harness.run(1)
    harness.kill(sentry)
    first, second = harness.get_units("Stalker")
    assert harness.get_counts()["supply_used"] == 0
    assert harness.order(first, "EFFECT_BLINK_STALKER", (25.0, 25.0)) == ActionResult.NOT_SUPPORTED
    marine = harness.spawn("Marine", 24, 30, 1)
    harness.cast(marine, "ATTACK_ATTACK", first)
    assert harness.measure_hit(first) == 12
    harness.run(60)
    assert marine["hp"] == 45 and second["fired_at"] > 0
    harness.kill(marine)
    harness.wait_until(lambda: not harness.get_units("Stalker"))
    assert harness.game["loop"] == 960


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_graviton_beam_makes_a_stunned_air_target(harness, is_interrupted):
    phoenix, queen = harness.spawn_caster("Phoenix"), harness.spawn("Queen", 24, 30, 1)
    queen["weapon_ready_at"] = 4
    harness.cast(phoenix, "GRAVITONBEAM_GRAVITONBEAM", queen)
    harness.spawn("Phoenix", 24, 33)
    assert harness.measure_hit(queen) == 8
    assert queen["fired_at"] < 0
    if is_interrupted:
        harness.cast(phoenix, "MOVE_MOVE", (10.0, 30.0))
    harness.wait_until(lambda: queen["flags"] & flags.GROUND)
    assert (harness.game["loop"] == 160) != is_interrupted


def test_nexus_recall_takes_80_loops_and_shares_its_cooldown(harness):
    nexus, other_nexus = harness.spawn("Nexus", 10.5, 10.5), harness.spawn("Nexus", 10.5, 40.5)
    inside, outside = harness.spawn("Zealot", 50, 50), harness.spawn("Zealot", 54, 50)
    harness.cast(nexus, "EFFECT_MASSRECALL_NEXUS", (50.0, 50.0))
    assert harness.order(other_nexus, "EFFECT_MASSRECALL_NEXUS", (50.0, 50.0)) == ActionResult.COOLDOWN
    assert harness.wait_until(lambda: inside["x"] < 15) == 80
    assert outside["x"] == 54


def test_energy_recharge_gives_100_near_the_nexus(harness):
    nexus = harness.spawn("Nexus", 10.5, 10.5)
    near, far = harness.spawn("Sentry", 16, 10), harness.spawn("Sentry", 40, 10)
    assert harness.order(nexus, "ENERGYRECHARGE_ENERGYRECHARGE", far) == ActionResult.OUT_OF_RANGE
    harness.cast(nexus, "ENERGYRECHARGE_ENERGYRECHARGE", near)
    harness.run(40)
    assert near["energy"] - far["energy"] == approx(100)


def test_carrier_builds_launches_and_recovers_interceptors(harness):
    carrier = harness.spawn("Carrier", 20, 30)
    assert harness.wait_until(lambda: carrier["ammo"] == 8) == approx(4 * 192, abs=8)
    harness.run(300)
    assert (carrier["ammo"], harness.players["minerals"][0]) == (8, 940)
    target = harness.spawn("CommandCenter", 29.5, 30.5, 1)
    harness.run(100)
    assert harness.count_units("Interceptor") == 8
    hp = target["hp"]
    harness.run(485)
    assert hp - target["hp"] == approx(10 * 8 * 2 * 4, rel=0.05)
    harness.kill(harness.get_units("Interceptor")[0])
    harness.kill(target)
    harness.run(60)
    assert (carrier["ammo"], carrier["pending_ammo"], harness.count_units("Interceptor")) == (7, 1, 0)


def test_interceptors_die_with_their_carrier(harness):
    carrier = harness.spawn("Carrier", 20, 30)
    harness.spawn("CommandCenter", 29.5, 30.5, 1)
    harness.wait_until(lambda: harness.count_units("Interceptor") == 4)
    harness.kill(carrier)
    harness.run(6)
    assert not harness.get_units()


def test_purification_nova_explodes_after_48_loops(harness):
    disruptor = harness.spawn("Disruptor", 20, 30)
    colossus, marauder = harness.spawn_passive("Colossus", 30, 31), harness.spawn_passive("Marauder", 30, 29, 0)
    harness.cast(disruptor, "EFFECT_PURIFICATIONNOVA", (30.0, 30.0))
    assert harness.measure_hit(colossus) == 200
    assert (harness.game["loop"], marauder["hp"], harness.count_units("DisruptorPhased")) == (48, 25, 0)


def test_mothership_is_unique_and_cloaks_slows_and_recalls(harness):
    mothership, zealot = harness.spawn_caster("Mothership"), harness.spawn_passive("Zealot", 20, 33, 0)
    nexus, marine = harness.spawn("Nexus", 10.5, 10.5), harness.spawn_passive("Marine", 27, 30)
    assert harness.order(nexus, "NEXUSTRAINMOTHERSHIP_MOTHERSHIP") == ActionResult.NOT_SUPPORTED
    harness.cast(mothership, "MOTHERSHIPCLOAK_ORACLECLOAKFIELD")
    harness.cast(mothership, "EFFECT_TIMEWARP", (27.0, 30.0))
    harness.run(42)
    assert (zealot["targetable"], mothership["targetable"]) == (False, True)
    assert harness.measure_speed(marine) == approx(0.6 * 2.25, rel=0.01)
    probe = harness.spawn("Probe", 50, 50)
    harness.cast(mothership, "EFFECT_MASSRECALL_STRATEGICRECALL", (50.0, 50.0))
    assert harness.wait_until(lambda: probe["x"] == 20) == 16
    harness.wait_until(lambda: zealot["targetable"])
    assert harness.game["loop"] == approx(448, abs=10)


def test_immortal_barrier_absorbs_100_damage_once_in_720_loops(harness):
    immortal, ravager = harness.spawn_passive("Immortal", 26, 30), harness.spawn_caster("Ravager")
    for caster in (ravager, harness.spawn_caster("Ravager", y=32)):
        harness.cast(caster, "EFFECT_CORROSIVEBILE", (26.0, 30.0))
    harness.run(50)
    assert get_life(immortal) == 280
    harness.run(120)
    harness.cast(ravager, "EFFECT_CORROSIVEBILE", (26.0, 30.0))
    assert harness.measure_hit(immortal) == 60
