"""Properties that hold when casters in close combat use random abilities on random targets."""

import numpy as np
import pytest

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.abilities import ABILITIES, EXACT_ABILITY
from broodmind_core.gamedata.ability_types import TargetType, is_basic
from broodmind_core.gamedata.effects import BUFF, BUFFS, EFFECT, EFFECTS, ENDLESS, FORCE_FIELD
from broodmind_core.gamedata.tables import ABILITY_ROWS, UNIT_TYPE
from broodmind_core.gamedata.unit_types import INTERCEPTOR, UNIT_TYPES
from sim.engine.grid import BLOCKED
from sim.engine.state import GRID_SIZE, MAX_UNITS
from sim.games import make_requests
from sim.requests import RequestType
from tests.sim.abilities.harness import SpellHarness

pytestmark = pytest.mark.bounds_checked

SPAWNABLE = [
    index for index, data in enumerate(UNIT_TYPES) if data.race and not data.flags & (flags.COCOON | flags.GAS_BUILDING)
]
ABILITIES_BY_TYPE = [np.flatnonzero(row[: len(ABILITY_ROWS)]) for row in EXACT_ABILITY]
ABILITY_WEIGHTS = np.array([0.1 if is_basic(ability.ability_type) else 1.0 for ability in ABILITIES])
TARGET_TYPES = [[kind for kind in TargetType if kind & ability.target_types] for ability in ABILITIES]
HELD_BUFFS = sorted({buff for effect in EFFECTS for buff in (effect.caster_buff, effect.target_buff) if buff})


def get_living_units(harness):
    units = harness.game["units"][: harness.game["slots_used"]]
    return units[units["hp"] > 0]


def give_random_orders(harness, rng, count=60):
    units = get_living_units(harness)
    actors = rng.choice(units, count)
    batch = make_requests(count, request_type=RequestType.COMMAND, owner=actors["owner"], unit=actors["handle"])
    for request, actor in zip(batch, actors, strict=True):
        abilities = ABILITIES_BY_TYPE[actor["unit_type"]]
        ability = abilities[np.argmax(ABILITY_WEIGHTS[abilities] / rng.exponential(size=len(abilities)))]
        distances = np.hypot(units["x"] - actor["x"], units["y"] - actor["y"]) + rng.uniform(0, 25, len(units))
        request["argument"], request["target"] = ability, units["handle"][np.argmin(distances)]
        request["target_type"] = TARGET_TYPES[ability][rng.integers(len(TARGET_TYPES[ability]))]
    batch["x"], batch["y"] = actors["x"] + rng.normal(0, 5, count), actors["y"] + rng.normal(0, 5, count)
    batch["queued"] = rng.random(count) < 0.15
    kinds = [RequestType.COMMAND, RequestType.TOGGLE_AUTOCAST, RequestType.UNLOAD_PASSENGER]
    batch["request_type"] = rng.choice(kinds, count, p=[0.9, 0.05, 0.05])
    harness.games.process_requests(batch)


def check_consistency(harness):
    game, units = harness.game, get_living_units(harness)
    effects = game["effects"][: game["effect_count"]]
    assert game["unit_count"] == len(units)
    assert game["force_field_count"] == np.count_nonzero(effects["effect_type"] == FORCE_FIELD)
    assert (units["energy"] >= 0).all() and (units["ammo"] >= 0).all() and (harness.players["minerals"] >= 0).all()
    assert (
        (units["x"] >= game["left"])
        & (units["x"] <= game["right"])
        & (units["y"] >= game["bottom"])
        & (units["y"] <= game["top"])
    ).all()
    walkers = units[(units["flags"] & flags.SOLID != 0) & (units["transport"] == 0) & ~units["interpolating"]]
    assert not (game["ground"][walkers["y"].astype(int) * GRID_SIZE + walkers["x"].astype(int)] & BLOCKED).any()

    passengers = units[units["transport"] != 0]
    assert np.isin(passengers["transport"], units["handle"]).all() and not (passengers["flags"] & flags.LAYERS).any()
    sizes = game["data_tables"]["unit_types"]["cargo_size"][0, passengers["unit_type"]]
    assert (
        np.bincount(passengers["transport"] % MAX_UNITS, sizes, MAX_UNITS)[units["slot"]] == units["cargo_used"]
    ).all()
    interceptors = units[(units["unit_type"] == INTERCEPTOR) & np.isin(units["linked_unit"], units["handle"])]
    assert (
        np.bincount(interceptors["linked_unit"] % MAX_UNITS, minlength=MAX_UNITS)[units["slot"]]
        == units["launched_ammo"]
    ).all()

    # A buff that an effect holds must not outlive it.
    holders = units[(units["buffs"][:, HELD_BUFFS] > ENDLESS / 2).any(axis=1)]
    assert np.isin(holders["handle"], [*effects["caster"], *effects["target"]]).all()
    assert np.isin(units["active_effect"], [0, *effects["serial"]]).all()
    is_controlled = units["buffs"][:, BUFF["NeuralParasite"]] > game["loop"]
    assert (is_controlled == (units["status"] & statuses.CONTROLLED != 0)).all()


def play_random_casts(seed):
    """Check consistency after each round. Return the effect types and the buffs that occurred."""
    rng, seen_effects, seen_buffs = np.random.default_rng(seed), set(), set()
    harness = SpellHarness(tick=(1, 2, 8)[seed % 3], seed=seed)
    harness.game["creep"], harness.game["cheats"]["no_cooldown"] = 1, True
    harness.players["minerals"] = harness.players["gas"] = 5000
    for round_index in range(100):
        count = 6 if round_index else 120
        x, y = rng.uniform(4, 60, (2, count))
        owners, unit_types = rng.integers(0, 2, count), rng.choice(SPAWNABLE, count)
        harness.games.process_requests(
            make_requests(count, request_type=RequestType.SPAWN, owner=owners, argument=unit_types, x=x, y=y)
        )
        units = harness.game["units"]
        units["energy"][units["flags"] & flags.HAS_ENERGY != 0] = 200
        units["ammo"][units["unit_type"] == UNIT_TYPE["GhostAcademy"]] = 1
        give_random_orders(harness, rng)
        for loops in (1, int(rng.integers(1, 24))):
            harness.run(loops)
            seen_effects.update(harness.game["effects"]["effect_type"].tolist())
            seen_buffs.update(np.flatnonzero(get_living_units(harness)["buffs"].any(axis=0)).tolist())
        check_consistency(harness)
    return seen_effects, seen_buffs


def test_random_casts_keep_the_state_consistent_and_reach_most_spells():
    results = [play_random_casts(seed) for seed in (0, 1, 2, 128)]
    seen_effects, seen_buffs = (set().union(*sets) for sets in zip(*results, strict=True))
    assert len(seen_effects) >= 0.8 * len(EFFECTS), [
        name for name, index in EFFECT.items() if index not in seen_effects
    ]
    assert len(seen_buffs) >= 0.8 * len(BUFFS), [name for name, index in BUFF.items() if index not in seen_buffs]
