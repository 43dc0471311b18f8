"""Tests a built map in the installed game, which silently disables the whole map script on any error in it."""

import numpy as np
from sc2.bot_ai import BotAI
from sc2.ids.ability_id import AbilityId
from sc2.ids.unit_typeid import UnitTypeId
from sc2.position import Point2

from bot.sc2_internals import advance_steps
from broodmind_core.gamedata.effects import FORCE_FIELD_TYPE_ID
from maps.scenario import Scenario
from match.backends import GameBackend
from minigames.live import run_bot


class MapCheckBot(BotAI):
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.checks = scenario, dict[str, bool]()

    async def on_step(self, iteration: int) -> None:
        scenario, client, checks = self.scenario, self.client, self.checks
        checks["The pathing grid matches the drawing"] = np.array_equal(
            self.game_info.pathing_grid.data_numpy > 0, scenario.terrain.walkable
        )
        ally_spawn, enemy_spawn = (
            Point2(scenario.get_spawn_cells(army[0])[0] + 0.5) for army in (scenario.ours, scenario.theirs)
        )
        casters = [[unit_type, 1, ally_spawn, 1] for unit_type in (UnitTypeId.HIGHTEMPLAR, UnitTypeId.SENTRY)]
        await client.debug_create_unit([*casters, [UnitTypeId.ROACH, 1, enemy_spawn, 2]])
        await advance_steps(self, 4)
        checks["There is no fog"] = len(self.enemy_units) == 1
        for unit in self.units:
            await client.debug_set_unit_value(unit, 1, 200)
        await advance_steps(self, 4)
        usable = [ability for abilities in await self.get_available_abilities(self.units) for ability in abilities]
        checks["Storm can be cast"] = AbilityId.PSISTORM_PSISTORM in usable
        for sentry in self.units(UnitTypeId.SENTRY):
            sentry(AbilityId.FORCEFIELD_FORCEFIELD, ally_spawn)
        await advance_steps(self, 32)
        checks["Enemies advance"] = any(enemy.distance_to(enemy_spawn) > 1 for enemy in self.enemy_units)
        remaining_units = [
            unit
            for unit in self.state.observation_raw.units
            if unit.owner in (1, 2) or unit.unit_type == FORCE_FIELD_TYPE_ID
        ]
        await client.debug_kill_unit([unit.tag for unit in remaining_units] or [0])
        await advance_steps(self, 8)
        checks["A reset removes all units and effects"] = bool(remaining_units) and not (
            self.all_units or self.state.effects
        )
        await client.leave()


async def check_map(backend: GameBackend, scenario: Scenario) -> dict[str, bool]:
    async with backend.open() as game:
        await run_bot(game, backend, bot := MapCheckBot(scenario), 0)
    return bot.checks
