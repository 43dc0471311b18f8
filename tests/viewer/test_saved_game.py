import gzip
import json
import tracemalloc

import pytest

from tests.support import raises_user_error
from tests.viewer.helpers import compress_game, create_frame, create_game
from viewer import saved_game
from viewer.saved_game import read_saved_game


def compress_frame(**overrides):
    return compress_game(create_game(frames=[create_frame(**overrides)]))


INVALID_GAMES = {
    "truncated": compress_game(create_game())[:-50],
    "Not a gzipped file": b"{}",
    "expected '{'": gzip.compress(b"[]"),
    "nested too deeply": gzip.compress(b'{"about":' + b"[" * 1_000_000),
    "later Broodmind": compress_game(create_game(format_version=2, frames=7)),
    "format_version: Input should be a valid integer": compress_game(create_game(format_version="1")),
    "no frames": compress_game(create_game(frames=[])),
    "about: Input should be": compress_game(create_game(about=3)),
    "terrain.ground": compress_game(create_game(terrain={"width": 7, "ground": "AAAA"})),
    "unit type 104": compress_game(create_game(types={})),
    "follows game loop 0": compress_game(create_game(frames=[create_frame()] * 2)),
    "frames.0.units.1": compress_frame(units=[1, "Drone"]),
    "8 fields": compress_frame(units=[1, 104]),
    "NaN": compress_frame(curves={"Workers": float("nan")}),
    "shading": compress_frame(shading=[10**12, 1]),
    "actions": compress_frame(mind={"action": 3, "legal": [], "features": []}),
}


@pytest.mark.parametrize("message", INVALID_GAMES)
def test_invalid_game_is_refused(tmp_path, message):
    (tmp_path / "game").write_bytes(INVALID_GAMES[message])
    with raises_user_error(tmp_path / "game", message):
        read_saved_game(tmp_path / "game")


@pytest.mark.parametrize("prefix", [b'{"frames":[', b'{"frames":[{"units":[', b'{"about":['])
def test_highly_compressed_file_is_refused_with_bounded_memory(tmp_path, prefix):
    (tmp_path / "game").write_bytes(gzip.compress(prefix) + gzip.compress(b"[]," * 2**20) * 40)  # 120 MB of text
    tracemalloc.start()
    try:
        with raises_user_error("not a valid saved game"):
            read_saved_game(tmp_path / "game")
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_game_over_uncompressed_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_game, "MAX_UNCOMPRESSED_BYTES", 1000)
    (tmp_path / "game").write_bytes(compress_game(create_game()))
    with raises_user_error("over the limit"):
        read_saved_game(tmp_path / "game")


def test_longest_game_at_maximum_supply_opens(tmp_path):
    """80,640 loops, with a frame every 22, in which both players have 400 Zerglings."""
    frame = create_frame()
    frame = json.dumps(frame | {"units": frame["units"] * 800}, separators=(",", ":"))
    frames = ",".join(frame.replace('"loop":0', f'"loop":{loop}') for loop in range(0, 80_640, 22))
    content = gzip.compress(json.dumps(create_game(frames=[])).replace("[]", f"[{frames}]").encode(), 1)
    (tmp_path / "game").write_bytes(content)
    assert read_saved_game(tmp_path / "game") == content


def test_reformatted_game_opens(tmp_path):
    content = gzip.compress(json.dumps(create_game(), indent=2, sort_keys=True).encode("utf-8-sig"))
    (tmp_path / "game").write_bytes(content)
    assert read_saved_game(tmp_path / "game") == content
