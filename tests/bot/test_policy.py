import io
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import network as network_module
from bot.network import Network, get_uniform_samples, sample_categorical
from bot.policy import BUNDLED_DIRECTORY, find_policy_file, load_policy
from broodmind_core.agent.actions import ACTION
from broodmind_core.agent.features import FEATURE_NAMES, Observation
from broodmind_core.utils.errors import UserError
from tests.support import raises_user_error


def create_observations(**features):
    observations = np.zeros(1, Observation.dtype)
    observations["action_mask"][0, :3] = 1
    for name, value in features.items():
        observations["features"][0, FEATURE_NAMES.index(name)] = value
    return observations


def create_network(features=("workers", "minerals"), actions=("overlord", "wait", "drone")):
    """Return a network whose score for overlord is the first feature, and for drone the second."""
    layers = [(np.array([[1.0, 0, 0, 0], [0, 0, 1, 0]]), np.zeros(4))]
    return Network("macro", features, actions, np.array([10.0, 10.0]), layers, False, {"seed": 3})


def test_features_and_actions_bind_by_name(tmp_path):
    create_network().save(tmp_path / "policy.npz")
    policy = load_policy(tmp_path)
    assert policy.network.training == {"seed": 3}
    assert (
        policy.select_actions(create_observations(workers=20, minerals=10), get_uniform_samples(0, 0))
        == ACTION["overlord"]
    )
    assert (
        policy.select_actions(create_observations(workers=10, minerals=20), get_uniform_samples(0, 0))
        == ACTION["drone"]
    )


def test_unknown_feature_name_is_refused(tmp_path):
    create_network(features=("workers", "mood")).save(tmp_path / "policy.npz")
    with raises_user_error("mood"):
        load_policy(tmp_path)


def test_pickled_array_is_refused(tmp_path):
    np.savez(tmp_path / "policy.npz", format_version=np.array({"a": 1}, object))
    with raises_user_error("policy.npz", "allow_pickle"):
        load_policy(tmp_path / "policy.npz")


@given(st.data())
def test_corrupted_file_is_refused_or_loads_unchanged(tmp_path_factory, data):
    content, path = (
        bytearray((BUNDLED_DIRECTORY / "classic.npz").read_bytes()),
        tmp_path_factory.mktemp("policy") / "mine.npz",
    )
    content[data.draw(st.integers(0, len(content) - 1))] ^= 255
    path.write_bytes(content[: data.draw(st.sampled_from([0, 100, len(content) - 30, len(content)]))])
    try:
        assert load_policy(path).network.actions == load_policy("classic").network.actions
    except UserError as error:
        assert "mine.npz" in str(error)


