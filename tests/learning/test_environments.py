import contextlib
import gc
import weakref

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO

import minigames.environments  # noqa: F401
from broodmind_core.agent.features import FEATURE_SETS
from learning.live import LiveEnvSpec
from learning.macro import MAX_TRAINING_LOOPS
from learning.settings import MacroSettings
from tests.support import raises_user_error


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Macro", "Choke", "Divide", "Combo", "Beacon", "FrozenLake"])
def test_gymnasiums_checker_passes(name):
    env = gymnasium.make(f"Broodmind/{name}-v0")
    check_env(env.unwrapped)
    assert env.reset(seed=0)[1]["action_mask"][0] == 1


def test_stable_baselines_collects_real_macro_transitions():
    env = gymnasium.make("Broodmind/Macro-v0", maps="Hollow", reward="score")
    buffer = PPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0, device="cpu").learn(128).rollout_buffer
    workers = buffer.observations[:, FEATURE_SETS["classic"].index("workers")]
    assert workers.max() > workers[0] and buffer.rewards.sum() > 0.2


def test_stable_baselines_learns_to_cross_the_lake():
    torch.set_num_threads(1)
    env = gymnasium.make("Broodmind/FrozenLake-v0")
    model = PPO("MlpPolicy", env, 3e-3, n_steps=512, batch_size=128, gamma=0.9, seed=0, device="cpu").learn(6000)
    assert np.mean(model.ep_success_buffer) > 0.8


def test_the_vector_environment_restarts_a_game_in_the_step_that_ends_it():
    envs = gymnasium.make_vec("Broodmind/Macro-v0", 3, vs="worker_rush", maps="Hollow")
    first, _ = envs.reset(seed=1)
    while not (result := envs.step(np.zeros(3, int)))[2].any():
        pass
    observations, _, terminated, _, info = result
    slot = terminated.argmax()
    assert (observations[slot] == first[slot]).all() and (info["final_obs"][slot] != first[slot]).any()
    assert info["final_info"]["_is_success"][slot] and info["action_mask"].shape == (3, 11)


def test_a_misspelt_option_is_named():
    with raises_user_error("rewrd", "reward"):
        gymnasium.make("Broodmind/Macro-v0", rewrd="score")


@pytest.mark.parametrize("backend", ["learner", "env", "vector"])
def test_the_time_limit_terminates_with_the_tie_penalty_or_truncates_without_it(backend, monkeypatch):
    monkeypatch.setitem(MAX_TRAINING_LOOPS, "classic", 20)  # less than one decision
    if backend == "learner":
        env = MacroSettings(maps="Hollow").make_env_spec().make_env(1)
        env.reset(0, 0)
        reward, terminated, truncated, _ = env.step(np.zeros(1, int))
        assert terminated and not truncated and reward[0] == pytest.approx(-0.8, abs=0.01)
    else:
        env = (gymnasium.make if backend == "env" else gymnasium.make_vec)("Broodmind/Macro-v0", maps="Hollow")
        env.reset(seed=0)
        _, reward, terminated, truncated, _ = env.step(0 if backend == "env" else [0])
        assert truncated and not terminated and abs(reward) < 0.05


def test_resets_in_the_middle_of_a_live_game_release_its_bot():
    spec = LiveEnvSpec(MacroSettings().make_env_spec().matchups, game="sim", map="Hollow")
    with contextlib.closing(spec.make_env(1)) as env:
        references = []
        for seed in range(4):
            env.reset(0, seed)
            env.step(np.zeros(1, int))
            references.append(weakref.ref(env.remote_policies[0].bot))
        gc.unfreeze()
        gc.collect()
        assert [reference() is not None for reference in references] == [False, False, False, True]
