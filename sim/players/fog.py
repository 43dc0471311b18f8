"""The visibility grid. The engine computes vision between pairs of units, so it is drawn only for the protocol."""

import math

from broodmind_core.gamedata.effects import SCAN
from broodmind_core.utils.primitives import take
from sim.engine.state import GRID_SIZE, Game
from sim.engine.vision import TOWER_SIGHT, get_max_visible_height, get_sight_range
from sim.players.slots import Fog

FOGGED, VISIBLE = 1, 2
MAX_HEIGHT = 255


def _reveal_disc(game: Game, fog: Fog, x: float, y: float, radius: float, max_height: int) -> None:
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, GRID_SIZE)):
        half_width = math.sqrt(max(radius * radius - (row + 0.5 - y) ** 2, 0.0))
        for column in range(max(int(x - half_width + 0.5), 0), min(int(x + half_width + 0.5), GRID_SIZE)):
            cell = row * GRID_SIZE + column
            fog.cells[cell] = VISIBLE if game.height[cell] <= max_height else fog.cells[cell]


def draw_fog(game: Game, owner: int, fog: Fog) -> None:
    for cell in range(int(game.top) * GRID_SIZE):
        fog.cells[cell] = VISIBLE if game.players[owner].sees_all else min(fog.cells[cell], FOGGED)
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.owner == owner and unit.hp > 0:
            _reveal_disc(game, fog, unit.x, unit.y, get_sight_range(game, unit), get_max_visible_height(game, unit))
    for slot in take(game.towers, game.tower_count):
        tower = game.units[slot]
        if tower.holders == 1 << owner:
            _reveal_disc(game, fog, tower.x, tower.y, TOWER_SIGHT, MAX_HEIGHT)
    for effect in take(game.effects, game.effect_count):
        if effect.effect_type == SCAN and effect.owner == owner:
            _reveal_disc(game, fog, effect.x, effect.y, effect.radius, MAX_HEIGHT)
