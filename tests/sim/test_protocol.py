import asyncio
import time

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from s2clientprotocol import error_pb2, raw_pb2
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.gamedata.terrain import read_image
from maps.catalog import load_map
from sim.server.session import GameSession
from sim.server.websocket import Server, get_server_url
from tests.support import ProtocolClient


def test_status_transitions_match_the_real_game():
    client, players = ProtocolClient(), [{"type": "Participant"}, {"type": "Computer", "race": "Zerg"}]
    assert client(ping={}, id=7).id == 7
    assert client(observation={}).error
    assert client(create_game={"player_setup": players}).status == api.init_game
    assert client(join_game={"race": "Zerg"}).status == api.in_game
    assert client(step={"count": 50}).step.simulation_loop == 50
    client(debug={"debug": [{"end_game": {"end_result": "DeclareVictory"}}]})
    last = client(observation={})
    assert (last.status, [item.result for item in last.observation.player_result]) == (
        api.ended,
        [api.Victory, api.Defeat],
    )
    assert client(step={}).error == ["Game has already ended"]
    assert client(restart_game={}).status == api.in_game
    assert client.observe().observation.game_loop == 0
    assert [client(leave_game={}).status, client(quit={}).status] == [api.launched, api.quit]


def test_first_observation_matches_captures():
    client = ProtocolClient().start("Terran")
    observation, info = client.observe().observation, client(game_info={}).game_info
    common, townhall = observation.player_common, client.get_units("CommandCenter")[0]
    assert (common.minerals, common.food_used, common.food_cap, observation.score.score) == (50, 12, 15, 1050)
    assert (townhall.radius, townhall.ideal_harvesters, townhall.assigned_harvesters) == (2.75, 16, 12)
    assert {unit.orders[0].ability_id for unit in client.get_units("SCV")} == {295}
    fogged = [unit for unit in client.get_units(alliance=3) if unit.display_type == raw_pb2.Snapshot]
    assert len(fogged) == len(load_map("Estuary").neutrals) - 10 and not any(unit.mineral_contents for unit in fogged)
    assert not client.get_units(alliance=4) and not info.player_info[1].HasField("race_actual")
    (enemy,), pathing = info.start_raw.start_locations, read_image(info.start_raw.pathing_grid)
    assert not pathing[int(townhall.pos.y), int(townhall.pos.x)] and pathing[int(enemy.y), int(enemy.x)]
    assert not read_image(ProtocolClient().start("Terran", "Zerg").observe().observation.raw_data.map_state.creep).any()


def test_an_egg_keeps_its_larvas_tag_and_shows_its_progress():
    client = ProtocolClient().start()
    larvae = client.get_units("Larva")
    assert [client.command(larva, 1342) for larva in larvae[:2]] == [error_pb2.Success, error_pb2.NotEnoughMinerals]
    client(step={"count": 136})
    (egg,) = client.get_units("Egg")
    assert (egg.tag, egg.orders[0].ability_id, egg.orders[0].progress) == (larvae[0].tag, 1342, 0.5)
    client(step={"count": 136})
    assert egg.tag in client.observe().observation.raw_data.event.dead_units


def test_half_supply_rounds_down_and_generic_orders_are_reported_as_specific():
    client = ProtocolClient().start()
    client.create(105, 40, 40)
    (zergling,) = client.get_units("Zergling")
    assert client.observe().observation.player_common.food_used == 12
    client.command(zergling, 3674, target_world_space_pos={"x": 70, "y": 70})
    assert client.get_units("Zergling")[0].orders[0].ability_id == 23
    client.create(96, 30, 30)
    client(debug={"debug": [{"game_state": "all_resources"}]})
    assert client.command(zergling, 4121) == error_pb2.Success
    assert client.get_units("BanelingCocoon")[0].orders[0].ability_id == 4121


def test_a_structure_out_of_sight_is_a_snapshot_with_another_tag():
    client = ProtocolClient().start()
    enemy = client(game_info={}).game_info.start_raw.start_locations[0]
    client.create(129, enemy.x, enemy.y)
    live = client.get_units("CommandCenter", alliance=4)[0]
    assert live.health == 1500 and not any(unit.orders for unit in client.get_units(alliance=4))
    client(debug={"debug": [{"kill_unit": {"tag": [client.get_units("Overseer")[0].tag]}}]})
    (snapshot,) = client.get_units(alliance=4)
    assert (snapshot.display_type, snapshot.health) == (raw_pb2.Snapshot, 0) and snapshot.tag != live.tag
    assert (
        client.command(client.get_units("Drone")[0], 3674, target_unit_tag=live.tag) == error_pb2.MustTargetVisibleUnit
    )


