import pytest
from s2clientprotocol import error_pb2, raw_pb2
from sc2.ids.ability_id import AbilityId

from tests.sim.server.support import SandboxClient, make_command, make_point


@pytest.fixture
def client():
    return SandboxClient()


def test_refusals_have_the_games_result_codes(client):
    barracks, worker, dead = client.spawn("BARRACKS", 40, 40), client.spawn("SCV", 45, 45), client.spawn("SCV", 9, 9)
    enemy = client.spawn("OVERLORD", 46, 46, owner=2)
    client.kill(dead)
    results = client.act(
        make_command([dead], "STOP"),
        make_command([enemy], "STOP"),
        make_command([barracks], "CANCEL_LAST"),
        make_command([barracks], "BARRACKSTRAIN_MARAUDER"),
        make_command([worker], "TERRANBUILD_SUPPLYDEPOT", (40, 40)),
        make_command([worker], "MOVE"),
        make_command([dead, worker], "MOVE", (50, 50)),
    )
    expected = "Error YouCantControlThatUnit Error NotSupported CantFindPlacementLocation Error Success"
    assert list(map(error_pb2.ActionResult.Name, results)) == expected.split()


def test_a_fogged_structure_is_attacked_by_its_snapshots_tag_only(client):
    marine, scout = client.spawn("MARINE", 20, 20), client.spawn("OVERLORD", 58, 58)
    live = client.spawn("SUPPLYDEPOT", 60, 60, owner=2)
    client.kill(scout)
    (snapshot,) = client.list_units("SUPPLYDEPOT")
    assert client.order(marine, "ATTACK", live) == error_pb2.NotSupported
    assert client.order(marine, "ATTACK", snapshot) == error_pb2.Success
    assert client.refresh(marine).orders[0].target_unit_tag == snapshot.tag
    client.order(marine, "ATTACK", (60, 60))
    assert client.refresh(marine).orders[0].HasField("target_world_space_pos")


def test_one_command_to_several_producers_trains_one_unit(client):
    barracks = [client.spawn("BARRACKS", x, 40) for x in (30, 40, 50)]
    assert client.act(make_command(barracks, "BARRACKSTRAIN_MARINE")) == [error_pb2.Success]
    assert sum(len(unit.orders) for unit in client.list_units("BARRACKS")) == 1


def test_the_next_observation_reports_the_exact_ability_and_the_units_that_took_it(client):
    marine, depot = client.spawn("MARINE", 40, 40), client.spawn("SUPPLYDEPOT", 30, 30)
    camera_move = {"action_raw": {"camera_move": {"center_world_space": make_point(12, 34)}}}
    client.act(make_command([depot, marine, marine], "MOVE", (50, 50)), make_command([depot], "STOP"), camera_move)
    response = client.observe()
    move, camera = (action.action_raw for action in response.actions)
    assert (move.unit_command.ability_id, move.unit_command.unit_tags) == (AbilityId.MOVE_MOVE.value, [marine.tag])
    assert camera.HasField("camera_move") and response.observation.raw_data.player.camera.y == 34
    assert not client.observe().actions


def test_a_build_that_is_blocked_later_is_reported_once_as_an_action_error(client):
    worker = client.spawn("SCV", 30, 40)
    client.order(worker, "TERRANBUILD_SUPPLYDEPOT", (40, 40))
    client.spawn("ZERGLINGBURROWED", 40, 40, owner=2)
    client.step(200)
    response = client.observe()
    errors = [(error.unit_tag, error.ability_id, error.result) for error in response.action_errors]
    assert errors == [(worker.tag, AbilityId.TERRANBUILD_SUPPLYDEPOT.value, error_pb2.CantBuildLocationInvalid)]
    assert all(unit.display_type != raw_pb2.Placeholder for unit in response.observation.raw_data.units)
    assert not client.observe().action_errors


def list_offered(client, unit, word):
    (entry,) = client(query={"abilities": [{"unit_tag": unit.tag}]}).query.abilities
    return [name for item in entry.abilities if word in (name := AbilityId(item.ability_id).name)]


