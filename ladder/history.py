"""What the bot stores in `./data` between matches: its results against each opponent, and its recent decisions.

An error in that directory must not lose a match, so a failed read gives an empty history and a failed write is ignored.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bot.trajectory import build_columns
from broodmind_core.utils import files

FORMAT_VERSION = 1
MAX_STORED_MATCHES = 50  # for each opponent
MAX_DECISION_BYTES = 30 * 2**20
WEIGHT_DECAY = 0.85  # multiplies a match's weight for each later match, because opponents get updated
PRIOR_WEIGHT, PREFERRED_PRIOR_SCORE, DEFAULT_PRIOR_SCORE = 1.0, 0.8, 0.6
RESULT_SCORES = {"victory": 1.0, "tie": 0.4, "defeat": 0.0}


class OpponentHistory:
    def __init__(self, directory: Path, opponent_id: str) -> None:
        self.directory, self.opponent_id = directory, opponent_id
        digest = hashlib.sha256(opponent_id.encode(errors="replace")).hexdigest()[:20]
        self.path = directory / "opponents" / f"{digest}.json"
        self.match_id = time.time_ns() // 1000
        self.previous_matches = self._read_matches()

    def _read_matches(self) -> list[dict[str, str]]:
        try:
            matches = json.loads(self.path.read_bytes())["matches"]
            return [{"policy": str(match["policy"]), "result": str(match["result"])} for match in matches]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return []

    def _estimate_score(self, label: str, prior_score: float) -> float:
        """Return the exponentially weighted mean score of the policy `label`, including the prior."""
        samples = [
            (WEIGHT_DECAY**age, RESULT_SCORES[match["result"]])
            for age, match in enumerate(reversed(self.previous_matches))
            if match["policy"] == label and match["result"] in RESULT_SCORES
        ]
        total_weight = PRIOR_WEIGHT + sum(weight for weight, _ in samples)
        return (PRIOR_WEIGHT * prior_score + sum(weight * score for weight, score in samples)) / total_weight

    def select_policy(self, labels: Sequence[str]) -> str:
        """Return the label with the best estimated score. The optimistic priors favor untried policies."""
        prior_scores = dict.fromkeys(labels, DEFAULT_PRIOR_SCORE) | {labels[0]: PREFERRED_PRIOR_SCORE}
        return max(labels, key=lambda label: self._estimate_score(label, prior_scores[label]))

    def save_result(self, label: str, result: str) -> None:
        """Store this match's result. A later call replaces it."""
        matches = [*self.previous_matches, {"policy": label, "result": result}][-MAX_STORED_MATCHES:]
        record = {"format_version": FORMAT_VERSION, "opponent": self.opponent_id[:100], "matches": matches}
        with contextlib.suppress(OSError):
            files.write_atomic(self.path, json.dumps(record))

    def save_decisions(
        self, observations: np.ndarray, actions: np.ndarray, action_set: str, result: str, **metadata: str
    ) -> None:
        """Store this match's decisions, and delete the oldest matches beyond `MAX_DECISION_BYTES`."""
        directory = self.directory / "decisions"
        with contextlib.suppress(OSError):
            table = build_columns(
                observations, actions, action_set, game=self.match_id, result=result, simulated=False, **metadata
            )
            with files.open_atomic(directory / action_set / f"{self.match_id}.npz") as file:
                np.savez_compressed(file, **table)  # type: ignore[arg-type]
            total_bytes = 0
            for path in sorted(directory.glob("*/*.npz"), key=lambda path: path.name, reverse=True):
                total_bytes += path.stat().st_size
                if total_bytes > MAX_DECISION_BYTES:
                    path.unlink()