def test_placement_pathing_and_ability_queries():
    client = ProtocolClient().start()
    townhall, larva = client.get_units("Hatchery")[0].pos, client.get_units("Larva")[0]
    enemy = client(game_info={}).game_info.start_raw.start_locations[0]
    townhall_position = {"x": townhall.x, "y": townhall.y}
    inward = 5 if enemy.x > townhall.x else -5
    positions = [
        townhall_position,
        {"x": townhall.x + inward, "y": townhall.y + inward},
        {"x": enemy.x - inward, "y": enemy.y - inward},
    ]
    response = client(
        query={
            "placements": [{"ability_id": 1155, "target_pos": position} for position in positions],
            "pathing": [{"start_pos": townhall_position, "end_pos": end} for end in (positions[2], {"x": 1, "y": 1})],
            "abilities": [{"unit_tag": larva.tag}],
            "ignore_resource_requirements": True,
        }
    ).query
    expected = [error_pb2.CantBuildLocationInvalid, error_pb2.Success, error_pb2.CantBuildTooFarFromCreepSource]
    assert [item.result for item in response.placements] == expected
    assert 110 < response.pathing[0].distance < 170 and response.pathing[1].distance == 0
    assert {item.ability_id for item in response.abilities[0].abilities} == {1342, 1344}


def test_unmodelled_features_return_errors():
    client = ProtocolClient().start()
    assert client.command(client.get_units("Drone")[0], 1161) == error_pb2.NotSupported
    assert "does not model" in client.create(10, 40, 40).error[0]
    assert client(save_replay={}).error and client(ping={}).status == api.in_game


def test_realtime_game_follows_wall_clock():
    client, start_time = ProtocolClient().start(realtime=True), time.monotonic()
    assert client(observation={"game_loop": 8}).observation.observation.game_loop >= 8
    assert time.monotonic() - start_time > 0.25 and client(step={}).error


floats = st.floats(width=32) | st.floats(0, 150, width=32)
points = st.fixed_dictionaries({"x": floats, "y": floats})
tags = st.integers(0, 2**64 - 1) | st.integers(100, 140).map(lambda slot: 2**32 + 2048 + slot)
ids = st.integers(0, 4200) | st.sampled_from([1, 16, 23, 1152, 1155, 1342, 3674])
targets = (
    st.just({})
    | points.map(lambda point: {"target_world_space_pos": point})
    | tags.map(lambda tag: {"target_unit_tag": tag})
)
commands = st.builds(
    lambda ability_id, units, target: {"ability_id": ability_id, "unit_tags": units, **target},
    ids,
    st.lists(tags, max_size=3),
    targets,
)
creations = st.fixed_dictionaries(
    {"unit_type": st.integers(0, 200), "owner": st.integers(-1, 3), "pos": points, "quantity": st.integers(0, 3)}
)
malformed_requests = st.one_of(
    st.binary(max_size=30),
    st.sampled_from([field.name for field in api.Request.DESCRIPTOR.oneofs[0].fields if field.name != "quit"]).map(
        lambda name: {name: {}}
    ),
    commands.map(lambda command: {"action": {"actions": [{"action_raw": {"unit_command": command}}]}}),
    st.builds(
        lambda start, end, ability_id: {
            "query": {
                "pathing": [{"start_pos": start, "end_pos": end}],
                "placements": [{"ability_id": ability_id, "target_pos": start}],
            }
        },
        points,
        points,
        ids,
    ),
    creations.map(lambda unit: {"debug": {"debug": [{"create_unit": unit}]}}),
    st.builds(
        lambda tag, value: {
            "debug": {"debug": [{"unit_value": {"unit_tag": tag, "value": value}}, {"kill_unit": {"tag": [tag]}}]}
        },
        tags,
        floats,
    ),
    st.just({"step": {"count": 30}}),
    st.just({"observation": {}}),
)


@pytest.mark.bounds_checked
@settings(max_examples=60)
@given(st.lists(malformed_requests, min_size=10, max_size=40))
def test_every_malformed_request_gets_a_response(requests):
    client = ProtocolClient().start()
    for request in requests:
        assert (client.send(request) if isinstance(request, bytes) else client(**request)).HasField("status")


def test_websocket_accepts_text_frames_and_rejects_foreign_origins():
    async def send_ping():
        async with (
            Server(lambda setup: GameSession(load_map("Hollow"), setup)).serve() as port,
            aiohttp.ClientSession() as session,
        ):
            with pytest.raises(aiohttp.WSServerHandshakeError):
                await session.ws_connect(get_server_url(port), origin="https://example.org")
            async with session.ws_connect(get_server_url(port)) as socket:
                await socket.send_frame(api.Request(ping={}, id=255).SerializeToString(), aiohttp.WSMsgType.TEXT)
                return api.Response.FromString(await socket.receive_bytes())

    assert asyncio.run(send_ping()).ping.base_build >= 82457


def test_a_storm_needs_its_research_its_energy_and_a_point():
    def can_storm():
        abilities = client(query={"abilities": [{"unit_tag": templar.tag}]}).query.abilities[0].abilities
        return any(item.ability_id == 1036 and item.requires_point for item in abilities)

    def set_energy(value):
        client(debug={"debug": [{"unit_value": {"unit_value": "Energy", "value": value, "unit_tag": templar.tag}}]})

    client = ProtocolClient().start("Protoss")
    client.create(75, 40, 40)
    (templar,) = client.get_units("HighTemplar")
    set_energy(200)
    assert not can_storm()
    client(debug={"debug": [{"game_state": "upgrade"}]})
    assert can_storm() and client.command(templar, 1036) != error_pb2.Success
    set_energy(10)
    assert not can_storm()
