"""A batch of games in memory, and their initialization."""

import functools
import mmap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from broodmind_core.agent.features import Observation
from broodmind_core.agent.interface import UnitState
from broodmind_core.agent.map_analysis import MapAnalysis, analyze_map
from broodmind_core.agent.state import Agent, AgentConfig, configure_agent
from broodmind_core.agent.zerg.scripted.params import DEFAULT_PARAMS
from broodmind_core.gamedata.game_data import GAME_DATA
from broodmind_core.gamedata.tables import PROTOSS, TERRAN, ZERG
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.geometry import Point
from broodmind_core.utils.records import Record, pack_records
from maps.terrain import Terrain
from sim.engine.compiler import is_cached
from sim.engine.grid import CLIFF, UNBUILDABLE
from sim.engine.state import GRID_SIZE, NEUTRAL, NEVER, Game
from sim.players.slots import ControlType, Match, PlayerSlot
from sim.requests import Request, RequestType, process_requests_compiled
from sim.validation import check_integer, check_range, check_terrain, describe_fault

TRAINING_TICK = 8  # loops; the engine shortens it while units fight
MAX_TICK = 64
MAX_SEED = 2**128 - 1


def _get_offset(record: type[Record], field: str) -> int:
    return record.dtype.fields[field][1]  # type: ignore[index]


_GAME_RESET_BYTES = _get_offset(Match, "game") + _get_offset(Game, "queues")
_UNIT_TABLE_OFFSET = _get_offset(PlayerSlot, "agent") + _get_offset(Agent, "units")


@dataclass(frozen=True)
class PlayerConfig:
    """The configuration of one player."""

    control: int = ControlType.REMOTE
    race: int = ZERG
    plan: Any = None  # a computer player's packed Plan
    uses_automation: bool = False
    randomization: float = 0.0
    handicap: float = 0.0
    spell_networks: Any = None  # a policy's packed `SpellNetwork` for each spell
    scripted_params: Any = None  # the scripted policy's parameter vector; None for the default

    def __post_init__(self) -> None:
        check_integer("control", self.control, ControlType.REMOTE, ControlType.COMPUTER)
        check_integer("race", self.race, TERRAN, PROTOSS)
        check_range("randomization", self.randomization, 0, 1)
        check_range("handicap", self.handicap, 0, 1)
        if self.control == ControlType.COMPUTER and self.plan is None:
            raise ValueError("A computer player needs a plan.")

    @classmethod
    def computer(cls, race: int, plan: Any, randomization: float = 0.0) -> PlayerConfig:
        return cls(ControlType.COMPUTER, race, plan, randomization=randomization)

    @classmethod
    def policy(
        cls, action_set: str, randomization: float = 0.0, handicap: float = 0.0, spell_networks: Any = None
    ) -> PlayerConfig:
        return cls(ControlType.POLICY, ZERG, None, action_set == "full", randomization, handicap, spell_networks)


def make_requests(count: int, **fields: Any) -> np.ndarray:
    batch = np.zeros(count, Request.dtype)
    for name, value in fields.items():
        batch[name] = value
    return batch


def _copy_record(record: np.ndarray, packed: np.ndarray) -> None:
    """Copy as bytes, which is faster than NumPy's field-by-field copy."""
    record.view(np.uint8)[:] = packed.view(np.uint8)


def analyze_terrain(terrain: Terrain, start: Point) -> MapAnalysis:
    enemy_starts = [other for other in terrain.start_locations if other != start]
    grids = terrain.walkable, terrain.buildable, terrain.height
    return analyze_map(*grids, terrain.area, terrain.neutrals, start, enemy_starts)


@functools.lru_cache(maxsize=256)
def _get_map_analysis(terrain: Terrain, start: Point) -> np.ndarray:
    return pack_records([analyze_terrain(terrain, start)])


@functools.cache
def _get_agent_config(race: int, is_full_action_set: bool) -> np.ndarray:
    configure_agent(config := AgentConfig(), race, is_full_action_set)
    return pack_records([config])


@functools.cache
def _get_data_tables() -> np.ndarray:
    return np.repeat(pack_records([GAME_DATA]), 3)


@functools.lru_cache(maxsize=128)
def _get_empty_game(terrain: Terrain) -> np.ndarray:
    """The bytes of a game on `terrain` that has only its neutral units."""
    check_terrain(terrain)
    games = GameBatch(1)
    game, (rows, columns) = games.get_game(0), terrain.walkable.shape
    _copy_record(game["data_tables"], _get_data_tables())
    left, bottom, right, top = np.clip(terrain.area, 1, GRID_SIZE - 1)
    game["left"], game["bottom"], game["right"], game["top"] = left, bottom, min(right, columns), min(top, rows)
    ground = np.full((GRID_SIZE, GRID_SIZE), CLIFF | UNBUILDABLE, np.uint8)
    cell_bits = np.where(terrain.walkable, 0, CLIFF) | np.where(terrain.buildable, 0, UNBUILDABLE)
    ground[:rows, :columns][bottom:top, left:right] = cell_bits[bottom:top, left:right]
    game["ground"] = ground.ravel()
    game["height"].reshape(GRID_SIZE, GRID_SIZE)[:rows, :columns] = terrain.height
    game["next_action_at"] = game["next_production_at"] = game["players"]["no_townhall_since"] = NEVER
    game["players"]["income"] = game["tick"] = 1
    game["first_free_slot"] = game["slots_used"] = game["first_player_slot"] = 1
    game["units"]["owner"][0], game["units"]["handle"][0] = NEUTRAL, 0
    if terrain.neutrals:
        unit_types, x, y, resource_amounts = np.array(terrain.neutrals).T
        games.process_requests(
            make_requests(
                len(unit_types),
                request_type=RequestType.SPAWN,
                owner=NEUTRAL,
                argument=unit_types,
                x=x,
                y=y,
                target=resource_amounts,
            )
        )
    game["first_player_slot"] = game["slots_used"]
    return games.matches.view(np.uint8)[:_GAME_RESET_BYTES].copy()


