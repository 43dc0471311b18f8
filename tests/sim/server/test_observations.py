import math

import pytest
from s2clientprotocol import raw_pb2
from sc2.ids.ability_id import AbilityId
from sc2.ids.buff_id import BuffId

from tests.sim.server.support import SandboxClient

pytestmark = pytest.mark.bounds_checked


@pytest.fixture
def client():
    return SandboxClient()


def list_order_names(unit):
    return [AbilityId(order.ability_id).name for order in unit.orders]


def test_a_structure_gets_a_new_snapshot_tag_on_each_return_to_the_fog(client):
    client.spawn("SUPPLYDEPOT", 60, 60, owner=2)
    live_tags, snapshot_tags = set(), set()
    for _ in range(2):
        scout = client.spawn("OVERLORD", 58, 58)
        live_tags |= {unit.tag for unit in client.list_units("SUPPLYDEPOT")}
        client.kill(scout)
        for _ in range(2):
            (snapshot,) = client.list_units("SUPPLYDEPOT")
            assert (snapshot.display_type, snapshot.cloak) == (raw_pb2.Snapshot, raw_pb2.CloakedUnknown)
            snapshot_tags.add(snapshot.tag)
    assert (len(live_tags), len(snapshot_tags - live_tags)) == (1, 2)


def test_an_order_names_a_fogged_mineral_field_by_its_snapshot_and_a_rally_by_no_unit():
    client = SandboxClient("Estuary")
    field = next(unit for unit in client.list_units("MINERALFIELD") if unit.display_type == raw_pb2.Snapshot)
    worker, townhall = client.list_units("SCV")[0], client.list_units("COMMANDCENTER")[0]
    client.order(worker, "HARVEST_GATHER", field)
    client.order(townhall, "RALLY_WORKERS", field)
    assert client.refresh(worker).orders[0].target_unit_tag == field.tag
    assert client.refresh(townhall).rally_targets[0].tag == 2**32
    scout = client.spawn("OVERLORD", field.pos.x, field.pos.y)
    assert client.refresh(worker).orders[0].target_unit_tag not in (0, field.tag)
    client.kill(scout)
    (snapshot,) = [unit for unit in client.list_units("MINERALFIELD") if unit.pos == field.pos]
    assert snapshot.display_type == raw_pb2.Snapshot and snapshot.tag != field.tag


def test_every_ordered_structure_has_a_placeholder_without_a_tag(client):
    worker = client.spawn("SCV", 40, 40)
    client.order(worker, "TERRANBUILD_SUPPLYDEPOT", (50.3, 39.7))
    client.order(worker, "TERRANBUILD_SUPPLYDEPOT", (56, 40), queued=True)
    placeholders = [(unit.display_type, unit.tag, unit.pos.x, unit.pos.y) for unit in client.list_units("SUPPLYDEPOT")]
    assert placeholders == [(raw_pb2.Placeholder, 0, 50, 40), (raw_pb2.Placeholder, 0, 56, 40)]


def test_training_shows_progress_and_a_morph_or_add_on_does_not(client):
    client.cheat("tech_tree")
    orders = {"BARRACKS": "BUILD_REACTOR", "COMMANDCENTER": "UPGRADETOORBITAL_ORBITALCOMMAND"}
    orders |= {"ROACH": "MORPHTORAVAGER_RAVAGER", "FACTORY": "FACTORYTRAIN_HELLION"}
    units = [client.spawn(name, 20 + 12 * index, 40) for index, name in enumerate(orders)]
    for unit, ability in zip(units, orders.values(), strict=True):
        client.order(unit, ability)
    client.step(120)
    assert [client.refresh(unit).orders[0].progress for unit in units] == [0, 0, 0, 0.25]


def test_burrowing_is_not_a_cloak_and_an_undetected_enemy_shows_only_its_position(client):
    assert client.spawn("ZERGLINGBURROWED", 40, 40).cloak == raw_pb2.NotCloaked
    assert client.spawn("ZERGLINGBURROWED", 41, 40, owner=2) is None
    hidden = client.spawn("OBSERVER", 41, 41, owner=2)
    assert (hidden.display_type, hidden.cloak) == (raw_pb2.Hidden, raw_pb2.Cloaked)
    assert not any(hidden.HasField(name) for name in ("owner", "health", "build_progress", "facing", "energy"))


def test_the_armor_level_is_the_armor_that_upgrades_add(client):
    client.cheat("upgrade", "upgrade", "upgrade")
    ultralisk = client.spawn("ULTRALISK", 40, 40)
    assert (ultralisk.armor_upgrade_level, ultralisk.attack_upgrade_level) == (5, 3)


