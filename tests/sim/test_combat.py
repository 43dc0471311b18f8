import math
import re

import numpy as np
import pytest

from broodmind_core.gamedata.tables import TERRAN
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from maps.catalog import load_map
from maps.terrain import Terrain
from sim.calibration.measurements import measure_fight_win_rate
from sim.engine.results import ActionResult, GameResult
from sim.requests import RequestType
from tests.support import FLAT_TERRAIN, SimHarness, get_type_name, needs_shared, read_shared_rows

# An attack kills them, spawns a unit or needs a recharge.
SPECIAL_ATTACKERS = {"Baneling", "BroodLord", "WidowMineBurrowed"}


def disarm(harness, owner=1):
    type_table = harness.game["data_tables"]["unit_types"][owner]
    type_table["target_layers"] = type_table["hp_regen"] = type_table["energy_max"] = type_table["energy_start"] = 0


def is_alive(unit, handle):
    return unit["hp"] > 0 and unit["handle"] == handle


def count_hits_to_kill(attacker, layer, target):
    """The expected hit count, from the reference table and the armour rule."""
    damage = float(attacker[f"{layer}_damage"])
    for attribute, bonus in re.findall(r"(\w+)\+(\d+)", attacker[f"{layer}_bonus"]):
        damage += float(bonus) * (attribute in target["attributes"])
    hp, shields, hit_count = float(target["hp"]), float(target["shields"]), 0
    while hp > 0:
        hit_damage = damage + min(4 * (attacker["unit"] == "Sentry"), shields)
        absorbed, hit_count = min(hit_damage, shields), hit_count + 1
        shields -= absorbed
        hp -= max(hit_damage - absorbed - float(target["armor"]), 0.5) * (hit_damage > absorbed)
    return hit_count


@needs_shared
def test_hits_and_time_to_kill_match_reference_table():
    rows, harness, pair_count = read_shared_rows("game/unit_stats.csv"), SimHarness(tick=8), 0
    for attacker in (row for row in rows if row["unit"] not in SPECIAL_ATTACKERS):
        for target in rows:
            layer = "air" if target["planes"] == "Air" else "ground"
            if (
                not attacker[f"{layer}_damage"]
                or target["planes"] not in ("Air", "Ground")
                or "Tumor" in target["unit"]
            ):
                continue
            harness.games.clear(0, FLAT_TERRAIN, pair_count, 2)
            disarm(harness)
            harness.game["creep"], harness.game["data_tables"]["unit_types"]["lifetime"] = 1, 0
            harness.spawn("Observer", 30, 30)
            harness.players["skips_autocast"] = True  # the table has plain weapons, without Barrier or Lock On
            harness.spawn("Pylon", 27, 36)
            victim = harness.spawn(target["unit"], 34.5, 32.5, owner=1)
            distance = max(float(attacker[f"{layer}_range"]) - 1, 0.05) * 0.6
            attacking_unit = harness.spawn(
                attacker["unit"], victim["x"] - victim["radius"] - distance - float(attacker["radius"]) - 0.7, 32.5
            )
            attacking_unit["powered"] = True
            harness.run(2)
            assert harness.order(attacking_unit, 3674, victim) == ActionResult.SUCCESS, (
                attacker["unit"],
                target["unit"],
            )
            attacks = math.ceil(count_hits_to_kill(attacker, layer, target) / int(attacker[f"{layer}_attacks"]))
            period, fired = 16 * float(attacker[f"{layer}_period"]), {float(attacking_unit["fired_at"])}
            victim_handle = victim["handle"]  # a Broodling may take over the slot of a dead structure
            while is_alive(victim, victim_handle) and harness.game["loop"] < 100 + attacks * (period + 2):
                harness.run(int(period) - 1)  # too short for two attacks
                fired.add(float(attacking_unit["fired_at"]))
            times = sorted(fire_time for fire_time in fired if fire_time > 0)
            in_flight = (
                UNIT_TYPES[attacking_unit["unit_type"]].ground_weapon.missile_speed
                + UNIT_TYPES[attacking_unit["unit_type"]].air_weapon.missile_speed
                > 0
            )
            assert not is_alive(victim, victim_handle), (attacker["unit"], target["unit"])
            assert 0 <= len(times) - attacks <= 2 * in_flight, (attacker["unit"], target["unit"])
            assert -1.01 <= (times[-1] - times[0]) / max(len(times) - 1, 1) - period * (len(times) > 1) <= 2.1
            pair_count += 1
    assert pair_count > 500


def test_fight_outcome_is_independent_of_tick_length():
    for armies in (({"Zergling": 19}, {"Marine": 10}), ({"Roach": 4}, {"Zealot": 3, "Stalker": 1})):
        assert measure_fight_win_rate(armies, 150) == pytest.approx(
            measure_fight_win_rate(armies, 150, tick=1), abs=0.1
        )


