"""One player's copy of the tables. Upgrades modify it, and the real game may have other costs."""

from typing import Annotated

from broodmind_core.gamedata.abilities import ABILITIES, ABILITY_COUNT, CREATION_ABILITY, RESEARCH_ABILITY, AbilityData
from broodmind_core.gamedata.tables import UNIT_TYPE_COUNT, UPGRADE_COUNT
from broodmind_core.gamedata.unit_types import UNIT_TYPES, UnitTypeData
from broodmind_core.gamedata.upgrades import UPGRADE_MODIFIERS, Stat, apply_modifier
from broodmind_core.utils.records import Record, i16


class GameDataTable(Record):
    unit_types: Annotated[list[UnitTypeData], UNIT_TYPE_COUNT]
    abilities: Annotated[list[AbilityData], ABILITY_COUNT]
    creation_abilities: Annotated[list[i16], UNIT_TYPE_COUNT]
    research_abilities: Annotated[list[i16], UPGRADE_COUNT]


GAME_DATA = GameDataTable(
    unit_types=UNIT_TYPES,
    abilities=ABILITIES,
    creation_abilities=CREATION_ABILITY.tolist(),
    research_abilities=RESEARCH_ABILITY.tolist(),
)


def apply_upgrade(game_data: GameDataTable, upgrade: int) -> None:
    for modifier in UPGRADE_MODIFIERS:
        if modifier.upgrade != upgrade:
            continue
        if modifier.stat == Stat.ABILITY_LOOPS:
            game_data.abilities[modifier.subject].loops += modifier.amount
        elif modifier.stat == Stat.ABILITY_RANGE:
            game_data.abilities[modifier.subject].range += modifier.amount
        else:
            apply_modifier(game_data.unit_types[modifier.subject], modifier)
