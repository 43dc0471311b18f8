import os
import shutil

import pytest

from bot.policy import find_policy_file
from match.opponents import find_opponent, get_bundled_opponents
from tests.support import raises_user_error


@pytest.fixture(autouse=True)
def use_empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "reported_name"),
    [("hard", "hard"), ("banshees", "banshees"), ("12_pool", "twelve_pool"), ("classic", "classic")],
)
def test_name_of_both_bundled_opponent_and_user_run_is_refused(name, reported_name, tmp_path):
    (tmp_path / name).mkdir()
    assert find_opponent(name).name == reported_name
    shutil.copy(find_policy_file("bundled:full"), tmp_path / name / "policy.npz")
    with raises_user_error(f"./{name}", f"bundled:{name}"):
        find_opponent(name)
    assert find_opponent(f"./{name}").policy.action_set == "full"
    assert find_opponent(f"bundled:{name}").name == reported_name


def test_name_of_both_bundled_opponent_and_user_file_is_refused():
    shutil.copy(get_bundled_opponents()["four_gate"], "banshees")
    with raises_user_error("./banshees", "bundled:banshees"):
        find_opponent("banshees")
    assert find_opponent("./banshees").race == find_opponent("four_gate").race != find_opponent("bundled:banshees").race


@pytest.mark.parametrize("name", ["pipe", "pipe.toml", "pipe.npz"])
def test_pipe_is_refused_without_being_opened(name):
    os.mkfifo(name)
    with raises_user_error(f"{name} is a device, a pipe"):
        find_opponent(name)


def test_directory_without_policy_is_refused():
    os.mkdir("mine")
    with raises_user_error("mine is a directory without a policy.npz"):
        find_opponent("mine")


@pytest.mark.parametrize("spec", ["~no_such_user/mine.toml", "~no_such_user/mine.npz"])
def test_unknown_home_directory_is_reported_as_missing_file(spec):
    with raises_user_error(spec):
        find_opponent(spec)
