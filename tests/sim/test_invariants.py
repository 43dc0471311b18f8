"""Properties that hold for any sequence of commands."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.effects import SCAN
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES, WATCHTOWER
from maps.catalog import load_map
from sim.engine.grid import BLOCKED
from sim.engine.results import ActionResult
from sim.engine.state import GRID_SIZE, MAX_UNITS, NEUTRAL
from sim.games import PlayerConfig, make_requests
from sim.players.plans.levels import get_level_plan
from sim.requests import RequestType
from tests.support import SimHarness

pytestmark = pytest.mark.bounds_checked

SPAWNABLE = [
    name
    for name, index in UNIT_TYPE.items()
    if UNIT_TYPES[index].race and not UNIT_TYPES[index].flags & (flags.COCOON | flags.GAS_BUILDING)
]
INITIAL_RESOURCES = 20_000
seeds = st.integers(0, 2**32)


def get_living_units(harness):
    units = harness.game["units"][: harness.game["slots_used"]]
    return units[units["hp"] > 0]


def play_random_orders(seed, rounds=60):
    """Give random orders to units of random types, and yield the harness after each round."""
    rng = np.random.default_rng(seed)
    harness = SimHarness(
        load_map("Hollow"), tick=int(rng.choice([1, 2, 8])), seed=seed, races=tuple(rng.integers(1, 4, 2))
    )
    harness.players["minerals"] = harness.players["gas"] = INITIAL_RESOURCES
    harness.game["cheats"]["no_tech"] = harness.game["cheats"]["no_supply"] = True
    ground = np.argwhere(load_map("Hollow").buildable)[:, ::-1]
    for name in rng.choice(SPAWNABLE, 90):
        harness.spawn(name, *ground[rng.integers(len(ground))] + 0.5, owner=rng.integers(2))
    for _ in range(rounds):
        units = get_living_units(harness)
        actors = rng.choice(units[units["owner"] != NEUTRAL], 30)
        batch = make_requests(30, request_type=RequestType.COMMAND, owner=actors["owner"], unit=actors["handle"])
        batch["argument"] = [rng.choice(np.flatnonzero(EXACT_ABILITY[unit_type])) for unit_type in actors["unit_type"]]
        target_types = (TargetType.NONE, TargetType.POINT, TargetType.UNIT)
        batch["target_type"] = [
            rng.choice(
                [target_type for target_type in target_types if target_type & ABILITIES[ability].target_types]
                or target_types
            )
            for ability in batch["argument"]
        ]
        batch["target"], batch["queued"] = rng.choice(units["handle"], 30), rng.random(30) < 0.3
        batch["x"], batch["y"] = actors["x"] + rng.normal(0, 9, 30), actors["y"] + rng.normal(0, 9, 30)
        harness.games.process_requests(batch)
        harness.run(int(rng.integers(1, 90)))
        yield harness


@given(seeds)
def test_resources_are_conserved(seed):
    initial_total = sum(neutral.contents for neutral in load_map("Hollow").neutrals)
    previous_total = initial_total
    for harness in play_random_orders(seed):
        players, units = harness.players, get_living_units(harness)
        for resource in ("minerals", "gas"):
            np.testing.assert_allclose(
                players[resource] + players[f"spent_{resource}"] - players[f"collected_{resource}"], INITIAL_RESOURCES
            )
            assert (players[resource] >= 0).all()
        has_gas_building = np.isin(units["handle"], units["linked_unit"][units["flags"] & flags.GAS_BUILDING != 0])
        total = (
            units["resource_amount"][~has_gas_building].sum()
            + units["carried_amount"].sum()
            + (players["collected_minerals"] + players["collected_gas"]).sum()
        )
        assert total <= previous_total  # carried resources are lost with a worker; the total never increases
        previous_total = total
    assert previous_total > initial_total - 1000


@given(seeds)
def test_no_unit_ends_inside_a_wall_or_off_the_map(seed):
    for harness in play_random_orders(seed):
        units = get_living_units(harness)
        ground_units = units[(units["flags"] & flags.SOLID != 0) & (units["transport"] == 0) & ~units["interpolating"]]
        assert not (
            harness.game["ground"][ground_units["y"].astype(int) * GRID_SIZE + ground_units["x"].astype(int)] & BLOCKED
        ).any()
        assert ((units["x"] >= harness.game["left"]) & (units["x"] <= harness.game["right"])).all()
        assert ((units["y"] >= harness.game["bottom"]) & (units["y"] <= harness.game["top"])).all()


def is_within(units, sources, radii):
    """A matrix with a row for each unit: whether its centre is within `radii` of each source."""
    return np.hypot(units["x"][:, None] - sources["x"], units["y"][:, None] - sources["y"]) <= radii + 1e-3


def get_heights(game, units):
    return game["height"][units["y"].astype(int) * GRID_SIZE + units["x"].astype(int)].astype(int)


def check_fog(harness):
    """Assert that each visible unit of player 1 has a cause to be visible. Return the number of hidden units."""
    harness.games.send_request(RequestType.OBSERVE)
    game = harness.game
    units = get_living_units(harness)
    sight_ranges = np.array([type_data.sight for type_data in UNIT_TYPES])
    observers, enemies = units[units["owner"] == 0], units[units["owner"] == 1]
    radii = (
        np.where(observers["build_progress"] == 1, sight_ranges[observers["unit_type"]], 4) + enemies["radius"][:, None]
    )
    is_low_enough = get_heights(game, enemies)[:, None] <= get_heights(game, observers) + 8
    involves_air = (enemies["flags"][:, None] | observers["flags"]) & flags.AIR != 0
    may_be_visible = (is_within(enemies, observers, radii) & (is_low_enough | involves_air)).any(axis=1)
    effects = game["effects"][: game["effect_count"]]
    scans = effects[(effects["effect_type"] == SCAN) & (effects["owner"] == 0)]
    may_be_visible |= is_within(enemies, scans, scans["radius"]).any(axis=1)
    towers = units[units["unit_type"] == WATCHTOWER]
    held_towers = towers[is_within(towers, observers, 2.5 + observers["radius"]).any(axis=1)]
    may_be_visible |= is_within(enemies, held_towers, 22).any(axis=1)
    may_be_visible |= game["loop"] - enemies["fired_at"] < 48
    may_be_visible |= enemies["status"] & statuses.REVEALED != 0
    if game["loop"] - harness.players["no_townhall_since"][1] > 400:
        may_be_visible |= enemies["flags"] & flags.STRUCTURE != 0
    assert not (enemies["visible"] & ~may_be_visible).any()
    assert not (enemies["targetable"] & ~enemies["visible"]).any()
    return np.count_nonzero(~enemies["visible"])


@given(seeds)
def test_fog_hides_units_without_a_vision_source(seed):
    hidden_count = 0
    for round_index, harness in enumerate(play_random_orders(seed, 30)):
        if round_index in (3, 12):  # random orders rarely cast a scan, so each player casts one
            orbital = harness.spawn("OrbitalCommand", 44.5, 44.5, owner=round_index % 2)
            assert harness.order(orbital, "SCANNERSWEEP_SCAN", (30.0, 30.0)) == ActionResult.SUCCESS
        hidden_count += check_fog(harness)
    assert hidden_count > 0


@settings(max_examples=8)
@given(seeds)
def test_same_seed_gives_same_game(seed):
    first, second = (
        [get_living_units(harness)[["handle", "x", "y", "hp"]].tolist() for harness in play_random_orders(seed, 30)]
        for _ in range(2)
    )
    assert first == second


@pytest.mark.parametrize("name", ["Zergling", "BroodLord"])
def test_state_is_consistent_after_exceeding_the_unit_limit(name):
    harness = SimHarness.melee(tick=8)
    harness.game["cheats"]["no_supply"] = True
    townhall, x, y = harness.get_units("Hatchery")[0], *np.random.default_rng(0).uniform(50, 90, (2, 3000))
    batch = harness.games.process_requests(
        make_requests(
            3000, request_type=RequestType.SPAWN, owner=np.arange(3000) % 2, argument=UNIT_TYPE[name], x=x, y=y
        )
    )
    assert 0 in batch["unit"] and len(get_living_units(harness)) == MAX_UNITS - 1
    harness.order(harness.get_units("Larva")[0], "LARVATRAIN_DRONE")
    harness.run(300)
    for unit in harness.get_units(name) + harness.get_units(name, 1):
        harness.kill(unit)
    harness.run(300)
    units = get_living_units(harness)
    assert len(set(units["handle"])) == len(units) == harness.game["unit_count"]
    assert (harness.count_units("Drone"), townhall["hp"]) == (13, 1500)


def test_cancelled_structure_removes_only_its_own_snapshot():
    harness = SimHarness()
    harness.players["sees_all"] = True
    cancelled, kept = (harness.spawn("Pylon", x, 30, owner=1) for x in (20, 30))
    harness.run(1)
    cancelled["build_progress"] = 0.5
    assert harness.order(cancelled, 3659) == ActionResult.SUCCESS
    harness.games.send_request(RequestType.OBSERVE)
    harness.run(1)
    assert harness.players["snapshots"]["handle"][0, : harness.players["snapshot_count"][0]].tolist() == [
        kept["handle"]
    ]


@pytest.mark.parametrize("seed", range(9))
def test_snapshots_stay_consistent_in_a_full_game(seed):
    players = [PlayerConfig.computer(race + 1, get_level_plan("very_hard", race + 1)) for race in divmod(seed, 3)]
    harness = SimHarness(load_map("Hollow"), 8, seed, players=players)
    while not harness.game["over"] and harness.game["loop"] < 20_000:
        harness.run(500)
        units = get_living_units(harness)
        for unit in units[units["snapshot_index"] >= 0]:
            enemy = harness.players[1 - unit["owner"]]
            assert unit["snapshot_index"] < enemy["snapshot_count"]
            assert enemy["snapshots"]["handle"][unit["snapshot_index"]] == unit["handle"]
