"""Reads the CSV tables in `data/`, and indexes their rows. Index 0 of every table means "none"."""

import csv
from pathlib import Path

LOOPS_PER_SECOND = 22.4  # the game's clock
LOOPS_PER_NORMAL_SECOND = 16.0  # the tables give times and rates in normal-speed seconds
MAX_GAME_LOOPS = 80640  # the ladder declares a tie after an hour

Row = dict[str, str]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _read_table(name: str) -> list[Row]:
    rows = read_rows(Path(__file__).parent / "data" / f"{name}.csv")
    return [dict.fromkeys(rows[0], ""), *rows]


UNIT_ROWS = _read_table("units")
WEAPON_ROWS = _read_table("weapons")[1:]
UPGRADE_ROWS = _read_table("upgrades")
ABILITY_ROWS = _read_table("abilities")
BUFF_ROWS = _read_table("buffs")
EFFECT_ROWS = _read_table("effects")
HAZARD_ROWS = _read_table("hazards")

UNIT_TYPE = {row["name"]: index for index, row in enumerate(UNIT_ROWS)}
UPGRADE = {name: index for index, name in enumerate(dict.fromkeys(row["name"] for row in UPGRADE_ROWS))}
ABILITY = {row["name"]: index for index, row in enumerate(ABILITY_ROWS)}
UNIT_TYPE_NAMES = list(UNIT_TYPE)
UPGRADE_NAMES = list(UPGRADE)
UNIT_TYPE_COUNT = len(UNIT_TYPE)
UPGRADE_COUNT = len(UPGRADE)

# The values of the API's `Race`.
TERRAN, ZERG, PROTOSS = 1, 2, 3
RACES = {"terran": TERRAN, "zerg": ZERG, "protoss": PROTOSS}
RACE_NAMES = {race: name for name, race in RACES.items()}


def get_float(row: Row, column: str, default: float = 0.0) -> float:
    return float(row[column]) if row[column] else default


def get_int(row: Row, column: str, default: int = 0) -> int:
    return int(row[column]) if row[column] else default


def get_duration(row: Row, column: str) -> float:
    """Convert a time in normal-speed seconds to game loops."""
    return get_float(row, column) * LOOPS_PER_NORMAL_SECOND


def get_rate(row: Row, column: str) -> float:
    """Convert a rate per normal-speed second to one per game loop."""
    return get_float(row, column) / LOOPS_PER_NORMAL_SECOND
