"""The action mask, the overrides, and their independence of the scripted policy."""

import numpy as np
import pytest

from broodmind_core.agent.actions import ACTION, ACTION_NAMES
from broodmind_core.agent.features import FEATURE_NAMES
from broodmind_core.agent.zerg.scripted.params import DEFAULT_PARAMS, SEARCH_STEPS, create_params
from broodmind_core.agent.zerg.scripted.policies import select_classic_action
from broodmind_core.gamedata.abilities import INJECT
from broodmind_core.gamedata.tables import PROTOSS, UNIT_TYPE, UPGRADE, ZERG
from tests.broodmind_core.agent.harness import MAIN, AgentHarness, Y


def create_base(*type_names, worker_count=12, **options):
    harness = AgentHarness(**options)
    harness.add_miners(worker_count)
    harness.add_resource("VespeneGeyser", MAIN[0], Y + 7)
    for name in ("Larva", "Larva", "Larva", *type_names):
        harness.add(name)
    return harness


def create_cloak_attack(minerals, *type_names):
    harness = create_base("SpawningPool", *type_names, worker_count=24, minerals=minerals, enemy_race=PROTOSS)
    harness.add_enemy("DarkTemplar", 100, is_targetable=False, is_cloaked=True)
    return harness


def create_worker_rush():
    harness = create_base(minerals=500)
    for _ in range(12):
        harness.add_enemy("SCV", MAIN[0] + 4)
    return harness


def create_flying_remainder(*type_names):
    harness = create_base("SpawningPool", *type_names, minerals=1000, gas=1000)
    harness.add_snapshot("BarracksFlying", 200, 100)
    harness.agent.army.unreachable_until = 1  # the army has stalled once
    return harness


def test_classic_actions_and_features_keep_their_indices():
    actions = "wait drone overlord spawning_pool zerglings attack_main attack_natural defend_natural defend_main queen"
    features = "minerals supply_cap supply_used army_supply workers army_count spawning_pools queens queen_energy"
    assert ACTION_NAMES[:11] == (*actions.split(), "inject") and FEATURE_NAMES[:9] == tuple(features.split())


@pytest.mark.parametrize(
    ("minerals", "supply_used", "type_names", "expected"),
    [
        (49, 12, [], {"wait"}),
        (200, 12, [], {"wait", "drone", "overlord", "spawning_pool"}),
        (200, 14, ["SpawningPool"], {"wait", "overlord"}),
        (200, 12, ["SpawningPool"], {"wait", "drone", "overlord", "zerglings", "queen"}),
    ],
)
def test_legality_follows_minerals_supply_and_tech(minerals, supply_used, type_names, expected):
    harness = create_base(*type_names, action_set="classic", minerals=minerals, supply_used=supply_used, supply_cap=14)
    assert harness.get_legal_actions() == expected


def test_ravagers_need_a_roach_warren():
    assert "ravager" not in create_base("Roach", minerals=500, gas=500).get_legal_actions()
    assert "ravager" in create_base("Roach", "RoachWarren", minerals=500, gas=500).get_legal_actions()


def test_illegal_action_gives_no_command():
    assert create_base(minerals=500).decide("zerglings") == {}


def test_illegal_scripted_choice_becomes_a_wait():
    observation = create_base(action_set="classic").observe()
    assert (select_classic_action(observation), observation.expert_action) == (ACTION["drone"], ACTION["wait"])


def test_army_units_are_bought_in_batches_and_workers_singly():
    assert create_base("SpawningPool", minerals=250).get_purchases("zerglings") == [UNIT_TYPE["Zergling"]] * 2
    assert create_base("SpawningPool", minerals=250).get_purchases("drone") == [UNIT_TYPE["Drone"]]


def test_research_action_selects_the_next_level():
    harness = create_base("EvolutionChamber", "Lair", minerals=500, gas=500)
    harness.grant_upgrade(UPGRADE["ZergMeleeWeaponsLevel1"])
    assert harness.get_purchases("melee_attacks") == [UPGRADE["ZergMeleeWeaponsLevel2"]]
    assert harness.get_features()["melee_attacks_level"] == 1.5


def test_inject_action_uses_the_queen_with_most_energy():
    harness = AgentHarness(action_set="classic")
    _, queen = harness.add("Queen", energy=30), harness.add("Queen", energy=60)
    assert harness.decide("inject") == {queen: (INJECT, harness.townhall)}


def test_seen_cloak_overrides_purchases_until_there_is_a_spore_crawler():
    harness = create_cloak_attack(60)
    assert "drone" in harness.get_legal_actions() and harness.get_purchases("drone") == []
    assert create_cloak_attack(90).get_purchases("drone") == [UNIT_TYPE["SporeCrawler"]]
    assert create_cloak_attack(90, "SporeCrawler").get_purchases("drone") == [UNIT_TYPE["Drone"]]


def test_attack_waits_for_a_pending_overseer():
    harness = create_cloak_attack(0, "SporeCrawler", "Roach")
    overseer = harness.add("Overseer", build_progress=0.5)
    harness.decide("attack")
    assert harness.get_features()["field_strength"] == 0
    overseer.build_progress = 1.0
    harness.decide("attack")
    assert harness.get_features()["field_strength"] > 0


def test_worker_rush_overrides_structures_but_not_units():
    assert create_worker_rush().get_purchases("extractor") == []
    assert create_worker_rush().get_purchases("drone") == [UNIT_TYPE["Drone"]]
    assert create_base(minerals=500).get_purchases("extractor") == [UNIT_TYPE["Extractor"]]


@pytest.mark.parametrize(("tech", "expected"), [([], "Lair"), (["Lair"], "Spire"), (["Lair", "Spire"], "Mutalisk")])
def test_flying_structures_override_the_action_towards_mutalisks(tech, expected):
    assert set(create_flying_remainder(*tech).get_purchases("drone")) == {UNIT_TYPE[expected]}


SCENARIOS = [lambda: create_cloak_attack(400), create_worker_rush, create_flying_remainder]


@pytest.mark.parametrize("create_harness", SCENARIOS)
def test_mask_does_not_depend_on_the_enemy(create_harness):
    harness, peaceful = create_harness(), create_harness()
    peaceful.enemies, peaceful.snapshots = [], []
    assert harness.get_legal_actions() == peaceful.get_legal_actions() >= {"drone", "extractor", "expand"}


@pytest.mark.parametrize("create_harness", [*SCENARIOS, lambda: create_base("SpawningPool", "Roach", minerals=400)])
@pytest.mark.parametrize("action", ["drone", "extractor", "attack"])
def test_scripted_params_do_not_affect_a_learned_policy(create_harness, action):
    results = []
    for shift in (0, 20, -20):
        harness = create_harness()
        harness.params = create_params(DEFAULT_PARAMS[ZERG] + shift * SEARCH_STEPS)
        harness.decide(action)
        commands = [vars(command) for command in harness.agent.commands[: harness.agent.command_count]]
        results.append((harness.observation.features, harness.observation.action_mask, commands))
    assert results[0] == results[1] == results[2]


def test_scripted_params_affect_the_expert_action():
    actions = set()
    for shift in (0, 20):
        harness = create_base(minerals=400, worker_count=14)
        harness.params = create_params(np.array(DEFAULT_PARAMS[ZERG] + shift * SEARCH_STEPS))
        actions.add(ACTION_NAMES[harness.observe().expert_action])
    assert actions == {"spawning_pool", "drone"}
