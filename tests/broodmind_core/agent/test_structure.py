"""Shared agent code is race-neutral, and the agent's tables can be extended as the documentation says."""

import ast
import json
import shutil
import subprocess
import sys

import pytest

from broodmind_core.gamedata import abilities, unit_types
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE, ZERG
from tests.support import ROOT

AGENT_DIRECTORY = ROOT / "broodmind_core" / "agent"
PROBE = """
import json
import numpy as np
from bot.controller import create_spell_networks
from bot.policy import load_policy
from broodmind_core.agent.spells.state import SPELL_FEATURE_NAMES
from broodmind_core.agent.spells.table import SPELL_NAMES
from broodmind_core.agent.spells.casting import begin_casting, find_next_choices
from broodmind_core.utils.records import pack_records
from tests.broodmind_core.agent.harness import AgentHarness

harness = AgentHarness(minerals=300, gas=40)
harness.add_miners(14)
harness.agent.spells.networks = create_spell_networks()
harness.add("Ravager", 100, ready_spells=1 << SPELL_NAMES.index("bile"))
for index in range(5):
    harness.add_enemy("Marauder", 105 + index / 2)
result = {"features": harness.get_features()}
observations = pack_records([harness.observation])
result["policies"] = [load_policy(name).compute_scores(observations)[0][0].tolist() for name in ("classic", "full")]
harness.decide()
state = harness.agent.spells
result["spell_scores"] = state.scores[: state.choices.count].tolist()
result["spell_features"] = dict(zip(SPELL_FEATURE_NAMES, state.choices.features.tolist()))
if "scan" in SPELL_NAMES:
    harness.add("OrbitalCommand", 102, energy=50, ready_spells=1 << SPELL_NAMES.index("scan"))
    harness.observe()
    begin_casting(harness.agent)
    assert find_next_choices(harness.agent, 1)
    result["offered_spell"] = SPELL_NAMES[state.choices.spell]
print(json.dumps(result))
"""


def list_zerg_names():
    """Return the table names of Zerg unit types and of abilities that only they use, and the constants for them."""
    zerg_types = {index for index, data in enumerate(unit_types.UNIT_TYPES) if data.race == ZERG}
    user_lists = [column.nonzero()[0] for column in abilities.EXACT_ABILITY.T]
    zerg_abilities = {index for index, users in enumerate(user_lists) if len(users) and set(users) <= zerg_types}
    names = set()
    for table, module, indices in ((UNIT_TYPE, unit_types, zerg_types), (ABILITY, abilities, zerg_abilities)):
        names |= {name for name, index in table.items() if index in indices}
        names |= {name for name, value in vars(module).items() if type(value) is int and value in indices}
    return {name for name in names if not name.endswith("_COUNT")}


def test_shared_agent_code_names_no_zerg_unit_type_or_ability():
    zerg_names, found = list_zerg_names(), []
    assert {"Queen", "QUEEN", "INJECT", "EFFECT_INJECTLARVA"} <= zerg_names and "ATTACK" not in zerg_names
    for path in AGENT_DIRECTORY.rglob("*.py"):
        if AGENT_DIRECTORY / "zerg" not in path.parents:
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                name = node.name if isinstance(node, ast.alias) else getattr(node, "value", None)
                if isinstance(name, str) and name in zerg_names:  # an import, or a string literal
                    found.append((path.name, name))
    assert not found


def run_probe(directory):
    process = subprocess.run([sys.executable, "-c", PROBE], cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def insert_before(path, marker, line):
    text = path.read_text(encoding="utf-8")
    assert text.count(marker) == 1
    path.write_text(text.replace(marker, f"{line}\n{marker}"), encoding="utf-8")


def test_new_feature_spell_feature_and_spell_leave_bundled_networks_unchanged(tmp_path):
    for package in ("broodmind_core", "bot", "tests/broodmind_core/agent"):
        shutil.copytree(ROOT / package, tmp_path / package)
    expected, agent = run_probe(tmp_path), tmp_path / "broodmind_core" / "agent"
    insert_before(agent / "data/features.csv", "income,1500", "bank,800,,,Minerals plus gas")
    insert_before(
        agent / "features.py",
        "    features[Feature.GAS] =",
        "    features[Feature.BANK] = player.minerals + player.gas",
    )
    insert_before(agent / "data/spell_features.csv", "foes_beside,", "caster_health,The caster's health fraction")
    insert_before(
        agent / "spells/features.py",
        "        _set_feature(choices, choice, SpellFeature.ENERGY",
        "        _set_feature(choices, choice, SpellFeature.CASTER_HEALTH, caster.health)",
    )
    insert_before(agent / "data/spells.csv", "bile,EFFECT", "scan,SCANNERSWEEP_SCAN,0,3.5,,")
    result = run_probe(tmp_path)
    assert result["features"] == expected["features"] | {"bank": 340}
    assert result["spell_features"] == expected["spell_features"] | {"caster_health": 1, "scan": 0}
    assert result["offered_spell"] == "scan" and result["policies"] == expected["policies"]
    assert len(expected["spell_scores"]) > 1
    assert result["spell_scores"] == pytest.approx(expected["spell_scores"], abs=1e-4)
