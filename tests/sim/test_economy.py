import pytest

from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY
from broodmind_core.gamedata.tables import ABILITY_ROWS, PROTOSS, TERRAN, UNIT_TYPE, UNIT_TYPE_NAMES
from sim.calibration.measurements import measure_mining_rate
from sim.engine.grid import get_cell_index
from sim.engine.results import ActionResult
from tests.support import CAPTURES, SimHarness, get_type_name, needs_shared, read_shared_rows

CHANGED_SINCE_REPLAYS = {"Ravager"}  # 5.0.14 lengthened it


def order_production(harness, name):
    """Order a Zerg unit or structure, with tech and supply requirements disabled."""
    harness.game["cheats"]["no_tech"] = harness.game["cheats"]["no_supply"] = True
    index, townhall = CREATION_ABILITY[UNIT_TYPE[name]], harness.get_units("Hatchery")[0]
    producer_name = UNIT_TYPE_NAMES[ABILITIES[index].producer]
    producer = (
        harness.get_units(producer_name) or [harness.spawn(producer_name, townhall["x"] + 5, townhall["y"] + 5)]
    )[0]
    target = harness.game["units"][townhall["geysers"][0]] if name == "Extractor" else None
    if producer_name == "Drone" and name != "Extractor":
        target = harness.find_build_position(name, townhall)
    assert harness.order(producer, ABILITY_ROWS[index]["name"], target) == ActionResult.SUCCESS


@needs_shared
@pytest.mark.parametrize("tick", [1, 8])
def test_build_times_match_replays(tick):
    for row in read_shared_rows("replays/constants.csv"):
        if row["quantity"] == "build_time" and (name := row["subject"]) not in CHANGED_SINCE_REPLAYS:
            harness = SimHarness.melee(tick=tick)
            before = harness.count_units(name)
            order_production(harness, name)
            if ABILITIES[CREATION_ABILITY[UNIT_TYPE[name]]].producer == UNIT_TYPE["Drone"]:
                harness.wait_until(lambda: len(harness.get_units(name)) > before)  # noqa: B023
            harness.run(int(row["min"]) - 2)
            assert 1 <= harness.wait_until(lambda: harness.count_units(name) > before) <= 2, name  # noqa: B023


def test_larvae_spawn_every_240_loops_up_to_three():
    harness = SimHarness.melee()
    harness.run(1000)
    assert harness.count_units("Larva") == 3
    for _ in range(2):
        order_production(harness, "Drone")
    assert [harness.wait_until(lambda: harness.count_units("Larva") == count) for count in (2, 3)] == [240, 240]  # noqa: B023


def test_injects_queue_and_hatch_641_loops_apart():
    harness = SimHarness.melee()
    townhall = harness.get_units("Hatchery")[0]
    queen = harness.spawn("Queen", townhall["x"], townhall["y"] + 3.4)
    queen["energy"] = 50
    for queued in (False, True):
        harness.order(queen, "EFFECT_INJECTLARVA", townhall, queued)
    harness.wait_until(lambda: harness.count_units("Larva") == 6)
    assert harness.wait_until(lambda: harness.count_units("Larva") == 9) == 641


@needs_shared
def test_mining_rate_is_within_5_percent_of_replays():
    for row in read_shared_rows("replays/mining.csv"):
        if row["controller"] == "other" and row["bases"] == "1" and int(row["drones_per_base"]) >= 12:
            assert measure_mining_rate(int(row["drones_per_base"]), CAPTURES[::3]) == pytest.approx(
                float(row["median"]), rel=0.05
            )


def test_three_drones_harvest_160_gas_per_minute():
    harness = SimHarness.melee(tick=8)
    geyser = harness.game["units"][harness.get_units("Hatchery")[0]["geysers"][0]]
    extractor = harness.spawn("Extractor", geyser["x"], geyser["y"])
    for drone in harness.get_units("Drone")[:3]:
        harness.order(drone, 3666, extractor)
    harness.run(300)
    before = harness.players["collected_gas"][0]
    harness.run(4 * 1344)
    assert (harness.players["collected_gas"][0] - before) / 4 == pytest.approx(160, rel=0.07)


def test_cancelling_a_structure_refunds_75_percent_and_the_drone():
    harness = SimHarness.melee()
    order_production(harness, "SpawningPool")
    harness.wait_until(lambda: harness.get_units("SpawningPool"))
    assert harness.count_units("Drone") == 11
    harness.order(harness.get_units("SpawningPool")[0], 3659)
    harness.run(1)
    assert (harness.count_units("Drone"), harness.players["spent_minerals"][0]) == (12, 50)


def test_commands_fail_without_resources_supply_or_tech():
    harness = SimHarness.melee(rich=False)
    larvae = harness.get_units("Larva")
    assert harness.order(larvae[0], "LARVATRAIN_ZERGLING") == ActionResult.TECH_MISSING
    assert harness.order(larvae[0], "LARVATRAIN_OVERLORD") == ActionResult.NOT_ENOUGH_MINERALS
    harness.players["minerals"] = 500
    assert [harness.order(larva, "LARVATRAIN_DRONE") for larva in larvae] == [
        ActionResult.SUCCESS,
        ActionResult.SUCCESS,
        ActionResult.NOT_ENOUGH_SUPPLY,
    ]


