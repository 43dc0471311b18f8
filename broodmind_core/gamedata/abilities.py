"""Every ability that a unit can use, with its cost and its requirements."""

from enum import IntEnum, IntFlag, auto
from typing import Annotated

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.ability_types import AbilityType, TargetType, is_spell
from broodmind_core.gamedata.effects import BUFF, EFFECT
from broodmind_core.gamedata.filters import TargetFilter, parse_filter
from broodmind_core.gamedata.tables import (
    ABILITY_ROWS,
    UNIT_TYPE,
    UNIT_TYPE_COUNT,
    UPGRADE,
    UPGRADE_COUNT,
    Row,
    get_duration,
    get_float,
    get_int,
)
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.records import Record, f32, i8, i16


class UpgradeState(IntEnum):
    NOT_STARTED = 0
    RESEARCHING = 1
    RESEARCHED = 2


class AbilityOption(IntFlag):
    INSTANT = auto()  # the unit keeps its orders, as a structure does for any spell
    AUTOCAST_ON = auto()  # its autocast starts enabled
    AT_CASTER = auto()  # summoned units appear at the caster, and attack-move to the target
    HALLUCINATION = auto()
    NEEDS_VISION = auto()  # of the target point
    NEEDS_CREEP = auto()  # under the caster
    NEEDS_AMMO = auto()  # it uses up a structure's ammunition
    TELEPORTS = auto()  # Fungal Growth prevents it


class AbilityData(Record):
    valid_targets: TargetFilter  # of a spell, and of autocast
    id: i16
    ability_type: Annotated[AbilityType, np.int8]
    target_types: i8  # TargetType bits
    product: i16  # a unit type, upgrade, buff or effect, according to `ability_type`
    count: i16
    cocoon_type: i16  # for a spell, the form that the caster takes
    producer: i16  # the first unit type that can use it
    tech_requirement: i16  # a unit type
    upgrade: i16  # that it requires
    next_level: i16  # the ability that researches the next level
    needs_tech_lab: bool
    minerals: f32
    gas: f32
    supply: f32  # in addition to the producer's
    energy: f32
    loops: f32
    range: f32
    cooldown: f32
    autocast_range: f32
    options: i16
    cooldown_index: i8  # of a spell, among the caster's spells with a cooldown


MAX_SPELL_COOLDOWNS = 3
_PRODUCT_TABLES = (
    {"research": UPGRADE}
    | dict.fromkeys(("buff", "blink", "toggle_on", "toggle_off"), BUFF)
    | dict.fromkeys(("area", "spell", "cancel"), EFFECT)
)
_USER_GROUPS = {
    "any": lambda data: data.race,
    "mobile": lambda data: data.flags & flags.MOBILE,
    "armed": lambda data: data.target_layers,
    "structure": lambda data: data.race and data.flags & flags.STRUCTURE,
    "cocoon": lambda data: data.flags & flags.COCOON,
}


def _parse_users(row: Row) -> list[int]:
    users = []
    for word in row["users"].split():
        if word in _USER_GROUPS:
            users += [index for index, data in enumerate(UNIT_TYPES) if _USER_GROUPS[word](data)]
        else:
            users.append(UNIT_TYPE[word])
    return users


def _parse_ability(row: Row) -> AbilityData:
    ability = AbilityData(
        **{
            column: get_float(row, column)
            for column in ("minerals", "gas", "energy", "loops", "range", "autocast_range")
        },
        id=get_int(row, "id"),
        ability_type=AbilityType[row["type"].upper()],
        target_types=sum(TargetType[word.upper()] for word in row["target"].split("_or_")),
        product=_PRODUCT_TABLES.get(row["type"], UNIT_TYPE)[row["product"]],
        count=get_int(row, "count", 1),
        cocoon_type=UNIT_TYPE[row["cocoon"]],
        producer=min(_parse_users(row)),
        tech_requirement=UNIT_TYPE[row["requires"]],
        upgrade=UPGRADE[row["upgrade"]],
        needs_tech_lab=bool(row["needs_tech_lab"]),
        valid_targets=parse_filter(row["valid_targets"]),
        options=sum(AbilityOption[word.upper()] for word in row["options"].split()),
        cooldown=get_duration(row, "cooldown"),
    )
    if ability.ability_type in (AbilityType.TRAIN, AbilityType.HATCH, AbilityType.WARP):
        ability.supply = UNIT_TYPES[ability.product].supply * ability.count - UNIT_TYPES[ability.producer].supply
    return ability


