import io
import json
import shlex

import numpy as np
import pytest

from bot.network import Network
from bot.policy import find_policy_file, load_policy
from broodmind_core.utils.outputs import lock_output
from ladder import package
from ladder.package import build_package
from ladder.redaction import redact_paths
from tests.ladder.helpers import invoke_ladder, read_members
from tests.support import raises_user_error


@pytest.fixture
def bot_module(tmp_path, monkeypatch):
    """The only module of a project that `build_package` packages."""
    monkeypatch.setattr(package, "PROJECT_ROOT", tmp_path)
    (tmp_path / "bot").mkdir()
    return tmp_path / "bot" / "main.py"


def test_zip_is_small_reproducible_and_has_no_training_code():
    members = read_members(content := build_package())
    assert content == build_package() and len(content) < 5 * 2**20
    top_level_names = {name.split("/")[0] for name in members} - {"rules"}
    assert top_level_names == {"run.py", "policies.json", "policies", "bot", "broodmind_core", "ladder"}
    assert {"bot/policies/spells/bile.npz", "broodmind_core/utils/files.py"} <= set(members)
    assert not {"ladder/client.py", "broodmind_core/utils/toml.py", "broodmind_core/utils/outputs.py"} & set(members)
    assert list(json.loads(members["policies.json"])) == ["full", "scripted_full", "classic"]


def test_package_refuses_incompatible_code(bot_module, tmp_path):
    bot_module.write_text("class Node:\n    parent: Node\n")
    with raises_user_error("Python 3.12", "bot/main.py:2", "from __future__ import annotations"):
        invoke_ladder("package", "--out", tmp_path / "bot.zip")
    assert not (tmp_path / "bot.zip").exists()


def test_package_refuses_local_path_in_source(bot_module, tmp_path):
    bot_module.write_text(f"\nWEIGHTS = {str(tmp_path / 'weights.npy')!r}\n")
    with raises_user_error("bot/main.py:2", "absolute path"):
        build_package(["scripted"])


def test_packaged_policy_has_same_weights_and_no_absolute_path(tmp_path):
    network = Network.load(find_policy_file("classic"))
    arguments = ["train", "--out=/home/alice/my runs/first", "--vs", r"easy,C:\Users\alice\rush.toml", "--seed", "1"]
    network.training = {"command": shlex.join(arguments), "settings": {"vs": ["/home/alice/a.toml"], "gamma": 0.9}}
    network.save(tmp_path / "first" / "policy.npz")
    content = read_members(build_package([str(tmp_path / "first")]))["policies/first.npz"]
    with np.load(io.BytesIO(content)) as packaged, np.load(tmp_path / "first" / "policy.npz") as original:
        assert json.loads(str(packaged["training"])) == {
            "command": "train --out=first --vs easy,rush.toml --seed 1",
            "settings": {"vs": ["a.toml"], "gamma": 0.9},
        }
        assert all(np.array_equal(packaged[name], original[name]) for name in original.files if name != "training")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("/home/Doe, Jane/a.toml,/home/Doe, Jane/b.toml", "a.toml,b.toml"),
        ("D:/Jane Doe/runs/first/", "first"),
        (r"\\server\share\jane\a.toml", "a.toml"),
        ("~jane/policy.py:choose", "policy.py:choose"),
        ({"/home/jane/a.toml": 1}, {"a.toml": 1}),
        ("runs/first", "runs/first"),
    ],
)
def test_redact_paths(value, expected):
    assert redact_paths(value) == expected


def test_package_replaces_only_identical_unlocked_output(bot_module, tmp_path):
    bot_module.write_text("")
    arguments = "package", "--policy", "scripted", "--out", (path := tmp_path / "bot.zip")
    with lock_output(path), raises_user_error("Another process"):
        invoke_ladder(*arguments, "--force")
    assert invoke_ladder(*arguments).exit_code == invoke_ladder(*arguments).exit_code == 0
    path.write_text("mine")
    with raises_user_error("already exists"):
        invoke_ladder(*arguments)
    assert path.read_text() == "mine"


def test_local_run_with_bundled_name_is_refused_but_does_not_affect_defaults(tmp_path, monkeypatch):
    default_zip = build_package()
    network = load_policy("classic").network
    for name in ("full", "scripted_full"):
        network.save(tmp_path / name / "policy.npz")
    monkeypatch.chdir(tmp_path)
    assert build_package() == default_zip
    with pytest.raises(ValueError, match="./full .* bundled:full"):
        build_package(["full"])
    members = read_members(build_package(["./full", "bundled:classic"]))
    assert list(json.loads(members["policies.json"])) == ["full", "classic"]
    assert members["policies/full.npz"] == members["policies/classic.npz"]