def test_upgrades_add_damage_and_armour():
    harness = SimHarness()
    disarm(harness)
    harness.research("ZergMissileWeaponsLevel1")
    harness.research("TerranInfantryArmorsLevel1", owner=1)
    harness.spawn("Roach", 30, 30)
    marauder = harness.spawn("Marauder", 34, 30, owner=1)
    harness.wait_until(lambda: marauder["hp"] < 125)
    assert marauder["hp"] == 125 - (18 - 2)


def test_shield_and_zerg_health_regeneration():
    harness = SimHarness()
    stalker, roach = harness.spawn("Stalker", 10, 10), harness.spawn("Roach", 14, 10)
    stalker["shields"], stalker["damaged_at"], roach["hp"] = 0, 0, 100
    harness.run(152)
    assert stalker["shields"] == 0
    harness.run(168)
    assert stalker["shields"] == pytest.approx(20, abs=1)
    assert roach["hp"] == pytest.approx(100 + 20 * 0.2734, abs=0.1)


def test_baneling_splash_has_no_friendly_fire():
    harness = SimHarness()
    disarm(harness)
    marines = [harness.spawn("Marine", 33, y, owner=1) for y in (30, 31, 36)]
    baneling, ally = harness.spawn("Baneling", 31, 30), harness.spawn("Drone", 31.5, 29)
    harness.wait_until(lambda: baneling["hp"] <= 0)
    assert [unit["hp"] for unit in (*marines, ally)] == [10, 10, 45, 40]


def test_sieged_tank_has_friendly_fire_and_minimum_range():
    harness = SimHarness()
    disarm(harness)
    tank = harness.spawn("SiegeTank", 20, 30)
    harness.order(tank, "SIEGEMODE_SIEGEMODE")
    harness.run(70)
    near = harness.spawn("Roach", 22, 30, owner=1)
    harness.run(100)
    assert (get_type_name(tank), near["hp"]) == ("SiegeTankSieged", 145)
    far, ally = harness.spawn("Roach", 30, 30, owner=1), harness.spawn("SCV", 30, 31)
    harness.wait_until(lambda: far["hp"] < 145)
    assert (far["hp"], ally["hp"]) == (145 - 69, 45 - 20)


@pytest.mark.parametrize("hidden", ["DarkTemplar", "RoachBurrowed"])
def test_cloaked_or_burrowed_target_requires_detection(hidden):
    harness = SimHarness()
    disarm(harness)
    hydralisk, hidden_unit = harness.spawn("Hydralisk", 30, 30), harness.spawn(hidden, 33, 30, owner=1)
    harness.run(40)
    assert harness.order(hydralisk, 3674, hidden_unit) == ActionResult.TARGET_NOT_VISIBLE
    assert hidden_unit["damaged_at"] < 0
    harness.spawn("Overseer", 28, 30)
    harness.run(40)
    assert hidden_unit["damaged_at"] > 0


def test_high_ground_is_visible_only_to_air_units():
    terrain = Terrain.flat("Step", 64)
    terrain.height[:, 32:] += 16
    harness = SimHarness(terrain)
    disarm(harness)
    below, above = harness.spawn("Drone", 30, 30), harness.spawn("SCV", 34, 30, owner=1)
    harness.run(10)
    assert (below["visible"], above["visible"]) == (True, False)
    harness.spawn("Overlord", 28, 30)
    harness.run(10)
    assert above["visible"]


def test_storm_deals_80_to_both_players_and_does_not_stack():
    harness = SimHarness()
    disarm(harness), disarm(harness, 0)
    harness.research("PsiStormTech")
    victims = [harness.spawn("Marauder", 30, 30 + owner, owner=owner) for owner in (0, 1)]
    for y in (28, 32):
        templar = harness.spawn("HighTemplar", 23, y)
        assert harness.order(templar, "PSISTORM_PSISTORM", (30.0, 30.5)) == ActionResult.NOT_ENOUGH_ENERGY
        templar["energy"] = 75
        harness.order(templar, "PSISTORM_PSISTORM", (30.0, 30.5))
    harness.run(120)
    assert [victim["hp"] for victim in victims] == [45, 45]


def make_corridor():
    terrain = Terrain.flat("Corridor", 64)
    terrain.walkable[:, 28:36] = False
    terrain.walkable[29:32] = True
    return terrain


