"""The steps of a policy's agent inside the engine."""

from broodmind_core.agent import executor
from broodmind_core.agent.features import Observation
from sim.engine.state import Game
from sim.players.adapter import submit_commands, update_economy, update_units
from sim.players.placement import answer_placement_queries
from sim.players.slots import PlayerSlot


def observe(game: Game, player_slot: PlayerSlot, observation: Observation) -> None:
    update_economy(game, player_slot)
    update_units(game, player_slot)
    executor.update_state(player_slot.agent)
    executor.observe(player_slot.agent, player_slot.scripted_params, observation)


def act(game: Game, player_slot: PlayerSlot, observation: Observation, action: int) -> None:
    executor.act(player_slot.agent, observation, action)
    answer_placement_queries(game, player_slot)
    submit_commands(game, player_slot.agent)


def run_micro(game: Game, player_slot: PlayerSlot) -> None:
    update_units(game, player_slot)
    executor.run_micro(player_slot.agent)
    submit_commands(game, player_slot.agent)
