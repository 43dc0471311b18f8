"""A client's actions."""

import itertools
from typing import Any

from sim.engine.results import ActionResult
from sim.engine.state import MAX_UNITS
from sim.games import make_requests
from sim.requests import RequestType
from sim.server.ability_ids import find_ability
from sim.server.commands import execute_unit_commands
from sim.server.observer import Observer
from sim.server.spatial import SpatialInterface
from sim.server.tags import find_unit_by_tag, get_handle

MAX_CHAT_MESSAGES = 1000  # per game


def _toggle_autocast(observer: Observer, toggle: Any) -> int:
    if (ability := find_ability(toggle.ability_id)) is None:
        return ActionResult.NOT_SUPPORTED
    if not 0 < len(toggle.unit_tags) <= MAX_UNITS:
        return ActionResult.ERROR
    handles = list({get_handle(tag) for tag in toggle.unit_tags})
    batch = make_requests(
        len(handles), request_type=RequestType.TOGGLE_AUTOCAST, owner=observer.owner, unit=handles, argument=ability
    )
    results = observer.session.games.process_requests(batch)["result"].tolist()
    return ActionResult.SUCCESS if ActionResult.SUCCESS in results else results[0]


def _select_unit(observer: Observer, tags: Any) -> int:
    unit = find_unit_by_tag(observer.game, tags[0]) if tags else None
    if unit is None or unit["owner"] != observer.owner:
        return ActionResult.ERROR
    observer.selected_tag = tags[0]
    return ActionResult.SUCCESS


def _unload_passenger(observer: Observer, index: int) -> int:
    """Unload the selected transport's passenger at `index` of its `passengers`."""
    passengers = observer.list_passengers(observer.selected_tag)
    if not 0 <= index < len(passengers):
        return ActionResult.ERROR
    handles = {"unit": get_handle(passengers[index].tag), "target": get_handle(observer.selected_tag)}
    request = observer.session.games.send_request(RequestType.UNLOAD_PASSENGER, owner=observer.owner, **handles)
    return int(request["result"])


def _execute_raw_action(observer: Observer, raw: Any) -> int:
    match raw.WhichOneof("action"):
        case "unit_command":  # with ability 0
            return _select_unit(observer, raw.unit_command.unit_tags)
        case "toggle_autocast":
            result = _toggle_autocast(observer, raw.toggle_autocast)
        case "camera_move":
            center, result = raw.camera_move.center_world_space, ActionResult.SUCCESS
            observer.camera = center.x, center.y
        case _:
            return ActionResult.NOT_SUPPORTED
    if result == ActionResult.SUCCESS:
        observer.executed_actions.actions.add(action_raw=raw, game_loop=observer.session.loop)
    return result


def _execute_action(observer: Observer, spatial: SpatialInterface | None, action: Any) -> int:
    """Execute any action but a raw unit command with an ability."""
    session = observer.session
    if action.HasField("action_raw"):
        return _execute_raw_action(observer, action.action_raw)
    if action.action_ui.HasField("cargo_panel"):
        return _unload_passenger(observer, action.action_ui.cargo_panel.unit_index)
    if action.HasField("action_chat") and len(session.chat) < MAX_CHAT_MESSAGES:
        session.chat.append((observer.owner, action.action_chat.message))
        return ActionResult.SUCCESS
    if spatial and (action.HasField("action_feature_layer") or action.HasField("action_ui")):
        return spatial.execute_action(action)
    return ActionResult.NOT_SUPPORTED


def execute_actions(observer: Observer, spatial: SpatialInterface | None, actions: Any) -> list[int]:
    """Execute `actions` in order, and return the result of each. Consecutive unit commands form one batch."""
    results = []
    for are_commands, group in itertools.groupby(
        actions, lambda action: action.action_raw.unit_command.ability_id != 0
    ):
        if are_commands:
            results += execute_unit_commands(observer, [action.action_raw.unit_command for action in group])
        else:
            results += [_execute_action(observer, spatial, action) for action in group]
    return results