@pytest.mark.parametrize(
    ("producer", "ability", "cancel"),
    [
        ("BARRACKS", "BARRACKSTRAIN_MARINE", "CANCEL_QUEUE5"),
        ("BARRACKS", "BUILD_TECHLAB", "CANCEL_BARRACKSADDON"),
        ("NEXUS", "NEXUSTRAIN_PROBE", "CANCEL_QUEUEPASIVE"),
        ("HATCHERY", "UPGRADETOLAIR_LAIR", "CANCEL_MORPHLAIR"),
        ("ROACH", "MORPHTORAVAGER_RAVAGER", "CANCEL_MORPHRAVAGER"),
    ],
)
def test_a_busy_producer_is_offered_its_own_cancel_and_refuses_another(client, producer, ability, cancel):
    client.cheat("tech_tree")
    unit = client.spawn(producer, 40, 40)
    assert not list_offered(client, unit, "CANCEL")
    client.order(unit, ability)
    client.step(8)
    assert list_offered(client, unit, "CANCEL") == [cancel]
    assert [client.order(unit, name) for name in ("CANCEL_MORPHHIVE", cancel)] == [
        error_pb2.NotSupported,
        error_pb2.Success,
    ]
    client.step(8)
    assert not client.refresh(unit).orders


def test_a_battlecruiser_has_its_own_movement_ids(client):
    battlecruiser = client.spawn("BATTLECRUISER", 40, 40)
    assert list_offered(client, battlecruiser, "PATROL") == ["PATROL_BATTLECRUISER"]
    client.order(battlecruiser, "MOVE", (50, 50))
    client.order(battlecruiser, "PATROL_BATTLECRUISER", (60, 50), queued=True)
    orders = [AbilityId(order.ability_id).name for order in client.refresh(battlecruiser).orders]
    assert orders == ["MOVE_BATTLECRUISER", "PATROL_BATTLECRUISER"]


@pytest.mark.parametrize(
    ("caster", "ability", "buff", "expected_count"),
    [("SENTRY", "GUARDIANSHIELD_GUARDIANSHIELD", 18, 1), ("MARINE", "EFFECT_STIM", 27, 2)],
)
def test_one_unit_of_a_group_casts_a_spell_and_all_stim(client, caster, ability, buff, expected_count):
    client.cheat("free", "tech_tree")
    client.act(make_command([client.spawn(caster, x, 40) for x in (20, 60)], ability))
    client.step(8)
    assert sum(buff in unit.buff_ids for unit in client.list_units(caster)) == expected_count


def test_toggling_autocast_makes_an_scv_repair(client):
    tank, worker = client.spawn("SIEGETANK", 40, 40), client.spawn("SCV", 42, 40)
    client(debug={"debug": [{"unit_value": {"unit_value": "Life", "value": 100, "unit_tag": tank.tag}}]})
    toggles = [{"ability_id": AbilityId.EFFECT_REPAIR.value, "unit_tags": [unit.tag]} for unit in (tank, worker)]
    results = client.act(*({"action_raw": {"toggle_autocast": toggle}} for toggle in toggles))
    client.step(100)
    assert results == [error_pb2.NotSupported, error_pb2.Success] and client.refresh(tank).health > 100


def test_the_cargo_panel_unloads_one_passenger_of_the_selected_transport(client):
    medivac = client.spawn("MEDIVAC", 40, 40)
    for name in ("MARINE", "MARAUDER"):
        client.order(medivac, "LOAD", client.spawn(name, 40, 40))
        client.step(16)
    first, second = client.refresh(medivac).passengers
    unloads = ({"action_ui": {"cargo_panel": {"unit_index": index}}} for index in (2, 1))
    results = client.act(make_command([medivac], "NULL_NULL"), *unloads)
    assert results == [error_pb2.Success, error_pb2.Error, error_pb2.Success]
    assert list(client.refresh(medivac).passengers) == [first] and client.refresh(second)


def test_every_nydus_structure_lists_the_networks_passengers(client):
    network, worm = client.spawn("NYDUSNETWORK", 30, 30), client.spawn("NYDUSCANAL", 60, 60)
    zergling = client.spawn("ZERGLING", 33, 30)
    client.order(zergling, "SMART", network)
    client.step(40)
    assert [[item.tag for item in client.refresh(unit).passengers] for unit in (network, worm)] == [[zergling.tag]] * 2
