"""Tables and plots that compare simulated measurements with replay data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import RACES
from broodmind_core.utils import files
from sim.calibration import measurements
from sim.calibration.replay_tables import ReplayTables

MIN_SAMPLE_COUNT = 8
CHECKPOINT_SECONDS = (240, 360, 480)
TOLERANCE = {"workers": 0.15, "army": 0.25}
LEVEL_NAMES = {number: name for name, number in LEVELS.items()}
TICK_FIGHTS = (
    ({"Zergling": 19}, {"Marine": 10}),
    ({"Zergling": 16}, {"Zealot": 4}),
    ({"Roach": 9}, {"Stalker": 6}),
    ({"Hydralisk": 6}, {"Marine": 15}),
    ({"Marine": 10}, {"Marine": 11}),
    ({"Baneling": 4, "Zergling": 8}, {"Marine": 12, "Marauder": 2}),
    ({"Mutalisk": 6}, {"Stalker": 5}),
)


def _compute_curve_errors(recorded: pd.DataFrame, simulated: pd.DataFrame) -> pd.DataFrame:
    """Relative errors of the medians, by race and pooled, for each group with at least MIN_SAMPLE_COUNT samples."""
    recorded, simulated = (pd.concat([frame, frame.assign(race="all")]) for frame in (recorded, simulated))
    group_columns, rows = ["level", "race", "t_s"], []
    simulated_values = simulated.groupby(group_columns)[list(TOLERANCE)].median()
    for key, samples in recorded[recorded.t_s.isin(CHECKPOINT_SECONDS)].groupby(group_columns):
        for measure, tolerance in TOLERANCE.items() if len(samples) >= MIN_SAMPLE_COUNT else ():
            recorded_values = samples[measure].median()
            error = simulated_values.loc[key, measure] / samples[measure].median() - 1
            is_within_tolerance = (
                error >= 0 if key[0] == LEVELS["cheat_insane"] and measure == "army" else abs(error) <= tolerance
            )
            rows.append(
                (
                    LEVEL_NAMES[key[0]],
                    *key[1:],
                    measure,
                    len(samples),
                    recorded_values,
                    simulated_values.loc[key, measure],
                    error,
                    is_within_tolerance,
                )
            )
    return pd.DataFrame(rows, columns="level race second measure records recorded simulated error within".split())


def _compute_attack_ranges(recorded: ReplayTables, simulated: pd.DataFrame) -> pd.DataFrame:
    recorded_values = recorded.games.query("attack_clean == 1 and ai_build == 'Random'").groupby("level").attack_s
    simulated_values = simulated.drop_duplicates(["level", "race", "game"]).groupby("level").attack_s
    columns = {
        "records": recorded_values.count(),
        "recorded first": recorded_values.min(),
        "recorded median": recorded_values.median(),
    }
    columns |= {
        "recorded last": recorded_values.max(),
        "simulated 10%": simulated_values.quantile(0.1),
        "simulated median": simulated_values.median(),
    }
    return (
        pd.DataFrame(columns | {"simulated 90%": simulated_values.quantile(0.9)})
        .dropna()
        .rename(LEVEL_NAMES)
        .reset_index()
    )


@dataclass
class Comparison:
    tables: dict[str, pd.DataFrame]
    recorded: pd.DataFrame
    simulated: pd.DataFrame

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        levels = [1, 3, 5, 7, 10]
        figure = Figure((13, 5), layout="constrained")
        for axes, (measure, label) in zip(
            figure.subplots(2, len(levels), sharex=True), (("workers", "Workers"), ("army", "Army value")), strict=True
        ):
            for axis, level in zip(axes, levels, strict=True):
                recorded_values = self.recorded.query("level == @level and t_s <= 600").groupby("t_s")[measure]
                has_enough_samples = recorded_values.count() >= 4
                simulated_values = self.simulated.query("level == @level and t_s <= 600").groupby("t_s")[measure]
                low, median, high = (
                    recorded_values.quantile(quantile)[has_enough_samples] for quantile in (0.25, 0.5, 0.75)
                )
                axis.fill_between(low.index / 60, low, high, color="0.85", label="Recorded, middle half")
                axis.plot(median.index / 60, median, "k.", label="Recorded median")
                axis.plot(
                    simulated_values.median().index / 60,
                    simulated_values.median(),
                    color="purple",
                    label="Simulated median",
                )
                axis.set(title=LEVEL_NAMES[level] * (measure == "workers"), xlabel="Minutes" * (measure == "army"))
            axes[0].set_ylabel(label)
        figure.axes[0].legend(fontsize=8)
        with files.open_atomic(path) as file:
            figure.savefig(file, format=path.suffix[1:] or "png", dpi=80)


def compare_with_replays(
    recorded: ReplayTables, maps: Sequence[str], games: int, on_stage: Callable[[str], None]
) -> Comparison:
    recorded_values, runs = recorded.timeline, []
    for level in LEVELS:
        on_stage(level)
        runs += [measurements.measure_undisturbed_level(level, race, maps, games) for race in RACES]
    simulated = pd.concat(runs)
    on_stage("the economy")
    mining = recorded.get_table("mining").query("controller == 'other' and bases == 1 and drones_per_base >= 12")
    mining = pd.DataFrame({"drones": mining.drones_per_base, "recorded": mining["median"]})
    mining["simulated"] = [measurements.measure_mining_rate(drones, maps) for drones in mining.drones]
    openings = measurements.measure_opening_errors(recorded, maps).error
    on_stage("fights")
    fights = measurements.predict_fights(recorded)
    accuracy = fights[["simulated", "cost"]].eq(fights.recorded, axis=0).mean()
    ticks = [
        (" against ".join(" + ".join(f"{count} {name}" for name, count in army.items()) for army in armies),)
        + tuple(
            measurements.measure_fight_win_rate(armies, 20 * games, tick) for tick in (1, measurements.TRAINING_TICK)
        )
        for armies in TICK_FIGHTS
    ]
    tables = {
        "Computer players": _compute_curve_errors(recorded_values, simulated),
        "First attacks (seconds)": _compute_attack_ranges(recorded, simulated),
        "Minerals a minute for each drone": mining.assign(error=mining.simulated / mining.recorded - 1),
        "Minerals mined in recorded openings": pd.DataFrame(
            [
                {
                    "openings": len(openings),
                    "median error": openings.median(),
                    "median absolute error": openings.abs().median(),
                }
            ]
        ),
        "Winners of recorded fights": pd.DataFrame(
            [{"fights": len(fights), "simulator right": accuracy.simulated, "costlier army right": accuracy.cost}]
        ),
        "Win rate by tick": pd.DataFrame(ticks, columns=["fight", "one loop", "training tick"]),
    }
    return Comparison(tables, recorded_values, simulated)
