"""Spell controllers: each selects one of a caster's choices, where choice 0 is to wait."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from bot.network import Network, compute_masked_softmax
from broodmind_core.agent.spells.casting import WAIT_BIAS
from broodmind_core.agent.spells.network import create_spell_network
from broodmind_core.agent.spells.state import SPELL_FEATURE_NAMES, SpellNetwork
from broodmind_core.agent.spells.table import SPELL_NAMES, SPELL_ROWS
from broodmind_core.utils.errors import UserError

BUNDLED_DIRECTORY = Path(__file__).with_name("policies") / "spells"


class Controller(ABC):
    @abstractmethod
    def select_choices(self, features: np.ndarray, action_mask: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        """`features` is indexed [decision, choice, feature]."""


class NetworkController(Controller):
    """A small network scores each choice. Whether to cast is sampled; the point is always the best one."""

    def __init__(self, network: Network, name: str = "The file") -> None:
        if network.task != "spells":
            raise UserError(f"{name} is not a spell controller: it was trained for the task {network.task!r}.")
        if unknown := set(network.features) - set(SPELL_FEATURE_NAMES):
            raise UserError(f"{name} uses {min(unknown)!r}, which this release lacks. Upgrade Broodmind.")
        self.network = network
        self.feature_indices = [SPELL_FEATURE_NAMES.index(feature) for feature in network.features]

    def compute_probabilities(self, features: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        scores = np.zeros(action_mask.shape)
        scores[action_mask] = self.network.forward(features[action_mask][:, self.feature_indices])[0][:, 0]
        scores[:, 0] += WAIT_BIAS
        return compute_masked_softmax(scores, action_mask)

    def select_choices(self, features: np.ndarray, action_mask: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        probabilities = self.compute_probabilities(features, action_mask)
        is_casting, probabilities[:, 0] = uniform_samples >= probabilities[:, 0], 0
        return probabilities.argmax(axis=1) * is_casting


@functools.cache
def shipped_controllers() -> dict[str, NetworkController]:
    """Return the bundled controllers, by the name of the spell."""
    paths = {row["name"]: BUNDLED_DIRECTORY / f"{row['controller']}.npz" for row in SPELL_ROWS if row["controller"]}
    return {spell: NetworkController(Network.load(path)) for spell, path in paths.items()}


@functools.cache
def create_spell_networks() -> list[SpellNetwork]:
    """Return the bundled controllers in the form in which the agent runs them, in the order of `SPELL_NAMES`."""
    networks = {spell: controller.network for spell, controller in shipped_controllers().items()}
    return [
        create_spell_network(networks[spell].features, networks[spell].layers) if spell in networks else SpellNetwork()
        for spell in SPELL_NAMES
    ]
