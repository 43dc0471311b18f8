"""The engine's compiled entry point. Every operation on a game is a `Request`."""

import math
from enum import IntEnum

from broodmind_core.agent.army.ranged_micro import get_step_loops
from broodmind_core.agent.features import Observation
from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.utils.geometry import SPIRAL_CELLS, get_spiral_offset, snap_to_grid
from broodmind_core.utils.records import Record, f32, i8, i16, i32
from sim.engine.autocast import toggle_autocast
from sim.engine.commands import check_ability, issue_command, resolve_ability
from sim.engine.compiler import compile_function
from sim.engine.grid import clamp_to_map, is_on_map
from sim.engine.melee_start import spawn_starting_units
from sim.engine.paths import get_path_length
from sim.engine.placement import check_placement, find_free_geyser, query_placement
from sim.engine.production import grant_upgrade, sync_production
from sim.engine.results import ActionResult
from sim.engine.state import NEUTRAL, NEVER, Game, get_unit, sample_uniform
from sim.engine.tick import advance_game, remove_dead_units
from sim.engine.transport import request_unload
from sim.engine.unit_counts import get_unit_counts
from sim.engine.units import has_free_slots, kill_unit, spawn_unit
from sim.engine.vision import update_vision
from sim.players.computer.player import initialize_computer_player, step_computer_player
from sim.players.fog import draw_fog
from sim.players.policy_player import act, observe, run_micro
from sim.players.slots import ControlType, Match, PlayerSlot


class RequestType(IntEnum):
    NONE = 0  # skipped
    COMMAND = 1  # give `unit` the ability `argument`
    ADVANCE = 2  # run `argument` game loops
    DECIDE = 3  # execute the policy action `argument`
    START = 4  # create the starting units of a melee game
    OBSERVE = 5  # update the state that the protocol reports to `owner`
    SPAWN = 6  # create a unit of type `argument`, with `target` as its resource amount
    KILL = 7  # remove `unit`; with `queued`, it counts as killed by the enemy
    UPGRADE = 8  # grant the upgrade `argument`
    QUERY_ABILITY = 9  # can `unit` use the ability `argument`? With `queued`, its cost is checked too
    QUERY_PLACEMENT = 10  # can the unit type `argument` be placed at (x, y)?
    QUERY_PATH = 11  # the path length from (x, y) to (to_x, to_y)
    TOGGLE_AUTOCAST = 12  # of the ability `argument` of `unit`
    UNLOAD_PASSENGER = 13  # unload `unit`; from a Nydus network, at the structure `target`


class RequestFault(IntEnum):
    """What makes a request invalid."""

    NONE = 0
    TYPE = 1
    MATCH = 2
    NOT_STARTED = 3
    OWNER = 4
    POSITION = 5
    ABILITY = 6
    UPGRADE = 7
    UNIT_TYPE = 8
    RESOURCE_AMOUNT = 9
    TARGET_TYPE = 10


REQUEST_TYPE_COUNT = len(RequestType)


class Request(Record):
    request_type: i8  # a RequestType
    owner: i8
    target_type: i8
    queued: bool
    match: i32
    unit: i32
    target: i32
    argument: i32  # an ability, action, unit type or upgrade index, or a loop count
    x: f32
    y: f32
    to_x: f32
    to_y: f32
    result: i16
    value: float


def randomize_parameters(game: Game, player_slot: PlayerSlot) -> None:
    """Randomize income, delay, damage, speed and costs, so that a policy cannot overfit their exact values."""
    player, data_table = game.players[player_slot.owner], game.data_tables[player_slot.owner]
    player.income = (1 - player_slot.handicap) * (1 + player_slot.randomization * (2 * sample_uniform(game) - 1))
    player.order_delay = 40 * player_slot.randomization * sample_uniform(game)
    for type_data in data_table.unit_types:
        damage_factor = (1 - player_slot.handicap) * (1 + player_slot.randomization * (2 * sample_uniform(game) - 1))
        type_data.speed *= 1 + player_slot.randomization * (sample_uniform(game) - 0.5)
        for weapon in (type_data.ground_weapon, type_data.air_weapon):
            weapon.damage, weapon.bonus = weapon.damage * damage_factor, weapon.bonus * damage_factor
    for ability in data_table.abilities:
        # Balance patches change costs in steps of 25.
        if ability.minerals >= 150 and sample_uniform(game) < 2 * player_slot.randomization:
            ability.minerals += 25 if sample_uniform(game) < 0.5 else -25
    for index in range(len(data_table.abilities)):  # a bot reads the costs from the game, too
        player_slot.agent.game_data.abilities[index].minerals = data_table.abilities[index].minerals


