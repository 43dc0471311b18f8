"""Macro policies: a network, a scripted policy, uniform random choice, or a user's function."""

from __future__ import annotations

import importlib.util
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bot.network import Network, sample_categorical, select_masked_actions
from broodmind_core.agent.actions import ACTION, ACTION_NAMES, ACTION_SETS
from broodmind_core.agent.features import FEATURE_NAMES
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.names import BUNDLED_PREFIX, find_bundled_name, find_name, suggest_names

BUNDLED_DIRECTORY = Path(__file__).with_name("policies")
RUN_POLICY_FILE = "policy.npz"
DEFAULT_POLICY = "full"
DEFAULT_POLICY_SPEC = BUNDLED_PREFIX + DEFAULT_POLICY  # unambiguous in any working directory


class Policy(ABC):
    def __init__(self, name: str, action_set: str) -> None:
        self.name, self.action_set = name, action_set

    @abstractmethod
    def select_actions(self, observations: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        """Return a legal action for each observation. `uniform_samples` holds a number in [0, 1) for each."""


class ScriptedPolicy(Policy):
    def select_actions(self, observations: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        return observations["expert_action"].astype(int)


class RandomPolicy(Policy):
    def select_actions(self, observations: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        return sample_categorical(observations["action_mask"], uniform_samples)


class NetworkPolicy(Policy):
    """Features and actions bind by name, so a stored network still loads after either list is extended."""

    def __init__(self, name: str, network: Network) -> None:
        if network.task != "macro":
            raise UserError(f"{name} is a controller for the {network.task} minigames, not a macro policy.")
        unknown = set(network.features) - set(FEATURE_NAMES) or set(network.actions) - set(ACTION_NAMES)
        if unknown:
            raise UserError(f"The policy {name} uses {min(unknown)!r}, which this release lacks. Upgrade Broodmind.")
        super().__init__(name, "classic" if set(network.actions) <= set(ACTION_SETS["classic"]) else "full")
        self.network = network
        self.feature_indices = np.array([FEATURE_NAMES.index(feature) for feature in network.features])
        self.action_indices = np.array([ACTION[action] for action in network.actions])

    def compute_scores(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the network's score for each of its actions, and its value, for each observation."""
        return self.network.forward(observations["features"][:, self.feature_indices])

    def select_actions(self, observations: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        action_mask = observations["action_mask"][:, self.action_indices] > 0
        return self.action_indices[
            select_masked_actions(
                self.compute_scores(observations)[0], action_mask, self.network.is_stochastic, uniform_samples
            )
        ]


class FunctionPolicy(Policy):
    """A user's function, which takes a dict of features and returns an action's name or index."""

    def __init__(self, name: str, function: Callable[[dict[str, float]], Any]) -> None:
        super().__init__(name, getattr(function, "actions", "classic"))
        self.function = function
        if self.action_set not in ACTION_SETS:
            raise UserError(f"The `actions` of {name} is {self.action_set!r}. {suggest_names('', ACTION_SETS)}")

    def _call_function(self, features: list[float]) -> int:
        names = ACTION_SETS[self.action_set]
        try:
            result = self.function(dict(zip(FEATURE_NAMES, features, strict=True)))
        except Exception as error:
            raise UserError(f"The policy function {self.name} raised {type(error).__name__}: {error}") from error
        if isinstance(result, int | np.integer) and 0 <= result < len(names):
            return int(result)
        if str(result) in names:  # the common case, and much faster than `find_name`
            return ACTION[str(result)]
        if name := find_name(str(result), names):
            return ACTION[name]
        if str(result) in ACTION_NAMES:
            hint = "Set its `actions` attribute to 'full'."
        else:
            hint = suggest_names(str(result), names)
        raise UserError(f"The policy function {self.name} returned {result!r}, not a {self.action_set} action. {hint}")

    def select_actions(self, observations: np.ndarray, uniform_samples: np.ndarray) -> np.ndarray:
        actions = np.array([self._call_function(features) for features in observations["features"].tolist()], int)
        return np.where(observations["action_mask"][np.arange(len(observations)), actions], actions, ACTION["wait"])


_POLICY_FACTORIES: dict[str, Callable[[], Policy]] = {
    "scripted": lambda: ScriptedPolicy("scripted", "classic"),
    "scripted_full": lambda: ScriptedPolicy("scripted_full", "full"),
    "random": lambda: RandomPolicy("random", "classic"),
    "random_full": lambda: RandomPolicy("random_full", "full"),
}


def _load_function(spec: str) -> Policy:
    """Load `module:function`. The module is a file's path, a file in the working directory, or installed."""
    module_name, _, function_name = spec.rpartition(":")
    path = Path(module_name if module_name.endswith(".py") else module_name.replace(".", "/") + ".py")
    try:
        if path.is_file() and (module_spec := importlib.util.spec_from_file_location(f"_policy_{path.stem}", path)):
            module = sys.modules[module_spec.name] = importlib.util.module_from_spec(module_spec)
            sys.path.append(str(path.parent.resolve()))
            module_spec.loader.exec_module(module)  # type: ignore[union-attr]
        else:
            module = importlib.import_module(module_name)
        return FunctionPolicy(spec, getattr(module, function_name))
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"The policy function {spec} could not be loaded ({type(error).__name__}: {error}).") from error


def list_policy_names() -> list[str]:
    return [*sorted(path.stem for path in BUNDLED_DIRECTORY.glob("*.npz")), *_POLICY_FACTORIES]


def is_policy_path(path: Path) -> bool:
    """Return whether `path` is a file, or a run directory that holds a policy."""
    return path.is_file() or (path / RUN_POLICY_FILE).is_file()


def _find_bundled_policy(spec: str | Path) -> str | None:
    return find_bundled_name(spec, list_policy_names(), "policy", is_policy_path)


def find_policy_file(spec: str | Path) -> Path | None:
    """Return the file that a policy's name, path or run directory refers to, or None if there is no such file."""
    if name := _find_bundled_policy(spec):
        return None if name in _POLICY_FACTORIES else BUNDLED_DIRECTORY / f"{name}.npz"
    path = Path(os.path.expanduser(spec))
    return next((candidate for candidate in (path, path / RUN_POLICY_FILE) if candidate.is_file()), None)


def load_policy(spec: str | Path = DEFAULT_POLICY_SPEC) -> Policy:
    """Load a policy file, a run directory, a bundled policy (`NAME` or `bundled:NAME`), or `module:function`."""
    name = _find_bundled_policy(spec)
    if name and name in _POLICY_FACTORIES:
        return _POLICY_FACTORIES[name]()
    if policy_path := find_policy_file(spec):
        return NetworkPolicy(name or str(spec), Network.load(policy_path))
    if ":" in str(spec) and str(spec).rpartition(":")[2].isidentifier():
        return _load_function(str(spec))
    path = Path(os.path.expanduser(spec))
    if path.is_dir():
        raise UserError(
            f"{spec} is a directory without a {RUN_POLICY_FILE} file. Give a policy file or a run directory."
        )
    if path.exists():
        raise UserError(f"{spec} is a device, a pipe or a socket. Expected a policy file.")
    suggestion = suggest_names(str(spec), list_policy_names())
    raise UserError(f"There is no policy {str(spec)!r}. {suggestion} Or give a policy file's path.")
