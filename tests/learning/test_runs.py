"""Replacing, locking and resuming run directories."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from bot.network import Network
from bot.policy import find_policy_file
from broodmind_core.utils import outputs
from broodmind_core.utils.outputs import lock_output
from learning.league import league
from learning.learners.base import IterationResult
from learning.learners.dqn import DQN
from learning.provenance import format_command, strip_directory
from learning.settings import Settings
from learning.train import train
from learning.trainer import Trainer
from maps.scenario import list_bundled_scenarios
from minigames import catalog
from tests.support import CAPTURES, needs_shared, raises_user_error

ONE_ITERATION = {"threads": 1, "parallel_games": 2, "steps": 2, "validation_games": 0, "minutes": 1e-6}
MACRO = ONE_ITERATION | {"maps": "Hollow"}
TRAINERS = {
    "train": lambda out, **settings: train(out, **MACRO | settings),
    "league": lambda out, **settings: league(out, **MACRO | {"vs": "easy"} | settings),
    "minigame": lambda out, **settings: catalog.train("frozen_lake", out, **ONE_ITERATION | settings),
}
each_trainer = pytest.mark.parametrize("trainer", TRAINERS.values(), ids=TRAINERS)


def read_files(directory):
    paths = [path.relative_to(directory) for path in directory.rglob("*") if path.is_file()]
    return {path: (directory / path).read_bytes() for path in paths if not path.parts[0].startswith(".")}


def read_progress(directory):
    return json.loads(np.load(directory / "checkpoint.npz")["progress"].item())


def interrupt(*_):
    raise KeyboardInterrupt


@each_trainer
@pytest.mark.parametrize("settings", [{"minutes": float("nan")}, {"init": "missing"}, {"algo": "bc"}])
def test_invalid_settings_leave_the_old_run_unchanged(trainer, settings, tmp_path):
    trainer(tmp_path)
    old_files = read_files(tmp_path)
    with raises_user_error():
        trainer(tmp_path, force=True, **settings)
    assert read_files(tmp_path) == old_files and not list(tmp_path.glob(".*"))


@each_trainer
def test_a_quoted_number_is_read_as_a_number(trainer, tmp_path):
    trainer(tmp_path, minutes="0.000001")
    assert read_progress(tmp_path)["budget"] == pytest.approx(6e-5)


@each_trainer
def test_an_interrupted_forced_run_keeps_the_old_run_until_it_is_resumed_and_complete(trainer, tmp_path, monkeypatch):
    trainer(tmp_path, seed=1)
    old_files = read_files(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "validate_and_save", interrupt)
        trainer(tmp_path, force=True, seed=2)
    assert read_files(tmp_path) == old_files
    interrupted_decisions = read_progress(tmp_path / outputs.STAGING_NAME)["decisions"]
    assert Network.load(trainer(tmp_path, resume=True)).training["seed"] == 2
    assert read_progress(tmp_path)["decisions"] > interrupted_decisions > 0 and not list(tmp_path.glob(".*"))
    assert not [path for path in old_files if path.parts[0] == "tensorboard" and (tmp_path / path).exists()]


def test_a_replacement_that_is_interrupted_while_it_is_moved_is_completed_by_the_next_command(tmp_path, monkeypatch):
    train(tmp_path, seed=1, **MACRO)
    replace_path = outputs.replace_path
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            outputs, "replace_path", lambda a, b: (interrupt if a.name == "policy.npz" else replace_path)(a, b)
        )
        train(tmp_path, force=True, seed=2, **MACRO)
    assert Network.load(train(tmp_path, resume=True, minutes=1e-6)).training["seed"] == 2


def test_force_never_touches_a_users_files(tmp_path):
    (tmp_path / "selves").mkdir()
    for name in ("league.json", "selves/mine.npz", "selves/self_0001.npz", "notes.txt"):
        (tmp_path / name).write_text("{}")
    user_files = read_files(tmp_path)
    for _ in range(2):  # the second time, the directory holds a run
        train(tmp_path, force=True, **MACRO)
    with raises_user_error("would be overwritten"):
        league(tmp_path, force=True, **MACRO)
    assert user_files.items() < read_files(tmp_path).items()


@each_trainer
def test_force_refuses_to_overwrite_a_users_settings_file(trainer, tmp_path):
    (tmp_path / "settings.json").write_text('{"editor.tabSize": 4}')
    with raises_user_error("settings.json", "Move it"):
        trainer(tmp_path, force=True)
    assert list(read_files(tmp_path).values()) == [b'{"editor.tabSize": 4}']


def test_replacing_a_league_removes_its_files(tmp_path):
    TRAINERS["league"](tmp_path)
    assert (tmp_path / "league.json").exists()
    train(tmp_path, force=True, **MACRO)
    assert not (tmp_path / "league.json").exists()


@each_trainer
@pytest.mark.parametrize("mode", ["force", "resume"])
def test_a_locked_run_is_refused(trainer, mode, tmp_path):
    with lock_output(tmp_path), raises_user_error("Another process"):
        trainer(tmp_path, **{mode: True})


def test_a_run_resumes_from_another_directory_after_its_inputs_are_deleted(demos, tmp_path, monkeypatch):
    (sources := tmp_path / "sources").mkdir()
    monkeypatch.chdir(sources)
    shutil.copytree(demos, "demos")
    train("parent", hidden=[5], **MACRO)
    Path("rush.toml").write_text('race = "zerg"\nbuild = [[0, "Drone"]]')
    train("../child", init="parent", demos="demos", vs=["rush.toml", "parent"], **MACRO)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(sources)
    child = Path("child").rename("moved")
    decisions = read_progress(child)["decisions"]
    network = Network.load(train(child, resume=True, minutes=1e-6))
    assert read_progress(child)["decisions"] > decisions and len(network.layers[0][1]) == 5


def test_a_run_that_has_no_copy_of_its_parent_resumes_without_it(tmp_path):
    parent = shutil.copy(find_policy_file("classic"), tmp_path / "parent.npz")
    train(run := tmp_path / "run", init=parent, **MACRO)
    content = json.loads((run / "settings.json").read_text())
    (run / "settings.json").write_text(json.dumps({key: content[key] for key in ("format_version", "settings")}))
    shutil.rmtree(run / "run_inputs")
    parent.unlink()
    train(run, resume=True, minutes=1e-6)
    assert read_progress(run)["life"] == 1


@needs_shared
def test_a_run_resumes_after_its_captured_map_is_deleted(tmp_path):
    shutil.copytree(CAPTURES[0], tmp_path / "captures" / "Mine")
    train(tmp_path / "run", **MACRO | {"maps": tmp_path / "captures"})
    shutil.rmtree(tmp_path / "captures")
    train(tmp_path / "run", resume=True, minutes=1e-6)
    assert read_progress(tmp_path / "run")["life"] == 1


def test_a_minigame_run_resumes_after_its_scenario_file_is_deleted(tmp_path):
    scenario = shutil.copy(list_bundled_scenarios()["choke"], tmp_path / "mine.toml")
    network = Network.load(catalog.train(str(scenario), tmp_path / "run", **ONE_ITERATION))
    assert network.training["settings"]["minigame"] == "mine.toml"
    scenario.unlink()
    catalog.train("mine.toml", tmp_path / "run", resume=True, minutes=1e-6)
    assert read_progress(tmp_path / "run")["life"] == 1


def test_a_run_that_ended_by_games_trains_for_the_added_minutes(tmp_path):
    catalog.train("frozen_lake", tmp_path, **ONE_ITERATION | {"games": 1, "minutes": 1})
    decisions = read_progress(tmp_path)["decisions"]
    with raises_user_error("limit is 1", "--minutes"):
        catalog.train("frozen_lake", tmp_path, resume=True)
    catalog.train("frozen_lake", tmp_path, resume=True, minutes=1e-6)
    assert read_progress(tmp_path)["decisions"] > decisions
    with raises_user_error("all of its time", "--minutes"):
        catalog.train("frozen_lake", tmp_path, resume=True)


def test_a_run_without_a_decision_is_an_error_and_replaces_nothing(tmp_path, monkeypatch):
    train(tmp_path / "old", **MACRO)
    old_files = read_files(tmp_path)
    monkeypatch.setattr(DQN, "learn", lambda *_: IterationResult(0))
    for name in ("old", "new"):
        with raises_user_error("made a decision", "--minutes"):
            train(tmp_path / name, force=True, **MACRO)
    assert read_files(tmp_path) == old_files and not list(tmp_path.glob("old/.*"))


def test_a_policy_holds_no_absolute_path(tmp_path):
    opponent = shutil.copy(find_policy_file("classic"), tmp_path / "opponent.npz")
    training = Network.load(train(tmp_path / "run", init=opponent, vs=["easy", opponent], **MACRO)).training
    assert training["settings"]["vs"] == ["easy", "opponent.npz"] and tmp_path.name not in json.dumps(training)


@pytest.mark.parametrize(
    "directory", ["/home/me/", "C:\\Users\\me\\", "C:/Users/me/", "\\\\host\\me\\x\\", "~/me/", "../me/"]
)
def test_a_stored_command_holds_no_directory(directory):
    arguments = ["train", f"--out={directory}run", "--vs", f"easy,{directory}a.toml", "--init", "runs/parent"]
    assert format_command(arguments) == "train --out=run --vs easy,a.toml --init runs/parent"
    assert strip_directory(f"{directory}a.toml") == "a.toml"


def test_a_minigame_or_controller_name_that_is_also_a_path_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    catalog.train("choke", "choke", hidden=[5, 5], **ONE_ITERATION)
    catalog.train("choke", "choke", resume=True, minutes=1e-6)
    shutil.copy(list_bundled_scenarios()["choke"], "divide")
    with raises_user_error("./choke", "bundled:choke"):
        catalog.find_policy("choke", "choke")
    with raises_user_error("./divide", "bundled:divide"):
        catalog.find_scenarios("divide")
    widths = [len(catalog.find_policy(spec, "choke").layers[0][1]) for spec in ("./choke", "bundled:choke", None)]
    assert widths[0] == 5 != widths[1] == widths[2]
    assert catalog.find_scenarios("./divide")[0].walls != catalog.find_scenarios("bundled:divide")[0].walls


@pytest.mark.parametrize("model", [Settings, catalog.MinigameSettings])
def test_every_setting_has_a_description(model):
    assert [name for name, field in model.model_fields.items() if not field.description] == []


@pytest.mark.parametrize(
    ("trainer", "name", "settings"),
    [
        (train, "classic", {"init": "classic", "vs": "classic"}),
        (train, "very_easy", {}),
        (league, "full", {"init": "full"}),
        (league, "scripted_full", {}),
    ],
)
def test_a_run_may_be_named_after_a_bundled_policy_or_opponent(trainer, name, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trainer(name, **MACRO | settings)
    trainer(name, resume=True, minutes=1e-6)
    assert read_progress(tmp_path / name)["life"] == 1
    trainer(name, force=True, **MACRO)
    assert read_progress(tmp_path / name)["life"] == 0