def start_match(match: Match) -> None:
    game = match.game
    for player_slot in match.slots:
        if player_slot.randomization or player_slot.handicap:
            randomize_parameters(game, player_slot)
        main_base = player_slot.agent.map.bases[0]
        spawn_starting_units(game, player_slot.owner, main_base.x, main_base.y)
        if player_slot.control == ControlType.COMPUTER:
            initialize_computer_player(game, player_slot)
    update_vision(game)


def advance_match(match: Match, loops: int) -> None:
    game = match.game
    while loops > 0 and not game.over:
        decision_phase = game.loop % DECISION_LOOPS
        step_loops = loops
        for player_slot in match.slots:
            if player_slot.control == ControlType.COMPUTER and decision_phase == 0:
                step_computer_player(game, player_slot)
            elif player_slot.control == ControlType.POLICY and decision_phase and player_slot.agent.army.is_skirmishing:
                run_micro(game, player_slot)
            if game.is_melee:
                step_loops = min(step_loops, get_step_loops(player_slot.agent, decision_phase))
        advance_game(game, step_loops)
        loops -= step_loops


def update_protocol_state(match: Match, owner: int) -> None:
    """Update the production progress, vision, counts and fog that the protocol reports."""
    game = match.game
    for slot in range(game.first_player_slot, game.slots_used):
        if game.next_production_at[slot] < NEVER / 10:
            sync_production(game, game.units[slot], game.loop)
    update_vision(game)
    get_unit_counts(game, owner)
    draw_fog(game, owner, match.fog[owner])


def create_unit(game: Game, request: Request) -> int:
    type_data = game.data_tables[request.owner].unit_types[request.argument]
    x, y = clamp_to_map(game, request.x, request.y)
    if type_data.half_width:
        x, y = snap_to_grid(x, type_data.half_width), snap_to_grid(y, type_data.half_height)
        for attempt in range(SPIRAL_CELLS if type_data.race and not type_data.flags & flags.GAS_BUILDING else 0):
            dx, dy = get_spiral_offset(attempt)
            if check_placement(game, request.owner, request.argument, x + dx, y + dy) != ActionResult.INVALID_LOCATION:
                x, y = x + dx, y + dy
                break
    if not has_free_slots(game, 1):
        return 0
    geyser = find_free_geyser(game, x, y) if type_data.flags & flags.GAS_BUILDING else game.units[0]
    unit = spawn_unit(game, request.owner, request.argument, x, y)
    unit.resource_amount, game.vision_stale = request.target, True
    if geyser.slot:
        unit.linked_unit = geyser.handle
        geyser.linked_unit = unit.handle
        unit.resource_amount = geyser.resource_amount
        unit.ideal_harvesters = 3
    return unit.handle


def process_debug_or_query(match: Match, request: Request) -> None:
    game, request_type = match.game, request.request_type
    unit = get_unit(game, request.unit)
    if request_type == RequestType.OBSERVE:
        update_protocol_state(match, request.owner)
    elif request_type == RequestType.SPAWN:
        request.unit = create_unit(game, request)
    elif request_type == RequestType.KILL:
        kill_unit(game, unit, request.queued)
        remove_dead_units(game)
    elif request_type == RequestType.UPGRADE:
        grant_upgrade(game, request.owner, request.argument)
    elif request_type == RequestType.QUERY_ABILITY:
        request.result = check_ability(
            game, unit, resolve_ability(game, unit, request.argument, game.units[0]), request.queued
        )
    elif request_type == RequestType.TOGGLE_AUTOCAST or request_type == RequestType.UNLOAD_PASSENGER:
        if not unit.slot or not (unit.owner == request.owner or game.cheats.control_enemy):
            request.result = ActionResult.CANNOT_CONTROL
        elif request_type == RequestType.TOGGLE_AUTOCAST:
            request.result = toggle_autocast(unit, request.argument)
        else:
            request.result = request_unload(game, unit, get_unit(game, request.target))
    elif request_type == RequestType.QUERY_PLACEMENT:
        request.result = query_placement(game, request.owner, request.argument, request.x, request.y)
    elif (
        request_type == RequestType.QUERY_PATH
        and is_on_map(game, request.x, request.y)
        and is_on_map(game, request.to_x, request.to_y)
    ):
        request.value = get_path_length(game, request.x, request.y, request.to_x, request.to_y)


