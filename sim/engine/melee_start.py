"""The starting units of a melee game."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import GATHER
from broodmind_core.gamedata.tables import ZERG
from broodmind_core.gamedata.unit_types import OVERLORD, TOWNHALL_OF, WORKER_OF
from broodmind_core.utils.geometry import hypot
from sim.engine.commands import use_ability_on
from sim.engine.construction import spawn_larva
from sim.engine.creep import spread_creep
from sim.engine.state import NEVER, Game
from sim.engine.units import BASE_RADIUS, spawn_unit

START_WORKERS, START_MINERALS = 12, 50


def spawn_starting_units(game: Game, owner: int, x: float, y: float) -> None:
    """Spawn a townhall and twelve mining workers; for Zerg, also an Overlord, larvae and creep."""
    player = game.players[owner]
    player.minerals = START_MINERALS
    townhall = spawn_unit(game, owner, TOWNHALL_OF[player.race], x, y)
    mineral_field = game.units[townhall.next_mineral_field]
    for _ in range(START_WORKERS):
        dx, dy = (mineral_field.x - x, mineral_field.y - y) if mineral_field.slot else (1.0, 0.0)
        scale = 3.0 / max(abs(dx), abs(dy), 0.01)
        worker = spawn_unit(game, owner, WORKER_OF[player.race], x + dx * scale, y + dy * scale)
        if mineral_field.flags & flags.MINERAL:
            use_ability_on(game, worker, GATHER, mineral_field)
            townhall.worker_rally.target = mineral_field.handle
            townhall.worker_rally.x = mineral_field.x
            townhall.worker_rally.y = mineral_field.y
            mineral_field = game.units[mineral_field.next_mineral_field]
            while hypot(mineral_field.x - x, mineral_field.y - y) >= BASE_RADIUS:
                mineral_field = game.units[mineral_field.next_mineral_field]
    if player.race == ZERG:
        spawn_unit(game, owner, OVERLORD, x, y + 4)
        townhall.creep_spread_at = -NEVER  # the starting creep is complete
        spread_creep(game, townhall)
        for _ in range(3):
            spawn_larva(game, townhall)
