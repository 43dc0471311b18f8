"""The parameters of `scripted_full` against each race. `data/scripted_params.csv` gives and describes them."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from broodmind_core.gamedata.tables import RACE_NAMES, ZERG, read_rows
from broodmind_core.utils.records import Record

_ROWS = read_rows(Path(__file__).parents[2] / "data" / "scripted_params.csv")
PARAM_NAMES = tuple(row["name"] for row in _ROWS)
SEARCH_STEPS = np.array([float(row["step"]) for row in _ROWS])  # the scale of each parameter in the league's search
DEFAULT_PARAMS = np.array([[float(row[RACE_NAMES[race or ZERG]]) for row in _ROWS] for race in range(4)])  # by race


class ScriptedParams(Record):
    __annotations__ = dict.fromkeys(PARAM_NAMES, float)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...


def create_params(values: np.ndarray) -> ScriptedParams:
    return ScriptedParams(**dict(zip(PARAM_NAMES, values.tolist(), strict=True)))
