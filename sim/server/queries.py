"""A client's pathing, placement and ability queries."""

import math
from collections.abc import Sequence
from typing import Any

from s2clientprotocol import query_pb2

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, ABILITY_BY_ID, EXACT_ABILITY, AbilityData
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.terrain import ADD_ON_X, ADD_ON_Y
from sim.engine.results import ActionResult
from sim.games import make_requests
from sim.requests import RequestType
from sim.server.encoding.encoder import MessageType
from sim.server.observer import Observer
from sim.server.tags import find_unit_by_tag

_PLACED_TYPES = (AbilityType.BUILD, AbilityType.LAND, AbilityType.WARP, AbilityType.ADD_ON, AbilityType.TRAIN)


def _get_placed_abilities() -> dict[int, AbilityData]:
    """The abilities that a placement query can name, by id. A generic one stands for any of its exact abilities."""
    exact_indices = EXACT_ABILITY.max(axis=0)
    abilities = {ability_id: ABILITIES[exact_indices[index]] for ability_id, index in ABILITY_BY_ID.items()}
    return {ability_id: ability for ability_id, ability in abilities.items() if ability.ability_type in _PLACED_TYPES}


_PLACED_ABILITIES = _get_placed_abilities()


def _query_path_length(observer: Observer, query: Any) -> float:
    start, end, unit = (query.start_pos.x, query.start_pos.y), query.end_pos, None
    if query.HasField("unit_tag"):
        unit = find_unit_by_tag(observer.game, query.unit_tag)
        if unit is None or (unit["owner"] == 1 - observer.owner and not unit["targetable"]):
            return 0.0
        start = float(unit["x"]), float(unit["y"])
    if unit is not None and unit["flags"] & flags.FLYING:
        return math.dist(start, (end.x, end.y))
    return observer.session.games.send_request(RequestType.QUERY_PATH, x=start[0], y=start[1], to_x=end.x, to_y=end.y)[
        "value"
    ]


def _query_placements(observer: Observer, queries: Any, ignores_cost: bool) -> list[int]:
    minerals, gas = (math.inf, math.inf) if ignores_cost else observer.player[["minerals", "gas"]].item()
    rows, errors = [], {}
    for index, query in enumerate(queries):
        ability, position = _PLACED_ABILITIES.get(query.ability_id), query.target_pos
        if ability is None:
            errors[index] = ActionResult.NOT_SUPPORTED
        elif ability.minerals > minerals:
            errors[index] = ActionResult.NOT_ENOUGH_MINERALS
        elif ability.gas > gas:
            errors[index] = ActionResult.NOT_ENOUGH_GAS
        else:
            dx, dy = (ADD_ON_X, ADD_ON_Y) if ability.ability_type == AbilityType.ADD_ON else (0.0, 0.0)
            rows.append((ability.product, position.x + dx, position.y + dy))
    columns = dict(zip(("argument", "x", "y"), zip(*rows, strict=True), strict=False))
    batch = make_requests(len(rows), request_type=RequestType.QUERY_PLACEMENT, owner=observer.owner, **columns)
    results = iter(observer.session.games.process_requests(batch)["result"].tolist())
    return [errors.get(index) or next(results) for index in range(len(queries))]


def query_abilities(observer: Observer, tags: Sequence[int], with_cost: bool) -> Any:
    """A `ResponseQuery` with the abilities that each unit can use now."""
    message_type = MessageType.ABILITIES if with_cost else MessageType.ABILITIES_WITHOUT_COST
    return query_pb2.ResponseQuery.FromString(observer.encoder.encode(message_type, tags))


def answer_query(observer: Observer, query: Any, response: Any) -> None:
    if query.abilities:
        tags = [item.unit_tag for item in query.abilities]
        response.CopyFrom(query_abilities(observer, tags, not query.ignore_resource_requirements))
    for item in query.pathing:
        response.pathing.add(distance=_query_path_length(observer, item))
    if query.placements:
        for result in _query_placements(observer, query.placements, query.ignore_resource_requirements):
            response.placements.add(result=result)
