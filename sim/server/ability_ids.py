"""Variant ids: where the engine has one ability, the game may have an id for each unit type or each morph."""

import numpy as np

from broodmind_core.gamedata.abilities import ABILITIES, ABILITY_BY_ID
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE, UNIT_TYPE_COUNT
from sim.server.catalog import read_table

CANCEL_CONSTRUCTION, CANCEL_PRODUCTION = ABILITY["CANCEL_BUILDINPROGRESS"], ABILITY["CANCEL_QUEUE5"]
_GENERIC_CANCEL_ID = "3659"

GAME_IDS = np.tile(np.array([ability.id for ability in ABILITIES], np.int16), (UNIT_TYPE_COUNT, 1))  # by type, ability
MORPH_CANCEL_IDS = np.full(len(ABILITIES), ABILITIES[CANCEL_CONSTRUCTION].id, np.int16)  # by the ability to cancel
ABILITY_BY_VARIANT_ID: dict[int, int] = {}


def _add_unit_type_variants() -> None:
    for row in read_table("ability_variants"):
        ability, variant_id = ABILITY[row["ability"]], int(row["variant_id"])
        GAME_IDS[[UNIT_TYPE[name] for name in row["users"].split()], ability] = variant_id
        ABILITY_BY_VARIANT_ID[variant_id] = ability


def _add_morph_cancels() -> None:
    """A morph or an add-on shares its `link_name` with the ability that cancels it."""
    rows = {int(row["ability_id"]): row for row in read_table("abilities")}
    cancel_ids = {row["link_name"]: id for id, row in rows.items() if row["remaps_to_ability_id"] == _GENERIC_CANCEL_ID}
    for index, ability in enumerate(ABILITIES):
        is_morph = ability.ability_type in (AbilityType.MORPH, AbilityType.HATCH, AbilityType.ADD_ON)
        if is_morph and (cancel_id := cancel_ids.get(rows[ability.id]["link_name"])):
            MORPH_CANCEL_IDS[index], ABILITY_BY_VARIANT_ID[cancel_id] = cancel_id, CANCEL_CONSTRUCTION


def find_ability(ability_id: int) -> int | None:
    """The index of the engine's ability for a generic, exact or variant id."""
    return ABILITY_BY_ID.get(ability_id) or ABILITY_BY_VARIANT_ID.get(ability_id)


_add_unit_type_variants()
_add_morph_cancels()
