"""Encodes one unit, with the fields that the game reveals of it to the client."""

import math

from s2clientprotocol import raw_pb2
from sc2.ids.buff_id import BuffId

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.effects import BUFF_COUNT, BUFFS, EFFECTS
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.utils.primitives import take
from sim.engine.production import INJECT_LOOPS
from sim.engine.state import NEUTRAL, NEVER, Game, Unit, get_type_data, get_unit
from sim.engine.vision import is_detected_by
from sim.server.encoding.fields import PassengerField, RawField, UnitField
from sim.server.encoding.orders import get_ground_height, write_orders, write_point, write_rally
from sim.server.encoding.view import ClientView
from sim.server.encoding.wire import Writer, begin_message, end_message, write_float, write_integer
from sim.server.tags import LIVE_TAG

NEUTRAL_PLAYER = 16
FLYING_HEIGHT = 3.75
STRUCTURE_FACING = 1.5 * math.pi
RICH_MINERAL_LOAD = 7
INJECT_BUFF = BuffId.QUEENSPAWNLARVATIMER.value
CARRY_MINERALS, CARRY_RICH = BuffId.CARRYMINERALFIELDMINERALS.value, BuffId.CARRYHIGHYIELDMINERALFIELDMINERALS.value
CARRY_GAS = [0, *(BuffId[f"CARRYHARVESTABLEVESPENEGEYSERGAS{race}"].value for race in ("", "ZERG", "PROTOSS"))]


def write_identity(
    writer: Writer, game: Game, view: ClientView, unit_type: int, owner: int, x: float, y: float
) -> None:
    """Write the fields that every display type has."""
    type_data = UNIT_TYPES[unit_type]
    alliance = raw_pb2.Neutral if owner == NEUTRAL else raw_pb2.Self if owner == view.owner else raw_pb2.Enemy
    is_flying = type_data.flags & flags.FLYING != 0
    write_integer(writer, UnitField.ALLIANCE, alliance)
    write_integer(writer, UnitField.UNIT_TYPE, type_data.id)
    write_point(writer, UnitField.POS, x, y, get_ground_height(game, x, y) + FLYING_HEIGHT * is_flying)
    write_float(writer, UnitField.RADIUS, type_data.radius)
    write_integer(writer, UnitField.IS_FLYING, is_flying)


def write_owner(writer: Writer, owner: int) -> None:
    write_integer(writer, UnitField.OWNER, NEUTRAL_PLAYER if owner == NEUTRAL else owner + 1)


def write_snapshot(
    writer: Writer,
    game: Game,
    view: ClientView,
    tag: int,
    unit_type: int,
    owner: int,
    x: float,
    y: float,
    build_progress: float,
) -> None:
    start = begin_message(writer, RawField.UNITS)
    write_integer(writer, UnitField.DISPLAY_TYPE, raw_pb2.Snapshot)
    write_integer(writer, UnitField.TAG, tag)
    write_identity(writer, game, view, unit_type, owner, x, y)
    write_owner(writer, owner)
    write_float(writer, UnitField.BUILD_PROGRESS, build_progress)
    end_message(writer, start)


def write_placeholder(writer: Writer, game: Game, view: ClientView, unit_type: int, x: float, y: float) -> None:
    start = begin_message(writer, RawField.UNITS)
    write_integer(writer, UnitField.DISPLAY_TYPE, raw_pb2.Placeholder)
    write_identity(writer, game, view, unit_type, view.owner, x, y)
    write_owner(writer, view.owner)
    end_message(writer, start)


def update_facing(game: Game, view: ClientView, unit: Unit) -> float:
    """The engine has no facing: a unit faces where it moves, or else its target, or else as it last did."""
    target = get_unit(game, unit.target)
    if unit.flags & flags.STRUCTURE and not unit.flags & flags.MOBILE:
        view.facings[unit.slot] = STRUCTURE_FACING
    elif unit.velocity_x or unit.velocity_y:
        view.facings[unit.slot] = math.atan2(unit.velocity_y, unit.velocity_x) % (2 * math.pi)
    elif target.slot:
        view.facings[unit.slot] = math.atan2(target.y - unit.y, target.x - unit.x) % (2 * math.pi)
    return view.facings[unit.slot]


