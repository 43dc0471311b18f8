"""Listing a caster's target points, and computing the features of `data/spell_features.csv` for each.

The loops over points and units use the vectorizing primitives of `utils.primitives`.
"""

from typing import Any

import numpy as np

from broodmind_core.agent.interface import UnitGroup, UnitState
from broodmind_core.agent.spells.state import (
    CANDIDATE_CELLS,
    FIRST_SPELL_INDICATOR,
    MAX_CHOICES,
    MAX_NEARBY_UNITS,
    SPELL_FEATURE_COUNT,
    NearbyUnits,
    SpellChoices,
    SpellFeature,
)
from broodmind_core.agent.spells.table import SPELLS
from broodmind_core.agent.state import Agent
from broodmind_core.agent.threats import get_combat_weight
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.ability_types import is_basic
from broodmind_core.gamedata.effects import EFFECTS, FORCE_FIELD
from broodmind_core.gamedata.terrain import MAX_MAP_SIZE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.geometry import SPIRAL, hypot
from broodmind_core.utils.primitives import clip_to_unit, inner_count, inner_range, inner_sum, outer_range, take

NEARBY_RADIUS = 14.0  # units farther from the caster are ignored
TERRAIN_RAY_CELLS = 7
LOOPS_SCALE = 48.0
CELL_DX, CELL_DY = SPIRAL[:CANDIDATE_CELLS].T.astype(np.int64, order="C")
AXES = ((1, 0), (0, 1), (1, 1), (1, -1))
CELL_MASK = MAX_MAP_SIZE**2 - 1


def can_cast(unit: UnitState, spell: int) -> bool:
    return unit.ready_spells >> spell & 1 != 0 and is_basic(unit.order)


def _collect_nearby(agent: Agent, caster: UnitState, group: UnitGroup, is_own: bool, nearby: NearbyUnits) -> None:
    count, total_value = 0, 1e-6
    for unit in get_units(agent, group):
        if (is_own or unit.is_targetable) and get_distance(unit, caster.x, caster.y) <= NEARBY_RADIUS:
            value = get_combat_weight(unit) / 100
            if value > 0 and count < MAX_NEARBY_UNITS:
                nearby.x[count], nearby.y[count], nearby.value[count] = unit.x, unit.y, value
                nearby.velocity_x[count], nearby.velocity_y[count] = unit.velocity_x, unit.velocity_y
                nearby.radius[count] = UNIT_TYPES[unit.unit_type].radius
                count, total_value = count + 1, total_value + value
    nearby.count, nearby.total_value = count, total_value


def list_target_points(agent: Agent, caster: UnitState, spell: int) -> bool:
    """Fill in the choices: walkable cells in range and near an enemy. Return False if there is none."""
    choices, enemies, is_candidate = agent.spells.choices, agent.spells.enemies, agent.spells.is_candidate
    choices.spell, choices.caster, choices.count, choices.x[0], choices.y[0] = spell, caster.row, 1, caster.x, caster.y
    _collect_nearby(agent, caster, agent.groups.enemies, False, enemies)
    if not enemies.count:
        return False
    cast_range, radius = ABILITIES[SPELLS[spell].ability].range, SPELLS[spell].candidate_radius
    for cell in outer_range(CANDIDATE_CELLS):
        column, row, near_count = int(caster.x) + CELL_DX[cell], int(caster.y) + CELL_DY[cell], 0
        for index in inner_range(enemies.count):
            dx, dy = enemies.x[index] - column - 0.5, enemies.y[index] - row - 0.5
            near_count += inner_count(dx * dx + dy * dy <= radius * radius)
        is_in_range = (column + 0.5 - caster.x) ** 2 + (row + 0.5 - caster.y) ** 2 <= cast_range * cast_range
        is_on_map = (column >= 0) & (column < MAX_MAP_SIZE) & (row >= 0) & (row < MAX_MAP_SIZE)
        is_walkable = agent.map.walkable[row * MAX_MAP_SIZE + column & CELL_MASK] > 0
        is_candidate[cell] = (near_count > 0) & is_in_range & is_on_map & is_walkable
    for cell in range(CANDIDATE_CELLS):
        if is_candidate[cell] and choices.count < MAX_CHOICES:
            choices.x[choices.count] = int(caster.x) + CELL_DX[cell] + 0.5
            choices.y[choices.count] = int(caster.y) + CELL_DY[cell] + 0.5
            choices.count += 1
    return choices.count > 1


def _set_feature(choices: SpellChoices, choice: int, feature: int, value: float) -> None:
    choices.features[choice * SPELL_FEATURE_COUNT + feature] = value


