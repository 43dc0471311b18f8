import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.pop("SC2PATH", None)

# What pip does not install, by a word of the reason for the skip, and whether it is absent.
EXTERNAL_REQUIREMENTS = {
    "../shared": not (Path(__file__).parents[2] / "shared").is_dir(),
    "Chromium": not shutil.which("chromium"),
}


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help="fail a test that skips although its data is present")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return fail_unexpected_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return fail_unexpected_skip((yield), collector.config)


def fail_unexpected_skip(report, config):
    if report.skipped and config.option.strict_skips and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(word in reason and is_absent for word, is_absent in EXTERNAL_REQUIREMENTS.items()):
            report.outcome, report.longrepr = "failed", f"--strict-skips does not allow this skip. {reason}"
    return report


def pytest_configure(config):
    """Compile once, before the tests are distributed to worker processes."""
    from concurrent.futures import ThreadPoolExecutor

    config.addinivalue_line("markers", "bounds_checked: an engine test that CI repeats with NUMBA_BOUNDSCHECK=1")
    scripts = ["from sim.games import *; compile_engine()"]
    if config.option.markexpr != "bounds_checked":
        scripts.append("from minigames.vector_env import *; compile_minigames()")
        scripts.append("from sim.server.encoding.encoder import *; compile_encoders()")
    with ThreadPoolExecutor(2) as pool:
        for script in () if hasattr(config, "workerinput") else scripts:
            pool.submit(subprocess.run, [sys.executable, "-c", script], cwd=config.rootpath)


@pytest.fixture(scope="session")
def simulator_installation(tmp_path_factory):
    """A simulator installation, which clients accept as StarCraft II."""
    from sim.server.installation import install

    directory = tmp_path_factory.mktemp("StarCraft II")
    install(directory, ["AbyssalReefLE=Caldera"])
    return directory
