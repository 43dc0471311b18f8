"""Answering an agent's placement queries inside the engine."""

from broodmind_core.agent.interface import MAX_HEIGHT_DIFFERENCE, PlacementQuery
from broodmind_core.agent.production import apply_placement_answers
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.utils.primitives import take
from sim.engine.grid import BLOCKED, get_cell_index, is_on_map
from sim.engine.placement import query_placement
from sim.engine.results import ActionResult
from sim.engine.state import Game
from sim.engine.vision import can_see
from sim.players.slots import PlayerSlot


def _has_clearance(game: Game, query: PlacementQuery, x: float, y: float) -> bool:
    for row in range(int(y - query.clearance_left), int(y + query.clearance_left)):
        for column in range(int(x - query.clearance_left), int(x + query.clearance_right)):
            if not is_on_map(game, column, row) or game.ground[get_cell_index(column, row)] & BLOCKED:
                return False
    return True


def _is_valid(game: Game, owner: int, query: PlacementQuery, x: float, y: float) -> bool:
    if not is_on_map(game, x, y):
        return False
    if query.level_x:
        level = int(game.height[get_cell_index(query.level_x, query.level_y)])
        if abs(int(game.height[get_cell_index(x, y)]) - level) > MAX_HEIGHT_DIFFERENCE:
            return False
    if query.clearance_left and not _has_clearance(game, query, x, y):
        return False
    if query_placement(game, owner, ABILITIES[query.ability].product, x, y) != ActionResult.SUCCESS:
        return False
    return not query.needs_vision or can_see(game, owner, x, y)


def answer_placement_queries(game: Game, player_slot: PlayerSlot) -> None:
    agent = player_slot.agent
    while agent.query_count:
        for query in take(agent.queries, agent.query_count):
            query.answer = -1
            for index in range(query.count):
                if _is_valid(game, player_slot.owner, query, query.x[index], query.y[index]):
                    query.answer = index
                    break
        apply_placement_answers(agent)
