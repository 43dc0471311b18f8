"""Derives the levels' plans from recorded games: `python -m sim.calibration.fitting DATA` rewrites `levels.json`.

Each plan is a weighted summary of the games of its level and race. Games of other races and of neighbouring levels
have a small weight, which supplies data where a level and race have few games.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY, RESEARCH_ABILITY
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND, RACES, UNIT_TYPE, UPGRADE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils import files
from sim.calibration.replay_tables import ReplayTables
from sim.players.plans.levels import FITTED_LEVELS_PATH
from sim.players.plans.records import CURVE_POINTS, MAX_MIX, STAGES

# Weight factors for a game of another race, and for each level of difference.
OTHER_RACE_WEIGHT = 0.08
LEVEL_DISTANCE_WEIGHT = 0.04
MIN_GAME_COUNT = 16  # with this many games of its own level and race, a curve uses no others
MIN_PREVALENCE = 0.45  # a structure or upgrade is in the plan if this fraction of games has it
WALK_SECONDS = 4
LATE_ATTACK_SECONDS, LATE_WEIGHT = 360, 1.6  # human players often attack first, so late attacks are under-recorded
SUBSTITUTE_LEVELS = {8: 7, 9: 10}  # these levels have too few games, and use another level's
MIN_NON_ZERG_ATTACK_SECONDS = 200
MAX_UNARMED_FRACTION = 0.1  # few of their spells are modelled, so more would only weaken an army


def _compute_weights(games: pd.DataFrame, level: int, race: str) -> pd.Series:
    level_distance = (games.level.replace({8: 7, 10: 9}) - min(level, 9)).abs()
    return LEVEL_DISTANCE_WEIGHT**level_distance * np.where(games.race == race, 1.0, OTHER_RACE_WEIGHT)


def _compute_weighted_quantiles(values: Any, weights: Any, fractions: Any) -> np.ndarray:
    order = np.argsort(np.asarray(values))
    sorted_weights = np.asarray(weights)[order]
    return np.interp(
        fractions, (sorted_weights.cumsum() - sorted_weights / 2) / sorted_weights.sum(), np.asarray(values)[order]
    )


def _fit_curve(replays: ReplayTables, column: str, level: int, race: str, start: float) -> list[int]:
    """Weighted medians while there are enough games; then extrapolated from the last three minutes."""
    samples, curve = replays.timeline.assign(weight=_compute_weights(replays.timeline, level, race)), [start]
    for point in range(1, CURVE_POINTS):
        current = samples[samples.t_s == 30 * point]
        if (current.weight == 1).sum() >= MIN_GAME_COUNT:
            current = current[current.weight == 1]
        if current.weight.sum() >= 1.0:
            curve.append(float(_compute_weighted_quantiles(current[column], current.weight, 0.5)))
        else:
            curve.append(curve[-1] + (curve[-1] - curve[-7]) / 6)
    smooth = np.convolve(np.pad(curve, 1, mode="edge"), (0.25, 0.5, 0.25), "valid")
    return np.maximum.accumulate(smooth).clip(0, 72 if column == "workers" else 12000).round().astype(int).tolist()


def _estimate_event_time(times: pd.Series, games: pd.DataFrame) -> float | None:
    """The Kaplan-Meier quantile of `times`. A game that was disturbed before the event is censored at that time."""
    event_times = games.game.map(times)
    is_observed = (event_times <= games.undisturbed_s).to_numpy()
    durations, weights = np.where(is_observed, event_times, games.undisturbed_s), games.weight.to_numpy()
    order = np.argsort(durations)
    at_risk = weights[order][::-1].cumsum()[::-1]
    survival = np.cumprod(1 - is_observed[order] * weights[order] / np.maximum(at_risk, 1.5))
    reached = survival <= 1 - MIN_PREVALENCE
    return float(durations[order][reached.argmax()]) if reached.any() else None


def _fit_start_times(production: pd.DataFrame, games: pd.DataFrame) -> dict[str, list[int]]:
    starts: dict[str, list[int]] = {}
    for name, rows in production.groupby("type"):
        type_data = UNIT_TYPES[UNIT_TYPE.get(name, 0)]
        ability = ABILITIES[
            CREATION_ABILITY[UNIT_TYPE[name]] if name in UNIT_TYPE else RESEARCH_ABILITY[UPGRADE.get(name, 0)]
        ]
        is_planned = name in UPGRADE or name in ("Queen", "Overseer") or type_data.flags & flags.STRUCTURE
        if not ability.id or not is_planned or name in ("SupplyDepot", "Pylon"):
            continue
        events = rows.loc[rows.index.repeat(rows["count"])].sort_values("t_s")
        lead_seconds = WALK_SECONDS if rows.kind.iloc[0] == "structure" else ability.loops / LOOPS_PER_SECOND
        # The starting townhall.
        times = [0] if type_data.flags & flags.TOWNHALL and not type_data.tech_aliases[0] else []
        for _, occurrences in events.groupby(events.groupby("game").cumcount()):
            if (second := _estimate_event_time(occurrences.set_index("game").t_s, games)) is None:
                break
            times.append(max(round(second - lead_seconds), 0))
        if times:
            starts[name] = times
    return starts


def _fit_composition(production: pd.DataFrame) -> dict[str, list[float]]:
    unit_values = {
        name: UNIT_TYPES[index].combat_value
        for name, index in UNIT_TYPE.items()
        if UNIT_TYPES[index].flags & flags.SQUAD_UNIT
    }
    units = production[production.type.isin(unit_values)]
    value = units["count"] * units.type.map(unit_values) * units.weight
    stages = value.groupby([units.type, (units.t_s // 150).clip(0, STAGES - 1)]).sum().unstack(fill_value=0)
    # The army includes all units produced so far.
    fractions = stages.reindex(columns=range(STAGES), fill_value=0).cumsum(axis=1)
    fractions = (fractions / fractions.sum()).bfill(axis=1).round(2)
    unarmed = [not UNIT_TYPES[UNIT_TYPE[name]].target_layers for name in fractions.index]
    fractions[unarmed] = fractions[unarmed].clip(upper=MAX_UNARMED_FRACTION)
    kept = fractions[fractions.max(axis=1) >= 0.02].head(MAX_MIX)
    return {name: row.tolist() for name, row in kept.iterrows()}


def _fit_attacks(replays: ReplayTables, level: int, race: str, builds: list[str]) -> list[list[int]]:
    """Recorded first attacks at evenly spaced quantiles: the second of arrival, and the army's value."""
    games = replays.games.query("attack_clean == 1 and ai_build in @builds and army_value_before > 0")
    games = games[(games.attack_s >= MIN_NON_ZERG_ATTACK_SECONDS) | ((games.race == "zerg") & (race == "zerg"))]
    games = games.sort_values("attack_s")
    weights = (
        _compute_weights(games, level, race) ** 0.5
        * (_compute_weights(games, level, race) >= LEVEL_DISTANCE_WEIGHT * 1.01)
        + 1e-9
    )
    weights *= np.where(games.attack_s > LATE_ATTACK_SECONDS, LATE_WEIGHT, 1.0)
    indices = np.searchsorted(weights.cumsum() / weights.sum(), (np.arange(16) + 0.5) / 16)
    return games.iloc[indices][["attack_s", "army_value_before"]].astype(int).to_numpy().tolist()


def fit_plan(replays: ReplayTables, level: int, race: str) -> dict[str, Any]:
    level = SUBSTITUTE_LEVELS.get(level, level)
    games = replays.games.query("ai_build == 'Random' and race == @race")
    games = games.assign(weight=_compute_weights(games, level, race))
    production = replays.get_table("ai_production").merge(games[["game", "weight"]], on="game")
    return {
        "workers": _fit_curve(replays, "workers", level, race, 12),
        "army": _fit_curve(replays, "army", level, race, 0),
        "attacks": _fit_attacks(replays, level, race, ["Random"]),
        "rushes": _fit_attacks(replays, level, race, ["Random", "Rush"])[:5],
        "starts": _fit_start_times(production, games),
        "mix": _fit_composition(production),
    }


if __name__ == "__main__":
    records = ReplayTables(Path(sys.argv[1]))
    plans = {name: {race: fit_plan(records, level, race) for race in RACES} for name, level in LEVELS.items()}
    text = json.dumps(plans, indent=1)
    files.write_atomic(FITTED_LEVELS_PATH, re.sub(r"\s+(?=[\d\]\[])(?<!: )", "", text) + "\n")  # each list on one line
