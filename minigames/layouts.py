"""Scenarios generated from a seed, so that a controller generalizes to unseen terrain and armies."""

import functools
from typing import Any

import numpy as np

from maps.scenario import Scenario

LAYOUT_FAMILIES = ("varied", "varied_bile", "varied_fungal")
TRAINING_LAYOUT_COUNT = 120
_UNIT_COSTS = {
    "Marine": 50,
    "Marauder": 125,
    "Zergling": 25,
    "Roach": 100,
    "Hydralisk": 150,
    "Zealot": 100,
    "Stalker": 175,
}


def _generate_walls(rng: np.random.Generator, has_choke: bool) -> str:
    """Return a randomly rotated drawing. With `has_choke`, a wall with one gap separates the spawn areas."""
    cells, gap_width, thickness = np.full((21, 26), "."), rng.choice([2, 3, 3]), rng.integers(2, 6)
    left, gap_row = rng.integers(7, 11), rng.integers(4, 15)
    if has_choke:
        cells[:, left : left + thickness] = "#"
        cells[gap_row : gap_row + gap_width, left : left + thickness] = "."
    column_offset, row_offset = rng.integers(0, 2), rng.integers(-1, 2)
    cells[gap_row + row_offset : gap_row + row_offset + 3, left - 3 - column_offset : left - 1 - column_offset] = "A"
    cells[gap_row + row_offset : gap_row + row_offset + 3, left - 4 - column_offset] = "S"
    enemy_row = rng.integers(2, 13)
    cells[enemy_row : enemy_row + 7, 20:25] = "B"
    return "\n".join(map("".join, np.rot90(cells, int(rng.integers(4)))))


def _create_group(unit: str, count: Any, area: str, energy: float | None = None) -> dict[str, object]:
    return {"unit": unit, "count": max(round(count), 1), "area": area, "energy": energy}


def _generate_protoss_armies(rng: np.random.Generator) -> tuple[list[dict[str, object]], list[dict[str, object]]]:
    match rng.integers(3):
        case 0:
            sentry_count = rng.integers(2, 4)
            return [_create_group("Sentry", sentry_count, "A", 50)], [
                _create_group("Zergling", sentry_count * rng.uniform(3, 4.5), "B")
            ]
        case 1:
            allies = [_create_group("Sentry", 1, "A", 50), _create_group("HighTemplar", 1, "A", 75)]
            return allies, [_create_group("Zergling", rng.integers(8, 13), "B")]
    stalker_count = rng.integers(5, 8)
    return [_create_group("Stalker", stalker_count, "A"), _create_group("Sentry", 1, "S", 50)], [
        _create_group("Roach", stalker_count * rng.uniform(1.55, 1.75), "B")
    ]


def _generate_zerg_armies(
    rng: np.random.Generator, family: str
) -> tuple[list[dict[str, object]], list[dict[str, object]]]:
    escort, escort_count = str(rng.choice(["Roach", "Hydralisk"])), rng.integers(4, 12)
    caster_count = rng.integers(2, 7) if family == "varied_bile" else rng.integers(1, 3)
    caster = (
        _create_group("Ravager", caster_count, "S")
        if family == "varied_bile"
        else _create_group("Infestor", caster_count, "S", rng.uniform(75, 200))
    )
    army_value = (_UNIT_COSTS[escort] * escort_count + 150 * caster_count * (family == "varied_bile")) * rng.uniform(
        0.8, 1.15
    )
    enemy_names = rng.choice(list(_UNIT_COSTS), 2, replace=False)
    return [_create_group(escort, escort_count, "A"), caster], [
        _create_group(name, min(army_value / 2 / _UNIT_COSTS[name], 30), "B") for name in enemy_names
    ]


@functools.cache
def generate_layout(family: str, seed: int) -> Scenario:
    rng = np.random.default_rng([LAYOUT_FAMILIES.index(family), seed])
    allies, enemies = _generate_protoss_armies(rng) if family == "varied" else _generate_zerg_armies(rng, family)
    walls = _generate_walls(rng, has_choke=family == "varied" or rng.random() < 0.3)
    return Scenario.model_validate({"name": f"{family}_{seed}", "walls": walls, "ours": allies, "theirs": enemies})


def generate_layouts(family: str, unseen: bool = False) -> list[Scenario]:
    """Return the training layouts or, with `unseen`, the same number of held-out layouts."""
    return [generate_layout(family, TRAINING_LAYOUT_COUNT * unseen + seed) for seed in range(TRAINING_LAYOUT_COUNT)]
