"""Runs every command and Python example of the README and the docs, as written, in a copy of the project.

    python benchmarks/manual.py [PAGE...]

It omits what needs an account, and the README's two set-up lines, which `.ci/run` covers. It takes about an hour.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from sim.server.installation import install

PAGES = ("README.md", *(f"docs/{name}.md" for name in "playing training minigames simulator ladder thesis".split()))
OMITTED_COMMANDS = ("--bot 123", "-m venv", "pip install")


def extract_scripts(page, copy):
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S):
        code = textwrap.dedent(code)
        if language == "sh":
            yield "\n".join(line for line in code.splitlines() if not any(text in line for text in OMITTED_COMMANDS))
            continue
        header = re.match(r"# (\w+\.py), for: (.*)", code)
        (copy / (header[1] if header else "example.py")).write_text(code)
        yield header[2] if header else "SC2PATH=../game python example.py"


def main(*pages):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": "",
    }
    failures = 0
    with tempfile.TemporaryDirectory() as directory:
        copy = shutil.copytree(ROOT, Path(directory) / "project", ignore=shutil.ignore_patterns(".*", "runs", "demos"))
        install(Path(directory) / "game")
        for page in pages or PAGES:
            for script in filter(str.strip, extract_scripts(page, copy)):
                start_time = time.perf_counter()
                completed = subprocess.run(
                    ["bash", "-ec", script], cwd=copy, env=environment, capture_output=True, text=True
                )
                seconds = time.perf_counter() - start_time
                print(f"{page}, {seconds:.0f} s, status {completed.returncode}: {script.splitlines()[0]}")
                print(completed.stderr[-1000:] * bool(completed.returncode), end="", flush=True)
                failures += bool(completed.returncode)
    sys.exit(failures)


if __name__ == "__main__":
    main(*sys.argv[1:])
