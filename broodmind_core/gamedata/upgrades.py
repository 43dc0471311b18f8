"""The modifiers that each upgrade applies to unit types."""

from enum import IntEnum, auto
from typing import Annotated

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import (
    ABILITY,
    LOOPS_PER_NORMAL_SECOND,
    RACES,
    UNIT_TYPE,
    UPGRADE,
    UPGRADE_ROWS,
    get_float,
    get_int,
)
from broodmind_core.gamedata.unit_types import UNIT_TYPES, UnitTypeData
from broodmind_core.utils.records import Record, f32, i16


class Stat(IntEnum):
    ATTACK = 0
    ARMOR = auto()
    SHIELD_ARMOR = auto()
    SPEED = auto()
    ATTACK_RATE = auto()
    RANGE = auto()
    CREEP_SPEED = auto()
    HP = auto()
    SLOWING = auto()
    BONUS = auto()
    CHARGING = auto()
    STRUCTURE_BONUS = auto()  # of the ground weapon
    SPELL_DAMAGE = auto()
    ENERGY_REGEN = auto()
    CARGO_SPACE = auto()
    MOBILITY = auto()  # the speed of a type that cannot move without the upgrade
    ABILITY_LOOPS = auto()
    ABILITY_RANGE = auto()


class UpgradeModifier(Record):
    upgrade: i16
    subject: i16  # an ability for the stats from ABILITY_LOOPS on; otherwise a unit type
    stat: Annotated[Stat, np.int16]
    amount: f32


def _parse_subjects(stat: str, names: str) -> list[int]:
    if stat.startswith("ability_"):
        return [ABILITY[name] for name in names.split()]
    if names in RACES:
        return [index for index, data in enumerate(UNIT_TYPES) if data.race == RACES[names]]
    aliases = {UNIT_TYPE[name] for name in names.split()}
    return [index for index, data in enumerate(UNIT_TYPES) if aliases & {index, data.unit_alias}]


UPGRADE_MODIFIERS = [
    UpgradeModifier(
        upgrade=UPGRADE[row["name"]],
        subject=subject,
        stat=Stat[row["stat"].upper()],
        amount=get_float(row, "amount"),
    )
    for row in UPGRADE_ROWS
    for subject in _parse_subjects(row["stat"], row["units"])
]
UPGRADE_IDS = list({row["name"]: get_int(row, "id") for row in UPGRADE_ROWS}.values())


def apply_modifier(data: UnitTypeData, modifier: UpgradeModifier) -> None:
    stat, amount = modifier.stat, modifier.amount
    if stat == Stat.ARMOR:
        data.armor += amount
        data.armor_level += int(amount)  # the API reports the armour added
    elif stat == Stat.SHIELD_ARMOR:
        data.shield_armor += amount
        data.shield_level += 1
    elif stat == Stat.SPEED and data.speed > 0:
        data.speed += amount / LOOPS_PER_NORMAL_SECOND
    elif stat == Stat.CREEP_SPEED:
        data.creep_speed += amount
    elif stat == Stat.HP:
        data.hp += amount
    elif stat == Stat.ATTACK:
        data.attack_level += 1
    elif stat == Stat.SLOWING:
        data.slows = True
    elif stat == Stat.CHARGING:
        data.charges = True
    elif stat == Stat.STRUCTURE_BONUS:
        data.ground_weapon.bonus_against, data.ground_weapon.bonus = flags.STRUCTURE, amount
    elif stat == Stat.SPELL_DAMAGE:
        data.spell_damage += amount
    elif stat == Stat.ENERGY_REGEN:
        data.energy_regen += amount / LOOPS_PER_NORMAL_SECOND
    elif stat == Stat.CARGO_SPACE:
        data.cargo_space += int(amount)
    elif stat == Stat.MOBILITY:
        data.speed, data.flags = amount / LOOPS_PER_NORMAL_SECOND, data.flags | flags.MOBILE
    for weapon in (data.ground_weapon, data.air_weapon):
        if stat == Stat.ATTACK:
            weapon.damage += weapon.damage_per_level
            weapon.bonus += weapon.bonus_per_level
            weapon.structure_damage += 5 * (weapon.structure_damage > 0)
        elif stat == Stat.ATTACK_RATE:
            weapon.period /= 1 + amount
        elif stat == Stat.RANGE:
            weapon.range += amount
        elif stat == Stat.BONUS:
            weapon.bonus += amount
