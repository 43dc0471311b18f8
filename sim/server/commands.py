"""Translates a client's unit commands into engine requests, and the engine's results into the game's."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from s2clientprotocol import error_pb2

from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY, AbilityData, AbilityOption
from broodmind_core.gamedata.ability_types import AbilityType, TargetType, is_spell
from sim.engine.results import ActionResult
from sim.engine.state import MAX_UNITS
from sim.games import make_requests
from sim.requests import RequestType
from sim.server.ability_ids import ABILITY_BY_VARIANT_ID, GAME_IDS, find_ability
from sim.server.observer import Observer
from sim.server.queries import query_abilities
from sim.server.tags import FIRST_SNAPSHOT_TAG, HANDLE_MASK, LIVE_TAG, find_unit_by_tag, get_handle

# The game's verdict on a command, where the engine's result is more specific.
_GAME_RESULTS: dict[int, int] = {
    ActionResult.TECH_MISSING: error_pb2.NotSupported,
    ActionResult.NOTHING_TO_CANCEL: error_pb2.Error,
    ActionResult.INVALID_LOCATION: error_pb2.CantFindPlacementLocation,
}
_SINGLE_UNIT_TYPES = {
    AbilityType[name] for name in "BUILD WARP LAND LOAD HEAL ARM TRAIN RESEARCH ADD_ON MORPH HATCH".split()
}


class Target(NamedTuple):
    target_type: int
    handle: int = 0
    x: float = 0.0
    y: float = 0.0
    snapshot_tag: int = 0


class Command(NamedTuple):
    message: Any  # the `ActionRawUnitCommand`
    ability: int
    handles: list[int]
    target: Target


def _is_single_unit_ability(ability: AbilityData) -> bool:
    """Whether, as in the game, only one of the commanded units executes `ability`."""
    if not is_spell(ability.ability_type):
        return ability.ability_type in _SINGLE_UNIT_TYPES
    is_toggle = ability.ability_type in (AbilityType.TOGGLE_ON, AbilityType.TOGGLE_OFF)
    acts_on_caster = ability.options & (AbilityOption.INSTANT | AbilityOption.TELEPORTS)
    return not (is_toggle or (acts_on_caster and not ability.energy))


_IS_SINGLE_UNIT = [_is_single_unit_ability(ABILITIES[index]) for index in EXACT_ABILITY.max(axis=0)]


def _parse_snapshot_target(observer: Observer, tag: int) -> Target:
    """The engine targets only what a player sees, so the snapshot of an enemy structure becomes its position."""
    handle, snapshots = get_handle(tag), observer.player["snapshots"][: observer.player["snapshot_count"]]
    for snapshot in snapshots[snapshots["handle"] == handle]:
        return Target(TargetType.POINT, 0, snapshot["x"], snapshot["y"], tag)
    neutral = observer.encoder.view["neutrals"][handle % MAX_UNITS]
    return Target(TargetType.UNIT, handle, neutral["x"], neutral["y"], tag)


def _parse_target(observer: Observer, message: Any) -> Target | None:
    """None for a point that is not finite."""
    match message.WhichOneof("target"):
        case "target_world_space_pos":
            point = message.target_world_space_pos
            return Target(TargetType.POINT, 0, point.x, point.y) if math.isfinite(point.x + point.y) else None
        case "target_unit_tag" if FIRST_SNAPSHOT_TAG <= message.target_unit_tag < 2**63:
            return _parse_snapshot_target(observer, message.target_unit_tag)
        case "target_unit_tag":
            return Target(TargetType.UNIT, get_handle(message.target_unit_tag))
    return Target(TargetType.NONE)


def _filter_offered(observer: Observer, tags: list[int], ability_id: int) -> list[int]:
    entries = query_abilities(observer, tags, with_cost=False).abilities
    return [entry.unit_tag for entry in entries if any(item.ability_id == ability_id for item in entry.abilities)]


def _parse_command(observer: Observer, message: Any) -> Command | ActionResult:
    ability, target = find_ability(message.ability_id), _parse_target(observer, message)
    if ability is None:
        return ActionResult.NOT_SUPPORTED
    if target is None or not 0 < len(message.unit_tags) <= MAX_UNITS:
        return ActionResult.ERROR
    tags = list(dict.fromkeys(message.unit_tags))
    if message.ability_id in ABILITY_BY_VARIANT_ID:
        tags = _filter_offered(observer, tags, message.ability_id)
    return Command(message, ability, list(map(get_handle, tags)), target) if tags else ActionResult.NOT_SUPPORTED


def _get_game_result(observer: Observer, command: Command, result: int) -> int:
    if result == ActionResult.CANNOT_CONTROL and find_unit_by_tag(observer.game, LIVE_TAG | command.handles[0]) is None:
        return ActionResult.ERROR
    view = observer.encoder.view
    if (
        result == ActionResult.TARGET_NOT_VISIBLE
        and command.target.handle in view["snapshot_tags"][: view["snapshot_count"]] & HANDLE_MASK
    ):
        return ActionResult.NOT_SUPPORTED  # the tag that a structure had before it became a snapshot
    return _GAME_RESULTS.get(result, result)


def _report_command(observer: Observer, command: Command, handles: list[int], ability_id: int) -> None:
    """Record for the next observation that the units `handles` took `command`, by the exact id `ability_id`."""
    target, action = command.target, observer.executed_actions.actions.add(game_loop=observer.session.loop)
    message = action.action_raw.unit_command
    message.CopyFrom(command.message)
    message.ability_id = ability_id or message.ability_id
    if len(handles) < len(message.unit_tags):
        message.unit_tags[:] = [LIVE_TAG | handle for handle in handles]
    if target.snapshot_tag or not message.queue_command:
        for handle in handles:
            observer.ordered_snapshots[handle % MAX_UNITS] = target.snapshot_tag, target.x, target.y


def _execute_batch(observer: Observer, commands: Sequence[Command]) -> list[int]:
    """Give each command to all of its units. It succeeds if any of them takes it."""
    rows = [
        (handle, command.ability, command.message.queue_command, *command.target[:4])
        for command in commands
        for handle in command.handles
    ]
    batch = make_requests(len(rows), request_type=RequestType.COMMAND, owner=observer.owner)
    batch[["unit", "argument", "queued", "target_type", "target", "x", "y"]] = rows
    unit_types = observer.game["units"]["unit_type"][batch["unit"] % MAX_UNITS]
    exact_ids = GAME_IDS[unit_types, EXACT_ABILITY[unit_types, batch["argument"]]].tolist()
    unit_results = zip(observer.session.games.process_requests(batch)["result"].tolist(), exact_ids, strict=True)
    results = []
    for command in commands:
        outcomes = list(zip(command.handles, unit_results, strict=False))
        if accepted := {handle: exact for handle, (result, exact) in outcomes if result == ActionResult.SUCCESS}:
            _report_command(observer, command, list(accepted), next(iter(accepted.values())))
        results.append(ActionResult.SUCCESS if accepted else _get_game_result(observer, command, outcomes[0][1][0]))
    return results


def _execute_by_one_unit(observer: Observer, command: Command) -> int:
    """Give `command` to the first of its units that takes it."""
    results = []
    for handle in command.handles:
        results += _execute_batch(observer, [command._replace(handles=[handle])])
        if results[-1] == ActionResult.SUCCESS:
            return ActionResult.SUCCESS
    return results[0]


def _is_batchable(command: Command | ActionResult) -> bool:
    return isinstance(command, Command) and not (len(command.handles) > 1 and _IS_SINGLE_UNIT[command.ability])


def execute_unit_commands(observer: Observer, messages: Sequence[Any]) -> list[int]:
    """Execute `ActionRawUnitCommand`s in order, and return the result of each."""
    results = []
    commands: list[Any] = [_parse_command(observer, message) for message in messages]
    for is_batchable, group in itertools.groupby(commands, _is_batchable):
        if is_batchable:
            results += _execute_batch(observer, list(group))
        else:
            results += [_execute_by_one_unit(observer, item) if isinstance(item, Command) else item for item in group]
    return results
