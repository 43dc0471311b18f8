"""The spells of `data/spells.csv`."""

from pathlib import Path

import numpy as np

from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY
from broodmind_core.gamedata.tables import ABILITY, read_rows
from broodmind_core.utils.records import Record


class SpellData(Record):
    ability: int
    effect: int
    lead_loops: float  # how far ahead the positions of enemies are predicted
    candidate_radius: float  # a target point has an enemy within it
    uses_terrain: bool  # whether the terrain features are computed


SPELL_ROWS = read_rows(Path(__file__).parents[1] / "data" / "spells.csv")
SPELL_NAMES = tuple(row["name"] for row in SPELL_ROWS)
SPELLS = [
    SpellData(
        ability=ABILITY[row["ability"]],
        effect=ABILITIES[ABILITY[row["ability"]]].product,
        lead_loops=float(row["lead_loops"]),
        candidate_radius=float(row["candidate_radius"]),
        uses_terrain=bool(row["uses_terrain"]),
    )
    for row in SPELL_ROWS
]
SPELL_ABILITIES = tuple(spell.ability for spell in SPELLS)
SPELL_COUNT = len(SPELLS)
SPELL_BITS = (EXACT_ABILITY[:, SPELL_ABILITIES] > 0) @ (1 << np.arange(SPELL_COUNT))  # by unit type
