import enum
import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numba
import numpy as np
import pytest

from broodmind_core.utils.primitives import clear
from broodmind_core.utils.records import Record, f32, i8, i16, pack_records
from sim.engine import compile_cache
from sim.engine.compile_cache import PROJECT_ROOT, compute_cache_key, find_source_files
from sim.engine.compiler import compile_function, is_cached


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("BROODMIND_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Color(enum.IntEnum):
    RED = 0
    GREEN = 1
    BLUE = 2


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2
    OWN = 1 << 40


class Point(Record):
    x: f32
    weight: i8


class Shape(Record):
    color: Annotated[Color, np.int8]
    access: Access
    counts: Annotated[list[i16], 3]
    points: Annotated[list[Point], 2]


DEFAULT_COLOR = Color.GREEN
COLD_COLORS = (Color.GREEN, Color.BLUE)
NEXT_COLOR = [Color.GREEN, Color.BLUE, Color.RED]
POINTS = [Point(x=1.5, weight=2), Point(x=4.0, weight=3)]
SCALE = 10
palette = type(enum)("palette")
vars(palette).update(Color=Color, OFFSET=5)


def narrow(value: i8, ratio: f32) -> tuple[int, float]:
    return value, ratio


def call_narrow(value: int, ratio: float) -> tuple[int, float]:
    return narrow(value, ratio)


def test_arguments_are_converted_to_their_annotated_types():
    assert compile_function(call_narrow)(257, 0.1) == (1, float(np.float32(0.1)))


def add_weighted_points(points: list[Point]) -> float:
    total = 0.0
    for index in range(len(points)):
        points[index].x += POINTS[index].x * SCALE
        total += points[index].x * points[index].weight
    clear(points[1])
    return total


def test_records_are_passed_by_reference_and_globals_are_constants():
    points = pack_records([Point(x=1, weight=1), Point(x=2, weight=2)])
    assert compile_function(add_weighted_points)(points) == 16 + 84
    assert points.tolist() == [(16, 1), (0, 0)]


def get_next_color(color: Color) -> Color:
    return NEXT_COLOR[color] if color != DEFAULT_COLOR else Color.BLUE


def update_shape(shapes: list[Shape]) -> tuple[Color, bool, bool, int]:
    shape, access = shapes[0], Access(0)
    shape.color = get_next_color(shape.color)
    shape.counts[Color.BLUE] += 7
    shape.counts[shape.color] += 1
    access |= Access.READ | Access.WRITE | Access.OWN
    shape.access = access & ~Access.WRITE
    has_own = bool(shape.access & Access.OWN)
    return Color(shape.color), has_own, shape.color in COLD_COLORS, palette.Color.BLUE + palette.OFFSET


def test_enum_members_are_integers_in_compiled_code():
    shapes, update = pack_records([Shape()]), compile_function(update_shape)
    assert [update(shapes) for _ in range(3)] == [(1, True, True, 7), (2, True, True, 7), (0, True, False, 7)]
    assert shapes["counts"].tolist() == [[1, 1, 22]]
    assert shapes["access"] == Access.READ | Access.OWN
    assert is_cached(update)
    assert compile_function(update_shape)(shapes) == (1, True, True, 7)


def access_field(shape: Shape, operation: int, index: int) -> float:
    if operation == 0:
        return shape.counts[index]
    if operation == 1:
        shape.counts[index] = 1
    elif operation == 2:
        shape.points[index].x = 1
    elif operation == 3:
        shape.points[index] = shape.points[0]
    return 0


def access_shape(shapes: list[Shape], shape_index: int, operation: int, index: int) -> float:
    return access_field(shapes[shape_index], operation, index)


def test_bounds_checks_cover_reads_and_writes(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    shapes, access = np.zeros(3, Shape.dtype), compile_function(access_shape)
    for operation, length in enumerate((3, 3, 2, 2)):
        for index in (-1, length):
            with pytest.raises(IndexError, match=f"length {length}"):
                access(shapes, 1, operation, index)
    with pytest.raises(IndexError):
        access(shapes, 3, 0, 0)
    assert not shapes.view(np.uint8).any()
    access(shapes, 1, 1, 2)
    assert shapes["counts"][1].tolist() == [0, 0, 1]


def double(value: int) -> int:
    return 2 * value


DAMAGES = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "one byte changed": lambda content: content[:999] + bytes([content[999] ^ 1]) + content[1000:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_cache_file_is_rebuilt(cache_directory, damage):
    compile_function(double)(1)
    (path,) = cache_directory.glob("*/*")
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    rebuilt = compile_function(double)
    assert not is_cached(rebuilt)
    assert rebuilt(21) == 42
    loaded = compile_function(double)
    assert loaded(4) == 8
    assert loaded.stats.cache_hits and not loaded.stats.cache_misses


def test_two_processes_rebuild_a_damaged_cache_together(tmp_path, cache_directory):
    script = tmp_path / "triple.py"
    script.write_text(
        f"import sys\nsys.path.insert(0, {str(PROJECT_ROOT)!r})\n"
        f"from sim.engine.compiler import {compile_function.__name__} as build\n"
        "def triple(value: int) -> int:\n    return 3 * value\n"
        "entry = build(triple)\nprint(entry(5), len(entry.stats.cache_hits))\n"
    )

    def run_script(_=None):
        return subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout.split()

    assert run_script() == ["15", "0"]
    (path,) = cache_directory.glob("*/*")
    path.write_bytes(path.read_bytes()[:100])
    with ThreadPoolExecutor(2) as pool:
        assert [output[0] for output in pool.map(run_script, range(2))] == ["15", "15"]
    assert run_script() == ["15", "1"]


def test_unusable_cache_directory_gives_a_warning(cache_directory, caplog):
    cache_directory.write_text("a file, so that even root cannot create the directory")
    entry = compile_function(double)
    assert not is_cached(entry)
    assert entry(2) == 4
    assert "BROODMIND_CACHE" in caplog.text


def test_full_disk_gives_a_warning(monkeypatch, caplog):
    def fail_write(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(compile_cache, "write_atomic", fail_write)
    assert compile_function(double)(2) == 4
    assert "No space left on device" in caplog.text


def test_cache_key_changes_with_every_imported_source_and_table(tmp_path, monkeypatch):
    tracked = {
        "entry.py": "import numpy\nfrom sim.players import adapter",
        "sim/players/adapter.py": "from broodmind_core.agent.micro import step",
        "broodmind_core/agent/micro.py": "from ..gamedata import units",
        "broodmind_core/gamedata/__init__.py": "",
        "broodmind_core/gamedata/units.py": "import maps.terrain",
        "broodmind_core/gamedata/data/units.csv": "name",
        "maps/terrain.py": "",
    }
    untracked = {"sim/players/plans/levels.py": "", "numpy/__init__.py": ""}
    for name, text in (tracked | untracked).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    key = compute_cache_key(tmp_path / "entry.py", tmp_path)
    for name, text in (tracked | untracked).items():
        (tmp_path / name).write_text(f"{text}\n# edited")
        previous_key, key = key, compute_cache_key(tmp_path / "entry.py", tmp_path)
        assert (key != previous_key) == (name in tracked), name
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert compute_cache_key(tmp_path / "entry.py", tmp_path) != key


@pytest.mark.parametrize("entry_file", ["sim/requests.py", "minigames/kernels.py"])
def test_cache_key_covers_every_project_package_that_an_entry_point_imports(entry_file, monkeypatch):
    sources = find_source_files(PROJECT_ROOT / entry_file)
    assert {"records.py", "compiler.py", "state.py", "units.csv"} <= {path.name for path in sources}
    assert PROJECT_ROOT / "sim/players/plans/build_order.py" not in sources
    monkeypatch.setattr(compile_cache, "PROJECT_PACKAGES", [path.name for path in PROJECT_ROOT.iterdir()])
    assert find_source_files(PROJECT_ROOT / entry_file) == sources
