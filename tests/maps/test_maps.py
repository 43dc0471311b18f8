import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from maps.catalog import BUNDLED_MAPS, DEFAULT_MAP, DEFAULT_MAPS, expand_maps, load_map, load_melee_map
from maps.generator import generate_ladder_map
from maps.validation import check_melee_terrain, check_neutrals
from sim.games import analyze_terrain
from tests.maps.captures import write_capture
from tests.support import CAPTURES, needs_shared, raises_user_error


@pytest.mark.parametrize("name", BUNDLED_MAPS)
def test_bundled_main_is_one_level_above_natural(name):
    terrain = load_map(name)
    for start in terrain.start_locations:
        analysis = analyze_terrain(terrain, start)
        main, natural = (int(terrain.height[int(base.y), int(base.x)]) for base in analysis.bases[:2])
        assert main - natural == 16
        assert analysis.base_count >= (4 if name == "Hollow" else 10)


@settings(max_examples=6)
@given(st.integers(0, 10**6))
def test_generated_map_is_valid_symmetric_and_deterministic(seed):
    terrain = generate_ladder_map(seed)
    check_neutrals(terrain.neutrals, *terrain.height.shape[::-1])
    check_melee_terrain(terrain)
    assert np.array_equal(terrain.walkable, terrain.walkable[::-1, ::-1])
    assert np.array_equal(terrain.height, generate_ladder_map(seed).height)
    assert len({analyze_terrain(terrain, start).base_count for start in terrain.start_locations}) == 1
    assert 100 < 4 * analyze_terrain(terrain, terrain.start_locations[0]).route_count < 190


@needs_shared
@pytest.mark.parametrize("directory", CAPTURES, ids=lambda directory: directory.rpartition("/")[2])
def test_captured_starts_have_minerals_natural_and_route(directory):
    terrain = load_map(directory)
    minerals = [neutral for neutral in terrain.neutrals if UNIT_TYPES[neutral.unit_type].flags & flags.MINERAL]
    for x, y in terrain.start_locations:
        analysis = analyze_terrain(terrain, (x, y))
        route_end, enemy_main = analysis.route[analysis.route_count - 1], analysis.enemy_mains[0]
        assert sum(np.hypot(mineral.x - x, mineral.y - y) < 10 for mineral in minerals) == 8
        assert 18 < np.hypot(analysis.bases[1].x - x, analysis.bases[1].y - y) < 45
        assert np.hypot(route_end.x - enemy_main.x, route_end.y - enemy_main.y) < 8


def test_unknown_map_suggests_nearest_name():
    with raises_user_error("Estuary"):
        load_map("estury")


@pytest.mark.parametrize("name", ["Estuary", "Generated3"])
def test_name_of_both_bundled_map_and_capture_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_capture(tmp_path / name)
    for load in (load_melee_map, lambda spec: expand_maps([spec])):
        with raises_user_error(f"./{name}", f"bundled:{name}"):
            load(name)
    assert load_melee_map(f"./{name}").height.shape == load_map("Hollow").height.shape
    assert load_melee_map(f"bundled:{name}").height.shape != load_map("Hollow").height.shape


def test_default_maps_ignore_captures_in_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_capture(tmp_path / "Estuary")
    assert [load_map(spec).name for spec in expand_maps(DEFAULT_MAPS)] == list(BUNDLED_MAPS)
    assert load_melee_map(DEFAULT_MAP).height.shape == (136, 144)


def test_unrelated_directory_does_not_shadow_bundled_map(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Estuary").mkdir()
    assert expand_maps(["Estuary"]) == ["Estuary"]
