import pytest

from tests.sim.abilities.harness import SpellHarness


@pytest.fixture
def harness():
    return SpellHarness()
