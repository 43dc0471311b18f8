"""A game's decisions as named columns: the rows of a dataset, in Parquet or, on the ladder, in `.npz`."""

from __future__ import annotations

import numpy as np

from broodmind_core.agent.actions import ACTION_NAMES, ACTION_SETS
from broodmind_core.agent.features import FEATURE_NAMES, FEATURE_SETS

FORMAT_VERSION = 1


def build_columns(
    observations: np.ndarray, actions: np.ndarray, action_set: str, **metadata: int | str | bool
) -> dict[str, np.ndarray]:
    """`metadata` holds the values for the whole game: at least its `game` number and its `result`."""
    constants = {**metadata, "format_version": FORMAT_VERSION}
    columns = {name: np.full(len(observations), value) for name, value in constants.items()}
    columns |= {name: observations[name] for name in ("loop", "score", "standing")}
    columns["action"] = np.array(ACTION_NAMES)[actions]
    columns |= {name: observations["features"][:, FEATURE_NAMES.index(name)] for name in FEATURE_SETS[action_set]}
    masks = observations["action_mask"]
    return columns | {f"legal_{name}": masks[:, index] > 0 for index, name in enumerate(ACTION_SETS[action_set])}
