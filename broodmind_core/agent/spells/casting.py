"""Offering each ready caster its choices, and casting the one that a controller selects."""

import math

from broodmind_core.agent.commands import use_ability_at
from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.spells.features import can_cast, list_target_points, write_spell_features
from broodmind_core.agent.spells.network import score_choices
from broodmind_core.agent.spells.state import MAX_CASTS, SpellState
from broodmind_core.agent.spells.table import SPELL_COUNT, SPELLS
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_distance, get_units
from broodmind_core.gamedata.effects import EFFECTS
from broodmind_core.utils.primitives import take

MAX_OFFERS_PER_SPELL = 3  # at one decision of a full game
MAX_VELOCITY_LOOPS = 24  # a position that is older gives no velocity
WAIT_BIAS = 6.0  # added to the score of waiting, so that an untrained controller waits more often than not
SCORE_TOLERANCE = 1e-4  # symmetric points tie, and rounding must not decide between them


def _update_velocities(agent: Agent) -> None:
    for enemy in get_units(agent, agent.groups.enemies):
        elapsed = agent.player.loop - enemy.previous_loop
        if elapsed > 0:
            scale = 1 / elapsed if elapsed <= MAX_VELOCITY_LOOPS and enemy.previous_x else 0.0
            enemy.velocity_x, enemy.velocity_y = (
                scale * (enemy.x - enemy.previous_x),
                scale * (enemy.y - enemy.previous_y),
            )
            enemy.previous_x, enemy.previous_y, enemy.previous_loop = enemy.x, enemy.y, agent.player.loop


def _add_cast(state: SpellState, effect: int, x: float, y: float, start_loop: float, end_loop: float) -> None:
    if state.cast_count < MAX_CASTS:
        cast = state.casts[state.cast_count]
        cast.effect, cast.x, cast.y, cast.start_loop, cast.end_loop = effect, x, y, start_loop, end_loop
        state.cast_count += 1


def begin_casting(agent: Agent) -> None:
    """Start a step's round of `find_next_choices`."""
    state = agent.spells
    previous_count, state.cast_count, state.spell, state.caster_index, state.offer_count = state.cast_count, 0, 0, 0, 0
    for cast in take(state.casts, previous_count):
        if cast.end_loop > agent.player.loop:
            _add_cast(state, cast.effect, cast.x, cast.y, cast.start_loop, cast.end_loop)
    _update_velocities(agent)


def find_next_choices(agent: Agent, max_offers: int, needs_targets: bool = True) -> bool:
    """Fill in `agent.spells.choices` for the next ready caster that has a target point. Return False if there is none.

    Each spell is offered to at most `max_offers` casters. Without `needs_targets`, only the caster and spell are set.
    """
    state, casters = agent.spells, agent.groups.casters
    while state.spell < SPELL_COUNT:
        while state.caster_index < casters.count and state.offer_count < max_offers:
            caster, state.caster_index = agent.units[casters.rows[state.caster_index]], state.caster_index + 1
            if not can_cast(caster, state.spell):
                continue
            if not needs_targets:
                state.choices.spell, state.choices.caster, state.choices.count = state.spell, caster.row, 1
            elif list_target_points(agent, caster, state.spell):
                write_spell_features(agent, caster)
            else:
                continue
            state.offer_count += 1
            return True
        state.spell, state.caster_index, state.offer_count = state.spell + 1, 0, 0
    return False


def cast_spell(agent: Agent, caster: UnitState, spell: int, x: float, y: float) -> None:
    effect, loop = EFFECTS[SPELLS[spell].effect], agent.player.loop
    flight_loops = get_distance(caster, x, y) / effect.missile_speed if effect.missile_speed else 0.0
    end_loop = loop + flight_loops + effect.delay + effect.pulses * effect.period
    use_ability_at(agent, caster, SPELLS[spell].ability, x, y)
    _add_cast(agent.spells, SPELLS[spell].effect, x, y, loop, end_loop)


def cast_choice(agent: Agent, choice: int) -> None:
    choices = agent.spells.choices
    if choice:
        cast_spell(agent, agent.units[choices.caster], choices.spell, choices.x[choice], choices.y[choice])


def select_choice(state: SpellState) -> int:
    """Return the point with the highest score if casting anywhere is more probable than waiting, and otherwise 0."""
    best, odds = 1, 0.0
    for choice in range(1, state.choices.count):
        odds += math.exp(min(state.scores[choice] - state.scores[0] - WAIT_BIAS, 30.0))
        if state.scores[choice] > state.scores[best] + SCORE_TOLERANCE:
            best = choice
    return best if odds > 1 else 0


def cast_spells(agent: Agent) -> None:
    """Cast with the networks that are loaded in `agent.spells`."""
    state, loaded_spells = agent.spells, 0
    for spell in range(SPELL_COUNT):
        loaded_spells |= int(state.networks[spell].is_loaded) << spell
    if not (loaded_spells and agent.groups.casters.count):
        return
    for caster in get_units(agent, agent.groups.casters):
        caster.ready_spells &= loaded_spells
    begin_casting(agent)
    while find_next_choices(agent, MAX_OFFERS_PER_SPELL):
        score_choices(state, state.networks[state.choices.spell])
        cast_choice(agent, select_choice(state))
