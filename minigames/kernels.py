"""Runs scenario episodes inside the engine, from one decision of the controller to the next."""

from typing import Annotated

from broodmind_core.agent.spells.casting import begin_casting, cast_spell, find_next_choices
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata.abilities import ATTACK, HOLD
from broodmind_core.gamedata.ability_types import AbilityType, TargetType
from broodmind_core.utils.records import Record, f32, i16, u8
from maps.scenario import MAX_GROUPS
from minigames.episode import STEP_LOOPS, EpisodeState, exhausts_caster, is_done, needs_wave, start_wave, update_episode
from sim.engine.commands import issue_command, use_ability, use_ability_at
from sim.engine.compiler import compile_function
from sim.engine.state import Game, get_type_data, sample_uniform
from sim.engine.tick import advance_game, remove_dead_units
from sim.engine.units import kill_unit, spawn_unit
from sim.engine.vision import update_vision
from sim.players.adapter import submit_commands, update_units
from sim.players.slots import Match, PlayerSlot

MAX_SPAWN_CELLS = 400  # a larger spawn area is subsampled


class SpawnGroup(Record):
    owner: i16
    unit_type: i16
    count: i16
    cell_count: i16
    energy: f32  # negative for the unit type's starting energy
    x: Annotated[list[u8], MAX_SPAWN_CELLS]
    y: Annotated[list[u8], MAX_SPAWN_CELLS]


class ScenarioState(Record):
    groups: Annotated[list[SpawnGroup], 2 * MAX_GROUPS]
    skips_features: bool  # request a decision whenever a unit can cast, even with no enemy near, without features
    episode: EpisodeState
    step_requested: bool
    # The controller's action. The pending decision is in the first player's agent.
    should_cast: bool
    target_x: float
    target_y: float


def spawn_wave(game: Game, agent: Agent, state: ScenarioState) -> None:
    for slot in range(1, game.slots_used):
        if game.units[slot].hp > 0:
            kill_unit(game, game.units[slot], False)
    remove_dead_units(game)
    game.effect_count = game.force_field_count = game.missile_count = agent.spells.cast_count = 0
    for group in state.groups:
        for _ in range(group.count):
            cell = int(sample_uniform(game) * group.cell_count)
            unit = spawn_unit(
                game,
                group.owner,
                group.unit_type,
                group.x[cell] + sample_uniform(game),
                group.y[cell] + sample_uniform(game),
            )
            if group.energy >= 0:
                unit.energy = min(group.energy, get_type_data(game, unit).energy_max)
    start_wave(state.episode)
    game.vision_stale = True
    advance_game(game, STEP_LOOPS)  # units separate, as they do in the step in which `ScenarioRunner` waits for them


def order_idle_units(game: Game) -> None:
    """Idle allies hold position. Idle enemies attack-move to the first ally."""
    first_ally = game.units[0]
    for slot in range(1, game.slots_used):
        unit = game.units[slot]
        if unit.hp > 0 and unit.owner == 0 and not first_ally.slot:
            first_ally = unit
        if unit.hp > 0 and unit.order.ability_type == AbilityType.IDLE:
            if unit.owner == 0:
                use_ability(game, unit, HOLD)
            else:
                use_ability_at(game, unit, ATTACK, first_ally.x, first_ally.y)


def begin_step(game: Game, player_slot: PlayerSlot) -> None:
    update_units(game, player_slot)
    for caster in get_units(player_slot.agent, player_slot.agent.groups.casters):
        if game.units[caster.row].ability_used:
            caster.ready_spells = 0
    begin_casting(player_slot.agent)


def apply_action(game: Game, agent: Agent, state: ScenarioState) -> None:
    choices = agent.spells.choices
    caster = game.units[choices.caster]
    cast_spell(agent, agent.units[choices.caster], choices.spell, state.target_x, state.target_y)
    if submit_commands(game, agent):
        issue_command(game, caster, HOLD, TargetType.NONE, 0, 0.0, 0.0, True)
        caster.ability_used = exhausts_caster(state.episode, choices.spell)


def count_units(game: Game, owner: int) -> int:
    """Count the living units of `owner`, excluding those with a timed life, such as Broodlings."""
    count = 0
    for slot in range(1, game.slots_used):
        unit = game.units[slot]
        count += unit.hp > 0 and unit.owner == owner and not get_type_data(game, unit).lifetime
    return count


def step_scenario(game: Game, player_slot: PlayerSlot, state: ScenarioState) -> None:
    """Apply the controller's action, then advance to the next decision or to the end of the episode."""
    agent, episode = player_slot.agent, state.episode
    if game.loop == 0:
        spawn_wave(game, agent, state)
        order_idle_units(game)
        begin_step(game, player_slot)
    elif state.should_cast:
        apply_action(game, agent, state)
    state.should_cast = False
    while not is_done(episode):
        if find_next_choices(agent, 1, not state.skips_features):
            return
        advance_game(game, STEP_LOOPS)
        update_episode(episode, count_units(game, 0), count_units(game, 1), game.loop)
        if needs_wave(episode):
            spawn_wave(game, agent, state)
        order_idle_units(game)
        update_vision(game)
        begin_step(game, player_slot)
    agent.spells.choices.count = 1


def step_scenarios(matches: list[Match], states: list[ScenarioState]) -> None:
    for index in range(len(states)):
        if states[index].step_requested:
            states[index].step_requested = False
            step_scenario(matches[index].game, matches[index].slots[0], states[index])


step_scenarios_compiled = compile_function(step_scenarios)
