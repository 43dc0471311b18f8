import numpy as np
import pytest
import torch

from bot.network import Network, normalize_features
from broodmind_core.agent.features import Observation
from learning.learners.cloning import compute_discounted_returns
from learning.learners.dqn import DQN, MARGIN, ReplayBuffer, compute_margin_loss, compute_n_step_returns
from learning.learners.ppo import compute_clipped_loss
from learning.models import ActorCriticMLP
from learning.rewards import compute_potential, compute_rewards
from learning.rollouts import Collector, Rollout
from learning.settings import LearnerSettings, MacroSettings
from minigames.catalog import evaluate, train
from minigames.simple import SimpleEnvSpec
from sim.engine.results import GameResult


def test_returns_stop_at_the_end_of_a_game():
    rewards, dones = np.array([1.0, 2, 4, 8, 16]), np.array([False, False, True, False, True])
    assert compute_discounted_returns(rewards, dones, 0.5).tolist() == [3, 4, 4, 16, 16]
    assert compute_n_step_returns(rewards[:2], dones[:2], 0.5) == (2, 0.25) and compute_n_step_returns(
        rewards[1:4], dones[1:4], 0.5
    ) == (4, 0)


def test_gae_matches_known_values():
    column = {
        "rewards": [1.0, 0, 2],
        "values": [1.0, 2, 4, 8],
        "dones": [False, True, False],
        "invalid": [False] * 3,
        "final_values": [0.0] * 3,
    }
    unused = dict.fromkeys(
        ("observations", "action_masks", "expert_actions", "actions", "log_probabilities", "episodes")
    )
    rollout = Rollout(**unused, **{name: np.array(values)[:, None] for name, values in column.items()})
    assert rollout.compute_advantages(gamma=0.5, gae_lambda=0.5).ravel().tolist() == [0.5, -2, 2]


def test_losses_match_known_values():
    assert compute_clipped_loss(torch.tensor([2.0, 2.0]).log(), torch.tensor([1.0, -1.0])) == pytest.approx(
        (2 - 1.2) / 2
    )
    q, action_masks = torch.tensor([[0.0, 1.0, 9.0]]), torch.tensor([[True, True, False]])
    assert [compute_margin_loss(q, action_masks, torch.tensor([action])) for action in (0, 1)] == pytest.approx(
        [1 + MARGIN, 0]
    )


def test_replay_never_joins_the_newest_step_to_the_oldest():
    flags = np.zeros((10, 1), bool)
    replay = ReplayBuffer([np.zeros((10, 1), item) for item in (int, bool, int, float, bool, bool)], 0)
    for first in (0, 7, 14):
        steps = np.arange(first, first + 7)[:, None]
        replay.add([steps, flags[:7], steps, steps, flags[:7], flags[:7]])
    transitions = replay.sample(500, 3, 1.0, np.random.default_rng(0))
    assert (transitions.next_observations - transitions.observations == 3).all() and set(transitions.actions) == set(
        range(11, 18)
    )


def test_a_late_or_dead_collector_does_not_evict_other_replay_buffers():
    def make_rollout(source):
        steps, states = np.zeros((4, 2)), np.zeros((5, 2, 1))
        return Rollout(states, states, states, states, steps, steps, steps, steps, steps, steps, [], (source,))

    learner = DQN(LearnerSettings(replay_size=1000), ActorCriticMLP(1, [4], 2), None, 0)
    for source in (0, 1, 0, 0, 1, 0, 2):
        learner.store_rollout(make_rollout(source), collector_count=2)
    assert {source: replay.write_count for source, replay in learner.replay_buffers.items()} == {(0,): 16, (2,): 4}


def test_potential_shaping_sums_to_a_constant():
    observations, results = np.zeros(50, Observation.dtype), np.arange(49) // 48 * GameResult.VICTORY
    observations["loop"], observations["standing"] = 22 * np.arange(50), np.random.default_rng(0).normal(0, 3000, 50)
    total = 0.9 ** np.arange(49) @ compute_rewards("win", observations[:-1], observations[1:], results, 0.9)
    assert total == pytest.approx(0.9**48 - compute_potential(observations)[0], abs=1e-5)


@pytest.mark.parametrize("algo", ["dqn", "a3c", "ppo"])
def test_each_learner_crosses_the_lake(algo, tmp_path):
    policy = train("frozen_lake", tmp_path, algo=algo, games=20_000, minutes=1, threads=2, parallel_games=64)
    assert evaluate("frozen_lake", str(policy), 5).win_rate == 1


def test_the_exported_network_matches_the_model(tmp_path):
    env_spec = MacroSettings(actions="full").make_env_spec()
    env_spec.export_network(model := env_spec.make_model([32, 16]), True).save(tmp_path / "policy.npz")
    features = (
        np.random.default_rng(0).normal(size=(200, env_spec.observation_size)).astype(np.float32) * env_spec.scales * 3
    )
    exported_outputs, model_outputs = (
        Network.load(tmp_path / "policy.npz").forward(features),
        model(torch.tensor(normalize_features(features, env_spec.scales))),
    )
    for exported, original in zip(exported_outputs, model_outputs, strict=True):
        np.testing.assert_allclose(exported, original.numpy(force=True), atol=1e-5)


@pytest.mark.parametrize("greedy", [False, True])
def test_a_truncated_step_bootstraps_from_the_final_observation(greedy):
    env_spec = SimpleEnvSpec("beacon")
    model = env_spec.make_model([4])
    model.load_weights([(0 * weights, 0 * biases) for weights, biases in model.get_weights()])
    model.layers[-1].bias.data[-1] = 10.0  # the value of every state
    collector = Collector(env_spec, model, 1, [0])
    while not (rollout := collector.collect(env_spec, model.state_dict(), 50, greedy)).episodes:
        pass
    expected = rollout.rewards + 0.5 * 10.0 - 10.0
    np.testing.assert_allclose(rollout.compute_advantages(gamma=0.5, gae_lambda=0.0), expected)
    learner = DQN(LearnerSettings(gamma=0.5, replay_size=1000), model, None, 0)
    learner.store_rollout(rollout, collector_count=1)
    np.testing.assert_allclose(learner.replay_buffers[0,].columns[3][:50], rollout.rewards + 5.0 * rollout.dones)
