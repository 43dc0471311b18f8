"""Launching the game, with the simulator or a shell script as its executable."""

import json
import os
import signal
import subprocess
import sys

import pytest

from maps.catalog import load_map
from match.backends import select_backend
from tests.support import (
    build_command_line,
    build_environment,
    find_game_processes,
    raises_user_error,
    run_broodmind,
    run_broodmind_json,
)

TWO_BOTS_SCRIPT = """
from sc2 import maps
from sc2.bot_ai import BotAI
from sc2.data import Race
from sc2.main import run_game
from sc2.player import Bot

class WorkerRushBot(BotAI):
    async def on_step(self, iteration):
        self.client.game_step = 16
        for worker in self.workers.idle if iteration else self.workers:
            worker.attack(self.enemy_start_locations[0])

class IdleBot(BotAI):
    async def on_step(self, iteration):
        self.client.game_step = 24
        assert self.main_base_ramp.corner_depots and self.start_location in self.expansion_locations_list

print(run_game(maps.get("Hollow"), [Bot(Race.Terran, IdleBot()), Bot(Race.Zerg, WorkerRushBot())], realtime=False))
"""


def start_series(simulator_installation, *extra_arguments):
    process = subprocess.Popen(
        build_command_line("--vs", "very_easy", "--json", "--games", 3, *extra_arguments),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=build_environment(SC2PATH=simulator_installation),
    )
    first_result = json.loads(process.stdout.readline())
    return process, first_result, find_game_processes(process)


def test_series_reuses_one_game_process(simulator_installation):
    process, first_result, games = start_series(simulator_installation, "--map", "abyssal reef le")
    second_result = json.loads(process.stdout.readline())
    assert len(games) == 1 and find_game_processes(process) == games
    assert (first_result["game"], first_result["simulated"], first_result["map"]) == ("sc2", True, "AbyssalReefLE")
    assert first_result["seed"] != second_result["seed"]
    assert process.wait() == 0 and not games[0].is_running()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_stops_game_process(simulator_installation, signal_number):
    process, _, games = start_series(simulator_installation)
    process.send_signal(signal_number)
    assert "Traceback" not in process.communicate(timeout=20)[1] and not games[0].is_running()


def test_game_crash_gives_error_and_no_result(simulator_installation):
    process, _, games = start_series(simulator_installation)
    games[0].kill()
    output, errors = process.communicate(timeout=20)
    assert (process.returncode, output) == (2, "") and "closed its connection" in errors and "Traceback" not in errors


def create_installation(directory, script="exit 1"):
    executable = directory / "Versions" / "Base75689" / "SC2_x64"
    executable.parent.mkdir(parents=True)
    executable.write_text(f"#!/bin/sh\n{script}\n")
    executable.chmod(0o755)
    return directory


def test_early_exit_is_reported_with_exit_status(tmp_path):
    (create_installation(tmp_path) / "Maps").mkdir()
    (tmp_path / "Maps" / "Simple64.SC2Map").touch()
    completed = run_broodmind("--vs", "easy", SC2PATH=tmp_path)
    assert completed.returncode == 2 and "stopped before it was ready (exit status 1)" in completed.stderr


def test_invalid_sc2path_error_names_cause(tmp_path, monkeypatch):
    (tmp_path / "launcher" / "Versions").mkdir(parents=True)
    create_installation(tmp_path / "games" / "StarCraft II")
    for name, expected in {
        "nowhere": "no such directory",
        "launcher": "not finished installing",
        "games": "in its subdirectory",
    }.items():
        monkeypatch.setenv("SC2PATH", str(tmp_path / name))
        with raises_user_error("SC2PATH", expected):
            select_backend("auto", None)


def test_installation_without_maps_falls_back_to_simulator(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(create_installation(tmp_path)))
    backend = select_backend("auto", None)
    assert backend.name == "sim" and str(tmp_path / "Maps") in backend.fallback_reason
    with raises_user_error(tmp_path / "Maps"):
        select_backend("sc2", None)


def test_two_bots_play_from_project_with_conflicting_package_names(simulator_installation, tmp_path):
    for name in ("bot", "maps", "rules"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise ImportError('the project package was imported')")
    variables = build_environment(SC2PATH=os.path.relpath(simulator_installation, tmp_path), PYTHONPATH=tmp_path)
    completed = subprocess.run(
        [sys.executable, "-c", TWO_BOTS_SCRIPT],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "[<Result.Defeat: 2>, <Result.Victory: 1>]" in completed.stdout, completed.stdout + completed.stderr


def test_captured_map_matches_original(simulator_installation, tmp_path):
    assert (
        run_broodmind(
            "maps", "capture", "Hollow", "--out", tmp_path / "Copy", SC2PATH=simulator_installation
        ).returncode
        == 0
    )
    original, copy = load_map("Hollow"), load_map(str(tmp_path / "Copy"))
    assert (copy.walkable == original.walkable).all() and set(copy.neutrals) == set(original.neutrals)
    assert run_broodmind_json("evaluate", "--map", tmp_path / "Copy", "--games", 10)[0]["wins"] >= 7