def _write_enemy_coverage(choices: SpellChoices, enemies: NearbyUnits) -> None:
    radius, lead = EFFECTS[SPELLS[choices.spell].effect].radius, SPELLS[choices.spell].lead_loops
    for choice in outer_range(choices.count):
        x, y = choices.x[choice], choices.y[choice]
        caster_distance = np.sqrt((x - choices.x[0]) ** 2 + (y - choices.y[0]) ** 2) + 0.01
        direction_x, direction_y = (x - choices.x[0]) / caster_distance, (y - choices.y[0]) / caster_distance
        under, under_soon, beside, around, beyond, in_lane = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for index in inner_range(enemies.count):
            dx, dy, value, reach = (
                enemies.x[index] - x,
                enemies.y[index] - y,
                enemies.value[index],
                radius + enemies.radius[index],
            )
            future_dx, future_dy = dx + lead * enemies.velocity_x[index], dy + lead * enemies.velocity_y[index]
            gap, future_gap = np.sqrt(dx * dx + dy * dy) - reach, np.sqrt(future_dx**2 + future_dy**2) - reach
            lane_value = value * clip_to_unit(4 - abs(dx * direction_y - dy * direction_x))
            under += inner_sum(value * clip_to_unit(0.5 - gap))
            under_soon += inner_sum(value * clip_to_unit(0.5 - future_gap))
            beside += inner_sum(value * clip_to_unit(1 - gap / 1.5))
            around += inner_sum(value * clip_to_unit(1 - gap / 4))
            beyond += inner_sum(lane_value * clip_to_unit(dx * direction_x + dy * direction_y + 0.5))
            in_lane += inner_sum(lane_value)
        _set_feature(choices, choice, SpellFeature.FOES_UNDER, under / enemies.total_value)
        _set_feature(choices, choice, SpellFeature.FOES_UNDER_SOON, under_soon / enemies.total_value)
        _set_feature(choices, choice, SpellFeature.FOES_BESIDE, beside / enemies.total_value)
        _set_feature(choices, choice, SpellFeature.FOES_AROUND, around / enemies.total_value)
        _set_feature(choices, choice, SpellFeature.FOES_BEYOND, beyond / enemies.total_value)
        _set_feature(choices, choice, SpellFeature.FOES_BEFORE, (in_lane - beyond) / enemies.total_value)
        _set_feature(choices, choice, SpellFeature.FOE_WORTH_UNDER, under / 3)
        _set_feature(choices, choice, SpellFeature.FOE_WORTH_UNDER_SOON, under_soon / 3)


def _write_friendly_coverage(choices: SpellChoices, friends: NearbyUnits) -> None:
    radius = EFFECTS[SPELLS[choices.spell].effect].radius
    for choice in outer_range(choices.count):
        under, beside = 0.0, 0.0
        for index in inner_range(friends.count):
            dx, dy = friends.x[index] - choices.x[choice], friends.y[index] - choices.y[choice]
            gap = np.sqrt(dx * dx + dy * dy) - radius - friends.radius[index]
            under += inner_sum(friends.value[index] * clip_to_unit(0.5 - gap))
            beside += inner_sum(friends.value[index] * clip_to_unit(1 - gap / 1.5))
        _set_feature(choices, choice, SpellFeature.FRIENDS_UNDER, under / friends.total_value)
        _set_feature(choices, choice, SpellFeature.FRIENDS_BESIDE, beside / friends.total_value)


def _write_overlap(agent: Agent, choices: SpellChoices) -> None:
    for choice in outer_range(choices.count):
        covered, covered_for = 0.0, 0.0
        for cast in take(agent.spells.casts, agent.spells.cast_count):
            if cast.effect == SPELLS[choices.spell].effect:
                distance = np.sqrt((cast.x - choices.x[choice]) ** 2 + (cast.y - choices.y[choice]) ** 2)
                overlap = clip_to_unit(1.25 - distance / 2)
                covered += overlap
                covered_for += overlap * min((cast.end_loop - agent.player.loop) / LOOPS_SCALE, 1.0)
        _set_feature(choices, choice, SpellFeature.COVERED, covered)
        _set_feature(choices, choice, SpellFeature.COVERED_FOR, covered_for)


