"""Unit types and their weapons. Times are in game loops, and lengths in cells."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import (
    RACES,
    UNIT_ROWS,
    UNIT_TYPE,
    WEAPON_ROWS,
    Row,
    get_duration,
    get_float,
    get_int,
    get_rate,
)
from broodmind_core.utils.records import Record, f32, i8, i16, i32

ENERGY_REGEN = 0.5625 / 16
WORKER_VALUE = 15.0
STATIC_DEFENSE_VALUE = 275.0


class SplashType(IntEnum):
    NONE = 0
    BURST = 1
    BLAST = 2
    CIRCLE = 3
    CLEAVE = 4
    LINE = 5
    SWEEP = 6
    BOUNCE = 7
    BROODLING = 8
    LAUNCH = 9  # it launches an Interceptor; the damage is that of all eight, for estimates only


class FootprintShape(IntEnum):
    BOX = 0
    RISING = 1  # a diagonal band across its bounding box
    FALLING = 2


class Weapon(Record):
    damage: f32
    bonus: f32
    bonus_against: i32  # attribute flags
    attacks: i16
    splash: Annotated[SplashType, np.int16]
    is_airborne: bool  # it belongs to a flyer
    range: f32
    min_range: f32
    scan_range: f32  # within which it acquires targets automatically
    period: f32
    damage_point: f32  # from the start of an attack to its damage or missile launch
    missile_speed: f32  # 0 for instant damage
    shield_bonus: f32
    structure_damage: f32
    damage_per_level: f32
    bonus_per_level: f32
    splash_radii: Annotated[list[f32], 3]
    splash_fractions: Annotated[list[f32], 3]


class UnitTypeData(Record):
    flags: int
    hp: f32
    shields: f32
    energy_max: f32
    hp_regen: f32
    energy_regen: f32
    armor: f32
    shield_armor: f32
    speed: f32
    creep_speed: f32
    sight: f32
    detection: f32
    radius: f32
    half_width: f32
    half_height: f32
    energy_start: f32
    supply: f32
    lifetime: f32
    power_radius: f32
    spell_damage: f32  # added by upgrades to each pulse of its effects
    combat_value: f32  # in resources
    id: i16
    minerals: i16  # cumulative, as the API lists it: a morph includes the cost of its source
    gas: i16
    unit_alias: i16  # the type of which this one is a burrowed, sieged or lifted form; otherwise itself
    tech_aliases: Annotated[list[i16], 2]  # other types whose tech requirements it satisfies
    supply_provided: i8
    race: i8
    shape: Annotated[FootprintShape, np.int8]
    priority: i8
    target_layers: i8  # that its weapons can hit
    cargo_size: i8
    cargo_space: i16
    broodlings: i8  # spawned when it is killed
    ammo: i8  # that it starts with
    attack_level: i8
    armor_level: i8
    shield_level: i8
    slows: bool
    charges: bool
    ground_weapon: Weapon
    air_weapon: Weapon


def parse_flags(names: str) -> int:
    return sum(getattr(flags, name.upper()) for name in names.split())


def _parse_triple(text: str) -> list[float]:
    values = [float(word) for word in text.split()] or [0.0]
    return values + values[-1:] * (3 - len(values))


def _parse_weapon(row: Row, unit_flags: int) -> Weapon:
    columns = "damage bonus range min_range scan_range shield_bonus structure_damage damage_per_level bonus_per_level"
    return Weapon(
        **{column: get_float(row, column) for column in columns.split()},
        bonus_against=parse_flags(row["bonus_against"]),
        is_airborne=bool(unit_flags & flags.FLYING),
        attacks=get_int(row, "attacks"),
        splash=SplashType[row["splash"].upper() or "NONE"],
        period=get_duration(row, "period"),
        damage_point=get_duration(row, "damage_point"),
        missile_speed=get_rate(row, "missile_speed"),
        splash_radii=_parse_triple(row["splash_radii"]),
        splash_fractions=_parse_triple(row["splash_fractions"]),
    )


def _derive_flags(row: Row) -> int:
    bits = parse_flags(row["attributes"]) | parse_flags(row["flags"])
    if not bits & (flags.MINERAL | flags.GEYSER | flags.INVULNERABLE):
        bits |= flags.AIR if bits & flags.FLYING else flags.LAYERS if bits & flags.TALL else flags.GROUND
    if row["speed"] and not bits & (flags.COCOON | flags.LARVA):
        bits |= flags.MOBILE
    if row["supply"] and not bits & (flags.WORKER | flags.COCOON):
        bits |= flags.ARMY
    if bits & (flags.ARMY | flags.ESCORT) and not bits & flags.BASE_DEFENDER:
        bits |= flags.SQUAD_UNIT
    if not (
        bits & (flags.FLYING | flags.BURROWED | flags.LARVA | flags.INVULNERABLE)
        or row["footprint"]
        or row["name"] == "Egg"
    ):
        bits |= flags.SOLID
    if row["energy_max"]:
        bits |= flags.HAS_ENERGY
    return bits


def _parse_footprint(text: str) -> tuple[FootprintShape, float, float]:
    if text in ("rising", "falling"):
        return FootprintShape[text.upper()], 6.0, 6.0
    width, _, height = (text or "0").partition("x")
    return FootprintShape.BOX, int(width) / 2, int(height or width) / 2


def _derive_combat_value(data: UnitTypeData) -> float:
    if data.flags & flags.WORKER:
        return WORKER_VALUE
    if data.flags & flags.STRUCTURE:
        is_defense = data.target_layers or (data.cargo_space and not data.flags & flags.FLYING)
        return STATIC_DEFENSE_VALUE if is_defense else 0.0
    return float(data.minerals + data.gas) if data.flags & flags.ARMY else 0.0


def _parse_unit_type(row: Row) -> UnitTypeData:
    aliases = [UNIT_TYPE[name] for name in dict.fromkeys(f"{row['unit_alias']} {row['tech_alias']}".split())]
    float_columns = "hp shields energy_max energy_start armor sight detection radius supply power_radius"
    int_columns = "id minerals gas supply_provided priority cargo_size cargo_space broodlings ammo"
    data = UnitTypeData(
        **{column: get_float(row, column) for column in float_columns.split()},
        **{column: get_int(row, column) for column in int_columns.split()},
        flags=_derive_flags(row) if row["name"] else 0,
        race=RACES.get(row["race"], 0),
        speed=get_rate(row, "speed"),
        creep_speed=get_float(row, "creep_speed", 1.0),
        hp_regen=get_rate(row, "hp_regen"),
        energy_regen=ENERGY_REGEN,
        lifetime=get_duration(row, "lifetime"),
        unit_alias=UNIT_TYPE[row["unit_alias"] or row["name"]],
        tech_aliases=[*aliases, 0, 0][:2],
    )
    data.shape, data.half_width, data.half_height = _parse_footprint(row["footprint"])
    for weapon in WEAPON_ROWS:
        if weapon["unit"] == row["name"] and weapon["targets"] != "air":
            data.ground_weapon, data.target_layers = (
                _parse_weapon(weapon, data.flags),
                data.target_layers | flags.GROUND,
            )
        if weapon["unit"] == row["name"] and weapon["targets"] != "ground":
            data.air_weapon, data.target_layers = _parse_weapon(weapon, data.flags), data.target_layers | flags.AIR
    data.combat_value = get_float(row, "combat_value", _derive_combat_value(data))
    return data


UNIT_TYPES = [_parse_unit_type(row) for row in UNIT_ROWS]
UNIT_TYPE_BY_ID = {data.id: index for index, data in enumerate(UNIT_TYPES) if index}


def _index_by_race(terran: str, zerg: str, protoss: str) -> np.ndarray:
    return np.array([0, UNIT_TYPE[terran], UNIT_TYPE[zerg], UNIT_TYPE[protoss]])


WORKER_OF = _index_by_race("SCV", "Drone", "Probe")
TOWNHALL_OF = _index_by_race("CommandCenter", "Hatchery", "Nexus")
SUPPLY_OF = _index_by_race("SupplyDepot", "Overlord", "Pylon")
GAS_BUILDING_OF = _index_by_race("Refinery", "Extractor", "Assimilator")
RICH_GAS_BUILDING_OF = _index_by_race("RefineryRich", "ExtractorRich", "AssimilatorRich")
DISGUISE_OF = _index_by_race("ChangelingMarine", "ChangelingZergling", "ChangelingZealot")
SCOUT_OF = _index_by_race("Reaper", "Zergling", "Adept")  # a worker scouts until there is one
SPOTTER_OF = _index_by_race("Raven", "Overlord", "Observer")
POWER_SOURCE_OF = _index_by_race("", "", "Pylon")
GROUND_DEFENSE_OF = _index_by_race("", "SpineCrawler", "")  # by which defenders stand, whatever the odds

# The types that code refers to by name.
LARVA = UNIT_TYPE["Larva"]
EGG = UNIT_TYPE["Egg"]
DRONE = UNIT_TYPE["Drone"]
OVERLORD = UNIT_TYPE["Overlord"]
QUEEN = UNIT_TYPE["Queen"]
ZERGLING = UNIT_TYPE["Zergling"]
MUTALISK = UNIT_TYPE["Mutalisk"]
HATCHERY = UNIT_TYPE["Hatchery"]
EXTRACTOR = UNIT_TYPE["Extractor"]
SPAWNING_POOL = UNIT_TYPE["SpawningPool"]
BURROWED_TUMOR = UNIT_TYPE["CreepTumorBurrowed"]
CHANGELING = UNIT_TYPE["Changeling"]
BROODLING = UNIT_TYPE["Broodling"]
INTERCEPTOR = UNIT_TYPE["Interceptor"]
MULE = UNIT_TYPE["MULE"]
BUNKER = UNIT_TYPE["Bunker"]
PYLON = UNIT_TYPE["Pylon"]
GATEWAY = UNIT_TYPE["Gateway"]
WARP_GATE = UNIT_TYPE["WarpGate"]
WATCHTOWER = UNIT_TYPE["XelNagaTower"]
