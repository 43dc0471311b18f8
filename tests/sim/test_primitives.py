"""Each primitive gives the same result compiled and uncompiled."""

import functools
import itertools
from typing import Annotated

import numpy as np
import pytest

from broodmind_core.agent.spells.network import create_spell_network, score_choices
from broodmind_core.agent.spells.state import HIDDEN_SIZE, SPELL_FEATURE_COUNT, SPELL_FEATURE_NAMES, SpellState
from broodmind_core.utils.primitives import (
    clear,
    clip_to_unit,
    compiled_as,
    gather,
    inner_count,
    inner_range,
    inner_sum,
    outer_range,
    prioritize,
    take,
)
from broodmind_core.utils.records import Record, i16, pack_records
from sim.engine.compiler import compile_function

VALUES = [-1.5, 0.25, 0.75, 4.0]


class Item(Record):
    value: float
    counts: Annotated[list[i16], 2]


class Workspace(Record):
    count: int
    items: Annotated[list[Item], 4]
    indices: Annotated[list[i16], 4]
    values: Annotated[np.ndarray, float, 4]
    taken: int
    gathered: int
    sums: Annotated[np.ndarray, float, 4]
    smaller_counts: Annotated[np.ndarray, int, 4]
    handlers: Annotated[list[i16], 4]
    doubled: int
    is_compiled: bool
    cleared: Item


def handle_negative(workspace: Workspace, index: int) -> bool:
    workspace.handlers[index] += 1
    return workspace.values[index] < 0


def handle_fraction(workspace: Workspace, index: int) -> bool:
    workspace.handlers[index] += 10
    return workspace.values[index] < 1


def handle_remainder(workspace: Workspace, index: int) -> bool:
    workspace.handlers[index] += 100
    return True


handle_value = prioritize([handle_negative, handle_fraction, handle_remainder])


def double_by_adding(value: int) -> tuple[int, bool]:
    return value + value, True


@compiled_as(double_by_adding)
def double(value: int) -> tuple[int, bool]:
    return 2 * value, False


def run_primitives(workspaces: list[Workspace]) -> None:
    workspace = workspaces[0]
    for item in take(workspace.items, workspace.count):
        workspace.taken = 10 * workspace.taken + int(item.value)
    for item in gather(workspace.items, workspace.indices, workspace.count):
        workspace.gathered = 10 * workspace.gathered + int(item.value)
    for outer in outer_range(workspace.count):
        total, smaller_count = 0.0, 0
        for inner in inner_range(workspace.count):
            total += inner_sum(clip_to_unit(workspace.values[outer] - workspace.values[inner]))
            smaller_count += inner_count(workspace.values[inner] < workspace.values[outer])
        workspace.sums[outer], workspace.smaller_counts[outer] = total, smaller_count
    for index in range(workspace.count):
        handle_value(workspace, index)
    workspace.doubled, workspace.is_compiled = double(workspace.count)
    clear(workspace.cleared)


def score_first_network(states: list[SpellState]) -> None:
    score_choices(states[0], states[0].networks[0])


@pytest.fixture(scope="module")
def compile_uncached(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("BROODMIND_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield functools.cache(compile_function)


def run_both(compile_uncached, function, record):
    """Return the packed `record` after `function` has run on it uncompiled, and after it has run compiled."""
    packed = pack_records([record])
    function([record])
    compile_uncached(function)(packed)
    return pack_records([record])[0], packed[0]


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (0, {"taken": 0, "gathered": 0, "sums": [0] * 4, "smaller_counts": [0] * 4, "handlers": [0] * 4}),
        (3, {"taken": 123, "gathered": 414, "sums": [0, 1, 1.5, 0], "smaller_counts": [0, 1, 2, 0]}),
        (4, {"taken": 1234, "gathered": 4142, "sums": [0, 1, 1.5, 3], "handlers": [1, 11, 11, 111], "doubled": 8}),
    ],
)
def test_primitives_match(compile_uncached, count, expected):
    workspace = Workspace(
        count=count,
        items=[Item(value=value) for value in (1, 2, 3, 4)],
        indices=[3, 0, 3, 1],
        values=np.array(VALUES),
        cleared=Item(value=5, counts=[6, 7]),
    )
    uncompiled, compiled = run_both(compile_uncached, run_primitives, workspace)
    assert (uncompiled["is_compiled"], compiled["is_compiled"]) == (False, True)
    for name in Workspace.hints.keys() - {"is_compiled"}:
        assert np.array_equal(uncompiled[name], compiled[name]), name
    assert {name: compiled[name].tolist() for name in expected} == expected
    assert compiled["cleared"] == pack_records([Item()])[0]


def test_score_choices_matches(compile_uncached):
    random, state, sizes = np.random.default_rng(0), SpellState(), [SPELL_FEATURE_COUNT, HIDDEN_SIZE, HIDDEN_SIZE, 1]
    layers = [
        (random.normal(0, 0.3, shape).astype(np.float32), random.normal(0, 0.3, shape[1]).astype(np.float32))
        for shape in itertools.pairwise(sizes)
    ]
    state.networks[0], state.choices.count = create_spell_network(SPELL_FEATURE_NAMES, layers), 20
    state.choices.features[::2] = random.normal(0, 5, state.choices.features[::2].shape)  # some exceed the input limit
    uncompiled, compiled = run_both(compile_uncached, score_first_network, state)
    assert np.count_nonzero(compiled["scores"]) == 20
    np.testing.assert_allclose(compiled["scores"], uncompiled["scores"], atol=1e-4)