def validate_request(match: Match, request: Request) -> RequestFault:
    """Check each field that the engine uses as an index or a position. Any unit handle or action index is safe."""
    game, request_type, argument = match.game, request.request_type, request.argument
    if not 0 <= request_type < REQUEST_TYPE_COUNT:
        return RequestFault.TYPE
    is_command, is_spawn = request_type == RequestType.COMMAND, request_type == RequestType.SPAWN
    needs_melee_game = request_type == RequestType.DECIDE or request_type == RequestType.START
    if game.tick < 1 or (needs_melee_game and not game.is_melee):
        return RequestFault.NOT_STARTED
    if not (0 <= request.owner < NEUTRAL or (request.owner == NEUTRAL and is_spawn)):
        return RequestFault.OWNER
    if (is_command or is_spawn) and not (math.isfinite(request.x) and math.isfinite(request.y)):
        return RequestFault.POSITION
    data_table = game.data_tables[request.owner]
    has_ability = is_command or request_type == RequestType.QUERY_ABILITY or request_type == RequestType.TOGGLE_AUTOCAST
    if has_ability and not 0 <= argument < len(data_table.abilities):
        return RequestFault.ABILITY
    if request_type == RequestType.UPGRADE and not 0 <= argument < len(data_table.research_abilities):
        return RequestFault.UPGRADE
    if (is_spawn or request_type == RequestType.QUERY_PLACEMENT) and not 0 < argument < len(data_table.unit_types):
        return RequestFault.UNIT_TYPE
    if is_spawn and (request.owner == NEUTRAL) != (data_table.unit_types[argument].race == 0):
        return RequestFault.OWNER
    if is_spawn and request.target < 0:
        return RequestFault.RESOURCE_AMOUNT
    has_target = request.target_type == TargetType.POINT or request.target_type == TargetType.UNIT
    if is_command and not has_target and request.target_type != TargetType.NONE:
        return RequestFault.TARGET_TYPE
    return RequestFault.NONE


def process_requests(
    matches: list[Match], observations: list[list[Observation]], requests: list[Request]
) -> tuple[RequestFault, int]:
    """Process `requests` in order. A policy's observation is updated when its game reaches a decision or ends.

    If any request is invalid, none is processed, and the result is the first fault and the index of its request.
    """
    for index in range(len(requests)):
        request = requests[index]
        if not 0 <= request.match < len(matches):
            return RequestFault.MATCH, index
        fault = validate_request(matches[request.match], request) if request.request_type else RequestFault.NONE
        if fault != RequestFault.NONE:
            return fault, index
    for request in requests:
        match, request_type = matches[request.match], request.request_type
        game = match.game
        if request_type == RequestType.COMMAND:
            unit, request.result = get_unit(game, request.unit), ActionResult.CANNOT_CONTROL
            if unit.owner == request.owner or game.cheats.control_enemy:
                target_type, target = request.target_type, request.target
                request.result = issue_command(
                    game, unit, request.argument, target_type, target, request.x, request.y, request.queued
                )
        elif request_type == RequestType.DECIDE:
            act(game, match.slots[request.owner], observations[request.match][request.owner], request.argument)
        elif request_type == RequestType.ADVANCE or request_type == RequestType.START:
            if request_type == RequestType.START:
                start_match(match)
            advance_match(match, request.argument)
            for player_slot in match.slots:
                if player_slot.control == ControlType.POLICY and (game.over or game.loop % DECISION_LOOPS == 0):
                    observe(game, player_slot, observations[request.match][player_slot.owner])
            request.result, request.value = game.players[0].result, game.loop
        elif request_type:
            process_debug_or_query(match, request)
    return RequestFault.NONE, 0


process_requests_compiled = compile_function(process_requests)
