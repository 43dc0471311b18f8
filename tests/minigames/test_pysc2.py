import subprocess
import sys
from importlib.util import find_spec

import pytest

from bot.network import Network
from broodmind_core.utils.errors import UserError
from minigames.catalog import find_scenarios
from tests.support import build_environment, run_broodmind_json

pytestmark = pytest.mark.skipif(not find_spec("pysc2_evolved"), reason="pysc2-evolved is not installed")

SCRIPTED_AGENT = """
from absl import flags
from pysc2_evolved.agents.scripted_agent import MoveToBeacon
from pysc2_evolved.env import run_loop, sc2_env

flags.FLAGS.mark_as_parsed()
interface = sc2_env.parse_agent_interface_format(feature_screen=84, feature_minimap=64)
players = [sc2_env.Agent(sc2_env.Race.terran)]
with sc2_env.SC2Env(map_name="MoveToBeacon", players=players, step_mul=8, agent_interface_format=interface) as env:
    run_loop.run_loop([agent := MoveToBeacon()], env, max_episodes=3)
print(agent.reward / agent.episodes)
"""
EPISODE_ENDS = """
import contextlib
from minigames.catalog import find_scenarios
from minigames.pysc2_env import LiveScreenEnv

(scenario,), lines = find_scenarios("choke"), []
with contextlib.closing(LiveScreenEnv(scenario)) as live_env:
    for max_loops in (40, 2688):
        live_env.reset(0, 0)
        live_env.env.runner.episode.max_loops = max_loops
        while not (step := live_env.step([0])).episodes:
            pass
        flags = f"terminated={step.terminated[0]} truncated={step.truncated[0]}"
        lines.append(f"{flags} discount={live_env.timestep.discount:g}")
print(*lines, sep="\\n")
"""


def test_pysc2_scripted_agent_matches_real_game_score(simulator_installation):
    process = subprocess.run(
        [sys.executable, "-c", SCRIPTED_AGENT],
        env=build_environment(SC2PATH=simulator_installation),
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert 22 <= float(process.stdout.split()[-1]) <= 30


def test_paper_preset_trains_and_plays_through_sc2env(simulator_installation, tmp_path):
    arguments = "--preset", "paper", "--game", "sc2", "--episodes", 2, "--threads", 1
    assert (
        run_broodmind_json("minigame", "train", "choke", *arguments, "--out", tmp_path, SC2PATH=simulator_installation)[
            0
        ]["games"]
        >= 2
    )
    assert Network.load(tmp_path / "policy.npz").task == "atari"
    assert (
        run_broodmind_json("minigame", "play", "choke", "--policy", tmp_path, SC2PATH=simulator_installation)[0][
            "episodes"
        ]
        == 1
    )


def test_sc2env_truncates_at_time_limit_and_terminates_on_defeat(simulator_installation):
    process = subprocess.run(
        [sys.executable, "-c", EPISODE_ENDS],
        env=build_environment(SC2PATH=simulator_installation),
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.splitlines()[-2:] == [
        "terminated=False truncated=True discount=1",
        "terminated=True truncated=False discount=0",
    ]


def test_game_that_keeps_crashing_ends_with_error(monkeypatch):
    from minigames.pysc2_env import MAX_RESTARTS, LiveScreenEnv

    def crash(action):
        raise ConnectionResetError("reset by peer")

    live_env = LiveScreenEnv(*find_scenarios("choke"))
    monkeypatch.setattr(live_env, "_execute_action", crash)
    assert all(live_env.step([0]).truncated[0] for _ in range(MAX_RESTARTS))
    with pytest.raises(UserError, match="4 episodes in a row: reset by peer"):
        live_env.step([0])
