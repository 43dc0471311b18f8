"""Ranged micro, dodging and spells."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.controller import create_spell_networks
from broodmind_core.agent.army.ranged_micro import get_step_loops
from broodmind_core.agent.spells.table import SPELL_NAMES, SPELLS
from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata.abilities import ATTACK, EXACT_ABILITY, MOVE
from broodmind_core.gamedata.effects import EFFECTS, HAZARD_BY_EFFECT_ID, STORM
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from tests.broodmind_core.agent.harness import AgentHarness, Y

X = 100.0
GOAL = (X + 8, Y)
STORM_HAZARD = HAZARD_BY_EFFECT_ID[EFFECTS[STORM].effect_id]


def create_fight(*enemies, type_name="Roach", count=1, **fields):
    """Each of `enemies` is a type name, a distance to the east, and a health fraction."""
    harness = AgentHarness()
    harness.agent.config.rally_x, harness.agent.config.rally_y = GOAL
    units = [harness.add(type_name, X, Y, **{"weapon_cooldown": 20.0} | fields) for _ in range(count)]
    for name, dx, health in enemies:
        harness.add_enemy(name, X + dx, health=health)
    return harness, *units


def test_roach_kites_a_zealot_and_stops_before_its_next_shot():
    harness, roach = create_fight(("Zealot", 2, 1.0))
    ability, (x, y) = harness.decide()[roach]
    assert (ability, y) == (MOVE, Y) and X - 20 * UNIT_TYPES[roach.unit_type].speed < x < X - 2


def test_ready_shot_is_not_interrupted():
    harness, roach = create_fight(("Zealot", 2, 1.0), health=0.1, weapon_cooldown=0.0)
    assert harness.decide() == {}
    roach.order_ability = int(EXACT_ABILITY[roach.unit_type, MOVE])
    assert harness.run_micro() == {roach: (ATTACK, harness.enemies[0])}


@pytest.mark.parametrize(
    ("type_name", "health", "enemies", "direction"),
    [
        ("Roach", 1.0, [("Roach", 4.5, 1.0)], 1),
        ("Roach", 0.3, [("Roach", 4.5, 1.0)], -1),
        ("Roach", 0.3, [("Bunker", 6, 1.0)], -1),
        ("Ravager", 1.0, [("Marine", 7, 1.0), ("Marine", 7.1, 1.0)], -1),
    ],
)
def test_step_direction_depends_on_health_and_range(type_name, health, enemies, direction):
    harness, unit = create_fight(*enemies, type_name=type_name, health=health)
    ability, (x, _) = harness.decide()[unit]
    assert ability == MOVE and (x - X) * direction > 0


def test_focus_fire_moves_on_once_the_weakest_is_expected_to_die():
    harness, *roaches = create_fight(("Marine", 3, 1.0), ("Marine", 3.2, 0.3), count=3, weapon_cooldown=2.0)
    commands, (healthy, weak) = harness.decide(), harness.enemies
    assert [commands[roach] for roach in roaches] == [(ATTACK, weak), (ATTACK, weak), (ATTACK, healthy)]


def test_roach_pursues_a_sieged_tank_and_ignores_a_flyer():
    harness, roach = create_fight(("Banshee", 3, 1.0), ("SiegeTankSieged", 12, 1.0))
    assert harness.decide() == {roach: (ATTACK, harness.enemies[1])}
    harness, roach = create_fight(("Banshee", 3, 1.0))
    assert harness.decide() == {roach: (ATTACK, GOAL)} and not harness.agent.army.is_skirmishing


def test_unit_at_critical_health_does_not_pursue():
    assert create_fight(("Marine", 10, 1.0), health=0.2)[0].decide() == {}


def test_micro_step_reacts_to_an_enemy_that_has_just_appeared():
    harness, roach = create_fight()
    harness.decide()
    harness.add_enemy("Zealot", X + 2)
    ability, (x, _) = harness.run_micro()[roach]
    assert ability == MOVE and x < X


ENEMIES = st.tuples(st.sampled_from(["Zealot", "Marine", "SCV", "Bunker"]), st.floats(-15, 15), st.floats(0.01, 1))


@given(st.lists(ENEMIES, min_size=1, max_size=20), st.floats(0.01, 1), st.floats(0, 32))
def test_step_ends_before_the_weapon_is_ready(enemies, health, cooldown):
    harness, ravager = create_fight(*enemies, type_name="Ravager", health=health, weapon_cooldown=cooldown)
    for ability, target in harness.decide().values():
        if ability == MOVE:
            assert math.dist(target, (X, Y)) < UNIT_TYPES[UNIT_TYPE["Ravager"]].speed * cooldown
        else:
            assert target == GOAL or target in harness.enemies


@pytest.mark.parametrize(("is_skirmishing", "expected_loops"), [(False, [22]), (True, [4, 8, 12, 16, 22])])
def test_micro_steps_never_delay_a_decision(is_skirmishing, expected_loops):
    agent, loops = AgentHarness().agent, [0]
    agent.army.is_skirmishing = is_skirmishing
    while loops[-1] < DECISION_LOOPS:
        loops.append(loops[-1] + get_step_loops(agent, loops[-1]))
    assert loops[1:] == expected_loops


@pytest.mark.parametrize("step", [AgentHarness.decide, AgentHarness.run_micro])
def test_unit_leaves_a_hazard(step):
    harness, roach = create_fight()
    harness.hazards.append((STORM_HAZARD, False, X + 1, Y))
    ability, (x, y) = step(harness)[roach]
    assert (ability, y) == (MOVE, Y) and X + 1 - x > EFFECTS[STORM].radius + UNIT_TYPES[roach.unit_type].radius


@pytest.mark.parametrize(("spell_name", "caster_name"), [("bile", "Ravager"), ("fungal", "Infestor")])
def test_ready_caster_casts_on_a_group_of_enemies(spell_name, caster_name):
    spell, enemies = SPELL_NAMES.index(spell_name), [("Marauder", 6 + 0.2 * index, 1.0) for index in range(8)]
    harness, caster = create_fight(*enemies, type_name=caster_name, energy=100)
    harness.agent.spells.networks = create_spell_networks()
    assert SPELLS[spell].ability not in [ability for ability, _ in harness.decide().values()]
    caster.ready_spells = 1 << spell
    ability, target = harness.decide()[caster]
    assert ability == SPELLS[spell].ability and math.dist(target, (X + 6.7, Y)) < 3
