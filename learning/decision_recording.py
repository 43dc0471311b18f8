"""Adds a policy's decisions, with its scores and its estimate of winning, to a saved game."""

from typing import Any

import numpy as np

from bot.network import compute_masked_softmax
from bot.policy import NetworkPolicy
from broodmind_core.agent.actions import ACTION_SETS
from broodmind_core.agent.features import FEATURE_SETS
from learning.rewards import compute_potential


def _encode_decision(policy: Any, observations: np.ndarray, action: int) -> dict[str, Any]:
    action_count, feature_count = len(ACTION_SETS[policy.action_set]), len(FEATURE_SETS[policy.action_set])
    decision = {"action": action, "legal": np.flatnonzero(observations["action_mask"][0, :action_count]).tolist()}
    decision["features"] = observations["features"][0, :feature_count].astype(float).round(1).tolist()
    if not isinstance(policy, NetworkPolicy):
        return decision
    scores, values = policy.compute_scores(observations)
    action_scores, training = np.zeros(action_count), policy.network.training
    if policy.network.is_stochastic:
        action_scores[policy.action_indices] = compute_masked_softmax(
            scores, observations["action_mask"][:, policy.action_indices] > 0
        )[0]
    else:
        action_scores[policy.action_indices] = values[0] + training.get("advantage_scale", 1.0) * (
            scores[0] - scores.mean()
        )
    decision["scores"] = action_scores.round(3).tolist()
    if training.get("settings", {}).get("reward", "win") == "win":  # the value is the result minus the potential
        decision["win"] = round(float(np.clip((values[0] + compute_potential(observations)[0] + 1) / 2, 0, 1)), 2)
    return decision


def add_decisions(game: dict[str, Any], policy: Any, observations: np.ndarray, actions: np.ndarray) -> None:
    """Give each frame of the saved `game` the latest of the policy's decisions."""
    has_q_values = isinstance(policy, NetworkPolicy) and not policy.network.is_stochastic
    game |= {"actions": ACTION_SETS[policy.action_set], "features": FEATURE_SETS[policy.action_set]}
    game["scores_are"] = "Q-value" if has_q_values else "probability"
    for frame in game["frames"]:
        index = max(int(np.searchsorted(observations["loop"], frame["loop"], "right")) - 1, 0)
        frame["mind"] = _encode_decision(policy, observations[index : index + 1], int(actions[index]))
