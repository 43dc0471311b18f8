"""Training time to a fixed win rate, for our learners and Stable-Baselines3's in the same environment.

    python benchmarks/peer_learners.py LEVEL TARGET_WIN_RATE SEEDS TIMEOUT_SECONDS [LEARNER...]

The win rate is over the last 100 training games. Each learner has one core and our default reward.
The peers use our hyperparameters wherever they have the same ones. Needs sb3-contrib.
"""

import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecEnv

sys.path.insert(0, str(Path(__file__).parents[1]))

import learning.environments  # noqa: F401
from learning.runs import Run
from learning.settings import Settings
from learning.trainer import Trainer, TrainingCallback

PEER_TIMEOUT_FACTOR = 2.25  # a peer's timeout, as a multiple of our mean time
SHARED = {"gamma": 0.997, "policy_kwargs": {"net_arch": [96, 96], "activation_fn": torch.nn.ReLU}, "device": "cpu"}
ON_POLICY = SHARED | {"ent_coef": 0.003, "gae_lambda": 0.95}
PPO_SETTINGS = ON_POLICY | {"learning_rate": 2e-3, "n_steps": 40, "batch_size": 256, "n_epochs": 4}
DQN_SETTINGS = SHARED | {"learning_rate": 1e-3, "batch_size": 256, "n_steps": 48, "target_update_interval": 4000}
DQN_SETTINGS |= {"buffer_size": 300_000, "train_freq": 2}
PEERS = {
    "MaskablePPO": (MaskablePPO, PPO_SETTINGS),
    "PPO": (PPO, PPO_SETTINGS),
    "A2C": (A2C, ON_POLICY | {"learning_rate": 1e-3, "n_steps": 16, "normalize_advantage": True}),
    "DQN": (DQN, DQN_SETTINGS | {"exploration_fraction": 1e-4, "exploration_final_eps": 0.02, "learning_starts": 5000}),
}


class Finished(Exception):
    pass


class TargetTimer(TrainingCallback):
    def __init__(self, target_win_rate, timeout):
        self.target_win_rate, self.timeout, self.wins, self.best, self.start_time = (
            target_win_rate,
            timeout,
            [],
            0.0,
            time.perf_counter(),
        )

    def record_wins(self, wins):
        self.wins += wins
        seconds, rate = time.perf_counter() - self.start_time, sum(self.wins[-100:]) / 100
        self.best = max(self.best, rate)
        if rate >= self.target_win_rate or seconds > self.timeout:
            raise Finished(
                f"{'reached' if rate >= self.target_win_rate else 'at best'} {self.best:.0%} in {seconds:.0f} s"
            )

    def on_iteration_end(self, env_spec, episodes, policy, seconds):
        self.record_wins([episode.won for episode in episodes])
        return env_spec


class SB3VecEnv(VecEnv):
    """Adapts our vector environment to Stable-Baselines3's interface."""

    def __init__(self, level, seed, timer):
        self.env, self.first_seed = gymnasium.make_vec("Broodmind/Macro-v0", 32, vs=level), seed
        self.timer = timer
        super().__init__(32, self.env.single_observation_space, self.env.single_action_space)

    def reset(self):
        return self.env.reset(seed=self.first_seed)[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.env.step(self.actions)
        infos, ended = [{} for _ in rewards], np.flatnonzero(terminated | truncated)
        for slot in ended:
            infos[slot] = {"terminal_observation": info["final_obs"][slot], "TimeLimit.truncated": truncated[slot]}
        self.timer.record_wins([info["final_info"]["is_success"][slot] for slot in ended])
        return observations, rewards, terminated | truncated, infos

    def env_method(self, name, *_, **__):
        return getattr(self.env, name)()

    def get_attr(self, name, indices=None):
        return [getattr(self.env, name, None)] * self.num_envs

    def env_is_wrapped(self, *_, **__):
        return [False] * self.num_envs

    def close(self):
        self.env.close()

    set_attr = None


def time_learner(name, level, seed, timer):
    if name in PEERS:
        algorithm, settings = PEERS[name]
        algorithm("MlpPolicy", SB3VecEnv(level, seed, timer), seed=seed, **settings).learn(10**9)
    else:
        settings = Settings(algo=name, vs=level, seed=seed, threads=1, validation_games=0, minutes=timer.timeout / 60)
        with tempfile.TemporaryDirectory() as directory:
            Trainer(settings.make_env_spec(), Run(Path(directory), settings), callback=timer).train()
        raise Finished(f"at best {timer.best:.0%} in {timer.timeout:.0f} s")


def main(level, target_win_rate, seeds, timeout, *names):
    torch.set_num_threads(1)
    SB3VecEnv(level, 0, None).reset()  # loads the engine outside the timed section
    our_durations = []
    for name in names or ("dqn", *PEERS):
        for seed in range(int(seeds)):
            timer = TargetTimer(
                float(target_win_rate),
                PEER_TIMEOUT_FACTOR * np.mean(our_durations) if our_durations and name in PEERS else float(timeout),
            )
            try:
                time_learner(name, level, seed, timer)
            except Finished as result:
                print(f"{name} seed {seed}: {result}", flush=True)
            our_durations += [] if name in PEERS else [time.perf_counter() - timer.start_time]


if __name__ == "__main__":
    main(*sys.argv[1:])
