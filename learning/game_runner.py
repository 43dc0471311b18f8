"""Running a batch of macro games in the engine."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bot.network import get_uniform_samples, sample_categorical
from bot.policy import Policy
from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata.tables import MAX_GAME_LOOPS, RACE_NAMES
from broodmind_core.utils.errors import UserError
from maps.catalog import load_map
from match.opponents import Opponent, create_policy_config
from sim.engine.results import GameResult
from sim.games import GameBatch, make_requests
from sim.requests import RequestType

RESULT_NAMES = {GameResult.VICTORY: "victory", GameResult.DEFEAT: "defeat", GameResult.TIE: "tie"}
GAMES_PER_THREAD = 32  # per thread; more would not fit in its CPU cache
MAX_RANDOMIZATION, MAX_HANDICAP = 0.5, 0.9
OPPONENT_SAMPLE_STEP, MAP_SAMPLE_STEP = 2**32 - 1, 2**32 - 2  # steps of a seed's samples that no game loop reaches


@dataclass(frozen=True)
class MatchupDistribution:
    """A distribution over opponents and maps. A game's seed determines its sample."""

    opponents: Sequence[Opponent]
    maps: Sequence[str]
    weights: Sequence[float] | None = None  # relative probability of each opponent; uniform if None
    randomization: float = 0.0  # relative variation of each game's prices, speeds, damage and income
    handicap: float = 0.0  # fraction of the policy's income and damage that is removed
    max_loops: int = MAX_GAME_LOOPS  # game loops after which a game is a tie
    # Returns the parameters of the policy's scripted expert, given the seed and the enemy's race.
    get_scripted_params: Callable[[int, int], np.ndarray] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.handicap <= MAX_HANDICAP:
            raise UserError(f"handicap is {self.handicap}, but must be between 0 and {MAX_HANDICAP}.")
        if not 0 <= self.randomization <= MAX_RANDOMIZATION:
            raise UserError(
                f"The randomization is {self.randomization}, but must be between 0 and {MAX_RANDOMIZATION}."
            )

    def sample_matchup(self, seed: int) -> tuple[Opponent, str]:
        opponent_sample, map_sample = get_uniform_samples(seed, (OPPONENT_SAMPLE_STEP, MAP_SAMPLE_STEP))
        weights = np.array([self.weights or [1.0] * len(self.opponents)])
        opponent = self.opponents[sample_categorical(weights, np.array([opponent_sample]))[0]]
        return opponent, self.maps[int(map_sample * len(self.maps))]


class GameSummary(NamedTuple):
    seed: int
    opponent: str
    race: str
    map: str
    result: str
    loops: int