def test_function_policy_maps_features_to_action(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def rule(f):\n    return ['drone', 'queen', 'dance'][int(f['workers'])]\n")
    policy = load_policy("mine:rule")
    assert [policy.select_actions(create_observations(workers=count), None)[0] for count in (0, 1)] == [
        ACTION["drone"],
        ACTION["wait"],
    ]
    with raises_user_error("dance"):
        policy.select_actions(create_observations(workers=2), None)
    with raises_user_error("mine:other", "AttributeError"):
        load_policy("mine:other")


def test_samples_are_proportional_to_weights():
    indices = sample_categorical(np.tile([0.0, 1, 0, 3, 0], (20000, 1)), get_uniform_samples(7, np.arange(20000)))
    assert np.bincount(indices, minlength=5) / 20000 == pytest.approx([0, 0.25, 0, 0.75, 0], abs=0.01)


@pytest.mark.parametrize("name", ["classic", "full", "scripted", "random_full"])
@pytest.mark.parametrize("user_path", ["{}", "{}/policy.npz"])
def test_name_of_both_bundled_and_user_policy_is_refused(name, user_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_network().save(tmp_path / user_path.format(name))
    for function in (load_policy, find_policy_file):
        with raises_user_error(f"./{name}", f"bundled:{name}"):
            function(name)
    assert load_policy(f"./{name}").network.training == {"seed": 3}
    assert find_policy_file(f"./{name}").resolve() == (tmp_path / user_path.format(name)).resolve()
    assert load_policy(f"bundled:{name}").name == name
    assert find_policy_file(f"bundled:{name}") == (
        BUNDLED_DIRECTORY / f"{name}.npz" if name in ("classic", "full") else None
    )


def test_default_policy_ignores_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_network().save(tmp_path / "full" / "policy.npz")
    policy = load_policy()
    assert (policy.name, policy.action_set) == ("full", "full")


def test_directory_without_policy_does_not_make_name_ambiguous(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "classic").mkdir()
    assert load_policy("classic").name == "classic"
    with raises_user_error("./classic is a directory without a policy.npz"):
        load_policy("./classic")


@pytest.mark.parametrize("load", [load_policy, Network.load])
def test_pipe_is_refused_without_being_opened(load, tmp_path):
    os.mkfifo(tmp_path / "pipe.npz")
    with raises_user_error("pipe.npz is a device, a pipe"):
        load(tmp_path / "pipe.npz")


def save_modified_policy(path, **overrides):
    create_network().save(path)
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | overrides)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"weights_0": [[1, 0, 0, np.nan], [0, 0, 1, 0]]}, "weights_0 contains NaN"),  # in the value's column
        ({"biases_0": [0, 0, 0, -np.inf]}, "biases_0 contains NaN or infinity"),
        ({"task": "atari", "biases_0": [np.nan] * 4}, "biases_0 contains NaN"),
        ({"weights_0": np.full((2, 4), 1e308)}, "overflow"),
        ({"weights_0": np.ones((2, 4), complex)}, "weights_0 must hold real numbers"),
        ({"weights_0": np.ones((3, 4))}, "weights_0 has shape (3, 4)"),
        ({"biases_0": 0.0}, "biases_0 has shape ()"),
        ({"feature_scales": [1.0, 0.0]}, "feature_scales must hold 2 non-zero"),
        ({"feature_scales": [1.0, np.inf]}, "feature_scales contains NaN or infinity"),
        ({"feature_names": [["workers"], ["minerals"]]}, "feature_names must be a list"),
        ({"action_names": [1, 2, 3]}, "action_names must be a list"),
        ({"action_names": ["wait", "wait", "drone"]}, "action_names contains a name twice"),
        ({"action_names": ["wait", "drone"]}, "4 outputs, for 2 actions"),
        ({"samples": "False"}, "samples must hold"),
        ({"format_version": np.inf}, "infinity"),
        ({"training": "[]"}, "training must be a JSON object"),
        ({"training": "[" * 500_000}, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_policy_file_is_refused(overrides, expected, tmp_path):
    save_modified_policy(tmp_path / "mine.npz", **overrides)
    with raises_user_error("mine.npz", expected):
        load_policy(tmp_path / "mine.npz")


@pytest.mark.parametrize("shape", [(10**15,), (10**30,)])
def test_array_header_with_huge_shape_is_refused(shape, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "mine.npz", "w") as archive:
        archive.writestr("weights_0.npy", header.getvalue())
    with raises_user_error("mine.npz", "damaged"):
        load_policy(tmp_path / "mine.npz")


@pytest.mark.parametrize(
    ("limit", "expected"), [("MAX_UNCOMPRESSED_BYTES", "unpacks"), ("MAX_ARRAY_ELEMENTS", "elements")]
)
def test_policy_over_size_limit_is_refused(limit, expected, monkeypatch):
    monkeypatch.setattr(network_module, limit, 100)
    with raises_user_error("classic.npz", expected):
        load_policy("classic")


def test_all_bundled_files_pass_validation():
    assert {Network.load(path).task for path in BUNDLED_DIRECTORY.rglob("*.npz")} >= {"macro", "spells"}
