"""One player's series of games against several opponents, in whichever way those players can meet."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from broodmind_core.gamedata.tables import MAX_GAME_LOOPS, RACE_NAMES, ZERG
from broodmind_core.utils.errors import UserError
from learning.evaluation import evaluate, evaluate_through_bot
from learning.game_outputs import GameCollector
from learning.game_runner import GameSummary, MatchupDistribution
from learning.pairings import FinishedGame, GameRecord, iterate_series, play_engine_game, play_pairings
from match.bot_game import GameSetup, open_workspace
from match.opponents import Opponent

if TYPE_CHECKING:
    from match.backends import GameBackend  # python-sc2 takes half a second to import

# Called with each finished game, and with a policy's observations and actions if `keep_decisions` is set.
RecordCallback = Callable[[GameRecord, Any, Any], None]


@dataclass(frozen=True)
class Series:
    player: Opponent  # a policy or an outside bot
    opponents: Sequence[Opponent]
    maps: Sequence[str]
    game_count: int
    seed: int = 0
    max_loops: int = MAX_GAME_LOOPS
    handicap: float = 0.0
    bot_timeout: float | None = None
    saved_results: tuple[str, ...] = ()  # the player's results for which a game is saved
    keep_decisions: bool = False
    threads: int | None = None
    ray: str | None = None
    backend: GameBackend | None = None  # set to play in the installed game
    output_paths: Sequence[Path] = ()  # these are not copied with a bot's directory

    @property
    def bot_names(self) -> list[str]:
        return [player.name for player in (self.player, *self.opponents) if player.bot]

    def __post_init__(self) -> None:
        for option, is_used in (
            ("--handicap", self.handicap),
            ("--ray", self.ray),
            ("--game sc2", self.backend),
            ("`record`", self.keep_decisions),
        ):
            if self.bot_names and is_used:
                raise UserError(f"{option} cannot be used with an outside bot, and {self.bot_names[0]} is one.")
        for option, needs_simulator in (("--handicap", self.handicap), ("--save-losses", self.saved_results)):
            if self.backend and needs_simulator:
                raise UserError(f"{option} needs the simulator. Leave it out, or use --game sim.")

    def create_setup(self, player: Opponent, opponent: Opponent, map_spec: str, seed: int) -> GameSetup:
        limits = self.max_loops, self.bot_timeout
        return GameSetup((player, opponent), map_spec, seed, *limits, self.saved_results, self.handicap)

    def iterate_setups(self, player: Opponent, opponents: Sequence[Opponent]) -> Iterator[GameSetup]:
        """Yield the games of the staged players. The opponents take turns, so each gets an equal share of few games."""
        for index, (seed, map_spec) in enumerate(iterate_series(self.maps, self.seed, self.game_count)):
            yield self.create_setup(player, opponents[index % len(opponents)], map_spec, seed)


def _play_with_outside_bots(series: Series, collector: GameCollector, on_game: RecordCallback) -> None:
    with open_workspace() as workspace:
        player, *opponents = workspace.stage_players([series.player, *series.opponents], series.output_paths)
        with play_pairings(series.iterate_setups(player, opponents), workspace, series.threads) as finished_games:
            for _, game in finished_games:
                on_game(collector.add_game(game), None, None)


def _play_policy_series(series: Series, collector: GameCollector, on_game: RecordCallback) -> float:
    policy, is_simulated = series.player.policy, not series.backend or series.backend.is_simulated
    assert policy
    matchups = MatchupDistribution(series.opponents, series.maps, handicap=series.handicap, max_loops=series.max_loops)

    def collect_game(summary: GameSummary, observations: np.ndarray, actions: np.ndarray) -> None:
        record = GameRecord(**summary._asdict(), player=policy.name, player_race=RACE_NAMES[ZERG])
        game = FinishedGame(replace(record, simulated=is_simulated))
        if summary.result in series.saved_results and collector.can_save_game:
            # Recording every game would slow all of them, so a game to be saved is played again from its actions.
            setup = series.create_setup(series.player, *matchups.sample_matchup(summary.seed), summary.seed)
            if (replayed_game := play_engine_game(setup, actions.tolist())).record == record:
                game = replayed_game
        on_game(collector.add_game(game), observations, actions)

    game_count, seed = series.game_count, series.seed
    if series.backend:
        opponents, max_loops = series.opponents, series.max_loops
        return evaluate_through_bot(
            policy, series.backend, opponents, game_count, seed, collect_game, max_loops
        ).seconds
    keep_decisions = series.keep_decisions or bool(series.saved_results)
    return evaluate(
        policy, matchups, game_count, seed, series.threads, collect_game, keep_decisions, series.ray
    ).seconds


def play_series(series: Series, collector: GameCollector, on_game: RecordCallback) -> float:
    """Play the games, add them to `collector`, and return the seconds that they took."""
    if not series.bot_names:
        return _play_policy_series(series, collector, on_game)
    start_time = time.perf_counter()
    _play_with_outside_bots(series, collector, on_game)
    return time.perf_counter() - start_time