class VectorGameRunner:
    """The policy is player 0 of each game. A slot is inactive from the end of its game until it is started again."""

    def __init__(self, count: int, action_set: str, matchups: MatchupDistribution) -> None:
        self.action_set, self.matchups, self.games = action_set, matchups, GameBatch(count)
        self.observations = self.games.observations[:, 0]
        self.seeds, self.playing = np.zeros(count, np.uint64), np.zeros(count, bool)
        self.slot_matchups: list[tuple[Opponent, str]] = [matchups.sample_matchup(0)] * count
        self.policy_opponent_slots: dict[Opponent, set[int]] = {}  # the slots in which each policy opponent plays
        self.requests = make_requests(3 * count).reshape(count, 3)  # per game: our decision, the opponent's, advance
        self.requests["match"], self.requests["owner"] = np.arange(count)[:, None], (0, 1, 0)
        self.requests["argument"][:, 2] = DECISION_LOOPS

    def _clear_slot(self, slot: int) -> None:
        self.playing[slot], self.requests["request_type"][slot] = False, 0
        if (opponent := self.slot_matchups[slot][0]) in self.policy_opponent_slots:
            self.policy_opponent_slots[opponent].discard(slot)
            self.policy_opponent_slots = {
                policy_opponent: slots for policy_opponent, slots in self.policy_opponent_slots.items() if slots
            }

    def start(self, slot: int, seed: int) -> None:
        self._clear_slot(slot)
        matchups = self.matchups
        opponent, map_name = self.slot_matchups[slot] = matchups.sample_matchup(seed)
        player_config = create_policy_config(self.action_set, matchups.randomization, matchups.handicap)
        if matchups.get_scripted_params:
            player_config = replace(
                player_config, scripted_params=matchups.get_scripted_params(seed, opponent.get_race(seed))
            )
        self.games.start(
            slot, load_map(map_name), (player_config, opponent.create_player_config(seed, matchups.randomization)), seed
        )
        self.seeds[slot], self.playing[slot] = seed, True
        self.requests["request_type"][slot] = (
            RequestType.DECIDE,
            RequestType.DECIDE if opponent.policy else 0,
            RequestType.ADVANCE,
        )
        if opponent.policy:
            self.policy_opponent_slots.setdefault(opponent, set()).add(slot)

    def get_uniform_samples(self, slots: np.ndarray | list[int]) -> np.ndarray:
        return get_uniform_samples(self.seeds[slots], self.observations["loop"][slots])

    def step(self, actions: np.ndarray) -> dict[int, GameSummary]:
        """Apply one action in every game, and return the results of the games that ended, by slot."""
        self.requests["argument"][:, 0] = actions
        for policy_opponent, opponent_slots in self.policy_opponent_slots.items():
            slots = sorted(opponent_slots)
            uniform_samples = get_uniform_samples(self.seeds[slots], self.observations["loop"][slots] + 1)
            assert policy_opponent.policy
            opponent_actions = policy_opponent.policy.select_actions(self.games.observations[slots, 1], uniform_samples)
            self.requests["argument"][slots, 1] = opponent_actions
        self.games.process_requests(self.requests.ravel())
        results, loops, finished_games = self.requests["result"][:, 2], self.observations["loop"], {}
        for slot in np.flatnonzero(self.playing & ((results != 0) | (loops >= self.matchups.max_loops))).tolist():
            (opponent, map_name), seed = self.slot_matchups[slot], int(self.seeds[slot])
            race, result = RACE_NAMES[opponent.get_race(seed)], RESULT_NAMES[results[slot] or GameResult.TIE]
            finished_games[slot] = GameSummary(
                seed, opponent.name, race, load_map(map_name).name, result, int(loops[slot])
            )
            self._clear_slot(slot)
        return finished_games


def play_seeds(
    policy: Policy,
    matchups: MatchupDistribution,
    seeds: Iterator[int],
    slot_count: int,
    stop_event: threading.Event,
    keep_decisions: bool,
) -> Iterator[tuple[GameSummary, np.ndarray, np.ndarray]]:
    """Yield each game's result, observations and actions until `seeds`, which threads may share, is exhausted."""
    runner = VectorGameRunner(slot_count, policy.action_set, matchups)
    actions, free_slots = np.zeros(slot_count, int), list(range(slot_count))
    history: list[list[tuple[bytes, int]]] = [[] for _ in range(slot_count)]
    while not stop_event.is_set():
        for slot, seed in zip(free_slots, seeds, strict=False):
            runner.start(slot, seed)
        if not len(playing := np.flatnonzero(runner.playing)):
            return
        observations = runner.observations if len(playing) == slot_count else runner.observations[playing]
        actions[playing] = policy.select_actions(observations, runner.get_uniform_samples(playing))
        for slot in playing.tolist() if keep_decisions else ():
            history[slot].append((runner.observations[slot : slot + 1].tobytes(), actions[slot]))
        finished_games = runner.step(actions)
        for slot, game_result in finished_games.items():
            observation_bytes = b"".join(observation for observation, _ in history[slot])
            chosen_actions, history[slot] = [action for _, action in history[slot]], []
            yield (
                game_result,
                np.frombuffer(observation_bytes, runner.observations.dtype),
                np.array(chosen_actions, int),
            )
        free_slots = list(finished_games)
