"""The studies by name, and running one into an output directory."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from broodmind_core.utils.outputs import check_no_foreign_files, finish_replacement, reserve_output, stage_replacement
from experiments import full_game, small_games, spells
from experiments.runner import ExperimentRunner

SUMMARY_NAME = "summary.csv"
SUMMARY_HEADER_END = b",measure,mean,low,high,seeds"


class Study(NamedTuple):
    run: Callable[[ExperimentRunner], pd.DataFrame]  # saves its figures and tables, and returns the summary
    file_names: tuple[str, ...]


STUDIES = {
    "frozen_lake": Study(small_games.run_lake_study, ("wins.png", "games.csv")),
    "frozen_lake_sweep": Study(small_games.run_lake_sweep, ("heat_maps.png", "best.png", "games.csv")),
    "beacon": Study(small_games.run_beacon_study, ("scores.png", "q_values.png", "games.csv")),
    "beacon_sweep": Study(small_games.run_beacon_sweep, ("heat_maps.png", "best.png", "games.csv")),
    "full_game": Study(full_game.run_algorithm1_study, ("wins.png", "games.csv")),
    "full_game_ours": Study(full_game.run_learner_study, ("wins.png", "games.csv")),
    "demonstrations": Study(full_game.run_demonstrations_study, ("runs.csv",)),
    "spells": Study(spells.run_spells_study, ("spells.png", "stages.csv")),
}


def _holds_study(directory: Path) -> bool:
    if not (path := directory / SUMMARY_NAME).is_file():
        return False
    with path.open("rb") as file:
        return file.readline(1000).rstrip().endswith(SUMMARY_HEADER_END)


def run_study(study: Study, runner: ExperimentRunner, force: bool = False) -> pd.DataFrame:
    """Run `study` and return its summary. Its files appear in `runner.out` only once all are complete."""
    directory, file_names = runner.out, (*study.file_names, SUMMARY_NAME)
    with reserve_output(directory, force):
        finish_replacement(directory)
        old_files = [directory / name for name in file_names] if _holds_study(directory) else []
        check_no_foreign_files(directory, file_names, old_files)
        with stage_replacement(directory, old_files) as staging_directory:
            staged_runner = dataclasses.replace(runner, out=staging_directory)
            summary = study.run(staged_runner)
            staged_runner.save(SUMMARY_NAME, summary)
    return summary
