"""A match: a game, and the player that controls each side of it."""

from enum import IntEnum
from typing import Annotated

from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.scripted.params import ScriptedParams
from broodmind_core.utils.records import Record, u8
from sim.engine.state import CELL_COUNT, Game
from sim.players.plans.records import Plan


class ControlType(IntEnum):
    REMOTE = 0  # a client of the server
    POLICY = 1
    COMPUTER = 2


class PlayerSlot(Record):
    owner: int
    control: ControlType
    randomization: float  # how far this game's costs, speeds, damage and income may deviate from the tables
    handicap: float  # the fraction of income and damage that the player loses
    resource_version: int  # the game's grid version at which the agent's resources were filled in
    next_attack_loop: float  # of a computer player
    attack_count: int
    scripted_params: ScriptedParams
    plan: Plan
    agent: Agent


class Fog(Record):
    cells: Annotated[list[u8], CELL_COUNT]  # as in the protocol: 0 hidden, 1 fogged, 2 visible


class Match(Record):
    game: Game
    fog: Annotated[list[Fog], 2]  # maintained only for remote players
    slots: Annotated[list[PlayerSlot], 2]
