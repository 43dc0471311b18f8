"""Plans of the ten difficulty levels, from `levels.json`, which `sim.calibration` fits to real games."""

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from broodmind_core.gamedata.abilities import CREATION_ABILITY, RESEARCH_ABILITY
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import (
    LOOPS_PER_NORMAL_SECOND,
    LOOPS_PER_SECOND,
    PROTOSS,
    RACE_NAMES,
    TERRAN,
    UNIT_TYPE,
    UPGRADE,
    ZERG,
)
from broodmind_core.utils.records import pack_records
from sim.players.plans.records import MAX_ATTACKS, MAX_MIX, AttackWave, BuildItem, MixEntry, Plan

FITTED_LEVELS_PATH = Path(__file__).with_name("levels.json")
CHEAT_VISION, CHEAT_MONEY, CHEAT_INSANE = 8, 9, 10
# For each build, the quantile range of the recorded first attacks from which its own is sampled.
ATTACK_QUANTILES = {
    "random": (0.0, 1.0),
    "rush": (0.0, 1.0),
    "timing": (0.25, 0.6),
    "power": (0.55, 0.85),
    "macro": (0.7, 1.0),
    "air": (0.55, 1.0),
}
CHEAT_ARMY_FACTOR = 1.2  # the cheating levels have few recorded games, so their armies are overestimated
AIR_UNIT_TYPE = {TERRAN: UNIT_TYPE["Banshee"], ZERG: UNIT_TYPE["Mutalisk"], PROTOSS: UNIT_TYPE["VoidRay"]}
AIR_SHARES = [0.0, 1.0, 3.0, 3.0, 3.0, 3.0]  # per stage, relative to 1 for all other unit types


@functools.cache
def _load_fitted_levels() -> dict[str, Any]:
    return json.loads(FITTED_LEVELS_PATH.read_text(encoding="utf-8"))


def _create_items(fitted: dict[str, Any]) -> list[BuildItem]:
    items = [
        BuildItem(
            loop=second * LOOPS_PER_SECOND,
            ability=CREATION_ABILITY[UNIT_TYPE[name]] if name in UNIT_TYPE else RESEARCH_ABILITY[UPGRADE[name]],
            count=ordinal,
        )
        for name, seconds in fitted["starts"].items()
        for ordinal, second in enumerate(seconds, 1)
    ]
    return sorted(items, key=lambda item: item.loop)


def _create_mix(fitted: dict[str, Any], race: int, build: str) -> list[MixEntry]:
    mix = [MixEntry(unit_type=UNIT_TYPE[name], shares=list(shares)) for name, shares in fitted["mix"].items()]
    return [*mix[: MAX_MIX - 1], MixEntry(unit_type=AIR_UNIT_TYPE[race], shares=AIR_SHARES)] if build == "air" else mix


def _select_attacks(fitted: dict[str, Any], build: str) -> list[AttackWave]:
    recorded = fitted["rushes" if build == "rush" else "attacks"]
    indices = (np.linspace(*ATTACK_QUANTILES[build], MAX_ATTACKS, endpoint=False) * len(recorded)).astype(int)
    return [AttackWave(loop=recorded[index][0] * LOOPS_PER_SECOND, value=recorded[index][1]) for index in indices]


@functools.cache
def get_level_plan(level: str, race: int, build: str = "random") -> np.ndarray:
    level_number, fitted = LEVELS[level], _load_fitted_levels()[level][RACE_NAMES[race]]
    items, mix = _create_items(fitted), _create_mix(fitted, race, build)
    plan = Plan(
        skill=level_number,
        sees_all=level_number >= CHEAT_VISION,
        variety=0.15,
        attack_every=(190 - 10 * level_number) * LOOPS_PER_SECOND,
        workers=fitted["workers"],
        army=[value * (CHEAT_ARMY_FACTOR if level_number >= CHEAT_MONEY else 1.0) for value in fitted["army"]],
        attacks=_select_attacks(fitted, build),
        attack_count=MAX_ATTACKS,
        item_count=len(items),
        mix_count=len(mix),
    )
    plan.items[: len(items)], plan.mix[: len(mix)] = items, mix
    if level_number == CHEAT_MONEY:
        plan.income_start, plan.income_end, plan.income_from = 1.0, 1.5, 120 * LOOPS_PER_NORMAL_SECOND
    if level_number == CHEAT_INSANE:
        plan.income_start, plan.income_end = 1.2, 2.0
    return pack_records([plan])
