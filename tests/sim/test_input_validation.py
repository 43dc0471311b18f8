"""Invalid input is rejected before it reaches unchecked code, and no valid input indexes outside an array."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from s2clientprotocol import error_pb2

from broodmind_core.gamedata.abilities import ABILITY_COUNT, ATTACK
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.tables import UNIT_TYPE, UNIT_TYPE_COUNT, UPGRADE_COUNT
from broodmind_core.gamedata.terrain import NeutralUnit
from maps.catalog import load_map
from maps.terrain import Terrain
from sim.engine.results import ActionResult
from sim.engine.state import GRID_SIZE, MAX_EFFECTS, MAX_MISSILES, MAX_QUEUED_ORDERS, MAX_SNAPSHOTS, MAX_UNITS, NEUTRAL
from sim.games import GameBatch, PlayerConfig, make_requests
from sim.requests import RequestType
from sim.server.connection import MAX_REQUEST_ITEMS
from sim.validation import MAX_NEUTRAL_UNITS
from tests.support import FLAT_TERRAIN, ProtocolClient, SimHarness, raises_user_error

pytestmark = pytest.mark.bounds_checked
MINERAL_FIELD = NeutralUnit(UNIT_TYPE["MineralField"], 30, 30.5, 900)


def make_borderless_terrain(size):
    """A map whose playable area is the whole grid."""
    terrain = Terrain.flat("Borderless", size)
    return Terrain(*dataclasses.astuple(terrain)[:4], (0, 0, size, size))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"neutrals": (MINERAL_FIELD,) * 2100}, "number of neutral units is 2100"),
        ({"neutrals": (NeutralUnit(UNIT_TYPE_COUNT, 30, 30),)}, "type index"),
        ({"neutrals": (NeutralUnit(UNIT_TYPE["Marine"], 30, 30),)}, "player's unit type"),
        ({"neutrals": (NeutralUnit(MINERAL_FIELD[0], math.nan, 30),)}, "x of a neutral unit is nan"),
        ({"neutrals": (NeutralUnit(MINERAL_FIELD[0], 30, 1e9),)}, "y of a neutral unit"),
        ({"neutrals": (NeutralUnit(*MINERAL_FIELD[:3], -1),)}, "resource amount"),
        ({"start_locations": ((10, 10), (500, 10))}, "x of a start location is 500"),
        ({"start_locations": tuple((10 + index, 10) for index in range(10))}, "number of start locations"),
        ({"area": (2, 2, 70, 62)}, "maximum x is 70"),
        ({"area": (2, 40, 62, 10)}, "maximum y is 10"),
        ({"height": np.zeros((8, 8), np.uint8)}, "one 2D shape"),
        (dict.fromkeys(("walkable", "buildable", "height"), np.ones((300, 64), np.uint8)), "size in y is 300"),
    ],
)
def test_invalid_terrain_is_rejected(changes, message):
    with raises_user_error(message):
        SimHarness(dataclasses.replace(FLAT_TERRAIN, **changes))


def test_melee_game_needs_two_start_locations():
    for starts in ((), ((10, 10),), ((10, 10), (10, 10))):
        with raises_user_error("2 distinct start locations"):
            SimHarness(dataclasses.replace(FLAT_TERRAIN, start_locations=starts), races=(1, 2))


def test_game_runs_with_the_maximum_number_of_neutral_units():
    terrain = load_map("Hollow")
    extra = (MINERAL_FIELD,) * (MAX_NEUTRAL_UNITS - len(terrain.neutrals))
    harness = SimHarness(dataclasses.replace(terrain, neutrals=terrain.neutrals + extra), races=(1, 2), tick=8)
    harness.run(400)
    assert harness.game["first_player_slot"] == MAX_NEUTRAL_UNITS + 1
    assert (harness.players["collected_minerals"] > 0).all()


@pytest.mark.parametrize(
    ("index", "seed", "tick", "message"),
    [
        (2, 0, 8, "game index is 2"),
        (-1, 0, 8, "game index is -1"),
        (0, -1, 8, "seed is -1"),
        (0, 1.5, 8, "seed is 1.5"),
        (0, 0, 0, "tick is 0"),
        (0, 0, 2**40, "tick is"),
    ],
)
def test_invalid_game_parameters_are_rejected(index, seed, tick, message):
    with raises_user_error(message):
        GameBatch(2).clear(index, FLAT_TERRAIN, seed, tick)


def test_invalid_player_config_is_rejected():
    with raises_user_error("race is 4"):
        PlayerConfig(race=4)
    with raises_user_error("randomization is nan"):
        PlayerConfig.policy("classic", math.nan)
    with raises_user_error("handicap is -1"):
        PlayerConfig.policy("classic", 0, -1)


@pytest.mark.parametrize(
    ("request_type", "fields", "message"),
    [
        (99, {}, "unknown request type"),
        (RequestType.ADVANCE, {"match": 1}, "game index"),
        (RequestType.NONE, {"match": -1}, "game index"),
        (RequestType.OBSERVE, {"owner": NEUTRAL}, "owner"),
        (RequestType.DECIDE, {}, "not been started"),
        (RequestType.SPAWN, {"argument": UNIT_TYPE["Marine"], "owner": NEUTRAL}, "owner"),
        (RequestType.SPAWN, {"argument": UNIT_TYPE["MineralField"]}, "owner"),
        (RequestType.SPAWN, {"argument": UNIT_TYPE["Marine"], "x": math.nan}, "position"),
        (RequestType.SPAWN, {"argument": UNIT_TYPE_COUNT}, "unit type index"),
        (RequestType.QUERY_PLACEMENT, {"argument": -1}, "unit type index"),
        (RequestType.COMMAND, {"argument": ABILITY_COUNT}, "ability index"),
        (RequestType.COMMAND, {"argument": ATTACK, "target_type": 7}, "target type"),
        (RequestType.COMMAND, {"argument": ATTACK, "target_type": TargetType.POINT, "y": math.inf}, "position"),
        (RequestType.UPGRADE, {"argument": UPGRADE_COUNT}, "upgrade index"),
    ],
)
def test_batch_with_an_invalid_request_is_not_processed(request_type, fields, message):
    harness = SimHarness()
    batch = np.concatenate(
        [
            make_requests(1, request_type=RequestType.ADVANCE, argument=5),
            make_requests(1, request_type=request_type, **fields),
        ]
    )
    with pytest.raises(ValueError, match=f"Request 1 has .*{message}"):
        harness.games.process_requests(batch)
    assert harness.game["loop"] == 0


def test_uninitialized_game_cannot_advance():
    with pytest.raises(ValueError, match="not been started"):
        GameBatch(1).send_request(RequestType.ADVANCE, argument=1)


def test_action_index_out_of_range_has_no_effect():
    harness = SimHarness(load_map("Hollow"), players=(PlayerConfig.policy("full"), PlayerConfig()))
    for action in (-1, 10_000, 2**31 - 1, -(2**31)):
        harness.games.send_request(RequestType.DECIDE, argument=action)
    assert harness.players["spent_minerals"][0] == 0


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([16, GRID_SIZE]))
def test_random_requests_at_the_map_edge_keep_units_in_the_grid(seed, size):
    rng = np.random.default_rng(seed)
    harness = SimHarness(make_borderless_terrain(size), tick=4, seed=seed)
    count = 2500
    for cheat in ("free", "no_tech", "no_supply"):
        harness.game["cheats"][cheat] = True
    coordinates = [0, 1, 2.5, 4, size - 4, size - 2.5, size - 1, size, -1e30, 1e30, math.nan, math.inf]
    batch = make_requests(count, owner=rng.integers(-1, 4, count), target_type=rng.integers(0, 5, count))
    batch["request_type"] = rng.choice(
        [*RequestType, *[RequestType.COMMAND, RequestType.COMMAND, RequestType.SPAWN] * 8, 99], count
    )
    batch["argument"], batch["queued"] = rng.integers(-2, ABILITY_COUNT + 2, count), rng.integers(0, 2, count)
    batch["argument"][batch["request_type"] == RequestType.ADVANCE] %= 40
    for name in ("x", "y", "to_x", "to_y"):
        batch[name] = rng.choice(coordinates, count)
    processed_count = 0
    for request in np.split(batch, count):
        units = harness.game["units"][: harness.game["slots_used"]]
        request["unit"], request["target"] = rng.choice([*units["handle"], -1, 2**31 - 1], 2)
        try:
            harness.games.process_requests(request)
            processed_count += 1
        except ValueError as error:
            assert str(error).startswith("Request 0 has")
    units = units[units["hp"] > 0]
    assert processed_count > 200 and len(units) > 5
    assert all(((units[axis] >= 0) & (units[axis] < GRID_SIZE)).all() for axis in "xy")


@pytest.mark.parametrize("edge", [1.5, GRID_SIZE - 1.5])
def test_crowd_moves_along_the_edge_of_the_grid(edge):
    harness = SimHarness(make_borderless_terrain(GRID_SIZE), tick=2)
    zerglings = [harness.spawn("Zergling", 20 + 0.2 * index, edge) for index in range(20)]
    for zergling in zerglings:
        harness.order(zergling, "SMART", (60.0, edge))
    harness.run(400)
    assert min(zergling["x"] for zergling in zerglings) > 50


def test_full_order_queue_rejects_further_orders():
    harness = SimHarness()
    marine = harness.spawn("Marine", 10, 10)
    results = [
        harness.order(marine, "SMART", (20.0 + index, 20.0), queued=True) for index in range(MAX_QUEUED_ORDERS + 2)
    ]
    assert results == [ActionResult.SUCCESS] * (MAX_QUEUED_ORDERS + 1) + [ActionResult.QUEUE_FULL]


def test_spell_past_the_effect_limit_fails_and_costs_nothing():
    harness = SimHarness()
    sentries = [
        harness.spawn("Sentry", 6 + 4 * (index % 13), 6 + 4 * (index // 13)) for index in range(MAX_EFFECTS + 1)
    ]
    for sentry in sentries:
        sentry["energy"] = 50
        harness.order(sentry, "FORCEFIELD_FORCEFIELD", (float(sentry["x"] + 2), float(sentry["y"] + 2)))
    harness.run(4)
    assert harness.game["effect_count"] == MAX_EFFECTS
    assert sum(sentry["energy"] >= 50 for sentry in sentries) == 1
    assert harness.players["action_errors"]["result"][0, 0] == ActionResult.NO_FREE_SLOT


def test_missile_limit_is_not_exceeded():
    harness, peak_count = SimHarness(), 0
    harness.game["data_tables"]["unit_types"]["ground_weapon"]["missile_speed"] = 0.001
    for index in range(200):
        harness.spawn("Roach", 28 + 4 * (index % 2), 7 + index / 4, owner=index % 2)
    for _ in range(300):
        harness.run(1)
        peak_count = max(peak_count, harness.game["missile_count"])
    assert peak_count == MAX_MISSILES


def test_snapshot_and_creep_limits_are_not_exceeded():
    harness = SimHarness(Terrain.flat("Large", 128), tick=8)
    harness.players["sees_all"] = True
    for x, y in np.ndindex(17, 17):
        harness.spawn("Hatchery", 10.5 + 6 * x, 10.5 + 6 * y, owner=1)
    harness.run(24)
    assert harness.players["snapshot_count"][0] == MAX_SNAPSHOTS
    for hatchery in harness.get_units("Hatchery", 1):
        harness.kill(hatchery)
    harness.run(2000)
    assert harness.players["snapshot_count"][0] == 0 and not harness.game["creep"].any()


def test_protocol_rejects_oversized_requests():
    client = ProtocolClient().start()
    drone = client.get_units("Drone")[0]
    command = {"ability_id": 3665, "unit_tags": [drone.tag] * (MAX_UNITS + 1)}
    assert client(action={"actions": [{"action_raw": {"unit_command": command}}]}).action.result == [error_pb2.Error]
    for name, items in (("action", "actions"), ("query", "pathing"), ("debug", "debug")):
        assert "the limit is 65536" in client(**{name: {items: [{}] * (MAX_REQUEST_ITEMS + 1)}}).error[0]
    assert "must be finite" in client.create(105, math.inf, 40).error[0]
    assert "of 4294967295 units" in client.create(105, 40, 40, quantity=2**32 - 1).error[0]
    assert client(step={"count": 2}).step.simulation_loop == 2
