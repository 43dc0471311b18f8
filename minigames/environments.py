"""Importing this module registers the minigames with Gymnasium."""

import functools

from learning.environments import register_env
from minigames.catalog import find_scenarios
from minigames.simple import SimpleEnvSpec
from minigames.spells import SpellEnvSpec


def _create_spell_env_spec(scenario: str) -> SpellEnvSpec:
    return SpellEnvSpec(find_scenarios(scenario), single_wave=False)


register_env("Broodmind/Scenario-v0", _create_spell_env_spec)
for _name in ("choke", "divide", "combo"):
    register_env(f"Broodmind/{_name.title()}-v0", functools.partial(_create_spell_env_spec, _name))
register_env("Broodmind/Beacon-v0", lambda: SimpleEnvSpec("beacon"))
register_env("Broodmind/FrozenLake-v0", lambda: SimpleEnvSpec("frozen_lake"))
