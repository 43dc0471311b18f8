import io

import mpyq
import numpy as np
import pytest

from maps.building import build_map
from maps.scenario import list_bundled_scenarios, read_scenario
from tests.support import raises_user_error

CHOKE = list_bundled_scenarios()["choke"].read_text()
DRAWING = CHOKE.split('"""')[1]


def load_scenario(directory, text):
    (directory / "mine.toml").write_bytes(text.encode())
    return read_scenario(directory / "mine.toml")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Zergling", "Zerglong", "Zergling"),
        ('area = "B"', "area = [8, 0, 2, 2]", "in a wall"),
        ('area = "B"', "area = [20, 0, 9, 2]", "not inside the drawing"),
        ("......AA..........BBBBB.", "......AA...", "ragged"),
        ("......AA..........BBBBB.", "......AA####......BBBBB.", "no path"),
        ("count = 8", "count = 8000", "100"),
        ("BBBBB.", "BBBBB." * 50, "ragged"),
        ("walls =", "kill = 1e308\nwalls =", "kill"),
        (DRAWING, "\n" + "A...B" * 9, "44 x 36 cells, and is 45 x 1"),
        (DRAWING, "\n.A.. ..B.\n.A.. ..B.\n", "row 1 has a space in column 5"),
        (DRAWING, "\n.A.#..B.\n.A.\t..B.\n", "row 2 has a space in column 4"),
        ("####", "XXXX", "row 1 has 'X'"),
        ("####", "OOOO", "row 1 has 'O'"),
        ("####......B", "xxxx......B", "row 5 has 'x'"),
        ("####......B", "####......b", "did you mean 'B'"),
    ],
)
def test_invalid_scenario_is_refused_with_cause(old, new, expected, tmp_path):
    with raises_user_error("mine.toml", expected):
        load_scenario(tmp_path, CHOKE.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        CHOKE.replace("\n", "\r\n"),
        "\ufeff" + CHOKE,
        CHOKE.replace(DRAWING, DRAWING.replace("\n", " \n\n\t  ")),
        CHOKE.replace(DRAWING, "\n".join(map(" ".join, DRAWING.splitlines()))),
        CHOKE.replace("......AA", ".....SAA"),
    ],
    ids=["crlf", "bom", "indented", "spaced_cells", "unused_area"],
)
def test_formatting_does_not_change_scenario(text, tmp_path):
    scenario, expected = load_scenario(tmp_path, text), read_scenario(list_bundled_scenarios()["choke"])
    assert np.array_equal(scenario.terrain.walkable, expected.terrain.walkable)
    for group in (*expected.ours, *expected.theirs):
        assert np.array_equal(scenario.get_spawn_cells(group), expected.get_spawn_cells(group))


def test_x_is_valid_as_spawn_area(tmp_path):
    scenario = load_scenario(tmp_path, CHOKE.replace("B", "X"))
    assert len(scenario.get_spawn_cells(scenario.theirs[0])) == 35


def test_built_map_is_readable_archive():
    archive = mpyq.MPQArchive(io.BytesIO(build_map(read_scenario(list_bundled_scenarios()["choke"]))))
    contents = {name.decode(): archive.read_file(name) for name in archive.files}
    assert None not in [contents[name] for name in ("MapScript.galaxy", "MapInfo")] and len(contents) > 15
