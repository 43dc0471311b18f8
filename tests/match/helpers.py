import gzip
import json
from pathlib import Path

import psutil
from click.testing import CliRunner

from cli.main import broodmind
from viewer.saved_game import read_saved_game

TINY_BOT = Path(__file__).with_name("tiny_bot.py").read_text()
HANG = "__import__('time').sleep(600)"


def write_bot(directory, on_start="pass", on_step="pass"):
    directory.mkdir(parents=True)
    (directory / "run.py").write_text(TINY_BOT.replace('"ON_START"', on_start).replace('"ON_STEP"', on_step))
    return directory


def create_orphan_statement(pid_path):
    """A statement that starts a process whose parent exits, and writes its id and the bot's to `pid_path`."""
    sleeper = "import subprocess as s, sys; print(s.Popen([sys.executable, '-Sc', 'import time; time.sleep(600)'], "
    sleeper += "stdout=2, start_new_session=True).pid)"
    return (
        f"import os, subprocess, sys; orphan = int(subprocess.check_output([sys.executable, '-Sc', {sleeper!r}])); "
        f"print(orphan, os.getpid(), file=open({str(pid_path)!r}, 'a'), flush=True)"
    )


def list_running(pids):
    processes = [process for process in psutil.process_iter(["status"]) if process.pid in map(int, pids)]
    return [process for process in processes if process.info["status"] != psutil.STATUS_ZOMBIE]


def invoke_broodmind(*arguments):
    """Run a command in this process. A UserError propagates."""
    return CliRunner().invoke(broodmind, list(map(str, arguments)), catch_exceptions=False)


def invoke_json(*arguments):
    result = invoke_broodmind(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return parse_lines(result.stdout)


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def load_saved_game(path):
    return json.loads(gzip.decompress(read_saved_game(Path(path))))


def count_units(frame, alliance):
    return frame["units"][2::8].count(alliance)
