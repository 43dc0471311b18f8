"""Mutation test of the agent: disable each behavior in turn, and list those that no agent test detects.

    python benchmarks/disable_behaviors.py

A behavior is a function of a `*_BEHAVIORS` list, or an agent function that one of `DISPATCHERS` calls.
The exit status is 1 if any is undetected.
"""

import contextlib
import importlib
import inspect
import io
import pkgutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import broodmind_core.agent
from broodmind_core.agent import executor
from broodmind_core.agent.army.orders import update_squad_goals
from broodmind_core.agent.production import produce
from broodmind_core.agent.zerg.automation import run_zerg_automation
from broodmind_core.agent.zerg.overrides import override_action

DISPATCHERS = (
    executor.run_automation,
    executor.run_micro,
    executor.execute_action,
    run_zerg_automation,
    override_action,
    update_squad_goals,
    produce,
)
TESTS = ROOT / "tests" / "broodmind_core" / "agent"
PYTEST_ARGUMENTS = [str(TESTS), "-x", "--noconftest", "--tb=no", f"--ignore={TESTS / 'test_structure.py'}"]


def find_behaviors():
    behaviors = []
    for module in pkgutil.walk_packages(broodmind_core.agent.__path__, "broodmind_core.agent."):
        for name, value in vars(importlib.import_module(module.name)).items():
            behaviors += value if name.endswith("_BEHAVIORS") else []
    for dispatcher in DISPATCHERS:
        for value in map(dispatcher.__globals__.get, dispatcher.__code__.co_names):
            if inspect.isfunction(value) and value.__module__.startswith("broodmind_core.agent."):
                behaviors.append(value)
    return list(dict.fromkeys(behaviors))


@contextlib.contextmanager
def disable(function):
    """An override then returns its action unchanged, and any other function returns False."""
    stub = (lambda *arguments: arguments[-1]) if function.__name__.startswith("override_") else (lambda *_: False)
    original_code, function.__code__ = function.__code__, stub.__code__
    try:
        yield
    finally:
        function.__code__ = original_code


def run_tests():
    with contextlib.redirect_stdout(io.StringIO()):
        return pytest.main(PYTEST_ARGUMENTS)


def check_baseline():
    if run_tests() != pytest.ExitCode.OK:
        sys.exit(f"The tests in {TESTS} fail with no behavior disabled.")


def main():
    check_baseline()
    behaviors, undetected_count = find_behaviors(), 0
    for function in behaviors:
        with disable(function):
            if run_tests() != pytest.ExitCode.TESTS_FAILED:
                undetected_count += 1
                print(f"Undetected: {function.__module__}.{function.__name__}", flush=True)
    check_baseline()  # state left by an earlier run must not be what failed the tests
    print(f"{len(behaviors) - undetected_count} of {len(behaviors)} disabled behaviors fail a test.")
    return int(undetected_count > 0)


if __name__ == "__main__":
    sys.exit(main())
