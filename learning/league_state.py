"""A league's state: Elo ratings, pairwise results and the scripted policy's parameters. Fields are JSON keys."""

import dataclasses
import json
from pathlib import Path

from broodmind_core.utils.errors import UserError
from learning.env_spec import Episode

FORMAT_VERSION = 1
OPPONENT_WEIGHTS = {
    "very_hard": 4.0,
    "cheat_insane": 12.0,
    "scripted_full": 3.0,
    "harder": 1.5,
    "hard": 1.5,
}  # default: 1
MIN_PFSP_WEIGHT = 0.1  # of an opponent that always loses
WIN_RATE_WINDOW = 60  # games in the moving average of the win rate against an opponent
ELO_K_FACTOR = 4.0
LEARNER = "learner"


@dataclasses.dataclass
class LeagueState:
    format_version: int = FORMAT_VERSION
    ratings: dict[str, float] = dataclasses.field(default_factory=dict)
    recent: dict[str, float] = dataclasses.field(default_factory=dict)  # the learner's win rates
    # [wins, games] against each opponent: of each exploiter, and of each snapshot while it was the learner.
    table: dict[str, dict[str, list[int]]] = dataclasses.field(default_factory=dict)
    styles: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)  # scripted parameters, by race
    snapshot_at: float = 0.0
    exploited_at: float = 0.0

    @classmethod
    def load(cls, path: Path) -> LeagueState:
        try:
            return cls(**json.loads(path.read_bytes()))
        except ValueError, TypeError:
            raise UserError(f"{path} is damaged. Delete it to continue with new ratings.") from None

    def record_episode(self, player: str, episode: Episode) -> None:
        player_rating, opponent_rating = (self.ratings.setdefault(name, 1500.0) for name in (player, episode.opponent))
        rating_change = ELO_K_FACTOR * (episode.won - 1 / (1 + 10 ** ((opponent_rating - player_rating) / 400)))
        self.ratings[player] += rating_change
        self.ratings[episode.opponent] = opponent_rating - rating_change
        wins, games = self.table.setdefault(player, {}).get(episode.opponent, (0, 0))
        self.table[player][episode.opponent] = [wins + episode.won, games + 1]
        if player == LEARNER:
            self.update_recent_win_rate(episode.opponent, episode.won)

    def update_recent_win_rate(self, opponent: str, won: bool) -> None:
        recent = self.recent.get(opponent, 0.5)
        self.recent[opponent] = recent + (won - recent) / WIN_RATE_WINDOW

    def get_pfsp_weight(self, name: str) -> float:
        """Return the sampling weight for prioritised fictitious self-play, which grows with the loss rate."""
        return OPPONENT_WEIGHTS.get(name, 1.0) * (MIN_PFSP_WEIGHT + 1 - self.recent.get(name, 0.5))