def write_vitals(writer: Writer, game: Game, unit: Unit) -> None:
    type_data = get_type_data(game, unit)
    write_float(writer, UnitField.HEALTH, unit.hp)
    write_float(writer, UnitField.HEALTH_MAX, type_data.hp)
    if type_data.shields:
        write_float(writer, UnitField.SHIELD, unit.shields)
        write_float(writer, UnitField.SHIELD_MAX, type_data.shields)
        write_integer(writer, UnitField.SHIELD_UPGRADE_LEVEL, type_data.shield_level)
    if type_data.energy_max:
        write_float(writer, UnitField.ENERGY, unit.energy)
        write_float(writer, UnitField.ENERGY_MAX, type_data.energy_max)
    write_integer(writer, UnitField.ATTACK_UPGRADE_LEVEL, type_data.attack_level)
    # Despite its name, the field holds the armor that upgrades add.
    write_integer(writer, UnitField.ARMOR_UPGRADE_LEVEL, int(type_data.armor - UNIT_TYPES[unit.unit_type].armor))


def write_duration(writer: Writer, remaining_loops: float, total_loops: float) -> None:
    write_integer(writer, UnitField.BUFF_DURATION_REMAIN, max(math.ceil(remaining_loops), 0))
    write_integer(writer, UnitField.BUFF_DURATION_MAX, math.ceil(total_loops))


def write_buffs(writer: Writer, game: Game, unit: Unit) -> None:
    type_data = get_type_data(game, unit)
    for index in range(1, BUFF_COUNT):
        if unit.buffs[index] > game.loop and BUFFS[index].id:
            write_integer(writer, UnitField.BUFF_IDS, BUFFS[index].id)
    if unit.carried_amount:
        minerals_buff = CARRY_RICH if unit.carried_amount == RICH_MINERAL_LOAD else CARRY_MINERALS
        write_integer(writer, UnitField.BUFF_IDS, CARRY_GAS[type_data.race] if unit.carries_gas else minerals_buff)
    if unit.inject_count:
        write_integer(writer, UnitField.BUFF_IDS, INJECT_BUFF)
        write_duration(writer, unit.inject_timer, INJECT_LOOPS)
    elif type_data.lifetime and unit.expires_at < NEVER:
        write_duration(writer, unit.expires_at - game.loop, type_data.lifetime)
    for effect in take(game.effects, game.effect_count if unit.active_effect else 0):
        if effect.serial == unit.active_effect and EFFECTS[effect.effect_type].unit_type == unit.unit_type:
            write_duration(writer, effect.due_at - game.loop, effect.due_at - effect.started_at)  # a shade or a nova


def write_passenger(writer: Writer, game: Game, passenger: Unit) -> None:
    type_data = get_type_data(game, passenger)
    start = begin_message(writer, UnitField.PASSENGERS)
    write_integer(writer, PassengerField.TAG, LIVE_TAG | passenger.handle)
    write_integer(writer, PassengerField.UNIT_TYPE, type_data.id)
    write_float(writer, PassengerField.HEALTH, passenger.hp)
    write_float(writer, PassengerField.HEALTH_MAX, type_data.hp)
    write_float(writer, PassengerField.SHIELD, passenger.shields)
    write_float(writer, PassengerField.SHIELD_MAX, type_data.shields)
    write_float(writer, PassengerField.ENERGY, passenger.energy)
    write_float(writer, PassengerField.ENERGY_MAX, type_data.energy_max)
    end_message(writer, start)


def is_passenger(game: Game, unit: Unit, transport: Unit) -> bool:
    """All the Nydus structures of a player hold the same passengers."""
    if unit.hp <= 0 or not unit.transport or unit.owner != transport.owner:
        return False
    return (
        unit.transport == transport.handle or get_unit(game, unit.transport).flags & transport.flags & flags.NYDUS != 0
    )


