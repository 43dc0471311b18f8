"""A computer player's plan, in the form that compiled code reads."""

from typing import Annotated

from broodmind_core.utils.records import Record, f32, i8, i16

MAX_ITEMS = 1024
MAX_ATTACKS = 32
MAX_MIX = 24
CURVE_POINTS, CURVE_STEP = 31, 672  # one point every 30 seconds
STAGES, STAGE_LOOPS = 6, 3360  # of 150 seconds


class BuildItem(Record):
    loop: f32
    ability: i16
    count: i16  # of the product to maintain; 0 to produce it once
    proxy: bool
    is_started: bool


class MixEntry(Record):
    unit_type: i16
    shares: Annotated[list[f32], STAGES]  # of the army's value


class AttackWave(Record):
    loop: f32
    value: f32  # of the army to have by then


class Plan(Record):
    """A level's plan is fitted to recorded games; an opponent file's is as written."""

    skill: i8  # the level whose micro it has
    is_literal: bool  # it comes from a file
    sees_all: bool
    income_start: f32  # the cheating levels' income multiplier, from the loop `income_from`
    income_end: f32
    income_from: f32
    variety: f32  # the scale of its random bias between economy and army
    pulled_workers: i16  # that join the first attack
    proxy_distance: f32  # from the enemy's start, along the route
    attack_every: f32
    item_count: i16
    attack_count: i16
    mix_count: i16
    workers: Annotated[list[f32], CURVE_POINTS]
    army: Annotated[list[f32], CURVE_POINTS]
    attacks: Annotated[
        list[AttackWave], MAX_ATTACKS
    ]  # a file's departures; a level samples its first arrival from them
    mix: Annotated[list[MixEntry], MAX_MIX]
    items: Annotated[list[BuildItem], MAX_ITEMS]
