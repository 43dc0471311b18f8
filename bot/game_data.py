"""Reconciling our tables with the game that the bot has joined, which may be of another patch."""

from __future__ import annotations

import copy
from typing import Any

from sc2.game_data import GameData
from sc2.ids.ability_id import AbilityId
from sc2.ids.effect_id import EffectId
from sc2.ids.unit_typeid import UnitTypeId
from sc2.ids.upgrade_id import UpgradeId

from bot.sc2_internals import register_ability
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, ABILITY_BY_ID
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.game_data import GAME_DATA, GameDataTable
from broodmind_core.gamedata.tables import ABILITY, ZERG
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from broodmind_core.gamedata.upgrades import UPGRADE_IDS

BANELING_MORPH = ABILITY["MORPHTOBANELING_BANELING"]
BANELING_MORPH_LINKS = ("MorphToBaneling", "MorphZerglingToBaneling")  # newest first
_KNOWN_TYPES, _KNOWN_UPGRADES, _KNOWN_EFFECTS = (
    {member.value for member in ids} for ids in (UnitTypeId, UpgradeId, EffectId)
)


class AbilityIds:
    """Translates between our ability indices and the ids of one game."""

    def __init__(self) -> None:
        self.indices = dict(ABILITY_BY_ID)
        self.ids = [AbilityId(ability.id) for ability in ABILITIES]

    def find_baneling_morph(self, abilities: Any, game_data: GameData) -> None:
        """Its id is 80, 4119, 4121 or 4124 by patch, so it is looked up by name in the `ResponseData`'s `abilities`."""
        for link_name in BANELING_MORPH_LINKS:
            for ability in abilities:
                if ability.link_name == link_name and ability.link_index == 0 and ability.available:
                    self.indices[ability.ability_id] = BANELING_MORPH
                    self.ids[BANELING_MORPH] = register_ability(game_data, ability)
                    return


def read_game_data(data: GameData) -> GameDataTable:
    """Return our tables with this game's costs. The API's cost of a unit includes that of what it is made from."""
    table = copy.deepcopy(GAME_DATA)
    for ability in table.abilities:
        if ability.ability_type == AbilityType.RESEARCH:
            if (upgrade := data.upgrades.get(UPGRADE_IDS[ability.product])) and upgrade.cost.minerals:
                ability.minerals, ability.gas = upgrade.cost.minerals, upgrade.cost.vespene
        elif ability.minerals and (product := data.units.get(UNIT_TYPES[ability.product].id)):
            producer = UNIT_TYPES[ability.producer]
            is_morph = ability.ability_type in (AbilityType.HATCH, AbilityType.MORPH)
            is_consumed = is_morph or (producer.race == ZERG and producer.flags & flags.WORKER)
            source = data.units.get(producer.id) if is_consumed else None
            if source and source.cost == product.cost:  # a transport Overlord's row omits the morph's cost
                continue
            ability.minerals = product.cost.minerals * ability.count - (source.cost.minerals if source else 0)
            ability.gas = product.cost.vespene * ability.count - (source.cost.vespene if source else 0)
    return table


def _filter_in_place(items: Any, is_kept: list[bool]) -> None:
    if not all(is_kept):
        for index in reversed(range(len(is_kept))):
            if not is_kept[index]:
                del items[index]


def drop_unknown_ids(raw: Any, data: GameData) -> None:
    """Remove from an `ObservationRaw` the ids of a later patch, on which python-sc2 would raise."""
    _filter_in_place(raw.units, [unit.unit_type in data.units and unit.unit_type in _KNOWN_TYPES for unit in raw.units])
    for unit in raw.units:
        if unit.alliance == 1 and (orders := unit.orders):
            _filter_in_place(orders, [order.ability_id in data.abilities for order in orders])
    _filter_in_place(raw.player.upgrade_ids, [upgrade in _KNOWN_UPGRADES for upgrade in raw.player.upgrade_ids])
    _filter_in_place(raw.effects, [effect.effect_id in _KNOWN_EFFECTS for effect in raw.effects])
