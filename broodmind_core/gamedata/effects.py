"""Buffs, which are timed states of a unit, and effects, which are spells in progress. Times are in game loops."""

from enum import IntEnum, IntFlag, auto
from typing import Annotated

import numpy as np

from broodmind_core.gamedata import statuses
from broodmind_core.gamedata.filters import TargetFilter, parse_filter
from broodmind_core.gamedata.tables import (
    BUFF_ROWS,
    EFFECT_ROWS,
    HAZARD_ROWS,
    UNIT_TYPE,
    Row,
    get_duration,
    get_float,
    get_int,
    get_rate,
)
from broodmind_core.gamedata.unit_types import parse_flags
from broodmind_core.utils.records import Record, f32, i8, i16, i32

ENDLESS = 1e9  # the duration of a buff that lasts until it is removed


class BuffData(Record):
    id: i16  # 0 where the API shows no buff
    status: i32
    loops: f32
    speed: f32
    attack_rate: f32
    instant_hp: f32
    hp_per_loop: f32
    energy_per_loop: f32  # the buff ends when the energy runs out
    armor: f32  # added to both armour and shield armour
    armored_bonus: f32  # added to its attacks on armored targets
    ranged_reduction: f32  # subtracted from each ranged hit that it takes
    air_reduction: f32  # the fraction of the damage from flyers that it avoids


class EffectAction(IntEnum):
    """What a pulse does besides damage and buffs."""

    NONE = 0
    # To each affected unit:
    DISPLACE = auto()  # it walks out of the area
    KNOCK_BACK = auto()
    PULL = auto()  # to the caster
    RECALL = auto()  # to the caster, if it is recalling
    # To the caster:
    TELEPORT = auto()  # to the effect's position
    JOIN_TARGET = auto()  # teleports to the target
    SALVAGE = auto()  # refunds its cost
    DETONATE = auto()  # fires its splash weapon


class EffectOption(IntFlag):
    NEEDS_CASTER = auto()  # it ends when the caster dies or enters a transport
    FOLLOWS_CASTER = auto()
    BOUND = auto()  # it is the caster's `active_effect`, which a cancel or a morph ends
    CHANNELED = auto()  # bound, and the caster's order lasts as long as the effect
    DAMAGE_INTERRUPTS = auto()  # damage to the caster ends it, and refunds its energy
    COOLDOWN_ON_END = auto()
    CONSUMES_CASTER = auto()
    SPARES_CASTER = auto()
    NO_STACKING = auto()  # it skips the units that have its buff
    FALLOFF = auto()  # full damage within half the radius, half within three quarters, and a quarter beyond
    BREAKS_FORCE_FIELDS = auto()


class EffectData(Record):
    """After its delay and missile flight, an effect has `pulses` pulses, each followed by `period`; then `next_effect`.

    A pulse applies to the units within `radius` that match `affects`, or with no filter to the effect's target.
    An area with a target moves with it, and stays where it dies.
    """

    affects: TargetFilter
    effect_id: i16  # 0 where the API shows no effect
    unit_type_id: i16  # the API shows some effects as units
    options: i16
    action: Annotated[EffectAction, np.int16]
    radius: f32
    delay: f32
    missile_speed: f32
    pulses: i16
    period: f32
    leash: f32  # it ends when its target is farther than this from the caster
    damage: f32  # ignores armour
    bonus: f32
    bonus_against: i32
    shield_damage: f32
    damage_per_energy: f32
    energy: f32
    caster_energy: f32
    buff: i16
    caster_buff: i16  # lasts as long as the effect
    target_buff: i16  # lasts from the first pulse to the end
    unit_type: i16  # of a unit that is spawned as the effect's target, and removed when it ends
    next_effect: i16


class HazardData(Record):
    """An effect or a unit of the real game whose area is unsafe."""

    radius: f32
    layers: i8  # that it damages
    has_friendly_fire: bool


BUFF = {row["name"]: index for index, row in enumerate(BUFF_ROWS)}
EFFECT = {row["name"]: index for index, row in enumerate(EFFECT_ROWS)}


def _parse_buff(row: Row) -> BuffData:
    columns = "instant_hp armor armored_bonus ranged_reduction air_reduction"
    return BuffData(
        **{column: get_float(row, column) for column in columns.split()},
        id=get_int(row, "id"),
        status=sum(getattr(statuses, word.upper()) for word in row["status"].split()),
        loops=get_duration(row, "duration") or ENDLESS,
        speed=get_float(row, "speed", 1.0),
        attack_rate=get_float(row, "attack_rate", 1.0),
        hp_per_loop=get_rate(row, "hp_rate"),
        energy_per_loop=get_rate(row, "energy_rate"),
    )


def _parse_effect_options(text: str) -> int:
    options = EffectOption(sum(EffectOption[word.upper()] for word in text.split()))
    if options & EffectOption.CHANNELED:
        options |= EffectOption.BOUND
    if options & (EffectOption.BOUND | EffectOption.FOLLOWS_CASTER):
        options |= EffectOption.NEEDS_CASTER
    return int(options)


def _parse_effect(row: Row) -> EffectData:
    columns = "radius leash damage bonus shield_damage damage_per_energy energy caster_energy"
    return EffectData(
        **{column: get_float(row, column) for column in columns.split()},
        **{column: BUFF[row[column]] for column in ("buff", "caster_buff", "target_buff")},
        affects=parse_filter(row["affects"]),
        effect_id=get_int(row, "effect_id"),
        unit_type_id=get_int(row, "unit_type_id"),
        options=_parse_effect_options(row["options"]),
        action=EffectAction[row["action"].upper() or "NONE"],
        delay=get_duration(row, "delay"),
        missile_speed=get_rate(row, "missile_speed"),
        pulses=get_int(row, "pulses", 1),
        period=get_duration(row, "period"),
        bonus_against=parse_flags(row["bonus_against"]),
        unit_type=UNIT_TYPE[row["unit"]],
        next_effect=EFFECT[row["next"]],
    )


BUFFS = [_parse_buff(row) for row in BUFF_ROWS]
BUFF_COUNT = len(BUFFS)
_, STIMMED, MARAUDER_STIMMED, SLOWED, CHARGING, FUNGAL, STORMED, TRANSFUSED, CHRONO = range(9)
HALLUCINATION, RECALLED, BARRIER = BUFF["Hallucination"], BUFF["Recalled"], BUFF["TakenDamage"]

EFFECTS = [_parse_effect(row) for row in EFFECT_ROWS]
_, FORCE_FIELD, STORM, BILE, FUNGAL_GROWTH, SCAN = range(6)
FORCE_FIELD_TYPE_ID = EFFECTS[FORCE_FIELD].unit_type_id
DEFENDER_ZONE_RADIUS = EFFECTS[EFFECT["LiberatorTargetMorphPersistent"]].radius

HAZARDS = [
    HazardData(
        radius=get_float(row, "radius"), layers=parse_flags(row["layers"]), has_friendly_fire=bool(row["friendly_fire"])
    )
    for row in HAZARD_ROWS
]
HAZARD_BY_EFFECT_ID = {get_int(row, "effect_id"): index for index, row in enumerate(HAZARD_ROWS) if row["effect_id"]}
HAZARD_BY_UNIT_TYPE = {UNIT_TYPE[row["unit"]]: index for index, row in enumerate(HAZARD_ROWS) if row["unit"]}
