"""Summarizes a policy's games as a build order in players' notation."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from broodmind_core.agent.actions import ACTION_NAMES, ACTIONS, ActionType
from broodmind_core.agent.features import FEATURE_NAMES
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND
from broodmind_core.gamedata.unit_types import UNIT_TYPES

OPENING_LOOPS = 9408  # seven minutes
MIN_FREQUENCY = 0.5  # the fraction of games in which a step must occur
MAX_OCCURRENCES = {"overlord": 2, "queen": 3, "expand": 3, "extractor": 4, "spine_crawler": 2, "spore_crawler": 2}
ORDINALS = ("", "Second ", "Third ", "Fourth ")
EXPANSION_LABELS = ("Natural", "Third base", "Fourth base")
ACTION_LABELS = {
    "attack_main": "Attack the main",
    "attack_natural": "Attack the natural",
    "spotter": "Overlord to their natural",
}
EXCLUDED_ACTIONS = "wait drone inject start_gas stop_gas defend defend_main defend_natural retreat regroup".split()


class BuildStep(NamedTuple):
    seconds: float
    supply: int
    worker_count: int
    label: str
    frequency: float


def _get_step_label(action_index: int, occurrence: int) -> str:
    name, action = ACTION_NAMES[action_index], ACTIONS[action_index]
    if name == "expand":
        return EXPANSION_LABELS[occurrence]
    if name in ACTION_LABELS:
        return ACTION_LABELS[name]
    is_army_unit = action.action_type == ActionType.PRODUCE and UNIT_TYPES[action.object].flags & flags.SQUAD_UNIT
    prefix = "First " if is_army_unit else ORDINALS[occurrence]
    return prefix + name.replace("_", " ").title()


def compute_build_order(games: list[tuple[np.ndarray, np.ndarray]]) -> list[BuildStep]:
    """Return the median time, supply and workers of each frequent step. `games` holds observations and actions."""
    samples, columns = defaultdict(list), [FEATURE_NAMES.index(name) for name in ("supply_used", "workers")]
    for observations, game_actions in games:
        is_opening = observations["loop"] < OPENING_LOOPS
        for action_index, name in enumerate(ACTION_NAMES):
            if name in EXCLUDED_ACTIONS:
                continue
            rows = np.flatnonzero((game_actions == action_index) & is_opening)
            for occurrence, row in enumerate(rows[: MAX_OCCURRENCES.get(name, 1)]):
                seconds = observations["loop"][row] / LOOPS_PER_SECOND
                samples[action_index, occurrence].append((seconds, *observations["features"][row, columns]))
    steps = []
    for key, values in samples.items():
        if (frequency := len(values) / len(games)) >= MIN_FREQUENCY:
            seconds, supply, worker_count = np.median(values, axis=0)
            steps.append(BuildStep(seconds, round(supply), round(worker_count), _get_step_label(*key), frequency))
    return sorted(steps)
