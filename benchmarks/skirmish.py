"""Marine fights with random orders for each unit, compared with SMAX, on one core.

    python benchmarks/skirmish.py [PYTHON_WITH_JAXMARL]

Both simulators do the same work in a step of about 11 game loops: a random legal order for each ally, a scripted enemy,
13 features of every other unit for each ally, and a reset when a fight ends. Broodmind uses its full-game engine.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from broodmind_core.gamedata.abilities import ATTACK, MOVE, STOP
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.utils.records import f32
from maps.terrain import Terrain
from sim.engine.commands import use_ability, use_ability_at, use_ability_on
from sim.engine.compiler import compile_function
from sim.engine.state import Game, sample_uniform
from sim.engine.tick import advance_game, remove_dead_units
from sim.engine.units import kill_unit, spawn_unit
from sim.games import GameBatch
from sim.players.slots import Match

FIGHTS = {"3m": (3, 3), "10m_vs_11m": (10, 11), "27m_vs_30m": (27, 30)}
MARINE, STEP_LOOPS, EPISODE_STEPS, UNIT_FEATURE_COUNT, SIGHT, RANGE = UNIT_TYPE["Marine"], 11, 100, 13, 9.0, 5.75
DURATION_SECONDS = 3.0


def reset_fight(game: Game, ally_count: int, enemy_count: int) -> None:
    for slot in range(1, game.slots_used):
        if game.units[slot].hp > 0:
            kill_unit(game, game.units[slot], False)
    remove_dead_units(game)
    for index in range(ally_count + enemy_count):
        owner = int(index >= ally_count)
        unit = spawn_unit(
            game, owner, MARINE, 8 + 16 * owner + 4 * sample_uniform(game) - 2, 16 + 4 * sample_uniform(game) - 2
        )
        if owner:
            use_ability_at(game, unit, ATTACK, 8.0, 16.0)
    game.vision_stale, game.last_progress_loop = True, game.loop


def order_at_random(game: Game, slot: int, ally_count: int, enemy_count: int) -> None:
    unit, action_count, target = game.units[slot], 5, 0
    for other in range(ally_count + 1, ally_count + enemy_count + 1):
        enemy = game.units[other]
        if enemy.targetable and (enemy.x - unit.x) ** 2 + (enemy.y - unit.y) ** 2 < RANGE * RANGE:
            action_count += 1
            target = other if sample_uniform(game) * action_count < 1 else target
    move = int(sample_uniform(game) * 5)
    if target:
        use_ability_on(game, unit, ATTACK, game.units[target])
    elif move == 4:
        use_ability(game, unit, STOP)
    else:
        use_ability_at(
            game, unit, MOVE, unit.x + 2 * ((move == 0) - (move == 1)), unit.y + 2 * ((move == 2) - (move == 3))
        )


def step_fights(matches: list[Match], observations: list[list[list[f32]]], ally_count: int, enemy_count: int) -> None:
    for index in range(len(matches)):
        game, living_allies, living_enemies = matches[index].game, 0, 0
        for slot in range(1, ally_count + 1):
            if game.units[slot].hp > 0:
                order_at_random(game, slot, ally_count, enemy_count)
        advance_game(game, STEP_LOOPS)
        for slot in range(1, ally_count + enemy_count + 1):
            living_allies += game.units[slot].hp > 0 and slot <= ally_count
            living_enemies += game.units[slot].hp > 0 and slot > ally_count
        if not (living_allies and living_enemies) or game.loop - game.last_progress_loop >= EPISODE_STEPS * STEP_LOOPS:
            reset_fight(game, ally_count, enemy_count)
        for row in range(ally_count):
            unit, features = game.units[row + 1], observations[index, row]
            for column in range(ally_count + enemy_count):
                other, offset = game.units[column + 1], column * UNIT_FEATURE_COUNT
                dx, dy = other.x - unit.x, other.y - unit.y
                visible = np.float32(unit.hp > 0 and other.hp > 0 and dx * dx + dy * dy < SIGHT * SIGHT)
                features[offset], features[offset + 1], features[offset + 2] = (
                    visible * other.hp / 45,
                    visible * dx / SIGHT,
                    visible * dy / SIGHT,
                )
                features[offset + 3], features[offset + 4], features[offset + 5] = (
                    visible * other.velocity_x,
                    visible * other.velocity_y,
                    visible * other.winding_up,
                )
                features[offset + 6], features[offset + 7] = (
                    visible * max(other.weapon_ready_at - game.loop, 0),
                    visible,
                )  # the remaining features are the one-hot unit type


def measure_engine_speed(ally_count, enemy_count, batch_size=16):
    games, step = GameBatch(batch_size), compile_function(step_fights)
    observations = np.zeros((batch_size, ally_count, (ally_count + enemy_count) * UNIT_FEATURE_COUNT), np.float32)
    for index in range(batch_size):
        games.clear(index, Terrain.flat("Arena", 32), index, tick=2)
    step(games.matches, observations, ally_count, enemy_count)
    steps, start_time = 0, time.process_time()
    while time.process_time() - start_time < DURATION_SECONDS:
        for _ in range(50):
            step(games.matches, observations, ally_count, enemy_count)
        steps += 50 * batch_size
    return steps * STEP_LOOPS / (time.process_time() - start_time)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for name, sides in FIGHTS.items():
        speed = measure_engine_speed(*sides)
        print(f"{name}: {speed:,.0f} loops/s", end="", flush=True)
        if sys.argv[1:]:
            peer = subprocess.run(
                [sys.argv[1], Path(__file__).with_name("smax_peer.py"), name], capture_output=True, check=True
            )
            smax = float(peer.stdout.split()[-1])
            print(f"; SMAX {smax:,.0f}; {speed / smax:.1f} times", end="")
        print()
