"""Expansion locations, against mineral walls and against python-sc2's on the captured maps."""

import math
from pathlib import Path

import pytest
from s2clientprotocol import sc2api_pb2 as api
from sc2.bot_ai import BotAI
from sc2.game_data import GameData
from sc2.game_info import GameInfo
from sc2.game_state import GameState

from broodmind_core.gamedata.expansions import find_expansions
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.terrain import NeutralUnit
from maps.capture import load_capture
from tests.bot.frames import read_capture
from tests.support import CAPTURES, FLAT_TERRAIN, needs_shared, read_shared_rows

MELEE_CAPTURES = [Path(directory) for directory in CAPTURES if "feature-layers" not in directory]
OMITTED_LOCATIONS = {  # that python-sc2 lists, and that the agent does not expand to
    "2000AtmospheresAIE": {(67.5, 130.5), (156.5, 73.5)},  # four mineral fields each
    "StargazersAIE": {(74.5, 129.5), (125.5, 129.5)},  # mineral fields stand on the townhall's position
}


@pytest.mark.parametrize(("wall_type", "wall_length"), [("MineralField450", 6), ("RichMineralField", 14)])
def test_mineral_wall_neither_is_nor_displaces_a_base(wall_type, wall_length):
    offsets = [(-7.5, -1), (-6.5, -2), (-7.5, 1), (-6.5, 3), (-6.5, 0), (-5.5, 5), (-3.5, 6), (-5.5, -5)]
    base = [NeutralUnit(UNIT_TYPE["MineralField"], 32.5 + dx, 32.5 + dy) for dx, dy in offsets]
    wall = [NeutralUnit(UNIT_TYPE[wall_type], 25.0 - 2 * (i % 2), 20.5 - i // 2) for i in range(wall_length)]
    grids = FLAT_TERRAIN.buildable, FLAT_TERRAIN.height
    (expected,), (actual,) = find_expansions(*grids, base), find_expansions(*grids, base + wall)
    assert vars(actual) == vars(expected) and find_expansions(*grids, wall) == []


def find_library_locations(directory):
    bot, game_info = BotAI(), read_capture(directory, "game_info")
    bot._initialize_variables()
    bot._prepare_start(None, 1, GameInfo(game_info), GameData(read_capture(directory, "data")))
    bot._prepare_step(GameState(read_capture(directory, "observation")), api.Response(game_info=game_info))
    bot._find_expansion_locations()
    return bot.expansion_locations_dict


@needs_shared
@pytest.mark.parametrize("directory", MELEE_CAPTURES, ids=lambda directory: directory.name)
def test_expansions_match_python_sc2(directory):
    terrain, expected = load_capture(directory), find_library_locations(directory)
    (row,) = (row for row in read_shared_rows("game/captures.csv") if row["capture"] == directory.name)
    assert len(expected) == int(row["expansions"])
    actual = [(base.x, base.y) for base in find_expansions(terrain.buildable, terrain.height, terrain.neutrals)]
    assert all(any(math.dist(point, location) <= 1 for location in expected) for point in actual)
    found = [location for location in expected if any(math.dist(point, location) <= 1 for point in actual)]
    covered_tags = {unit.tag for location in found for unit in expected[location]}
    # A mineral line with a location on either side is one base.
    missing = {tuple(location) for location, resources in expected.items() if not resources.tags & covered_tags}
    assert missing == OMITTED_LOCATIONS.get(directory.name, set())