def test_an_inject_and_a_timed_life_count_down(client):
    hatchery, queen, mule = client.spawn("HATCHERY", 40, 40), client.spawn("QUEEN", 44, 40), client.spawn("MULE", 9, 9)
    client.order(queen, "EFFECT_INJECTLARVA", hatchery)
    client.step(40)
    before = client.refresh(hatchery)
    client.step(100)
    hatchery, mule = client.refresh(hatchery), client.refresh(mule)
    assert BuffId.QUEENSPAWNLARVATIMER.value in hatchery.buff_ids
    assert before.buff_duration_remain - hatchery.buff_duration_remain == 100
    assert mule.buff_duration_max - mule.buff_duration_remain == 140


def test_a_unit_keeps_its_facing_when_it_stops(client):
    marine = client.spawn("MARINE", 40, 40)
    client.order(marine, "MOVE", (40, 44))
    for _ in range(20):
        client.step(4)
        marine = client.refresh(marine)
    assert not marine.orders and marine.facing == pytest.approx(math.pi / 2, abs=0.01)


def test_an_enemy_that_executes_an_order_is_active_but_shows_no_order(client):
    client.spawn("OVERLORD", 40, 40)
    enemy = client.spawn("SCV", 41, 41, owner=2)
    client.cheat("control_enemy")
    client.order(enemy, "MOVE", (50, 50))
    assert not enemy.is_active and client.refresh(enemy).is_active and not client.refresh(enemy).orders


def test_a_drone_that_becomes_a_structure_dies_when_the_structure_is_finished(client):
    drone = client.spawn("DRONE", 40, 40)
    client.order(drone, "ZERGBUILD_HATCHERY", (42.5, 42.5))
    deaths = []
    for _ in range(20):
        client.step(100)
        raw = client.observe().observation.raw_data
        deaths += [(tag, raw.units[0].build_progress) for tag in raw.event.dead_units]
    assert deaths == [(drone.tag, 1)]


def test_a_sieged_tank_shows_its_siege_order_a_turret_its_attack_and_a_lowering_depot_none(client):
    tank, turret = client.spawn("SIEGETANKSIEGED", 20, 20), client.spawn("MISSILETURRET", 40, 40)
    depot, enemy = client.spawn("SUPPLYDEPOT", 30, 30), client.spawn("OVERLORD", 42, 42, owner=2)
    client.step(16)
    client.order(depot, "MORPH_SUPPLYDEPOT_LOWER")
    tank, turret, depot = map(client.refresh, (tank, turret, depot))
    assert list(map(list_order_names, (tank, turret, depot))) == [["SIEGEMODE_SIEGEMODE"], ["ATTACK_ATTACK"], []]
    assert turret.orders[0].target_unit_tag == enemy.tag


def test_an_enemy_hallucination_is_flagged_only_while_detected(client):
    client.cheat("free", "control_enemy")
    client.spawn("OVERLORD", 40, 40)
    client.order(client.spawn("SENTRY", 42, 42, owner=2), "HALLUCINATION_ZEALOT")
    client.step(8)
    assert {unit.is_hallucination for unit in client.list_units("ZEALOT")} == {False}
    client.spawn("OVERSEER", 40, 40)
    assert {unit.is_hallucination for unit in client.list_units("ZEALOT")} == {True}


def test_a_shade_is_listed_with_its_remaining_life(client):
    client.order(client.spawn("ADEPT", 40, 40), "ADEPTPHASESHIFT_ADEPTPHASESHIFT", (60, 40))
    client.step(40)
    (shade,) = client.list_units("ADEPTPHASESHIFT")
    assert 110 <= shade.buff_duration_remain <= 130


def test_a_grenade_is_a_neutral_unit_and_a_phasing_prism_a_power_source(client):
    prism = client.spawn("WARPPRISMPHASING", 20, 20)
    client.order(client.spawn("REAPER", 40, 40), "KD8CHARGE_KD8CHARGE", (43, 40))
    client.step(12)
    assert [unit.alliance for unit in client.list_units("KD8CHARGE")] == [raw_pb2.Neutral]
    (source,) = client.observe().observation.raw_data.player.power_sources
    assert (source.tag, source.radius) == (prism.tag, 3.75)


def test_the_score_has_the_cost_of_losses_and_kills_by_category(client):
    for name, x, owner in (("SIEGETANKSIEGED", 40, 1), ("DRONE", 47, 2), ("BANELING", 48, 2)):
        client.spawn(name, x, 40, owner)
    client.step(200)
    details = client.observe().observation.score.score_details
    assert (details.killed_minerals.economy, details.killed_minerals.army, details.killed_vespene.army) == (50, 50, 25)
    assert details.lost_minerals.army == 0


def test_an_enemy_shade_is_visible(client):
    client.cheat("control_enemy")
    client.spawn("OVERLORD", 40, 40)
    client.order(client.spawn("ADEPT", 40, 40, owner=2), "ADEPTPHASESHIFT_ADEPTPHASESHIFT", (45, 40))
    client.step(8)
    assert [unit.display_type for unit in client.list_units("ADEPTPHASESHIFT")] == [raw_pb2.Visible]
