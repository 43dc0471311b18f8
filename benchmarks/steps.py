"""Our share of a step in the BotAI, where nothing is compiled, by the supply in use.

    python benchmarks/steps.py CAPTURES_DIRECTORY [GAMES [OPPONENT]]

Every other game is given a full army. It counts the processor time of `on_step` alone, without python-sc2's parsing,
and without the time in which the simulator, which runs in the same thread, answers the step's queries.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sc2.ids.unit_typeid import UnitTypeId

sys.path.insert(0, str(Path(__file__).parents[1]))

from bot.policy import load_policy
from bot.zerg import Broodmind
from learning.evaluation import evaluate_through_bot
from maps.catalog import expand_maps
from match.backends import select_backend
from match.opponents import find_opponent
from sim.server.connection import Connection


def main(captures, games=10, opponent="cheat_insane"):
    samples, on_step, respond, server_seconds = [], Broodmind.on_step, Connection.respond, 0.0

    async def time_response(connection, message):
        nonlocal server_seconds
        start_time = time.thread_time()
        response = await respond(connection, message)
        server_seconds += time.thread_time() - start_time
        return response

    async def time_step(bot, iteration):
        if iteration == 150 and bot.seed % 2:
            counts = {UnitTypeId.DRONE: 40, UnitTypeId.ROACH: 25, UnitTypeId.RAVAGER: 12, UnitTypeId.ZERGLING: 80}
            await bot.client.debug_create_unit([[*item, bot.start_location, bot.player_id] for item in counts.items()])
        start_time = time.thread_time() - server_seconds
        await on_step(bot, iteration)
        samples.append((bot.supply_used, 1000 * (time.thread_time() - server_seconds - start_time)))

    Broodmind.on_step, Connection.respond = time_step, time_response
    for seed, name in enumerate(expand_maps([captures])[: int(games)]):
        evaluate_through_bot(load_policy(), select_backend("sim", name), [find_opponent(opponent)], 1, seed)
    supply, ms = np.array(samples).T
    for min_supply in (0, 190):
        if len(part := ms[supply >= min_supply]):
            print(f"{len(part)} steps from {min_supply} supply: mean {part.mean():.1f} ms, max {part.max():.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
