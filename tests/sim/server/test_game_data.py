import lzma

import pytest
from s2clientprotocol import error_pb2
from s2clientprotocol import sc2api_pb2 as api
from sc2.dicts.unit_research_abilities import RESEARCH_INFO
from sc2.dicts.unit_train_build_abilities import TRAIN_INFO
from sc2.game_data import Cost, GameData
from sc2.ids.ability_id import AbilityId
from sc2.ids.unit_typeid import UnitTypeId

from broodmind_core.gamedata.abilities import ABILITIES, RESEARCH_ABILITY
from broodmind_core.gamedata.upgrades import UPGRADE_IDS
from sim.server.game_data import build_game_data
from tests.sim.server.support import SandboxClient
from tests.support import SHARED, needs_shared


def test_python_sc2_finds_everything_in_its_training_and_research_tables():
    data = GameData(api.ResponseData.FromString(build_game_data().SerializeToString()))
    assert {product.value for products in TRAIN_INFO.values() for product in products} <= set(data.units)
    assert all(data.upgrades[upgrade.value].cost for upgrades in RESEARCH_INFO.values() for upgrade in upgrades)
    assert set(data.abilities) == {ability.value for ability in AbilityId if ability.value}
    assert data.units[UnitTypeId.NYDUSCANAL.value].cost == Cost(75, 75)


def test_the_index_of_every_entry_is_its_id():
    for _, table in build_game_data().ListFields():
        assert [entry.ListFields()[0][1] for entry in table] == list(range(len(table)))


def test_served_upgrade_costs_are_those_that_the_engine_charges():
    for upgrade_id, index in list(zip(UPGRADE_IDS, RESEARCH_ABILITY, strict=True))[1:]:
        served, ability = build_game_data().upgrades[upgrade_id], ABILITIES[index]
        assert (served.mineral_cost, served.vespene_cost) == (ability.minerals, ability.gas), served.name
        assert served.research_time == pytest.approx(ability.loops, abs=1), served.name


@needs_shared
@pytest.mark.parametrize(
    ("table", "key_field", "fields"),
    [
        ("units", "name", "name available race mineral_cost vespene_cost ability_id build_time tech_requirement"),
        ("abilities", "button_name", "link_name link_index button_name friendly_name remaps_to_ability_id target"),
        ("upgrades", "name", "name mineral_cost vespene_cost research_time ability_id"),
        ("buffs", "name", "name"),
        ("effects", "name", "name"),
    ],
)
def test_every_named_entry_of_the_real_game_is_served(table, key_field, fields):
    real = api.ResponseData.FromString(lzma.decompress((SHARED / "game/data_5.0.14_derived.pb.xz").read_bytes()))
    served = getattr(build_game_data(), table)
    for index, entry in enumerate(getattr(real, table)):
        if getattr(entry, key_field):
            expected = [getattr(entry, field) for field in fields.split()]
            assert [getattr(served[index], field) for field in fields.split()] == pytest.approx(expected, abs=0.01)


def test_what_is_listed_but_not_modelled_is_refused():
    client = SandboxClient()
    assert client.order(client.spawn("MARINE", 40, 40), "EFFECT_SPRAY_TERRAN", (41, 41)) == error_pb2.NotSupported
    assert "does not model" in client.create(UnitTypeId.WARHOUND.value, 40, 40).error[0]