def prepare_map(terrain: Terrain) -> None:
    """Fill the caches that the first game on `terrain` would fill."""
    _get_empty_game(terrain)
    for start in terrain.start_locations:
        _get_map_analysis(terrain, start)


class GameBatch:
    def __init__(self, count: int) -> None:
        check_integer("The number of games", count, 1, 2**31 - 1)
        # Most of a game's record is never accessed. NumPy's allocator would request huge pages, and commit them.
        self.matches = np.frombuffer(mmap.mmap(-1, count * Match.dtype.itemsize), Match.dtype)
        self.observations = np.zeros((count, 2), Observation.dtype)
        agents = self.matches["slots"]["agent"]
        self._row_limits, self._base_counts = agents["row_limit"], agents["map"]["base_count"]

    def get_game(self, index: int) -> Any:
        return self.matches["game"][index]

    def process_requests(self, batch: np.ndarray) -> np.ndarray:
        """Process a batch of requests in place. Raises `ValueError`, and processes none, if any is invalid."""
        if batch.dtype != Request.dtype or batch.ndim != 1 or not batch.flags.c_contiguous:
            raise ValueError("batch must be a contiguous one-dimensional array of Request records.")
        fault, index = process_requests_compiled(self.matches, self.observations, batch)
        if fault:
            raise ValueError(describe_fault(fault, batch, index))
        return batch

    def send_request(self, request_type: int, **fields: Any) -> Any:
        return self.process_requests(make_requests(1, request_type=request_type, **fields))[0]

    def _reset_player_slot(self, index: int, owner: int) -> None:
        """Only the memory that the previous game used is written, so that the rest stays uncommitted."""
        row_limit, base_count = self._row_limits[index, owner], self._base_counts[index, owner]
        if row_limit or base_count:
            used_bytes = _UNIT_TABLE_OFFSET + row_limit * UnitState.dtype.itemsize
            self.matches["slots"][index, owner : owner + 1].view(np.uint8)[:used_bytes] = 0

    def clear(self, index: int, terrain: Terrain, seed: int, tick: int = TRAINING_TICK) -> None:
        """Reset game `index` to `terrain`, with no player units."""
        check_integer("The game index", index, 0, len(self.matches) - 1)
        check_integer("seed", seed, 0, MAX_SEED)
        check_integer("tick", tick, 1, MAX_TICK)
        self.matches[index : index + 1].view(np.uint8)[:_GAME_RESET_BYTES] = _get_empty_game(terrain)
        self.observations[index].view(np.uint8)[:] = 0
        for owner in range(2):
            self._reset_player_slot(index, owner)
        game = self.get_game(index)
        game["tick"], game["rng_state"] = (
            tick,
            np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)[0],
        )

    def start(
        self, index: int, terrain: Terrain, players: Sequence[PlayerConfig], seed: int, tick: int = TRAINING_TICK
    ) -> None:
        """Start a melee game. `seed` also selects the start locations."""
        if len(players) != 2:
            raise ValueError(f"A melee game needs 2 players, but got {len(players)}.")
        if len(set(terrain.start_locations)) < max(len(terrain.start_locations), 2):
            raise UserError(
                f"A melee game needs 2 distinct start locations, but {terrain.name} has {terrain.start_locations}."
            )
        self.clear(index, terrain, seed, tick)
        game, player_slots = self.get_game(index), self.matches["slots"][index]
        game["is_melee"] = True
        starts = list(terrain.start_locations)
        random_bits = int(game["rng_state"]) >> 16
        for owner, player in enumerate(players):
            random_bits, start_index = divmod(random_bits, len(starts))
            player_slot = player_slots[owner : owner + 1]
            game["players"]["race"][owner] = player.race
            player_slot["owner"], player_slot["control"] = owner, player.control
            player_slot["randomization"], player_slot["handicap"] = player.randomization, player.handicap
            agent, default_params = player_slot["agent"], DEFAULT_PARAMS[players[1 - owner].race]
            _copy_record(agent["config"], _get_agent_config(player.race, player.uses_automation))
            _copy_record(agent["map"], _get_map_analysis(terrain, starts.pop(start_index)))
            _copy_record(agent["game_data"], _get_data_tables()[:1])
            params = default_params if player.scripted_params is None else player.scripted_params
            _copy_record(player_slot["scripted_params"], params.astype(float))
            if player.spell_networks is not None:
                _copy_record(agent["spells"]["networks"][0], player.spell_networks)
            if player.plan is not None:
                _copy_record(player_slot["plan"], player.plan)
        self.send_request(RequestType.START, match=index)


def needs_compiling() -> bool:
    return not is_cached(process_requests_compiled)


def compile_engine() -> None:
    """Compile the engine, or load it from the cache."""
    GameBatch(1).process_requests(make_requests(0))