@pytest.mark.parametrize(("runner", "held"), [("Zergling", True), ("Ultralisk", False)])
def test_force_field_blocks_non_massive_units_for_15_seconds(runner, held):
    harness = SimHarness(make_corridor(), tick=2)
    disarm(harness), disarm(harness, 0)
    sentry = harness.spawn("Sentry", 24, 25)
    sentry["energy"] = 50
    harness.order(sentry, "FORCEFIELD_FORCEFIELD", (31.0, 30.5))
    runners = [harness.spawn(runner, 38 + index % 3, 29 + index // 3, owner=1) for index in range(9 if held else 1)]
    for unit in runners:
        harness.order(unit, 3674, (10.0, 30.5))
    loops = harness.wait_until(lambda: any(unit["x"] < 29 for unit in runners))
    assert (loops > 240) == held


def test_bile_lands_after_three_seconds_and_fungal_slows():
    harness = SimHarness()
    disarm(harness), disarm(harness, 0)
    ravager, infestor = harness.spawn("Ravager", 22, 30), harness.spawn("Infestor", 22, 33)
    depot, marine = harness.spawn("SupplyDepot", 30, 27, owner=1), harness.spawn("Marine", 30, 33, owner=1)
    harness.order(ravager, "EFFECT_CORROSIVEBILE", (30.0, 27.0))
    assert harness.wait_until(lambda: depot["hp"] == 340) == 48
    infestor["energy"] = 75
    harness.order(infestor, "FUNGALGROWTH_FUNGALGROWTH", (30.0, 33.0))
    harness.run(10)
    harness.order(marine, 3794, (50.0, 33.0))
    harness.run(60)
    assert marine["x"] - 30 == pytest.approx(60 * 2.25 / 16 / 4, abs=0.2)
    harness.run(20)
    assert marine["hp"] == pytest.approx(20)


def test_stim_costs_health_which_a_medivac_restores():
    harness = SimHarness()
    harness.research("Stimpack")
    marine = harness.spawn("Marine", 10, 30)
    harness.order(marine, 3675), harness.order(marine, 3794, (60.0, 30.0))
    harness.run(64)
    assert (marine["hp"], marine["x"]) == (35, pytest.approx(10 + 4 * 2.25 * 1.5, abs=0.1))
    harness.spawn("Medivac", 30, 30)
    harness.wait_until(lambda: marine["hp"] == 45, 200)


def test_bunker_passengers_attack_and_survive_its_destruction():
    harness = SimHarness()
    disarm(harness)
    bunker, marine = harness.spawn("Bunker", 30.5, 30.5), harness.spawn("Marine", 26, 30)
    harness.order(marine, "SMART", bunker)
    harness.wait_until(lambda: bunker["cargo_used"])
    roach = harness.spawn("Roach", 38, 30.5, owner=1)
    harness.wait_until(lambda: roach["hp"] < 145, 60)
    harness.kill(bunker)
    assert marine["hp"] == 45 and not marine["transport"]


def test_attack_move_destroys_a_blocking_depot():
    for lowered in (True, False):
        harness = SimHarness(make_corridor(), tick=2)
        depot = harness.spawn("SupplyDepot", 32, 30, owner=1)
        harness.spawn("SensorTower", 31.5, 31.5, owner=1)
        if lowered:
            harness.order(depot, "MORPH_SUPPLYDEPOT_LOWER")
            harness.run(30)
        roaches = [harness.spawn("Roach", 20, 28 + index) for index in range(4)]
        for roach in roaches:
            harness.order(roach, 3794 if lowered else 3674, (45.0, 30.0))
        harness.wait_until(lambda: all(roach["x"] > 38 for roach in roaches), 1200)  # noqa: B023
        assert (len(harness.get_units(owner=1)) == 2) == lowered


def test_army_travel_time_matches_path_length():
    harness = SimHarness.melee(tick=8)
    own_townhall, enemy_townhall = (harness.get_units("Hatchery", owner)[0] for owner in (0, 1))
    goal = float(enemy_townhall["x"]), float(enemy_townhall["y"] + 4)
    path_length = harness.games.send_request(
        RequestType.QUERY_PATH, x=own_townhall["x"], y=own_townhall["y"], to_x=goal[0], to_y=goal[1]
    )["value"]
    roaches = [harness.spawn("Roach", own_townhall["x"] + 4, own_townhall["y"] + 4) for _ in range(30)]
    for roach in roaches:
        roach["target_layers"] = 0  # attacking units are immovable, so separation would not apply
        harness.order(roach, 3794, goal)
    harness.run(int(path_length / 2.25 * 16 * 1.1))
    assert max(np.hypot(roach["x"] - goal[0], roach["y"] - goal[1]) for roach in roaches) < 10
    harness.run(100)
    positions = np.array([complex(roach["x"], roach["y"]) for roach in roaches])
    assert np.median(np.sort(np.abs(positions[:, None] - positions))[:, 1]) > 0.8


def test_defeat_and_stalemate_conditions():
    harness = SimHarness.melee(tick=8)
    harness.spawn("CreepTumorBurrowed", 30.5, 30.5, owner=1)
    harness.kill(harness.get_units("Hatchery", owner=1)[0])
    harness.run(130)
    assert harness.players["result"].tolist() == [GameResult.VICTORY, GameResult.DEFEAT]
    harness = SimHarness(load_map("Hollow"), races=(TERRAN, TERRAN), tick=8)
    for worker in harness.get_units("SCV") + harness.get_units("SCV", 1):
        harness.order(worker, 3665)
    harness.run(7000)
    assert (
        harness.players["result"].tolist() == [GameResult.TIE, GameResult.TIE] and 5760 <= harness.game["loop"] < 5900
    )
