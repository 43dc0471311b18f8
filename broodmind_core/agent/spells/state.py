"""The records of spell casting, and the names of a controller's features."""

from pathlib import Path
from typing import Annotated

import numpy as np

from broodmind_core.agent.spells.table import SPELL_COUNT, SPELL_NAMES
from broodmind_core.gamedata.tables import read_rows
from broodmind_core.utils.records import Record, create_index_enum, f32, u8

MAX_CHOICES = 96  # waiting, and the target points that are nearest to the caster
CANDIDATE_CELLS = 317  # of the spiral: those within 10 of the caster
MAX_NEARBY_UNITS = 256
MAX_CASTS = 64
HIDDEN_SIZE = 32  # of each of a controller's two hidden layers, where the agent runs it

SPELL_FEATURE_ROWS = read_rows(Path(__file__).parents[1] / "data" / "spell_features.csv")
SPELL_FEATURE_NAMES = tuple(
    name for row in SPELL_FEATURE_ROWS for name in (SPELL_NAMES if row["name"] == "SPELL" else (row["name"],))
)
SPELL_FEATURE_COUNT = len(SPELL_FEATURE_NAMES)
FIRST_SPELL_INDICATOR = SPELL_FEATURE_NAMES.index(SPELL_NAMES[0])
SpellFeature = create_index_enum("SpellFeature", SPELL_FEATURE_NAMES)


class SpellChoices(Record):
    """The choices of one caster. Choice 0 is to wait, and has the caster's own position."""

    count: int
    spell: int
    caster: int  # a row of the unit table
    x: Annotated[np.ndarray, float, MAX_CHOICES]
    y: Annotated[np.ndarray, float, MAX_CHOICES]
    features: Annotated[np.ndarray, f32, MAX_CHOICES * SPELL_FEATURE_COUNT]  # at choice * SPELL_FEATURE_COUNT + feature


class NearbyUnits(Record):
    count: int
    total_value: float
    x: Annotated[np.ndarray, float, MAX_NEARBY_UNITS]
    y: Annotated[np.ndarray, float, MAX_NEARBY_UNITS]
    velocity_x: Annotated[np.ndarray, float, MAX_NEARBY_UNITS]
    velocity_y: Annotated[np.ndarray, float, MAX_NEARBY_UNITS]
    radius: Annotated[np.ndarray, float, MAX_NEARBY_UNITS]
    value: Annotated[np.ndarray, float, MAX_NEARBY_UNITS]  # combat weight, in hundreds


class OwnCast(Record):
    """The API shows no Fungal Growth, and no effect's remaining time, so the agent remembers what it has cast."""

    effect: int
    x: float
    y: float
    start_loop: float
    end_loop: float


class SpellNetwork(Record):
    """A controller's layers. Weights are indexed input * outputs + output."""

    is_loaded: bool
    first_weights: Annotated[np.ndarray, f32, SPELL_FEATURE_COUNT * HIDDEN_SIZE]
    first_biases: Annotated[np.ndarray, f32, HIDDEN_SIZE]
    second_weights: Annotated[np.ndarray, f32, HIDDEN_SIZE * HIDDEN_SIZE]
    second_biases: Annotated[np.ndarray, f32, HIDDEN_SIZE]
    output_weights: Annotated[np.ndarray, f32, HIDDEN_SIZE]


class SpellState(Record):
    # The cursor of `find_next_choices`.
    spell: int
    caster_index: int
    offer_count: int  # for this spell, in this step

    cast_count: int
    casts: Annotated[list[OwnCast], MAX_CASTS]
    choices: SpellChoices
    scores: Annotated[np.ndarray, float, MAX_CHOICES]
    is_candidate: Annotated[np.ndarray, u8, CANDIDATE_CELLS]
    first_activations: Annotated[np.ndarray, f32, HIDDEN_SIZE]
    second_activations: Annotated[np.ndarray, f32, HIDDEN_SIZE]
    enemies: NearbyUnits
    friends: NearbyUnits
    networks: Annotated[list[SpellNetwork], SPELL_COUNT]
