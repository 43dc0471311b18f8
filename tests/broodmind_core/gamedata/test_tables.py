"""The unit tables against reference data from the real game."""

import lzma

import pytest
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import UNIT_TYPES
from sim.server.game_data import build_game_data
from tests.support import SHARED, needs_shared, read_shared_rows

pytestmark = needs_shared
# The API lists supply or a cosmetic weapon for these. The tables omit both, so that they do not count as an army.
NON_COMBAT_TYPES = {
    "DisruptorPhased",
    "AdeptPhaseShift",
    *(name for name in UNIT_TYPE if name.startswith("Changeling")),
}
UNUSED_ATTRIBUTES = {9, 10, 11}  # Hover, Heroic and Summoned, which the engine's tables may omit


@pytest.fixture(scope="module")
def captured():
    return api.ResponseData.FromString(lzma.decompress((SHARED / "game/data_5.0.14_derived.pb.xz").read_bytes()))


def test_every_type_in_the_reference_table_has_its_statistics():
    columns = {"hp": "hp", "shields": "shields", "armor": "armor", "sight": "sight", "supply": "supply"}
    columns |= {"id": "type_id", "minerals": "api_minerals", "gas": "api_gas", "energy_max": "energy_max"}
    for row in read_shared_rows("game/unit_stats.csv"):
        data = UNIT_TYPES[UNIT_TYPE[row["unit"]]]
        for field, column in columns.items():
            assert getattr(data, field) == pytest.approx(float(row[column] or 0)), (row["unit"], field)
        assert data.speed * 16 == pytest.approx(float(row["speed"] or 0)), row["unit"]
        for layer in ("ground", "air"):
            if row[f"{layer}_damage"]:
                weapon = getattr(data, f"{layer}_weapon")
                actual = weapon.damage, weapon.attacks, weapon.range, weapon.period / 16
                expected = [float(row[f"{layer}_{column}"]) for column in ("damage", "attacks", "range", "period")]
                assert actual == pytest.approx(expected), (row["unit"], layer)


def test_served_unit_data_is_the_real_games(captured):
    real = {unit.unit_id: unit for unit in captured.units}
    fields = "name mineral_cost vespene_cost food_required food_provided armor sight_range movement_speed build_time"
    for unit in build_game_data().units:
        if unit.race and unit.name not in NON_COMBAT_TYPES:
            for field in fields.split():
                assert getattr(unit, field) == pytest.approx(getattr(real[unit.unit_id], field), abs=1e-3), unit.name
            attributes = set(real[unit.unit_id].attributes)
            assert attributes - UNUSED_ATTRIBUTES <= set(unit.attributes) <= attributes, unit.name
            damages = [sorted((w.damage, w.attacks) for w in source.weapons) for source in (unit, real[unit.unit_id])]
            assert damages[0] == damages[1], unit.name


def test_served_upgrades_and_abilities_are_the_real_games(captured):
    upgrades, abilities = {u.upgrade_id: u for u in captured.upgrades}, {a.ability_id: a for a in captured.abilities}
    for upgrade in build_game_data().upgrades:
        real = upgrades[upgrade.upgrade_id]
        assert (upgrade.name, upgrade.mineral_cost, upgrade.vespene_cost) == (
            real.name,
            real.mineral_cost,
            real.vespene_cost,
        )
    for ability in build_game_data().abilities:
        if ability.link_name and abilities[ability.ability_id].remaps_to_ability_id:
            assert ability.remaps_to_ability_id == abilities[ability.ability_id].remaps_to_ability_id, (
                ability.friendly_name
            )


def test_tables_cover_what_the_built_in_ai_produces(captured):
    costs = {unit.name: unit.mineral_cost + unit.vespene_cost for unit in captured.units if unit.food_required}
    total_value = covered_value = 0
    for row in read_shared_rows("replays/ai_production.csv"):
        unit_type = UNIT_TYPE.get(row["type"], 0)
        if int(row["t_s"]) <= 720 and row["type"] in costs and not UNIT_TYPES[unit_type].flags & flags.WORKER:
            value = costs[row["type"]] * int(row["count"])
            total_value += value
            covered_value += value if ABILITIES[CREATION_ABILITY[unit_type]].id else 0
    assert covered_value > 0.99 * total_value
