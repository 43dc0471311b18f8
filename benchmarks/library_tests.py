"""Runs python-sc2's own test bots, unmodified, on the simulator.

python benchmarks/library_tests.py PYTHON_SC2_CHECKOUT CAPTURES_DIRECTORY [BOT...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BOTS = ("autotest_bot", "queries_test_bot", "damagetest_bot", "upgradestest_bot", "battery_overcharge_bot")
TIMEOUT = 180  # seconds; a case that fails usually loops forever


def run_bot(script, installation):
    """Return whether it passed, and its output."""
    try:
        process = subprocess.run(
            [sys.executable, script],
            env=os.environ | {"SC2PATH": installation},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT,
        )
    except subprocess.TimeoutExpired as error:
        output = (error.stdout or b"").decode().rstrip()
        return False, f"{output}\nTimeoutError: no result within {TIMEOUT} s, after: {output.rpartition('\n')[2]}"
    return process.returncode == 0, process.stdout.decode()


def main(checkout, captures, *names):
    run_script = Path(__file__).parents[1] / "run.py"
    maps = ["Empty128=Sandbox", *(f"{name}={captures}/AcropolisLE" for name in ("Acropolis", "AcropolisLE"))]
    failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(
            [sys.executable, run_script, "sim", "install", directory, *(f"--map={map_spec}" for map_spec in maps)],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        (Path(directory) / "test").mkdir()  # outside the checkout, so that the installed python-sc2 is imported
        for name in names or BOTS:
            script = shutil.copy(Path(checkout) / "test" / f"{name}.py", Path(directory) / "test")
            has_passed, output = run_bot(script, directory)
            failure_count += not has_passed
            print(name, "passed:" if has_passed else "FAILED:", f"{output.lower().count('success')} checks", flush=True)
            for line in re.findall(r"^\w*Error.*|Could not find upgrade \S+", output, re.MULTILINE)[:20]:
                print(f"  {line}")
    return failure_count


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
