"""Answering the agent's placement queries through python-sc2."""

from __future__ import annotations

from sc2.bot_ai import BotAI
from sc2.position import Point2

from bot.adapter import BotAdapter
from broodmind_core.agent.interface import MAX_HEIGHT_DIFFERENCE, PlacementQuery
from broodmind_core.agent.production import apply_placement_answers
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.unit_types import UNIT_TYPES


def _passes_grid_checks(bot: BotAI, query: PlacementQuery, x: float, y: float) -> bool:
    """Check the conditions of `query` that the game's own placement query does not, and creep, which saves queries."""
    info, data, cell = bot.game_info, UNIT_TYPES[ABILITIES[query.ability].product], (int(x), int(y))
    if not bot.in_map_bounds(Point2((x, y))):
        return False
    if data.flags & flags.NEEDS_CREEP and not bot.state.creep[cell]:
        return False
    if query.needs_vision and not bot.is_visible(Point2(cell)):
        return False
    if query.level_x:
        level = info.terrain_height[int(query.level_x), int(query.level_y)]
        if abs(info.terrain_height[cell] - level) > MAX_HEIGHT_DIFFERENCE:
            return False
    if not query.clearance_left:
        return True
    left, right = int(x - query.clearance_left), int(x + query.clearance_right)
    bottom, top = int(y - query.clearance_left), int(y + query.clearance_left)
    cells = info.pathing_grid.data_numpy[max(bottom, 0) : top, max(left, 0) : right]
    return cells.shape == (top - bottom, right - left) and bool(cells.all())


async def _find_valid_candidate(adapter: BotAdapter, query: PlacementQuery) -> int:
    bot = adapter.bot
    indices = [index for index in range(query.count) if _passes_grid_checks(bot, query, query.x[index], query.y[index])]
    points = [Point2((query.x[index], query.y[index])) for index in indices]
    answers = await bot.can_place(adapter.ability_ids.ids[query.ability], points) if points else []
    return next((index for index, is_valid in zip(indices, answers, strict=True) if is_valid), -1)


async def answer_placement_queries(adapter: BotAdapter) -> None:
    agent = adapter.agent
    while agent.query_count:
        for query in agent.queries[: agent.query_count]:
            query.answer = await _find_valid_candidate(adapter, query)
        apply_placement_answers(agent)