def write_cargo(writer: Writer, game: Game, transport: Unit) -> None:
    space_taken = 0
    for slot in range(game.first_player_slot, game.slots_used):
        if is_passenger(game, game.units[slot], transport):
            write_passenger(writer, game, game.units[slot])
            space_taken += get_type_data(game, game.units[slot]).cargo_size
    write_integer(writer, UnitField.CARGO_SPACE_TAKEN, space_taken)
    write_integer(writer, UnitField.CARGO_SPACE_MAX, get_type_data(game, transport).cargo_space)


def write_private_fields(writer: Writer, game: Game, view: ClientView, unit: Unit) -> None:
    """Write the fields that only the owner is shown."""
    type_data = get_type_data(game, unit)
    write_orders(writer, game, view, unit)
    write_float(writer, UnitField.WEAPON_COOLDOWN, max(unit.weapon_ready_at - game.loop, 0.0))
    if unit.target and type_data.target_layers:
        write_integer(writer, UnitField.ENGAGED_TARGET_TAG, LIVE_TAG | unit.target)
    if type_data.cargo_space:
        write_cargo(writer, game, unit)
    if unit.flags & flags.STRUCTURE:
        is_depleted = unit.flags & flags.GAS_BUILDING != 0 and not unit.resource_amount
        write_integer(writer, UnitField.ASSIGNED_HARVESTERS, max(unit.assigned_harvesters, 0))
        is_harvestable = unit.build_progress == 1 and not is_depleted
        write_integer(writer, UnitField.IDEAL_HARVESTERS, unit.ideal_harvesters if is_harvestable else 0)
        if get_unit(game, unit.add_on).slot:
            write_integer(writer, UnitField.ADD_ON_TAG, LIVE_TAG | unit.add_on)
        write_rally(writer, game, view, unit.rally)
        write_rally(writer, game, view, unit.worker_rally)


def write_visible_fields(writer: Writer, game: Game, view: ClientView, unit: Unit) -> None:
    """Write the fields that any player who can target the unit is shown. Burrowing is not a cloak."""
    type_data, cloak = get_type_data(game, unit), raw_pb2.NotCloaked
    if unit.flags & flags.CLOAKED:
        cloak = raw_pb2.CloakedAllied if unit.owner == view.owner else raw_pb2.CloakedDetected
    write_owner(writer, unit.owner)
    write_integer(writer, UnitField.CLOAK, cloak)
    write_float(writer, UnitField.FACING, update_facing(game, view, unit))
    write_float(writer, UnitField.BUILD_PROGRESS, unit.build_progress)
    write_integer(writer, UnitField.IS_ACTIVE, unit.order.ability_type != AbilityType.IDLE)
    write_integer(writer, UnitField.IS_POWERED, unit.powered and unit.flags & flags.NEEDS_POWER != 0)
    if unit.status & statuses.HALLUCINATED:
        is_known = unit.owner == view.owner or is_detected_by(game, unit, game.players[view.owner])
        write_integer(writer, UnitField.IS_HALLUCINATION, is_known)
    write_vitals(writer, game, unit)
    write_buffs(writer, game, unit)
    if type_data.detection and unit.build_progress == 1:
        write_float(writer, UnitField.DETECT_RANGE, type_data.detection)
    if unit.resource_amount > 0:
        field = UnitField.MINERAL_CONTENTS if unit.flags & flags.MINERAL else UnitField.VESPENE_CONTENTS
        write_integer(writer, field, unit.resource_amount)


def write_unit(writer: Writer, game: Game, view: ClientView, unit: Unit) -> None:
    """Write a unit in the client's vision."""
    is_hidden = unit.owner != view.owner and not unit.targetable
    start = begin_message(writer, RawField.UNITS)
    write_integer(writer, UnitField.DISPLAY_TYPE, raw_pb2.Hidden if is_hidden else raw_pb2.Visible)
    write_integer(writer, UnitField.TAG, LIVE_TAG | unit.handle)
    write_identity(writer, game, view, unit.unit_type, unit.owner, unit.x, unit.y)
    write_integer(writer, UnitField.IS_BURROWED, unit.flags & flags.BURROWED != 0)
    if is_hidden:
        write_integer(writer, UnitField.CLOAK, raw_pb2.Cloaked)
    else:
        write_visible_fields(writer, game, view, unit)
    if unit.owner == view.owner:
        write_private_fields(writer, game, view, unit)
    end_message(writer, start)
