import json
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.recorded_opponents import write_opponents
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import RACES
from broodmind_core.utils.errors import UserError
from maps.catalog import load_map
from match.opponents import find_opponent, get_bundled_opponents
from sim.calibration.measurements import measure_undisturbed_level
from sim.calibration.replay_tables import ReplayTables
from sim.engine.results import GameResult
from sim.games import PlayerConfig
from sim.players.plans.build_order import ABILITY_BY_PRODUCT
from tests.support import SHARED, SimHarness, needs_shared, raises_user_error

EXAMPLE = """race = "terran"
attack_at = [330, 520]
build = [[0, "SCV"], [18, "SupplyDepot"], [42, "Barracks"], [90, "Marine"]]
"""
# For each bundled opponent: the unit type and count expected near the enemy's main base, and the deadline in seconds.
EXPECTED_RUSHES = {
    "worker_rush": ("Probe", 12, 50),
    "twelve_pool": ("Zergling", 6, 135),
    "roach_rush": ("Roach", 6, 225),
    "proxy_barracks": ("Marine", 6, 175),
    "proxy_zealots": ("Zealot", 3, 185),
    "four_gate": ("Stalker", 5, 300),
    "cannon_rush": ("PhotonCannon", 2, 135),
    "dark_templar": ("DarkTemplar", 2, 310),
    "banshees": ("Banshee", 2, 320),
    "void_rays": ("VoidRay", 2, 320),
}


def start_against_idle_player(opponent, seed=0, map_name="Estuary"):
    return SimHarness(
        load_map(map_name), tick=8, seed=seed, players=(PlayerConfig(), opponent.create_player_config(seed))
    )


def load_opponent(tmp_path, text, encoding="utf-8"):
    (tmp_path / "opponent.toml").write_bytes(text.encode(encoding))
    return find_opponent(str(tmp_path / "opponent.toml"))


@pytest.mark.parametrize("name", get_bundled_opponents())
def test_bundled_rush_arrives_by_deadline(name):
    (unit_name, count, second), harness = EXPECTED_RUSHES[name], start_against_idle_player(find_opponent(name))
    harness.game["cheats"]["god"], harness.game["data_tables"]["unit_types"]["ground_weapon"]["damage"][0] = 1, 0
    harness.run(int(second * 22.4))
    townhall = harness.get_units("Hatchery")[0]
    assert (
        sum(
            np.hypot(unit["x"] - townhall["x"], unit["y"] - townhall["y"]) < 30
            for unit in harness.get_units(unit_name, 1)
        )
        >= count
    )


@pytest.mark.parametrize("race", RACES)
@pytest.mark.parametrize("level", ["very_easy", "hard", "cheat_insane"])
def test_level_finds_hidden_structure_and_wins(level, race):
    harness = start_against_idle_player(find_opponent(level, race))
    remote_base = harness.games.matches["slots"]["agent"]["map"]["bases"][0, 0, 4]
    harness.spawn("Pylon", remote_base["x"] + 4, remote_base["y"] + 4)
    harness.run(40000)
    assert harness.players["result"][1] == GameResult.VICTORY


@needs_shared
@pytest.mark.parametrize("level", ["medium", "very_hard"])
def test_level_workers_and_army_match_recorded_games(level):
    simulated = measure_undisturbed_level(level, "zerg", ["Caldera", "Terraces"], 8, seconds=360).query("t_s == 360")
    recorded = ReplayTables(SHARED).timeline.query(
        f"t_s == 360 and race == 'zerg' and level == {simulated.level.iloc[0]}"
    )
    assert simulated.workers.median() == pytest.approx(recorded.workers.median(), rel=0.15)
    assert simulated.army.median() == pytest.approx(recorded.army.median(), rel=0.25)


def test_rush_attacks_earlier_and_air_makes_more_flying_units():
    def get_first_attack_loop(build):
        return start_against_idle_player(find_opponent("very_hard", "protoss", build)).games.matches["slots"][
            "next_attack_loop"
        ][0, 1]

    def count_armed_air_units(build):
        harnesses = [start_against_idle_player(find_opponent("very_hard", "terran", build), seed) for seed in range(4)]
        for harness in harnesses:
            harness.game["cheats"]["god"] = 1
            harness.run(12000)
        return sum(
            bool(unit["flags"] & flags.FLYING and unit["target_layers"])
            for harness in harnesses
            for unit in harness.get_units(owner=1)
        )

    assert get_first_attack_loop("rush") < get_first_attack_loop("macro") - 4000
    assert count_armed_air_units("air") > 1.5 * count_armed_air_units("macro")


def test_build_order_is_executed_and_production_continues(tmp_path):
    harness = start_against_idle_player(load_opponent(tmp_path, EXAMPLE))
    harness.run(int(41 * 22.4))
    assert not harness.get_units("Barracks", 1) and harness.count_units("SCV", 1) == 13
    harness.run(int(280 * 22.4))
    assert harness.count_units("Marine", 1) > 10 and not harness.games.matches["slots"]["attack_count"][0, 1]
    harness.run(int(15 * 22.4))
    assert harness.games.matches["slots"]["attack_count"][0, 1] == 1


def test_blocked_item_does_not_delay_later_items(tmp_path):
    harness = start_against_idle_player(
        load_opponent(tmp_path, 'race = "terran"\nbuild = [[0, "Barracks"], [1, "SCV"], [900, "SupplyDepot"]]')
    )
    harness.run(400)
    assert harness.count_units("SCV", 1) == 13


