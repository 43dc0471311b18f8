"""CPU time per step of the server process and of an unmodified python-sc2 bot.

    python benchmarks/server_share.py [UNITS...]

The bot has no logic, and every unit is moving, which is the worst case for the server.
"""

import os
import sys
import tempfile
from pathlib import Path

import psutil
from loguru import logger
from sc2 import maps
from sc2.bot_ai import BotAI
from sc2.data import Difficulty, Race
from sc2.ids.unit_typeid import UnitTypeId
from sc2.main import run_game
from sc2.player import Bot, Computer

sys.path.insert(0, str(Path(__file__).parents[1]))

from sim.server.installation import install

WARM_UP_STEPS, MEASURED_STEPS = 40, 1000


class PatrolBot(BotAI):
    def __init__(self, count):
        self.count = count

    def get_cpu_seconds(self):
        processes = psutil.Process().children(recursive=True)[-1], psutil.Process()
        return [sum(process.cpu_times()[:2]) for process in processes]

    async def on_step(self, iteration):
        center = self.start_location.towards(self.game_info.map_center, 25)
        if iteration == 0:
            await self.client.debug_create_unit(
                [[UnitTypeId.ZERGLING, self.count - len(self.all_own_units), center, 1]]
            )
        elif iteration == 10:
            for index, unit in enumerate(self.units(UnitTypeId.ZERGLING)):
                unit.patrol(center.offset((index % 31 - 15, index % 29 - 14)))
        elif iteration == WARM_UP_STEPS:
            self.start_cpu_seconds = self.get_cpu_seconds()
        elif iteration == WARM_UP_STEPS + MEASURED_STEPS:
            server, client = (
                1000 * (end - start) / MEASURED_STEPS
                for end, start in zip(self.get_cpu_seconds(), self.start_cpu_seconds, strict=True)
            )
            print(f"{len(self.all_own_units)} units: server {server:.2f} ms, client {client:.2f} ms", flush=True)
            await self.client.leave()


def main(*counts):
    logger.disable("sc2")
    with tempfile.TemporaryDirectory() as directory:
        install(Path(directory))
        os.environ["SC2PATH"] = directory
        for count in counts or (200, 500):
            players = [Bot(Race.Zerg, PatrolBot(int(count))), Computer(Race.Terran, Difficulty.VeryEasy)]
            run_game(maps.get("Estuary"), players, realtime=False, random_seed=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
