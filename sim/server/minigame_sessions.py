"""Game sessions for minigame maps. Each implements the script that its map runs in the real game."""

from typing import Any

import numpy as np

from broodmind_core.gamedata.abilities import ATTACK
from broodmind_core.gamedata.ability_types import AbilityType, TargetType
from broodmind_core.gamedata.tables import UNIT_TYPE, UPGRADE
from maps import beacon
from maps.scenario import CENTER, Scenario
from sim.engine.results import GameResult
from sim.games import make_requests
from sim.requests import RequestType
from sim.server.layers import Disc, make_neutral_disc
from sim.server.session import GameSession

SCRIPT_PERIOD = 8


class ScenarioSession(GameSession):
    """Fog is off, Storm is researched, and idle enemies attack. The client spawns waves with debug commands."""

    def __init__(self, scenario: Scenario, setup: Any) -> None:
        super().__init__(scenario.terrain, setup)

    def initialize_game(self) -> None:
        super().initialize_game()
        self.game["players"]["sees_all"] = True
        self.games.send_request(RequestType.UPGRADE, argument=UPGRADE["PsiStormTech"])

    def get_camera_position(self, owner: int) -> tuple[float, float]:
        return CENTER

    def advance(self, loops: int) -> None:
        while loops > 0 and not self.is_over:
            super().advance(step_loops := min(loops, SCRIPT_PERIOD - self.loop % SCRIPT_PERIOD))
            units = self.game["units"][: self.game["slots_used"]]
            units, loops = units[units["hp"] > 0], loops - step_loops
            own_units = units[units["owner"] == 0]
            idle_enemies = units[(units["owner"] == 1) & (units["order"]["ability_type"] == AbilityType.IDLE)]
            if len(own_units) and len(idle_enemies) and self.loop % SCRIPT_PERIOD == 0:
                target_fields = {"target_type": TargetType.POINT, "x": own_units["x"][0], "y": own_units["y"][0]}
                self.games.process_requests(
                    make_requests(
                        len(idle_enemies),
                        request_type=RequestType.COMMAND,
                        owner=1,
                        unit=idle_enemies["handle"],
                        argument=ATTACK,
                        **target_fields,
                    )
                )


class BeaconSession(GameSession):
    def __init__(self, setup: Any) -> None:
        super().__init__(beacon.TERRAIN, setup)

    def initialize_game(self) -> None:
        super().initialize_game()
        self.game["players"]["sees_all"], self.rng, self.score = True, np.random.default_rng(self.seed), 0
        start = beacon.sample_position(self.rng)
        self.games.send_request(RequestType.SPAWN, argument=UNIT_TYPE["Marine"], x=start.real, y=start.imag)
        self.beacon = beacon.sample_beacon(self.rng, start)

    def get_camera_position(self, owner: int) -> tuple[float, float]:
        return beacon.CENTER.real, beacon.CENTER.imag - 3

    def get_extra_discs(self) -> list[Disc]:
        return [make_neutral_disc(self.beacon.real, self.beacon.imag, beacon.RADIUS, beacon.TYPE_ID)]

    def advance(self, loops: int) -> None:
        marine = self.game["units"][1]
        for _ in range(min(loops, beacon.EPISODE_LOOPS - self.loop)):
            super().advance(1)
            if beacon.is_reached(self.beacon, position := complex(marine["x"], marine["y"])):
                self.beacon, self.score = beacon.sample_beacon(self.rng, position), (self.score or 0) + 1
        if self.loop >= beacon.EPISODE_LOOPS:
            self.game["over"], self.game["players"]["result"] = True, GameResult.TIE