# A generic ability, such as "burrow", resolves to the exact one that the unit has.
_GENERIC_IDS = sorted({int(row["generic"]) for row in ABILITY_ROWS if row["generic"]})
ABILITIES = [AbilityData(), *map(_parse_ability, ABILITY_ROWS[1:]), *(AbilityData(id=id) for id in _GENERIC_IDS)]
ABILITY_COUNT = len(ABILITIES)
ABILITY_BY_ID = {ability.id: index for index, ability in enumerate(ABILITIES) if index}
ABILITY_BY_ID[80] = ABILITY_BY_ID[4121]  # the Baneling morph's id before patch 5.0.12, which unit data still lists

ATTACK, MOVE, STOP, HOLD, SMART = (ABILITY_BY_ID[id] for id in (3674, 3794, 3665, 3793, 1))
GATHER, RETURN, REPAIR = (ABILITY_BY_ID[id] for id in (3666, 3667, 3685))
RALLY, RALLY_WORKERS = ABILITY_BY_ID[3673], ABILITY_BY_ID[3690]
BUILD_TUMOR, INJECT, TRANSFUSE = (ABILITY_BY_ID[id] for id in (3691, 251, 1664))

EXACT_ABILITY = np.zeros((UNIT_TYPE_COUNT, ABILITY_COUNT), np.int16)  # by unit type and ability; 0 if it has none
CREATION_ABILITY = np.zeros(UNIT_TYPE_COUNT, np.int16)
WARP_ABILITY = np.zeros(UNIT_TYPE_COUNT, np.int16)  # that warps a unit type in; 0 if there is none
AUTOCAST_ABILITY = np.zeros(UNIT_TYPE_COUNT, np.int16)  # a unit type has at most one
RESEARCH_ABILITY = np.zeros(UPGRADE_COUNT, np.int16)


def _fill_lookup_tables() -> None:
    cooldown_counts = np.zeros(UNIT_TYPE_COUNT, int)
    for index, row in reversed(list(enumerate(ABILITY_ROWS))[1:]):  # in reverse, so that earlier rows take precedence
        ability, users = ABILITIES[index], _parse_users(row)
        EXACT_ABILITY[users, index] = index
        if row["generic"]:
            EXACT_ABILITY[users, ABILITY_BY_ID[int(row["generic"])]] = index
        if ability.autocast_range or ability.options & AbilityOption.AUTOCAST_ON:
            AUTOCAST_ABILITY[users] = index
        if is_spell(ability.ability_type) and ability.cooldown:
            ability.cooldown_index = int(cooldown_counts[users].max())
            cooldown_counts[users] = ability.cooldown_index + 1
        if ability.ability_type == AbilityType.RESEARCH:
            RESEARCH_ABILITY[ability.product] = index
        elif ability.ability_type == AbilityType.WARP:
            WARP_ABILITY[ability.product] = index
        elif ability.product and (ability.minerals or ability.ability_type == AbilityType.MERGE):
            CREATION_ABILITY[ability.product] = index
    assert cooldown_counts.max() <= MAX_SPELL_COOLDOWNS
    for index in RESEARCH_ABILITY[1:].tolist():
        if ABILITIES[index].upgrade:
            ABILITIES[RESEARCH_ABILITY[ABILITIES[index].upgrade]].next_level = index


_fill_lookup_tables()
