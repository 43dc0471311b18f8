"""An evolution strategy (Salimans et al., 2017) that optimises the scripted policy's parameters against each race.

The timing of an expansion or attack affects the result minutes later, which per-step exploration hardly detects. Here
each seed is played twice, with opposite perturbations of the parameters (antithetic sampling).
"""

from dataclasses import dataclass, replace

import numpy as np

from bot.policy import load_policy
from broodmind_core.agent.zerg.scripted.params import DEFAULT_PARAMS, SEARCH_STEPS, ScriptedParams
from broodmind_core.gamedata.tables import RACES, ZERG
from learning.evaluation import evaluate
from learning.game_runner import GameSummary, MatchupDistribution
from learning.settings import Settings
from match.opponents import Opponent

PAIRS_PER_GENERATION = 120  # antithetic pairs of games
STEP_SIZE = 10.0  # initial learning rate, in parameter steps per unit of fitness gradient
NOISE_SCALE = 0.6  # initial standard deviation, in parameter steps
DURATION_WEIGHT = 0.3  # at the time limit, the fitness that a win loses and that any other result earns

ParamTable = dict[str, dict[str, float]]  # by race, and then by parameter name


@dataclass(frozen=True)
class ParamDistribution:
    """A Gaussian over parameter vectors, callable as `MatchupDistribution.get_scripted_params`."""

    values: np.ndarray  # a row for each race
    noise_scale: float = 0.0  # the standard deviation, in parameter steps

    @classmethod
    def from_table(cls, table: ParamTable) -> ParamDistribution:
        values = DEFAULT_PARAMS.copy()
        for race, race_params in table.items():
            values[RACES[race]] = [
                race_params.get(*default)
                for default in zip(ScriptedParams.hints, DEFAULT_PARAMS[RACES[race]], strict=True)
            ]
        return cls(values)

    def to_table(self) -> ParamTable:
        return {
            name: dict(zip(ScriptedParams.hints, self.values[race].tolist(), strict=True))
            for name, race in RACES.items()
        }

    def __call__(self, seed: int, race: int) -> np.ndarray:
        return self.values[race] + self.noise_scale * sample_perturbation(seed)


def sample_perturbation(seed: int) -> np.ndarray:
    return SEARCH_STEPS * np.random.default_rng(seed).standard_normal(len(SEARCH_STEPS))


def compute_fitness(game: GameSummary, max_loops: int) -> float:
    duration_fraction = min(game.loops / max_loops, 1.0)
    return (
        1 - DURATION_WEIGHT * duration_fraction if game.result == "victory" else DURATION_WEIGHT * duration_fraction**2
    )


def make_mirror_opponent(params: ParamDistribution) -> Opponent:
    """Return the scripted policy with its parameters against Zerg. Without it, the search overfits to the levels."""
    return Opponent("sparring", ZERG, policy=load_policy("bundled:scripted_full"), scripted_params=params.values[ZERG])


def run_generation(
    params: ParamDistribution, matchups: MatchupDistribution, seed: int, progress_fraction: float, settings: Settings
) -> tuple[ParamDistribution, list[GameSummary]]:
    """Return the updated parameters and the games played. Step size and noise decay with `progress_fraction`."""
    scripted_policy, values = load_policy("bundled:scripted_full"), params.values.copy()
    noise_scale, played = NOISE_SCALE * (1 - 0.3 * progress_fraction), []
    for sign in (1, -1):
        games = replace(matchups, get_scripted_params=ParamDistribution(params.values, sign * noise_scale))
        for game in evaluate(
            scripted_policy, games, PAIRS_PER_GENERATION, seed, settings.threads, ray=settings.ray
        ).game_results:
            gain = sign * compute_fitness(game, matchups.max_loops) / (2 * PAIRS_PER_GENERATION)
            values[RACES[game.race]] += (
                STEP_SIZE * (1 - 0.8 * progress_fraction) * gain * sample_perturbation(game.seed)
            )
            played.append(game)
    return ParamDistribution(values), played
