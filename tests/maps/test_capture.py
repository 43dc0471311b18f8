import itertools
import lzma
import math
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from broodmind_core.agent.map_analysis import MapAnalysis
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.terrain import NeutralUnit
from broodmind_core.utils.errors import UserError
from maps import validation
from maps.capture import GAME_INFO_FILE, OBSERVATION_FILE, load_capture
from maps.catalog import load_map
from maps.terrain import Terrain
from match.opponents import find_opponent
from sim.engine.state import GRID_SIZE, MAX_UNITS, Game
from sim.engine.units import BASE_RADIUS
from tests.maps.captures import add_unit, write_capture
from tests.support import CAPTURES, SimHarness, needs_shared, raises_user_error


def get_units(observation):
    return observation.observation.raw_data.units


def add_units(name, count, x=50.0, y=50.5):
    return lambda _, observation: [add_unit(observation, name, x, y) for _ in range(count)]


def add_starts(count, x, y):
    return lambda start_raw, _: [start_raw.start_locations.add(x=x, y=y) for _ in range(count)]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def assert_playable(terrain):
    harness = SimHarness(
        terrain, tick=8, players=[find_opponent("hard").create_player_config(seed) for seed in range(2)]
    )
    harness.run(800)
    assert harness.game["loop"] == 800 and (harness.players["spent_minerals"] > 0).all()


def test_limits_are_within_engine_capacities():
    assert validation.MAX_MAP_SIZE == GRID_SIZE
    assert validation.MAX_NEUTRALS <= MAX_UNITS // 2
    assert validation.MAX_WATCHTOWERS == Game.dtype["towers"].shape[0]
    assert validation.MAX_STARTS == 1 + MapAnalysis.dtype["enemy_mains"].shape[0]
    assert validation.BASE_RADIUS == BASE_RADIUS


def test_capture_round_trips(tmp_path):
    original, loaded = load_map("Hollow"), load_capture(write_capture(tmp_path))
    assert np.array_equal(loaded.walkable, original.walkable)
    assert (loaded.area, loaded.start_locations, loaded.neutrals) == (
        original.area,
        original.start_locations,
        original.neutrals,
    )


@pytest.mark.parametrize(
    ("modify", "expected"),
    [
        (add_units("MineralField", 2100), "neutral units (mineral fields, geysers and rocks), and the limit is 1,024"),
        (add_units("XelNagaTower", 17), "17 watchtowers"),
        (add_units("MineralField", 1, x=math.nan), "MineralField at (nan, 50.5) is outside the map"),
        (add_units("VespeneGeyser", 1, x=math.inf), "outside the map"),
        (add_units("MineralField", 1, x=-1), "outside the map"),
        (add_units("MineralField", 1, y=104), "outside the map of 104 x 104"),
        (add_units("MineralField", 1, *load_map("Hollow").start_locations[0]), "not on free, buildable ground"),
        (lambda _, observation: setattr(get_units(observation)[0], "mineral_contents", -5), "holds -5"),
        (lambda _, observation: get_units(observation).pop(), "not a melee map"),
        (lambda start_raw, _: start_raw.start_locations.pop(), "not a melee map"),
        (add_starts(1, math.nan, 30), "start location (nan, 30)"),
        (add_starts(1, 300, 30), "playable area"),
        (add_starts(1, *load_map("Hollow").start_locations[0]), "less than 10 cells apart"),
        (add_starts(8, 30, 30), "10 start locations"),
        (lambda start_raw, _: setattr(start_raw.playable_area.p1, "x", 500), "playable area"),
        (lambda start_raw, _: setattr(start_raw.playable_area.p0, "y", -3), "playable area"),
        (lambda start_raw, _: setattr(start_raw.map_size, "x", 257), "257 x 104"),
        (lambda start_raw, _: setattr(start_raw.pathing_grid.size, "y", -1), "pathing_grid"),
        (lambda start_raw, _: setattr(start_raw.terrain_height, "data", b"\0" * 99), "terrain_height"),
    ],
)
def test_invalid_capture_is_refused_with_cause(tmp_path, modify, expected):
    with raises_user_error(tmp_path, expected):
        load_capture(write_capture(tmp_path, modify))


