"""Encodes the answers to queries for the abilities that a unit can use now."""

from sc2.ids.ability_id import AbilityId

from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.tables import ABILITY_ROWS
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.commands import check_ability, resolve_ability
from sim.engine.results import ActionResult
from sim.engine.state import Game, Unit, get_type_data, get_unit
from sim.server.ability_ids import CANCEL_CONSTRUCTION, CANCEL_PRODUCTION, GAME_IDS, MORPH_CANCEL_IDS
from sim.server.encoding.fields import AbilitiesField, AbilityField, QueryField
from sim.server.encoding.orders import is_producing
from sim.server.encoding.wire import Writer, begin_message, end_message, write_integer
from sim.server.tags import HANDLE_MASK, LIVE_TAG

EXACT_ABILITY_COUNT = len(ABILITY_ROWS)  # the generic abilities follow
SCAN_MOVE_ID = AbilityId.SCAN_MOVE.value  # the attack-move of unarmed units


def is_offered(game: Game, unit: Unit, index: int, with_cost: bool) -> bool:
    if not get_exact_ability(unit, index) or (ABILITIES[index].id == SCAN_MOVE_ID and unit.target_layers):
        return False
    if index == (CANCEL_CONSTRUCTION if is_producing(unit, unit.order) else CANCEL_PRODUCTION):
        return False  # a unit is offered one cancel
    return (
        check_ability(game, unit, resolve_ability(game, unit, index, game.units[0]), with_cost) == ActionResult.SUCCESS
    )


def get_offered_id(unit: Unit, index: int) -> int:
    if index == CANCEL_CONSTRUCTION:
        return MORPH_CANCEL_IDS[unit.order.ability]
    return GAME_IDS[unit.unit_type, index]


def write_available_abilities(writer: Writer, game: Game, owner: int, tag: int, with_cost: bool) -> None:
    """Write one `ResponseQuery.abilities`. It lists none unless `tag` is that of a unit of `owner`."""
    unit = get_unit(game, tag & HANDLE_MASK if tag & ~HANDLE_MASK == LIVE_TAG else 0)
    start = begin_message(writer, QueryField.ABILITIES)
    write_integer(writer, AbilitiesField.UNIT_TAG, tag)
    if unit.slot and unit.owner == owner:
        write_integer(writer, AbilitiesField.UNIT_TYPE_ID, get_type_data(game, unit).id)
        for index in range(1, EXACT_ABILITY_COUNT):
            if is_offered(game, unit, index, with_cost):
                ability_start = begin_message(writer, AbilitiesField.ABILITIES)
                write_integer(writer, AbilityField.ABILITY_ID, get_offered_id(unit, index))
                write_integer(writer, AbilityField.REQUIRES_POINT, not ABILITIES[index].target_types & TargetType.NONE)
                end_message(writer, ability_start)
    end_message(writer, start)
