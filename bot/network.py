"""The policy file: a small network with named inputs and outputs, stored without pickle."""

from __future__ import annotations

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from broodmind_core.agent.spells.network import INPUT_LIMIT
from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError

FORMAT_VERSION = 1
Q_VALUE_LOGIT_SCALE = 40.0
MAX_UNCOMPRESSED_BYTES = 512 * 2**20
MAX_ARRAY_ELEMENTS = MAX_UNCOMPRESSED_BYTES // 4  # per policy file; as many as fit in float32
MAX_NAME_COUNT = 2**16  # features, or actions


def read_arrays(path: Path, description: str) -> dict[str, np.ndarray]:
    """Return the arrays of an `.npz` file. `description` names the expected content in error messages."""
    files.require_regular_file(path, description)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
                limit = MAX_UNCOMPRESSED_BYTES // 2**20
                raise UserError(f"{path} unpacks to more than {limit} MB, which is too large for {description}.")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(arrays[name]) for name in arrays.files}
    except UserError:
        raise
    except Exception as error:  # zipfile, its decompressors and numpy's header parser share no exception class
        raise UserError(f"{path} is not {description}, or is damaged ({error}).") from None


def _read_names(arrays: dict[str, np.ndarray], key: str) -> tuple[str, ...]:
    names = arrays[key]
    if names.dtype.kind != "U" or names.ndim != 1 or not 0 < names.size <= MAX_NAME_COUNT:
        raise ValueError(f"{key} must be a list of 1 to {MAX_NAME_COUNT} strings")
    if len(set(names.tolist())) < names.size:
        raise ValueError(f"{key} contains a name twice")
    return tuple(names.tolist())


def _read_numbers(arrays: dict[str, np.ndarray], key: str) -> np.ndarray:
    numbers = arrays[key]
    if numbers.dtype.kind not in "biuf" or not numbers.size:
        raise ValueError(f"{key} must hold real numbers")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{key} contains NaN or infinity")
    return numbers


