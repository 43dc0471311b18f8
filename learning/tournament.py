"""A resumable round robin between any players, with ratings and a cross table."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from broodmind_core.gamedata.tables import MAX_GAME_LOOPS
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import lock_output
from learning.game_outputs import combine_step_times
from learning.pairings import GameRecord, iterate_series, play_pairings
from learning.ratings import fit_ratings
from learning.tournament_files import TournamentDirectory, TournamentSettings, compute_player_digest
from maps.catalog import load_map
from match.bot_game import ALL_RESULTS, GameSetup, open_workspace
from match.opponents import Opponent

MAX_PLAYERS, MAX_GAMES = 200, 1_000_000
COUNT_KEYS = {"victory": "wins", "tie": "ties", "defeat": "losses"}
OPPOSITE_RESULTS = {"victory": "defeat", "tie": "tie", "defeat": "victory"}

# Called with the number of finished games, the number of all games, and the game that just finished, if any.
ProgressCallback = Callable[[int, int, GameRecord | None], None]


def _check_players(players: Sequence[Opponent], games_per_pair: int) -> None:
    names = [player.name for player in players]
    if not 2 <= len(names) <= MAX_PLAYERS:
        raise UserError(f"A tournament takes 2 to {MAX_PLAYERS} players, not {len(names)}.")
    if repeated_names := [name for name in names if names.count(name) > 1]:
        raise UserError(f"The player {repeated_names[0]} is given more than once.")
    if (game_count := games_per_pair * len(names) * (len(names) - 1) // 2) > MAX_GAMES:
        raise UserError(f"--games {games_per_pair} makes {game_count:,} games in all, but the limit is {MAX_GAMES:,}.")


def _order_pair(pair: Sequence[Opponent], seed: int) -> tuple[Opponent, Opponent]:
    """Return the players by side: a bot, then a policy, then a computer player. The seed orders two of one type."""
    by_name = sorted(pair, key=lambda player: player.name, reverse=seed % 2 == 1)
    first, second = sorted(by_name, key=lambda player: (player.bot is None, player.policy is None))
    return first, second


def compute_standings(names: Sequence[str], records: Sequence[GameRecord]) -> dict[str, Any]:
    """Return the object that `tournament --json` prints. Players are in descending order of rating."""
    table = {name: {other: dict.fromkeys(COUNT_KEYS.values(), 0) for other in names if other != name} for name in names}
    crashes, step_times = dict.fromkeys(names, 0), dict[str, list[Any]]({name: [] for name in names})
    for record in records:
        opponent_result = "defeat" if record.opponent_crash else OPPOSITE_RESULTS[record.result]  # both may crash
        for name, other, result, crash, steps in (
            (record.player, record.opponent, record.result, record.crash, record.steps),
            (record.opponent, record.player, opponent_result, record.opponent_crash, record.opponent_steps),
        ):
            table[name][other][COUNT_KEYS[result]] += 1
            crashes[name] += crash is not None
            step_times[name].append(steps)
    scores = np.zeros((len(names), len(names)))
    for (row, name), (column, other) in itertools.permutations(enumerate(names), 2):
        scores[row, column] = table[name][other]["wins"] + table[name][other]["ties"] / 2
    ranking = sorted(zip(names, *fit_ratings(scores), strict=True), key=lambda row: (-round(row[1]), row[0]))
    return {
        "games": len(records),
        "ratings": {name: round(rating) for name, rating, _ in ranking},
        "intervals": {name: [round(rating - margin), round(rating + margin)] for name, rating, margin in ranking},
        "table": {name: table[name] for name, *_ in ranking},
        "crashes": crashes,
        "steps": {name: combine_step_times(times) for name, times in step_times.items()},
        "simulated": True,
    }


def run_tournament(
    players: Sequence[Opponent],
    games_per_pair: int,
    directory: Path,
    maps: Sequence[str],
    seed: int = 0,
    max_loops: int = MAX_GAME_LOOPS,
    bot_timeout: float | None = None,
    save_games: bool = False,
    worker_count: int | None = None,
    on_progress: ProgressCallback = lambda *_: None,
) -> dict[str, Any]:
    """Play the games that `directory` lacks, and return the standings. Every pair plays the same seeds and maps."""
    _check_players(players, games_per_pair)
    with lock_output(directory), open_workspace() as workspace:
        players = workspace.stage_players(players, [directory])
        digests = {player.name: compute_player_digest(player) for player in players}
        map_names, saved_results = [load_map(spec).name for spec in maps], ALL_RESULTS if save_games else ()
        settings = TournamentSettings(seed=seed, maps=map_names, max_loops=max_loops, players=digests)
        output = TournamentDirectory(directory, settings)
        stored_records = {(record.player, record.opponent, record.seed): record for record in output.records}
        records, setups = list[GameRecord](), list[GameSetup]()
        for game_seed, map_spec in iterate_series(maps, seed, games_per_pair):
            for pair in itertools.combinations(players, 2):
                first, second = _order_pair(pair, game_seed)
                if record := stored_records.get((first.name, second.name, game_seed)):
                    records.append(record)
                else:
                    setups.append(
                        GameSetup((first, second), map_spec, game_seed, max_loops, bot_timeout, saved_results)
                    )
        game_count = len(records) + len(setups)
        on_progress(len(records), game_count, None)
        with play_pairings(setups, workspace, worker_count) as finished_games:
            for _, game in finished_games:
                records.append(output.add_game(game))
                on_progress(len(records), game_count, records[-1])
        output.write_results(standings := compute_standings(list(digests), records))
    return standings
