"""Results of minigame episodes, and their summary statistics."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learning.evaluation import compute_wilson_interval


class EpisodeResult(NamedTuple):
    score: float
    waves_cleared: int  # beacons reached; or 1 for crossing the lake
    waves_lost: int


@dataclass(frozen=True)
class EpisodeResults:
    """An episode is won if its first wave is cleared."""

    episodes: list[EpisodeResult]

    @property
    def win_rate(self) -> float:
        return float(np.mean([episode.waves_cleared > 0 for episode in self.episodes]))

    def summary(self) -> dict[str, Any]:
        (scores, cleared, lost), count = np.array(self.episodes).T, len(self.episodes)
        margin = 1.96 * scores.std() / np.sqrt(count)
        return {
            "episodes": count,
            "win_rate": self.win_rate,
            "interval": [round(bound, 4) for bound in compute_wilson_interval(self.win_rate * count, count)],
            "wave_win_rate": round(float(cleared.sum() / max((cleared + lost).sum(), 1)), 4),
            "mean_score": round(float(scores.mean()), 2),
            "score_interval": [round(float(scores.mean() + sign * margin), 2) for sign in (-1, 1)],
            "max_score": float(scores.max()),
        }
