"""Several game processes at once, as in training on the real game."""

import signal
import subprocess
import time

import gymnasium
import psutil
import pytest

import learning.environments  # noqa: F401
from tests.support import build_command_line, build_environment, find_game_processes


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_training_starts_as_many_games_as_asked_shows_its_speed_and_leaves_none(
    simulator_installation, interruption, tmp_path
):
    arguments = build_command_line("train", "--game", "sc2", "--processes", 2, "--out", tmp_path)
    run = subprocess.Popen(
        arguments, env=build_environment(SC2PATH=simulator_installation), stderr=subprocess.PIPE, text=True
    )
    progress, games = next(line for line in run.stderr if "decisions/s" in line), find_game_processes(run)
    run.send_signal(interruption)
    assert "--resume" in run.communicate(timeout=40)[1] and "left" in progress
    assert len(games) == 2 and not psutil.wait_procs(games, timeout=5)[1]


def test_one_environments_crash_raises_at_once_and_leaves_the_other_playing(simulator_installation, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(simulator_installation))
    crashing_env, other_env = (gymnasium.make("Broodmind/Macro-v0", game="sc2") for _ in range(2))
    try:
        start, _ = crashing_env.reset(seed=0)
        (game,) = find_game_processes(psutil.Process())
        other_env.reset(seed=0)
        game.kill()
        start_time = time.monotonic()
        with pytest.raises(ConnectionError, match="no result"):
            crashing_env.step(0)
        assert time.monotonic() - start_time < 20 and start.any() and not any(other_env.step(1)[2:4])
    finally:
        crashing_env.close()
        other_env.close()
