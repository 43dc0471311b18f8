"""The protocol's debug commands."""

import math
from typing import Any

import numpy as np
from s2clientprotocol import debug_pb2

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, RESEARCH_ABILITY, UpgradeState
from broodmind_core.gamedata.unit_types import UNIT_TYPE_BY_ID, UNIT_TYPES
from sim.engine.state import MAX_UNITS, NEUTRAL
from sim.games import make_requests
from sim.requests import RequestType
from sim.server.commands import find_unit_by_tag
from sim.server.errors import RequestError
from sim.server.observer import Observer
from sim.server.units import EFFECT_TAG, get_handle

RESOURCE_GRANT = 5000
GOLDEN_ANGLE = 2.39996
_CHEAT_FIELDS = {
    debug_pb2.control_enemy: "control_enemy",
    debug_pb2.food: "no_supply",
    debug_pb2.free: "free",
    debug_pb2.cooldown: "no_cooldown",
    debug_pb2.tech_tree: "no_tech",
    debug_pb2.fast_build: "fast_build",
}
_UNIT_VALUE_FIELDS = {1: ("energy", "energy_max"), 2: ("hp", "hp"), 3: ("shields", "shields")}


def _create_units(observer: Observer, command: Any) -> None:
    index = UNIT_TYPE_BY_ID.get(command.unit_type, 0)
    if not index or UNIT_TYPES[index].flags & flags.UNMODELED:
        raise RequestError(f"The simulator does not model unit type {command.unit_type}.")
    if not math.isfinite(command.pos.x + command.pos.y):
        raise RequestError(f"create_unit.pos is ({command.pos.x}, {command.pos.y}), but must be finite.")
    type_data, indices = UNIT_TYPES[index], np.arange(min(command.quantity, MAX_UNITS))
    owner = command.owner - 1 if command.owner in (1, 2) and type_data.race else NEUTRAL
    if type_data.race and owner == NEUTRAL:
        raise RequestError(f"create_unit.owner is {command.owner}, but this unit type needs player 1 or 2.")
    radii = np.sqrt(indices) * type_data.radius * (1.6 if type_data.half_width else 1.1)  # Vogel's spiral
    x = command.pos.x + radii * np.cos(indices * GOLDEN_ANGLE)
    y = command.pos.y + radii * np.sin(indices * GOLDEN_ANGLE)
    resource_amount = 1800 if type_data.flags & flags.MINERAL else 2250 if type_data.flags & flags.GEYSER else 0
    batch = make_requests(
        len(indices), request_type=RequestType.SPAWN, owner=owner, argument=index, x=x, y=y, target=resource_amount
    )
    created_count = np.count_nonzero(observer.session.games.process_requests(batch)["unit"])
    if created_count < command.quantity:
        raise RequestError(f"Created {created_count} of {command.quantity} units: a game has {MAX_UNITS} unit slots.")


def _kill_units(observer: Observer, tags: Any) -> None:
    if len(tags) > MAX_UNITS:
        raise RequestError(f"kill_unit has {len(tags)} tags, but the limit is {MAX_UNITS}.")
    handles, effects = [get_handle(tag) for tag in tags], observer.game["effects"]
    observer.session.games.process_requests(make_requests(len(handles), request_type=RequestType.KILL, unit=handles))
    ended = np.isin(effects["serial"], [tag - EFFECT_TAG for tag in tags if tag >> 32 == EFFECT_TAG >> 32])
    effects["pulses"][ended] = effects["due_at"][ended] = 0


def _grant_next_upgrades(observer: Observer) -> None:
    """Grant every upgrade whose prerequisite upgrade is researched: one more level of each."""
    upgrade_states = observer.player["upgrades"].copy()
    for upgrade, research_ability in enumerate(RESEARCH_ABILITY):
        ability = ABILITIES[research_ability]
        is_next = not ability.upgrade or upgrade_states[ability.upgrade] == UpgradeState.RESEARCHED
        if upgrade and is_next and upgrade_states[upgrade] == UpgradeState.NOT_STARTED:
            observer.session.games.send_request(RequestType.UPGRADE, owner=observer.owner, argument=upgrade)


def _apply_cheat(observer: Observer, state: int) -> None:
    cheats, players = observer.game["cheats"], observer.game["players"]
    if state in _CHEAT_FIELDS:
        cheats[_CHEAT_FIELDS[state]] ^= True
    elif state == debug_pb2.show_map:
        observer.player["sees_all"] ^= True
    elif state == debug_pb2.god:
        cheats["god"] ^= 1 << observer.owner
    elif state == debug_pb2.upgrade:
        _grant_next_upgrades(observer)
    if state in (debug_pb2.all_resources, debug_pb2.minerals):
        players["minerals"] += RESOURCE_GRANT
    if state in (debug_pb2.all_resources, debug_pb2.gas):
        players["gas"] += RESOURCE_GRANT


def _set_unit_value(observer: Observer, command: Any) -> None:
    unit = find_unit_by_tag(observer.game, command.unit_tag)
    if unit is not None and math.isfinite(command.value):
        field, maximum_field = _UNIT_VALUE_FIELDS[command.unit_value]
        maximum = observer.game["data_tables"]["unit_types"][maximum_field][unit["owner"], unit["unit_type"]]
        if field != "hp" or command.value > 0:  # the game ignores a life of 0
            unit[field] = min(max(command.value, 0), maximum)


async def run_debug_command(observer: Observer, command: Any) -> None:
    match command.WhichOneof("command"):
        case "create_unit":
            _create_units(observer, command.create_unit)
        case "kill_unit":
            _kill_units(observer, command.kill_unit.tag)
        case "game_state":
            _apply_cheat(observer, command.game_state)
        case "unit_value":
            _set_unit_value(observer, command.unit_value)
        case "end_game":
            surrenders = command.end_game.end_result == debug_pb2.DebugEndGame.Surrender
            await observer.session.end(observer.owner if surrenders else 1 - observer.owner)
        case "draw":
            pass  # nothing is rendered
        case other:
            raise RequestError(f"The simulator has no debug command {other}.")
