"""The protocol's `ResponseData`: everything that the game lists at patch 5.0.14, modelled or not.

The unit types of `broodmind_core.gamedata` come from its tables. All else comes from the catalog in `data/`.
"""

import functools
from typing import Any

from s2clientprotocol import data_pb2, sc2api_pb2

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.effects import EFFECTS
from broodmind_core.gamedata.tables import (
    UNIT_ROWS,
    UNIT_TYPE,
    WEAPON_ROWS,
    Row,
    get_float,
    get_int,
)
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from sim.server.catalog import read_messages, read_unit_types


def _get_attribute(name: str) -> int:
    return data_pb2.Attribute.Value(name.title())


def _get_type_id(name: str) -> int:
    return UNIT_TYPES[UNIT_TYPE[name]].id


def _build_weapon(row: Row) -> Any:
    weapon = data_pb2.Weapon(
        type=row["targets"].title(), attacks=get_int(row, "attacks"), speed=get_float(row, "period")
    )
    weapon.damage, weapon.range = get_float(row, "damage"), get_float(row, "range")
    if row["bonus"]:
        weapon.damage_bonus.add(attribute=_get_attribute(row["bonus_against"]), bonus=get_float(row, "bonus"))
    return weapon


def _build_unit_type(row: Row) -> Any:
    type_data = UNIT_TYPES[UNIT_TYPE[row["name"]]]
    unit = data_pb2.UnitTypeData(
        unit_id=type_data.id,
        name=row["name"],
        available=True,
        race=type_data.race,
        mineral_cost=type_data.minerals,
        vespene_cost=type_data.gas,
        food_required=type_data.supply,
        food_provided=type_data.supply_provided,
        cargo_size=type_data.cargo_size,
        sight_range=type_data.sight,
        armor=type_data.armor,
        ability_id=get_int(row, "made_by"),
        build_time=get_float(row, "build_loops"),
        movement_speed=get_float(row, "speed"),
        has_minerals=bool(type_data.flags & flags.MINERAL),
        has_vespene=bool(type_data.flags & (flags.GEYSER | flags.GAS_BUILDING)),
        attributes=map(_get_attribute, row["attributes"].split()),
        tech_alias=map(_get_type_id, row["tech_alias"].split()),
        weapons=[
            _build_weapon(weapon_row)
            for weapon_row in WEAPON_ROWS
            if weapon_row["unit"] == row["name"] and weapon_row["listed"] != "no"
        ],
    )
    if row["unit_alias"]:
        unit.unit_alias = _get_type_id(row["unit_alias"])
    if row["requires"]:
        unit.tech_requirement, unit.require_attached = _get_type_id(row["requires"]), row["requires"] == "TechLab"
    return unit


def _fill_table(table: Any, id_field: str, entries: dict[int, Any]) -> None:
    """As in the game, an entry's index is its id, and an unused id has an empty entry."""
    for entry_id in range(max(entries) + 1):
        entry = table.add(**{id_field: entry_id})
        if entry_id in entries:
            entry.MergeFrom(entries[entry_id])


@functools.cache
def build_game_data() -> Any:
    data = sc2api_pb2.ResponseData()
    unit_types = read_unit_types() | {unit.unit_id: unit for unit in map(_build_unit_type, UNIT_ROWS[1:])}
    effects = read_messages("effects", data_pb2.EffectData)
    for effect in EFFECTS:
        if effect.effect_id:
            effects[effect.effect_id].radius = effect.radius
    _fill_table(data.units, "unit_id", unit_types)
    _fill_table(data.abilities, "ability_id", read_messages("abilities", data_pb2.AbilityData))
    _fill_table(data.upgrades, "upgrade_id", read_messages("upgrades", data_pb2.UpgradeData))
    _fill_table(data.buffs, "buff_id", read_messages("buffs", data_pb2.BuffData))
    _fill_table(data.effects, "effect_id", effects)
    return data
