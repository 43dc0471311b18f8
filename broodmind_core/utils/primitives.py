"""Operations with one implementation for CPython and another for compiled code.

Code that uses them is written once. In CPython, `outer_range` and `inner_range` run their loop body a single time, on
index arrays that broadcast against each other, so a loop over pairs costs a few NumPy calls. Compiled, they are plain
loops. The body must not branch on values that depend on the index, and it reduces over the inner index with
`inner_sum` or `inner_count`.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from broodmind_core.utils.records import Record


def compiled_as[Function: Callable[..., Any]](replacement: Callable[..., Any]) -> Callable[[Function], Function]:
    """Make the compiler call `replacement` in place of the decorated function."""

    def decorate(function: Any) -> Any:
        function.compiled_form = replacement
        return function

    return decorate


def clear(record: Record) -> None:
    """Set every field of `record` to zero."""
    Record.__init__(record)


def take[Item](items: list[Item], count: int) -> Iterable[Item]:
    """Iterate over the first `count` of `items`."""
    return items[:count]


def gather[Item](items: list[Item], indices: list[int], count: int) -> Sequence[Item]:
    """Iterate over `items` at the first `count` of `indices`."""
    return [items[index] for index in indices[:count]]


@compiled_as(range)
def outer_range(count: int) -> Iterable[Any]:
    return (np.arange(count)[:, None],)


@compiled_as(range)
def inner_range(count: int) -> Iterable[Any]:
    return (np.arange(count),)


@compiled_as(np.float64)
def inner_sum(terms: Any) -> Any:
    return np.sum(terms, axis=-1, keepdims=True)


@compiled_as(np.int64)
def inner_count(conditions: Any) -> Any:
    return np.count_nonzero(conditions, axis=-1, keepdims=True)


def _clip_scalar(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@compiled_as(_clip_scalar)
def clip_to_unit(value: Any) -> Any:
    """Clip `value` to [0, 1]."""
    return np.minimum(np.maximum(value, 0.0), 1.0)


def prioritize(behaviors: Sequence[Callable[[Any, Any], bool]]) -> Callable[[Any, Any], bool]:
    """Combine `behaviors` into one function that calls each in turn, until one returns True."""

    def chain(preferred: Any, fallback: Any) -> Any:
        def run_either(context: Any, subject: Any) -> bool:
            return preferred(context, subject) or fallback(context, subject)

        run_either.__annotations__ = preferred.__annotations__  # the compiler takes its types from these
        return run_either

    @compiled_as(functools.reduce(chain, behaviors))
    def run_behaviors(context: Any, subject: Any) -> bool:
        for behavior in behaviors:  # noqa: SIM110, since `any` and a generator take twice as long
            if behavior(context, subject):
                return True
        return False

    return run_behaviors
