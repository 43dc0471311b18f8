"""The thesis's Algorithm 1: a Q-network with one hidden layer, no action masks and no target network, fitted after each
episode to one replayed transition at a time.

It is compiled, because a sweep makes millions of updates. The thesis used Keras, so the ReLU, the uniform initial
weights and Adam follow Keras. Momentum is applied immediately, so an update touches only weights with a gradient.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pandas as pd

from learning.env_spec import VectorEnv, sample_training_seed

LEARNING_RATE, ADAM_BETA2 = 0.001, 0.999
kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@dataclass(frozen=True)
class Preset:
    hidden: int
    memory: int
    epochs: int
    epsilon_decay: float
    gamma: float
    final_epsilon: float
    batch_size: int
    imitation: int = 0  # epochs that the scripted policy plays first
    win_bonus: float = 0.0  # added to every step of a game that was won
    validation: int = 0  # greedy episodes after training, with no updates


@kernel
def _apply_layer(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The last row of `weights` holds the biases."""
    outputs = weights[-1].copy()
    for row in range(len(inputs)):
        for column in range(len(outputs) if inputs[row] > 0 else 0):
            outputs[column] += inputs[row] * weights[row, column]
    return outputs


@kernel
def _apply_adam_step(
    weights: np.ndarray, squares: np.ndarray, gradients: np.ndarray, steps_since_update: int, step: int
) -> None:
    decay, bias_correction = np.float32(ADAM_BETA2**steps_since_update), np.float32(1 / (1 - ADAM_BETA2**step))
    for index in range(len(weights)):
        squares[index] = decay * squares[index] + np.float32(1 - ADAM_BETA2) * gradients[index] ** 2 + np.float32(1e-30)
        weights[index] -= (
            np.float32(LEARNING_RATE)
            * gradients[index]
            / (np.sqrt(squares[index] * bias_correction) + np.float32(1e-7))
        )


@kernel
def _fit_transition(
    hidden_layer: Any, output_layer: Any, step: int, state: np.ndarray, action: int, target: float
) -> None:
    """A layer is a tuple of its weights, Adam's second moments, and the last update step of each input or action."""
    (weights, squares, last_steps), (out_weights, out_squares, out_last_steps) = hidden_layer, output_layer
    hidden, outgoing = np.maximum(_apply_layer(weights, state), np.float32(0)), out_weights[:, action].copy()
    error = np.float32(2 * ((hidden * outgoing[:-1]).sum() + outgoing[-1] - target) / out_weights.shape[1])
    gradients = error * outgoing[:-1] * (hidden > 0)
    for row in range(len(weights)):
        if (value := state[row] if row < len(state) else np.float32(1)) > 0:
            _apply_adam_step(weights[row], squares[row], value * gradients, step - last_steps[row], step)
            last_steps[row] = step
    _apply_adam_step(
        outgoing, out_squares[action], error * np.append(hidden, np.float32(1)), step - out_last_steps[action], step
    )
    out_weights[:, action], out_last_steps[action] = outgoing, step


class Agent:
    def __init__(self, preset: Preset, inputs: int, actions: int, seed: int) -> None:
        self.preset, self.action_count, self.rng = preset, actions, np.random.default_rng(seed)
        hidden_layer, output_layer = (
            np.vstack([self.rng.uniform(-0.05, 0.05, shape), np.zeros(shape[1])]).astype(np.float32)
            for shape in ((inputs, preset.hidden), (preset.hidden, actions))
        )
        self.hidden_layer = hidden_layer, np.zeros_like(hidden_layer), np.zeros(inputs + 1, int)
        self.output_layer = output_layer, np.zeros(output_layer.T.shape, np.float32), np.zeros(actions, int)
        self.memory: deque[tuple] = deque(maxlen=preset.memory)
        self.episode_transitions: list[tuple] = []
        self.epoch, self.update_count = -preset.imitation, 0  # imitation epochs are negative

    def compute_q_values(self, state: np.ndarray) -> np.ndarray:
        return _apply_layer(self.output_layer[0], _apply_layer(self.hidden_layer[0], state))

    def act(self, state: np.ndarray, expert_actions: int) -> int:
        preset = self.preset
        if self.epoch < 0:
            return expert_actions
        epsilon = max(0.0 if preset.imitation else preset.epsilon_decay**self.epoch, preset.final_epsilon)
        if self.epoch < preset.epochs and self.rng.random() < epsilon:
            return int(self.rng.integers(self.action_count))
        return int(self.compute_q_values(state).argmax())

    def learn(self, won: bool) -> None:
        """Store the finished episode, and fit a batch. Its last reward already includes the win bonus."""
        for state, action, reward, next_state, is_last in self.episode_transitions:
            self.memory.append(
                (state, action, reward + self.preset.win_bonus * (won and not is_last), next_state, is_last)
            )
        count = min(self.preset.batch_size, len(self.memory)) if self.epoch < self.preset.epochs else 0
        for row in self.rng.choice(len(self.memory), count, replace=False):
            state, action, reward, next_state, is_last = self.memory[row]
            next_value = (
                0.0
                if is_last or not self.preset.gamma
                else self.preset.gamma * float(self.compute_q_values(next_state).max())
            )
            self.update_count += 1
            _fit_transition(self.hidden_layer, self.output_layer, self.update_count, state, action, reward + next_value)
        self.episode_transitions, self.epoch = [], self.epoch + 1


def train_agents(
    env: VectorEnv, presets: list[Preset], seeds: list[int], on_epoch: Callable[[Agent], Any] = id
) -> pd.DataFrame:
    """Train one agent in each slot of `env`. Return a row for each episode, with its agent's preset and seed."""
    states, action_masks = env.observe()
    agents = [
        Agent(preset, states.shape[1], action_masks.shape[1], seed) for preset, seed in zip(presets, seeds, strict=True)
    ]
    rows, actions = [], np.zeros(env.count, int)
    for slot, agent in enumerate(agents):
        env.reset(slot, sample_training_seed(agent.rng))
    while active_agents := {
        index: agent
        for index, agent in enumerate(agents)
        if agent.epoch < agent.preset.epochs + agent.preset.validation
    }:
        states, expert_actions = env.observe()[0], env.get_expert_actions()
        for slot, agent in active_agents.items():
            actions[slot] = agent.act(states[slot], expert_actions[slot])
        step, next_state = env.step(actions), env.observe()[0]
        for slot, agent in active_agents.items():
            episode = step.episodes.get(slot)
            agent.episode_transitions.append(
                (states[slot], actions[slot], float(step.rewards[slot]), next_state[slot], bool(episode))
            )
            if episode:
                metadata = {"seed": seeds[slot], "epoch": agent.epoch, "won": episode.won, "score": episode.score}
                rows.append(vars(agent.preset) | metadata)
                agent.learn(episode.won)
                on_epoch(agent)
                env.reset(slot, sample_training_seed(agent.rng))
    return pd.DataFrame(rows)


def make_random_baseline(preset: Preset) -> Preset:
    """Return a preset with epsilon 1 and no updates."""
    return Preset(1, 1, preset.epochs, 1.0, 0.0, 1.0, 0)