@pytest.mark.parametrize(
    "text", [EXAMPLE.replace("\n", "\r\n"), "\ufeff" + EXAMPLE, EXAMPLE.replace("SupplyDepot", "supply_depot")]
)
def test_formatting_does_not_change_plan(tmp_path, text):
    assert load_opponent(tmp_path, text).plan == load_opponent(tmp_path, EXAMPLE).plan


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Marine", "Marnie", ["item 4", "Marnie", "Did you mean Marine"]),
        ("Marine", "Carrier", ["cannot make 'Carrier'"]),
        ("Marine", "Zealot", ["Zealot is protoss"]),
        ("attack_at", "atack_at", ["atack_at", "attack_at"]),
        ("terran", "terrun", ["race", "terran"]),
        ("[42,", '["0:42",', ["item 3", "seconds"]),
        ("]]", "]", ["not valid TOML"]),
    ],
)
def test_invalid_file_is_refused_with_cause(tmp_path, old, new, expected):
    with raises_user_error("opponent.toml", *expected):
        load_opponent(tmp_path, EXAMPLE.replace(old, new))


def format_build(race, items):
    """`items` is a comma-separated list of `NAME [COUNT] [proxy]`, all due at second 0."""
    build = [[0, *(int(word) if word.isdigit() else word for word in item.split())] for item in items.split(",")]
    return f'race = "{race}"\nattack_at = [3600]\nbuild = {json.dumps(build)}'


@pytest.mark.parametrize(
    ("race", "items", "expected"),
    [
        ("terran", "SupplyDepot, Marine 6", "Marine requires Barracks"),
        ("terran", "Barracks, Marine", "Barracks requires SupplyDepot"),
        ("terran", "SupplyDepot, Barracks, Reaper", "Reaper requires Refinery"),
        ("terran", "SupplyDepot, Barracks, Marauder", "Marauder requires BarracksTechLab and Refinery"),
        ("terran", "Refinery, Stimpack", "Stimpack requires BarracksTechLab"),
        (
            "terran",
            "SupplyDepot, Barracks, OrbitalCommand 2",
            "requires 2 of CommandCenter, and the player gets only 1",
        ),
        ("terran", "SupplyDepot, Barracks, Refinery, BarracksTechLab, BarracksReactor", "requires 2 of Barracks"),
        ("zerg", "Zergling", "Zergling requires SpawningPool"),
        ("zerg", "Extractor, SpawningPool, BanelingNest, Baneling", "Baneling requires Zergling"),
        (
            "zerg",
            "Extractor, SpawningPool, BanelingNest, Zergling 2, Baneling 5",
            "Zergling, and the player gets only 4",
        ),
        ("zerg", "Extractor, SpawningPool, Lair, Overseer 2", "requires 2 of Overlord"),
        ("zerg", "SpawningPool, SpineCrawler 12", "requires 13 of Drone"),
        ("protoss", "Pylon, Assimilator, Forge, ProtossShieldsLevel2", "TwilightCouncil and ProtossShieldsLevel1"),
        ("protoss", "Archon", "Archon requires 2 of HighTemplar or DarkTemplar"),
        ("protoss", "Pylon, Forge, PhotonCannon proxy", 'proxy PhotonCannon requires a Pylon with "proxy"'),
        ("protoss", "Probe 1024, Pylon", "1025 items, and the limit is 1024"),
    ],
)
def test_missing_requirement_is_named(tmp_path, race, items, expected):
    with raises_user_error("opponent.toml", expected):
        load_opponent(tmp_path, format_build(race, items))


@pytest.mark.parametrize(
    ("race", "items", "unit_name", "expected_count"),
    [
        ("terran", "Marine 20, Barracks 2, SupplyDepot", "Marine", 20),
        ("protoss", "Zealot 8, Gateway 2, Pylon", "Zealot", 8),
        ("zerg", "Baneling 4, Zergling 2, BanelingNest, SpawningPool, Extractor", "Baneling", 4),
    ],
)
def test_items_in_any_order_and_beyond_listed_supply_are_made(tmp_path, race, items, unit_name, expected_count):
    harness = start_against_idle_player(load_opponent(tmp_path, format_build(race, items)))
    harness.run(9000)
    assert harness.count_units(unit_name, 1) >= expected_count


@needs_shared
def test_recorded_build_orders_are_accepted(tmp_path):
    assert len(list(write_opponents(ReplayTables(SHARED), tmp_path))) == 76


@given(st.sampled_from(sorted(get_bundled_opponents())), st.data())
def test_edited_build_order_is_refused_or_playable(tmp_path_factory, name, data):
    values = tomllib.loads(get_bundled_opponents()[name].read_text())
    item = st.tuples(
        st.integers(0, 3601),
        st.sampled_from(list(ABILITY_BY_PRODUCT)) | st.text("az", max_size=2),
        st.integers(0, 1025),
    )
    deleted = data.draw(st.sets(st.integers(0, len(values["build"])), max_size=1))
    values["build"] = [entry for index, entry in enumerate(values["build"]) if index not in deleted]
    values["build"] += data.draw(st.lists(item, max_size=1))
    values |= {"pull_workers": data.draw(st.integers(0, 200)), "proxy_distance": data.draw(st.floats(4, 300))}
    try:
        opponent = load_opponent(
            tmp_path_factory.mktemp("edited"),
            "\n".join(f"{key} = {json.dumps(value)}" for key, value in values.items()),
        )
    except UserError as error:
        assert "opponent.toml: build" in str(error)
        return
    harness = start_against_idle_player(opponent)
    harness.run(4000)
    assert harness.players["spent_minerals"][1] > 0
