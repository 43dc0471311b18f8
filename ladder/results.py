"""A bot's finished matches, and their statistics."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ladder.client import AiArenaClient
from ladder.schema import BotRecord, MapRecord, MatchRecord, ParticipationRecord

RACES_BY_LABEL = {"T": "terran", "Z": "zerg", "P": "protoss", "R": "random"}
FAILURE_CAUSES = ("crash", "timeout", "initialization_failure")
UNKNOWN = "unknown"


class MatchResult(NamedTuple):
    """The field names are the keys of `ladder results --json`."""

    id: int
    date: str
    opponent: str
    race: str
    map: str
    result: str  # win, loss, tie or none
    cause: str | None
    rating: int | None

    @property
    def is_own_failure(self) -> bool:
        return self.cause in FAILURE_CAUSES and self.result != "win"

    @property
    def ended_normally(self) -> bool:
        return self.cause == "game_rules" and self.result != "none"


class ResultCounts(NamedTuple):
    wins: int
    ties: int
    losses: int
    no_result: int

    @property
    def win_rate(self) -> float:
        return self.wins / sum(self)


def fetch_finished_matches(client: AiArenaClient, bot_id: int, max_count: int) -> list[MatchResult]:
    """Return the latest `max_count` finished matches, oldest first."""
    records = client.list_records(ParticipationRecord, "match-participations", bot=bot_id)
    participations = list(itertools.islice((record for record in records if record.result), max_count))
    if not participations:
        return []
    oldest_id = min(participation.match for participation in participations)
    matches = client.list_records(MatchRecord, "matches", bot=bot_id)
    matches_by_id = {match.id: match for match in itertools.takewhile(lambda match: match.id >= oldest_id, matches)}

    @functools.cache
    def get_map_name(map_id: int) -> str:
        return client.get_record(MapRecord, f"maps/{map_id}").name

    @functools.cache
    def get_race(bot_name: str) -> str:
        bots = client.list_records(BotRecord, "bots", name=bot_name)
        labels = (bot.plays_race.label for bot in bots if bot.name == bot_name and bot.plays_race)
        return RACES_BY_LABEL.get(next(labels, ""), UNKNOWN)

    results = []
    for participation in reversed(participations):
        date = opponent = race = map_name = UNKNOWN
        if (match := matches_by_id.get(participation.match)) and match.result:
            opponent = match.result.bot2_name if participation.participant_number == 1 else match.result.bot1_name
            date, race, map_name = match.result.created[:10], get_race(opponent), get_map_name(match.map)
        outcome = str(participation.result), participation.result_cause, participation.resultant_elo
        results.append(MatchResult(participation.match, date, opponent, race, map_name, *outcome))
    return results


def count_results(matches: Sequence[MatchResult]) -> ResultCounts:
    """Count every match, including those that ended in a crash, a timeout or an error."""
    counts = Counter(match.result for match in matches)
    wins, ties, losses = counts["win"], counts["tie"], counts["loss"]
    return ResultCounts(wins, ties, losses, len(matches) - wins - ties - losses)


def count_results_by(matches: Sequence[MatchResult], field: str) -> dict[str, ResultCounts]:
    """Count the results for each value of `field`, the most frequent first."""
    groups = defaultdict(list)
    for match in matches:
        groups[getattr(match, field)].append(match)
    return {name: count_results(groups[name]) for name in sorted(groups, key=lambda name: (-len(groups[name]), name))}


def get_daily_ratings(matches: Sequence[MatchResult]) -> dict[str, int]:
    """Return the rating at the end of each day."""
    return {match.date: match.rating for match in matches if match.rating is not None and match.date != UNKNOWN}
