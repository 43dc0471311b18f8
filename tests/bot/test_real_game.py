"""Frames that the real game sends and the simulator does not."""

import copy
import math

import pytest
from sc2.bot_ai import BotAI
from sc2.ids.ability_id import AbilityId
from sc2.ids.effect_id import EffectId

from bot.controller import shipped_controllers
from bot.spells import Spellcaster
from broodmind_core.agent.interface import MAX_ROWS, SquadId
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata.tables import UNIT_TYPE
from sim.server.game_data import build_game_data
from tests.bot.frames import LADDER_BUILD, FrameGame, read_capture
from tests.broodmind_core.agent.harness import MAIN, Y
from tests.support import SHARED, needs_shared

ATTACK_ID, MOVE_ID = AbilityId.ATTACK.value, 3794
RALLY_X = MAIN[0] + 7


def get_point(command):
    return command.target_world_space_pos.x, command.target_world_space_pos.y


@pytest.mark.parametrize("orders", [[], [{"ability_id": AbilityId.MOVE_MOVE.value}]])
@pytest.mark.parametrize("is_cell_hidden", [True, False])
def test_visible_attacker_on_unseen_high_ground_is_not_targeted(orders, is_cell_hidden):
    game = FrameGame(base_build=LADDER_BUILD)
    roach, marine = game.add("Roach", 100, orders=orders), game.add_enemy("Marine", 104)
    game.bot.policy.name = "attack"
    if is_cell_hidden:
        game.hide_cell(104, Y)
    command = game.step().get(roach.tag)
    if is_cell_hidden:
        assert command.ability_id == ATTACK_ID and get_point(command)[0] > 104 and not command.target_unit_tag
    else:
        assert command.target_unit_tag == marine.tag if orders else command is None


def craft_game_data(morph_id):
    data = copy.deepcopy(build_game_data())
    morph = next(ability for ability in data.abilities if ability.link_name == "MorphToBaneling")
    morph.ability_id = morph_id
    return data


def check_baneling_morph(data, expected_id):
    game = FrameGame(data=data)
    game.frame.observation.player_common.minerals = game.frame.observation.player_common.vespene = 100
    game.add("BanelingNest", 30, 40)
    zergling, game.bot.policy.name = game.add("Zergling", RALLY_X), "baneling"
    assert game.step()[zergling.tag].ability_id == expected_id
    game.raw.units.remove(zergling)
    game.add("BanelingCocoon", RALLY_X, orders=[{"ability_id": expected_id}])
    game.step()
    assert game.get_feature("baneling_pending") == 1


def test_baneling_morph_uses_an_id_that_python_sc2_does_not_know_for_it():
    check_baneling_morph(craft_game_data(4124), 4124)


@needs_shared
@pytest.mark.parametrize(
    ("capture", "expected_id"), [("AcropolisLE", 80), ("Gresvan513AIE", 4119), ("PylonAIE_v4", 4121)]
)
def test_baneling_morph_uses_the_id_of_the_captured_patch(capture, expected_id):
    check_baneling_morph(read_capture(SHARED / "game/captures" / capture, "data"), expected_id)


@pytest.mark.parametrize(
    ("type_name", "fields", "is_cloaked"),
    [
        ("Oracle", {"is_flying": True}, False),
        ("LiberatorAG", {"is_flying": True}, False),
        ("SwarmHostMP", {}, False),
        ("Ghost", {}, False),
        ("Ghost", {"display_type": "Hidden", "cloak": "Cloaked", "health": 0, "health_max": 0}, True),
        ("Ghost", {"cloak": "CloakedDetected"}, True),
    ],
)
def test_only_cloaked_enemies_count_as_cloaked(type_name, fields, is_cloaked):
    game = FrameGame()
    game.add_enemy(type_name, 100, **fields)
    game.step()
    assert game.get_feature("enemy_strength") > 0 and (game.get_feature("enemy_cloaked") > 0) == is_cloaked


def test_changelings_locusts_shades_and_burrowed_swarm_hosts_are_seen():
    game, names = FrameGame(), ["Changeling", "ChangelingZergling", "LocustMP", "LocustMPFlying", "AdeptPhaseShift"]
    for name in names:
        game.add_enemy(name, 100)
    game.add_enemy("SwarmHostBurrowedMP", 100, is_burrowed=True, cloak="CloakedDetected")
    game.step()
    enemies = get_units(game.bot.agent, game.bot.agent.groups.enemies)
    assert [enemy.unit_type for enemy in enemies] == [UNIT_TYPE[name] for name in (*names, "SwarmHostBurrowedMP")]


def test_locusts_at_a_base_are_a_threat():
    game = FrameGame()
    game.add_enemy("LocustMP", MAIN[0] + 8)
    game.step()
    assert game.get_feature("threat") > 0


