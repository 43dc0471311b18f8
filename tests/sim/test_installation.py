import json

import pytest
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.utils.outputs import lock_output
from sim.server.installation import EXECUTABLE_PATH, create_session, install
from tests.support import CAPTURES, ProtocolClient, needs_shared, raises_user_error


def create_game(directory, map_path):
    """Return the client, and its `ResponseCreateGame`."""
    client = ProtocolClient("Estuary", lambda setup: create_session(directory, setup))
    players = [{"type": "Participant"}, {"type": "Computer", "race": "Zerg"}]
    return client, client(create_game={"player_setup": players, "local_map": {"map_path": str(map_path)}}).create_game


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def directory(tmp_path):
    install(tmp_path / "game")
    return tmp_path / "game"


def test_map_path_can_be_relative_or_absolute(directory, tmp_path):
    inside, outside = directory / "Maps" / "Hollow.SC2Map", tmp_path / "Copy.SC2Map"
    outside.write_bytes(inside.read_bytes())
    for map_path in ("Hollow.SC2Map", inside, outside):
        client, response = create_game(directory, map_path)
        assert not response.HasField("error")
        client(join_game={"race": "Zerg"})
        assert client(game_info={}).game_info.map_name == "Hollow"
    assert not create_game(directory, "mini_games/MoveToBeacon.SC2Map")[1].HasField("error")


def test_missing_or_foreign_map_is_an_invalid_map_path(directory, tmp_path):
    (tmp_path / "Foreign.SC2Map").write_bytes(b"MPQ\x1a not ours")
    absolute_paths = [tmp_path / f"{name}.SC2Map" for name in ("Hollow", "MoveToBeacon", "Foreign")]
    for map_path in ("Missing.SC2Map", "x" * 5000, tmp_path, *absolute_paths):
        assert create_game(directory, map_path)[1].error == api.ResponseCreateGame.InvalidMapPath


@pytest.mark.parametrize("relative_path", ["Maps/Hollow.SC2Map", "Maps/Mine.SC2Map", EXECUTABLE_PATH])
def test_install_does_not_replace_a_users_file(directory, relative_path):
    (directory / relative_path).write_bytes(b"MPQ\x1a the user's")
    before = read_tree(directory)
    with raises_user_error(directory / relative_path, "not written by Broodmind"):
        install(directory, ["New=Caldera", "Mine=Caldera"])
    assert read_tree(directory) == before


def test_install_updates_its_own_files(directory):
    (directory / "notes.txt").write_text("kept")
    install(directory, ["Mine=Caldera"])
    assert "Mine" in install(directory, ["Mine=Hollow"])
    assert list(json.loads((directory / "Maps" / "Mine.SC2Map").read_text()).values()) == ["Hollow"]
    assert (directory / "notes.txt").read_text() == "kept"


def test_install_writes_nothing_if_a_map_is_unknown_or_the_directory_is_locked(tmp_path):
    with raises_user_error("Nowhere"):
        install(tmp_path / "game", ["Nowhere"])
    with lock_output(tmp_path / "game"), raises_user_error("Another process"):
        install(tmp_path / "game")
    assert not (tmp_path / "game").exists()


@needs_shared
def test_installed_capture_does_not_replace_a_users_directory(directory):
    (name,) = set(install(directory, CAPTURES[:1])) - set(install(directory.with_name("other")))
    users_file = directory / "Captures" / name / "game_info.pb.xz"
    users_file.parent.mkdir(exist_ok=True)
    users_file.write_text("the user's")
    install(directory, CAPTURES[:1])
    assert users_file.read_text() == "the user's"
    assert not create_game(directory, f"{name}.SC2Map")[1].HasField("error")


def test_install_replaces_a_launcher_of_another_main_module(directory):
    install(directory, main_module="match.other")
    assert "from match.other import main" in (directory / EXECUTABLE_PATH).read_text()
    install(directory)
    assert "from sim.server.installation import main" in (directory / EXECUTABLE_PATH).read_text()