def normalize_features(features: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return np.clip(features / scales, -INPUT_LIMIT, INPUT_LIMIT)


@dataclass
class Network:
    """A multilayer perceptron with ReLU activations. Its outputs are a score for each action, then the value."""

    task: str  # "macro", or a minigame's controller type
    features: tuple[str, ...]
    actions: tuple[str, ...]
    scales: np.ndarray
    layers: list[tuple[np.ndarray, np.ndarray]]  # weights as (inputs, outputs), and biases
    is_stochastic: bool  # the scores are logits to sample from; otherwise the argmax is taken
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # In double precision, a game's actions do not depend on the batch size.
        self._layers = [(weights.astype(np.float64), biases.astype(np.float64)) for weights, biases in self.layers]

    def forward(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        activations = normalize_features(features, self.scales)
        for weights, biases in self._layers[:-1]:
            activations = np.maximum(activations @ weights + biases, 0)
        activations = activations @ self._layers[-1][0] + self._layers[-1][1]
        return activations[:, :-1], activations[:, -1]

    def expand_to(self, features: tuple[str, ...], scales: np.ndarray, actions: tuple[str, ...]) -> Network:
        """Return this network with more features and actions.

        New features get zero weights. New actions get the mean score of the existing ones, so they are seldom chosen.
        """
        layers, rows = list(self.layers), [features.index(name) for name in self.features]
        input_weights = np.zeros((len(features), layers[0][0].shape[1]), np.float32)
        input_weights[rows] = layers[0][0] * (scales[rows] / self.scales)[:, None]
        layers[0] = input_weights, layers[0][1]
        (weights, biases), columns = layers[-1], [*map(actions.index, self.actions), len(actions)]
        output_weights, output_biases = (
            np.repeat(array[..., :-1].mean(-1, keepdims=True), len(actions) + 1, -1) for array in layers[-1]
        )
        output_weights[:, columns], output_biases[columns] = weights, biases
        layers[-1] = output_weights, output_biases
        return Network(self.task, features, actions, scales, layers, self.is_stochastic)

    def to_stochastic(self) -> Network:
        """Return a stochastic network. Q-values differ little, so they are scaled up to make sampling nearly greedy."""
        if self.is_stochastic:
            return self
        weights, biases = self.layers[-1]
        factors = np.array([Q_VALUE_LOGIT_SCALE] * len(self.actions) + [1], np.float32)
        layers = [*self.layers[:-1], (weights * factors, biases * factors)]
        return Network(self.task, self.features, self.actions, self.scales, layers, True, self.training)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for index, (weights, biases) in enumerate(self.layers):
            arrays[f"weights_{index}"] = weights.astype(np.float32)
            arrays[f"biases_{index}"] = biases.astype(np.float32)
        with files.open_atomic(path) as file:
            np.savez_compressed(
                file,
                format_version=FORMAT_VERSION,
                task=self.task,
                feature_names=list(self.features),
                action_names=list(self.actions),
                feature_scales=self.scales.astype(np.float32),
                samples=self.is_stochastic,
                training=json.dumps(self.training),
                **arrays,
            )

    @classmethod
    def load(cls, path: Path) -> Network:
        arrays = read_arrays(path, "a policy file")
        try:
            if (version := int(arrays["format_version"])) > FORMAT_VERSION:
                raise UserError(f"{path} has format {version}, from a later Broodmind. Upgrade to open it.")
            return cls._from_arrays(arrays)
        except UserError:
            raise
        except KeyError as missing_key:
            raise UserError(f"{path} is not a policy file: it has no {missing_key}.") from None
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise UserError(f"{path} is a damaged policy file ({error}).") from None

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray]) -> Network:
        if sum(array.size for array in arrays.values()) > MAX_ARRAY_ELEMENTS:
            raise ValueError(f"its arrays have more than {MAX_ARRAY_ELEMENTS} elements")
        layer_count = max(1, sum(name.startswith("weights_") for name in arrays))
        network = cls(
            str(arrays["task"]),
            _read_names(arrays, "feature_names"),
            _read_names(arrays, "action_names"),
            _read_numbers(arrays, "feature_scales"),
            [
                (_read_numbers(arrays, f"weights_{index}"), _read_numbers(arrays, f"biases_{index}"))
                for index in range(layer_count)
            ],
            bool(_read_numbers(arrays, "samples")),
            json.loads(str(arrays["training"])),
        )
        if not isinstance(network.training, dict):
            raise ValueError("training must be a JSON object")
        if network.task != "atari":  # Atari-net's layers are not sequential
            network._validate_layers()
        return network

    def _validate_layers(self) -> None:
        width = len(self.features)
        if self.scales.shape != (width,) or not self.scales.all():
            raise ValueError(f"feature_scales must hold {width} non-zero numbers, one for each feature")
        for index, (weights, biases) in enumerate(self.layers):
            if biases.ndim != 1 or weights.shape != (width, biases.size):
                raise ValueError(
                    f"weights_{index} has shape {weights.shape} and biases_{index} has shape {biases.shape}, "
                    f"for {width} inputs"
                )
            width = biases.size
        if width != len(self.actions) + 1:
            raise ValueError(f"the last layer has {width} outputs, for {len(self.actions)} actions and the value")
        with np.errstate(all="ignore"):
            bound = np.full(len(self.features), INPUT_LIMIT)  # of the activations' magnitude, for any input
            for weights, biases in self._layers:
                bound = bound @ np.abs(weights) + np.abs(biases)
        if not np.isfinite(bound).all():
            raise ValueError("the weights are large enough to overflow")


def get_uniform_samples(seeds: Any, steps: Any) -> np.ndarray:
    """Return a number in [0, 1) for each pair of a game's seed and a step. It is a stateless SplitMix64 hash."""
    bits = np.array(seeds, np.uint64, ndmin=1) * 0x9E3779B97F4A7C15 + np.array(steps, np.uint64) * 0xD1B54A32D192ED03
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits ^ (bits >> 31)) >> 11) / 2.0**53


def compute_masked_softmax(scores: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
    masked_scores = np.where(action_mask, scores, -np.inf)
    weights = np.exp(masked_scores - masked_scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def sample_categorical(weights: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
    """Return a column index for each row of `weights`, with probability proportional to its weight."""
    cumulative = weights.cumsum(axis=1)
    return (cumulative > uniform_samples[:, None] * cumulative[:, -1:]).argmax(axis=1)


def select_masked_actions(
    scores: np.ndarray, action_mask: np.ndarray, is_stochastic: bool, uniform_samples: np.ndarray
) -> np.ndarray:
    """Return a legal action for each row: a sample from the softmax of `scores`, or else their argmax."""
    if is_stochastic:
        return sample_categorical(compute_masked_softmax(scores, action_mask), uniform_samples)
    return np.where(action_mask, scores, -np.inf).argmax(axis=1)