@pytest.mark.parametrize(
    ("hazard", "radius"),
    [("LIBERATORTARGETMORPHPERSISTENT", 5), ("LURKERMP", 0.5), ("NUKEPERSISTENT", 8), ("DisruptorPhased", 1.5)],
)
def test_hazard_is_dodged(hazard, radius):
    game, center = FrameGame(), (RALLY_X + 0.3, Y)
    roach = game.add("Roach", RALLY_X)
    if hazard in UNIT_TYPE:
        game.add_enemy(hazard, *center)
    else:
        game.raw.effects.add(effect_id=EffectId[hazard].value, alliance="Enemy", pos=[{"x": center[0], "y": Y}])
    command = game.step()[roach.tag]
    assert command.ability_id == MOVE_ID and math.dist(get_point(command), center) > radius + 0.5


def test_automatically_acquired_target_in_the_first_order_causes_no_command():
    game = FrameGame()
    zergling, game.bot.policy.name = game.add("Zergling", 100), "attack"
    goal, game.bot.policy.name = game.step()[zergling.tag].target_world_space_pos, "wait"
    attack_id, depot = AbilityId.ATTACK_ATTACK.value, game.add_enemy("SupplyDepot", 102)
    zergling.orders.add(ability_id=attack_id, target_unit_tag=depot.tag)
    zergling.orders.add(ability_id=attack_id, target_world_space_pos={"x": goal.x, "y": goal.y})
    assert game.step(4) == {}


def test_action_error_between_decisions_excludes_the_position():
    game = FrameGame()
    game.frame.observation.player_common.minerals, game.bot.policy.name = 200, "spawning_pool"
    drone = game.add("Drone", MAIN[0] - 5)
    first = game.step()[drone.tag]
    assert first.ability_id == AbilityId.ZERGBUILD_SPAWNINGPOOL.value and game.step()[drone.tag] == first
    game.frame.action_errors.add(unit_tag=drone.tag, ability_id=first.ability_id, result="CantBuildLocationInvalid")
    game.step(4)
    game.frame.ClearField("action_errors")
    second = game.step()[drone.tag]
    assert second.ability_id == first.ability_id and get_point(second) != get_point(first)


def test_random_enemy_counts_as_zerg_until_its_race_is_seen():
    game = FrameGame(enemy_race="Random")
    game.step()
    assert (game.get_feature("enemy_zerg"), game.get_feature("enemy_protoss")) == (1, 0)
    probe = game.add_enemy("Probe", 100)
    game.step()
    game.raw.units.remove(probe)
    game.step()
    assert (game.get_feature("enemy_zerg"), game.get_feature("enemy_protoss")) == (0, 1)


def test_enemy_death_between_decisions_lowers_the_estimate():
    game = FrameGame()
    first, _ = (game.add_enemy("Marine", 100) for _ in range(2))
    game.step()
    game.raw.event.dead_units.append(first.tag)
    game.raw.units.remove(first)
    game.step(4)
    game.raw.ClearField("event")
    game.step()
    assert game.get_feature("enemy_strength") == 50


def test_full_unit_table_reuses_the_rows_of_absent_units():
    game = FrameGame()
    roach, game.bot.policy.name = game.add("Roach", 60), "attack"
    game.step()
    row, game.bot.policy.name, unit_count = game.bot.adapter.rows[roach.tag], "wait", len(game.raw.units)
    while game.last_tag < MAX_ROWS + 500:
        del game.raw.units[unit_count:]
        for _ in range(300):
            game.add_enemy("Broodling", 170, 90)
        game.step()
    drone = game.add("Drone", MAIN[0] - 5)
    assert game.step()[drone.tag].target_unit_tag == game.raw.units[1].tag  # the mineral field
    assert game.bot.adapter.rows[roach.tag] == row and game.bot.agent.units[row].squad == SquadId.FIELD
    assert sorted(game.bot.adapter.rows.values()) == list(range(1, MAX_ROWS))


def test_spellcaster_casts_in_another_bot():
    class Mine(BotAI):
        async def on_start(self):
            self.spells = Spellcaster(self, shipped_controllers())

        async def on_step(self, iteration):
            self.casters = await self.spells.cast()

    game = FrameGame(Mine())
    ravager, _ = game.add("Ravager", 100), game.add("Drone", 30)
    for index in range(8):
        game.add_enemy("Marauder", 106 + 0.2 * index)
    assert game.step() == {}
    game.client.available_ability_ids = [AbilityId.EFFECT_CORROSIVEBILE.value]
    ((tag, command),) = game.step().items()
    assert [tag] == [ravager.tag] == [unit.tag for unit in game.bot.casters]
    assert command.ability_id == AbilityId.EFFECT_CORROSIVEBILE.value and math.dist(get_point(command), (106.7, Y)) < 2