def _write_position(choices: SpellChoices, enemies: NearbyUnits) -> None:
    centroid_x, centroid_y = 0.0, 0.0  # relative to the caster
    for index in range(enemies.count):
        centroid_x += enemies.value[index] * (enemies.x[index] - choices.x[0]) / enemies.total_value
        centroid_y += enemies.value[index] * (enemies.y[index] - choices.y[0]) / enemies.total_value
    distance = hypot(centroid_x, centroid_y) + 0.01
    for choice in outer_range(choices.count):
        dx, dy = choices.x[choice] - choices.x[0], choices.y[choice] - choices.y[0]
        along, across = (
            (dx * centroid_x + dy * centroid_y) / distance,
            abs(dx * centroid_y - dy * centroid_x) / distance,
        )
        _set_feature(choices, choice, SpellFeature.FROM_CASTER, np.sqrt(dx * dx + dy * dy) / 5 - 1)
        _set_feature(choices, choice, SpellFeature.TOWARDS_FOES, (along - distance) / 4)
        _set_feature(choices, choice, SpellFeature.OFF_LINE, across / 3)


def _cast_ray(agent: Agent, cell: int, dx: int, dy: int) -> float:
    """Return the walkable distance from the center of `cell` in the direction (`dx`, `dy`), over a few cells."""
    is_open, open_count = 1, 0
    for step in range(1, TERRAIN_RAY_CELLS + 1):
        is_open = is_open * agent.map.walkable[cell + step * (dy * MAX_MAP_SIZE + dx) & CELL_MASK]
        open_count = open_count + is_open
    return (open_count + 0.5) * hypot(dx, dy)


def _write_terrain(agent: Agent, choices: SpellChoices) -> None:
    for choice in outer_range(choices.count):
        cell: Any = np.int64(choices.y[choice]) * MAX_MAP_SIZE + np.int64(choices.x[choice])
        width, clearance = 1e9, 1e9
        for dx, dy in AXES:
            forward, backward = _cast_ray(agent, cell, dx, dy), _cast_ray(agent, cell, -dx, -dy)
            width, clearance = (
                np.minimum(width, forward + backward),
                np.minimum(clearance, np.minimum(forward, backward)),
            )
        _set_feature(choices, choice, SpellFeature.NARROWNESS, clip_to_unit(1.6 - width / 5))
        _set_feature(choices, choice, SpellFeature.NEAR_WALL, 1 / (clearance + 0.51))


def _get_force_field_loops(agent: Agent) -> float:
    remaining = 0.0
    for cast in take(agent.spells.casts, agent.spells.cast_count):
        if cast.effect == FORCE_FIELD and cast.start_loop < agent.player.loop:
            remaining = max(remaining, cast.end_loop - agent.player.loop)
    return remaining


def _write_context(agent: Agent, caster: UnitState, choices: SpellChoices) -> None:
    enemies, min_distance, speed, caster_count = agent.spells.enemies, 1e9, 0.0, 0
    for index in range(enemies.count):
        min_distance = min(min_distance, get_distance(caster, enemies.x[index], enemies.y[index]))
        speed += (
            enemies.value[index] * hypot(enemies.velocity_x[index], enemies.velocity_y[index]) / enemies.total_value
        )
    for other in get_units(agent, agent.groups.casters):
        caster_count += can_cast(other, choices.spell) and get_distance(other, caster.x, caster.y) <= NEARBY_RADIUS
    field_left = min(_get_force_field_loops(agent) / LOOPS_SCALE, 1.0)
    for choice in outer_range(choices.count):
        _set_feature(choices, choice, SpellFeature.WAITS, choice == 0)
        _set_feature(choices, choice, FIRST_SPELL_INDICATOR + choices.spell, 1.0)
        _set_feature(choices, choice, SpellFeature.FOE_WORTH, np.sqrt(enemies.total_value) / 3)
        _set_feature(choices, choice, SpellFeature.FRIEND_WORTH, np.sqrt(agent.spells.friends.total_value) / 3)
        _set_feature(choices, choice, SpellFeature.NEAREST_FOE, min_distance / 5 - 1)
        _set_feature(choices, choice, SpellFeature.FOE_SPEED, 6 * speed)
        _set_feature(choices, choice, SpellFeature.FIELD_LEFT, field_left)
        _set_feature(choices, choice, SpellFeature.CASTERS, caster_count > 1)
        _set_feature(choices, choice, SpellFeature.ENERGY, caster.energy / 100)


def write_spell_features(agent: Agent, caster: UnitState) -> None:
    """Compute the features of the choices that `list_target_points` has just listed."""
    state, choices = agent.spells, agent.spells.choices
    for index in inner_range(choices.count * SPELL_FEATURE_COUNT):
        choices.features[index] = 0.0
    _collect_nearby(agent, caster, agent.groups.own, True, state.friends)
    _write_enemy_coverage(choices, state.enemies)
    _write_friendly_coverage(choices, state.friends)
    _write_overlap(agent, choices)
    _write_position(choices, state.enemies)
    _write_context(agent, caster, choices)
    if SPELLS[choices.spell].uses_terrain:
        _write_terrain(agent, choices)