def test_base_count_is_limited(tmp_path):
    starts = [(x + 0.5, y + 0.5) for x, y in itertools.product(range(30, 210, 30), repeat=2)]
    minerals = [
        NeutralUnit(UNIT_TYPE["MineralField"], x - 6.5, y + offset) for x, y in starts for offset in range(-3, 4)
    ]
    terrain = replace(Terrain.flat("Flat", 224), start_locations=tuple(starts[:2]), neutrals=tuple(minerals))
    with raises_user_error("36 bases", "limit is 32"):
        load_capture(write_capture(tmp_path, terrain=terrain))


def test_capture_at_neutral_limit_is_playable(tmp_path):
    count = validation.MAX_NEUTRALS - len(load_map("Hollow").neutrals)
    fields = [neutral for neutral in load_map("Hollow").neutrals if neutral.unit_type == UNIT_TYPE["MineralField"]]
    assert_playable(load_capture(write_capture(tmp_path, add_units("MineralField", count, fields[-1].x, fields[-1].y))))


@pytest.mark.parametrize("name", [GAME_INFO_FILE, OBSERVATION_FILE])
@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda content: content[:100], "damaged"),
        (lambda _: b"", "damaged"),
        (lambda _: b"text", "damaged"),
        (lambda _: lzma.compress(b"\xff" * 99), "damaged"),
        (lambda _: lzma.compress(bytes(2**20), preset=0) * 4096, "limit of 4 MB"),
    ],
)
def test_damaged_file_is_refused_by_name(tmp_path, name, damage, expected):
    path = write_capture(tmp_path) / name
    path.write_bytes(damage(path.read_bytes()))
    with raises_user_error(name, expected):
        load_capture(tmp_path)


def test_files_from_maps_of_different_size_are_refused(tmp_path):
    shutil.copy(
        write_capture(tmp_path / "other", terrain=load_map("Estuary")) / GAME_INFO_FILE, write_capture(tmp_path)
    )
    with raises_user_error("different maps", "144 x 136 and 104 x 104"):
        load_capture(tmp_path)


@needs_shared
def test_files_from_ladder_maps_of_equal_size_are_refused(tmp_path):
    pairs = itertools.permutations(CAPTURES, 2)
    pairs = [pair for pair in pairs if len({load_map(directory).height.shape for directory in pair}) == 1]
    assert pairs
    for first, second in pairs:
        shutil.copyfile(Path(first, GAME_INFO_FILE), tmp_path / GAME_INFO_FILE)
        shutil.copyfile(Path(second, OBSERVATION_FILE), tmp_path / OBSERVATION_FILE)
        with raises_user_error("different maps"):
            load_capture(tmp_path)


coordinates = st.floats(0, 104, width=32) | st.floats(width=32)


@given(
    st.lists(st.tuples(st.sampled_from(list(UNIT_TYPE)), coordinates, coordinates), max_size=3),
    st.lists(st.tuples(coordinates, coordinates), max_size=1),
    st.tuples(*[st.integers(-9, 9)] * 2),
)
def test_modified_capture_is_refused_or_playable(tmp_path_factory, units, starts, area_offsets):
    def modify(start_raw, observation):
        for unit in units:
            add_unit(observation, *unit)
        for x, y in starts:
            start_raw.start_locations.add(x=x, y=y)
        start_raw.playable_area.p0.x += area_offsets[0]
        start_raw.playable_area.p1.y += area_offsets[1]

    directory = write_capture(tmp_path_factory.mktemp("capture"), modify)
    try:
        terrain = load_capture(directory)
    except UserError as error:
        assert str(directory) in str(error)
    else:
        assert_playable(terrain)


@pytest.mark.parametrize("failing_move", range(6))
def test_interrupted_write_keeps_previous_capture(tmp_path, monkeypatch, failing_move):
    (write_capture(tmp_path) / "notes.txt").write_text("mine")
    expected, move_numbers, original_replace = read_files(tmp_path), itertools.count(), os.replace

    def replace_or_interrupt(source, target):
        versions = {path.read_bytes() == expected[path.name] for path in tmp_path.glob("[go]*.pb.xz")}
        assert len(versions) <= 1, "old and new files are mixed"
        original_replace(source, target)
        if next(move_numbers) == failing_move:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", replace_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_capture(tmp_path, terrain=load_map("Estuary"))
    assert read_files(tmp_path) == expected
