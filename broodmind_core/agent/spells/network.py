"""Running a spell controller's network inside the agent."""

from collections.abc import Sequence

import numpy as np

from broodmind_core.agent.spells.state import (
    HIDDEN_SIZE,
    SPELL_FEATURE_COUNT,
    SPELL_FEATURE_NAMES,
    SpellNetwork,
    SpellState,
)
from broodmind_core.utils.primitives import compiled_as

INPUT_LIMIT = 6.0  # every network clips its scaled inputs to this


def create_spell_network(feature_names: Sequence[str], layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> SpellNetwork:
    """Bind `layers`, whose inputs are unscaled, to the features by name. A feature that they lack has weight 0."""
    (first_weights, first_biases), (second_weights, second_biases), (output_weights, _) = layers
    bound_weights = np.zeros((SPELL_FEATURE_COUNT, HIDDEN_SIZE), np.float32)
    bound_weights[[SPELL_FEATURE_NAMES.index(name) for name in feature_names]] = first_weights
    return SpellNetwork(
        is_loaded=True,
        first_weights=bound_weights.ravel(),
        first_biases=first_biases,
        second_weights=second_weights.ravel(),
        second_biases=second_biases,
        output_weights=output_weights[:, 0],
    )


def _score_choices_in_loops(state: SpellState, network: SpellNetwork) -> None:
    first, second = state.first_activations, state.second_activations
    for choice in range(state.choices.count):
        for neuron in range(HIDDEN_SIZE):
            first[neuron], second[neuron] = network.first_biases[neuron], network.second_biases[neuron]
        for feature in range(SPELL_FEATURE_COUNT):
            value = state.choices.features[choice * SPELL_FEATURE_COUNT + feature]
            value = np.float32(min(max(value, -INPUT_LIMIT), INPUT_LIMIT))
            if value:
                for neuron in range(HIDDEN_SIZE):
                    first[neuron] += value * network.first_weights[feature * HIDDEN_SIZE + neuron]
        for source in range(HIDDEN_SIZE):
            value = first[source]
            if value > 0:
                for neuron in range(HIDDEN_SIZE):
                    second[neuron] += value * network.second_weights[source * HIDDEN_SIZE + neuron]
        score = 0.0
        for source in range(HIDDEN_SIZE):
            score += max(second[source], 0.0) * network.output_weights[source]
        state.scores[choice] = score


@compiled_as(_score_choices_in_loops)
def score_choices(state: SpellState, network: SpellNetwork) -> None:
    count = state.choices.count
    inputs = np.clip(state.choices.features.reshape(-1, SPELL_FEATURE_COUNT)[:count], -INPUT_LIMIT, INPUT_LIMIT)
    first = np.maximum(inputs @ network.first_weights.reshape(-1, HIDDEN_SIZE) + network.first_biases, 0)
    second = np.maximum(first @ network.second_weights.reshape(-1, HIDDEN_SIZE) + network.second_biases, 0)
    state.scores[:count] = second @ network.output_weights
