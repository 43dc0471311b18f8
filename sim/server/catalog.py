"""Reads the game's catalog at patch 5.0.14 from `data/`. Its columns are fields of the protocol's messages."""

from pathlib import Path
from typing import Any

from s2clientprotocol import data_pb2

from broodmind_core.gamedata.tables import Row, read_rows

_LIST_COLUMNS = ("attributes", "tech_alias")


def read_table(name: str) -> list[Row]:
    return read_rows(Path(__file__).parent / "data" / f"{name}.csv")


def _parse_value(field: Any, text: str) -> Any:
    if field.enum_type:
        return field.enum_type.values_by_name[text].number
    return {field.CPPTYPE_STRING: str, field.CPPTYPE_FLOAT: float}.get(field.cpp_type, int)(text)


def _parse_cell(field: Any, text: str) -> Any:
    if field.name in _LIST_COLUMNS:
        return [_parse_value(field, word) for word in text.split()]
    return _parse_value(field, text)


def _parse_message(message_class: Any, row: Row) -> Any:
    """An empty cell leaves its field unset."""
    fields = message_class.DESCRIPTOR.fields_by_name
    return message_class(**{name: _parse_cell(fields[name], text) for name, text in row.items() if text})


def read_messages(name: str, message_class: Any) -> dict[int, Any]:
    """The rows of a table, by the id in its first column."""
    return {int(next(iter(row.values()))): _parse_message(message_class, row) for row in read_table(name)}


def read_unit_types() -> dict[int, Any]:
    """The unit types that `broodmind_core.gamedata` lacks, by id."""
    unit_types = read_messages("unit_types", data_pb2.UnitTypeData)
    for row in read_table("weapons"):
        unit_id, attribute, bonus = int(row.pop("unit_id")), row.pop("bonus_attribute"), row.pop("bonus")
        weapon = _parse_message(data_pb2.Weapon, row)
        if bonus:
            weapon.damage_bonus.add(attribute=attribute, bonus=float(bonus))
        unit_types[unit_id].weapons.append(weapon)
    return unit_types