def test_a_tumor_spreads_creep_once_and_its_creep_recedes():
    harness = SimHarness()
    harness.spawn("Hatchery", 12.5, 32.5)
    queen = harness.spawn("Queen", 18, 32)
    harness.run(3000)
    assert harness.order(queen, 3691, (24.5, 32.5)) == ActionResult.SUCCESS
    harness.run(2500)
    tumor = harness.get_units("CreepTumorBurrowed")[0]
    assert harness.game["creep"][get_cell_index(33, 32)]
    assert [harness.order(tumor, 3691, (31.5, y)) for y in (32.5, 34.5)] == [
        ActionResult.SUCCESS,
        ActionResult.NOT_SUPPORTED,
    ]
    harness.run(2)
    for creep_tumor in harness.get_units("CreepTumor") + [tumor]:
        harness.kill(creep_tumor)
    harness.run(1200)
    assert not harness.game["creep"][get_cell_index(33, 32)]


def test_terran_construction_pauses_without_an_scv():
    harness = SimHarness.melee(TERRAN)
    builder, other = harness.get_units("SCV")[:2]
    harness.order(
        builder,
        "TERRANBUILD_SUPPLYDEPOT",
        harness.find_build_position("SupplyDepot", harness.get_units("CommandCenter")[0]),
    )
    harness.wait_until(lambda: harness.get_units("SupplyDepot"))
    harness.kill(builder)
    harness.run(700)
    assert harness.count_units("SupplyDepot") == 0
    harness.order(other, "SMART", harness.get_units("SupplyDepot")[0])
    harness.wait_until(lambda: harness.count_units("SupplyDepot"), 700)


def test_reactor_doubles_production_and_detaches_on_lift():
    harness = SimHarness()
    harness.game["cheats"]["free"] = harness.game["cheats"]["no_supply"] = True
    barracks = harness.spawn("Barracks", 20.5, 20.5)
    assert harness.order(barracks, "BARRACKSTRAIN_MARAUDER") == ActionResult.TECH_MISSING
    harness.order(barracks, 3683)
    harness.run(802)
    for _ in range(2):
        harness.order(barracks, "BARRACKSTRAIN_MARINE")
    assert harness.wait_until(lambda: harness.count_units("Marine") == 2) == 400
    harness.order(barracks, 3679)
    harness.run(40)
    assert (get_type_name(barracks), harness.count_units("Reactor")) == ("BarracksFlying", 1)
    harness.order(barracks, 3678, (20.5, 20.5))
    harness.run(60)
    assert harness.count_units("BarracksReactor") == 1


def test_a_mule_mines_about_225_and_expires():
    harness = SimHarness.melee(TERRAN, tick=8)
    townhall = harness.get_units("CommandCenter")[0]
    for scv in harness.get_units("SCV"):
        harness.kill(scv)
    harness.game["cheats"]["no_tech"] = True
    harness.order(townhall, "UPGRADETOORBITAL_ORBITALCOMMAND")
    harness.run(562)
    assert (
        harness.order(townhall, "CALLDOWNMULE_CALLDOWNMULE", harness.game["units"][townhall["next_mineral_field"]])
        == ActionResult.SUCCESS
    )
    harness.run(1500)
    assert 200 <= harness.players["collected_minerals"][0] <= 225
    assert not harness.get_units("MULE")


def test_chrono_boost_speeds_training_by_half():
    harness = SimHarness.melee(PROTOSS)
    nexus = harness.get_units("Nexus")[0]
    harness.order(nexus, "EFFECT_CHRONOBOOSTENERGYCOST", nexus)
    harness.run(4)
    harness.order(nexus, "NEXUSTRAIN_PROBE")
    assert harness.wait_until(lambda: harness.count_units("Probe") == 13) == pytest.approx(272 / 1.5, abs=1)


def test_gateways_need_power_and_become_warp_gates():
    harness = SimHarness()
    harness.game["cheats"]["free"] = harness.game["cheats"]["no_supply"] = True
    gateway = harness.spawn("Gateway", 20.5, 20.5)
    assert harness.order(gateway, "GATEWAYTRAIN_ZEALOT") != ActionResult.SUCCESS
    harness.spawn("Pylon", 24, 20)
    harness.research("WarpGateResearch")
    harness.run(220)
    results = [harness.order(gateway, "WARPGATETRAIN_ZEALOT", (x, 24.0)) for x in (50.0, 25.0, 26.0)]
    assert results == [ActionResult.NO_POWER, ActionResult.SUCCESS, ActionResult.NOT_ENOUGH_CHARGES]
    assert harness.wait_until(lambda: harness.count_units("Zealot")) == 80
