import asyncio
import json
import tempfile
import zipfile
from pathlib import Path

import pytest

from ladder import compatibility
from ladder.check import check_bot, extract_bot
from ladder.package import build_package
from learning.datasets import load_demonstrations
from match import archives
from match.opponents import find_opponent
from tests.ladder.helpers import create_zip, invoke_ladder
from tests.support import raises_user_error

# A third-party bot that uses the protocol directly. It reports no step times of its own.
PROTOCOL_BOT = """
import asyncio, sys, time
import aiohttp
from s2clientprotocol import sc2api_pb2 as api

async def play(port):
    async with aiohttp.ClientSession() as session, session.ws_connect(f"ws://127.0.0.1:{port}/sc2api") as socket:
        async def send(**request):
            await socket.send_bytes(api.Request(**request).SerializeToString())
            return (await socket.receive()).type == aiohttp.WSMsgType.BINARY
        await send(join_game={"race": "Terran", "options": {"raw": True}, "client_ports": [{"base_port": port + 5}]})
        while await send(observation={}):
            ON_STEP
            await send(step={"count": 8})

print("Step times: not JSON")
asyncio.run(play(int(sys.argv[sys.argv.index("--GamePort") + 1])))
"""
FAILING_STEP_PATCH = """
from bot.zerg import Broodmind

async def on_step(self, iteration, original=Broodmind.on_step):
    await original(self, iteration)
    1 / 0

Broodmind.on_step = on_step
"""


@pytest.fixture(autouse=True)
def use_temporary_log_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def run_check(directory, opponent="very_easy", **options):
    return asyncio.run(check_bot(directory, 0, find_opponent(opponent), "Hollow", **options))


def test_packaged_bot_wins_tags_match_and_saves_training_data(tmp_path):
    with extract_bot(build_package(), "bot.zip") as directory:
        report = run_check(directory)
        demonstrations = load_demonstrations(directory / "data", "full")
    assert (report.faults, report.result, report.tags, report.log) == ([], "victory", ["full"], None)
    assert set(report.steps) == {"mean_ms", "worst_ms", "errors", "policy"} and not list(tmp_path.glob("*.log"))
    assert demonstrations.games == 1 and not demonstrations.unfinished.any()
    assert len(demonstrations.actions) == pytest.approx(report.loops / 22, abs=3)


def test_bot_survives_step_exceptions_and_socket_closed_without_result():
    with extract_bot(build_package(["scripted"]), "bot.zip") as directory:
        (directory / "run.py").write_text(FAILING_STEP_PATCH + (directory / "run.py").read_text())
        report = run_check(directory, max_loops=1500)
        assert load_demonstrations(directory / "data", "classic").unfinished.sum() == 1
    assert (report.exit_status, report.result) == (0, "tie") and report.steps["errors"] > 50
    assert report.exit_seconds < 10 and "ZeroDivisionError: division by zero (run.py, line 6)" in report.faults[-1]


def test_bot_switches_policy_after_defeat():
    with extract_bot(build_package(["random", "scripted"]), "bot.zip") as directory:
        first, second = run_check(directory, "twelve_pool"), run_check(directory, "twelve_pool", max_loops=100)
    assert (first.result, first.tags, second.tags) == ("defeat", ["random"], ["scripted"])


def test_step_time_is_measured_outside_bot_process(tmp_path):
    (tmp_path / "run.py").write_text(PROTOCOL_BOT.replace("ON_STEP", "time.sleep(0.2)"))
    report = run_check(tmp_path, max_loops=24)
    assert report.steps["worst_ms"] >= report.steps["mean_ms"] > 180
    assert len(report.faults) == 1 and "over the limit of 40 ms" in report.faults[0]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("{}['natural']", "KeyError: 'natural' (run.py, line 13)"), ("return print('Resigning')", "Resigning")],
)
def test_crash_shows_cause_and_keeps_log(tmp_path, statement, cause):
    (tmp_path / "bot.zip").write_bytes(create_zip({"run.py": PROTOCOL_BOT.replace("ON_STEP", statement)}))
    result = invoke_ladder("check", tmp_path / "bot.zip")
    (log_path,) = tmp_path.glob("*.log")
    assert result.exit_code == 1 and cause in result.stdout and str(log_path) in result.stdout
    assert cause.split()[0] in log_path.read_text()


def test_json_output_has_released_keys_and_log(tmp_path):
    (tmp_path / "bot.zip").write_bytes(create_zip({"run.py": "import numba"}))
    report = json.loads(invoke_ladder("check", tmp_path / "bot.zip", "--json").stdout)
    keys = "size start_up longest_silence exit_seconds exit_status result loops steps tags faults peak_memory simulated"
    assert set(report) == {*keys.split(), "log"} and "No module named 'numba'" in Path(report["log"]).read_text()


def test_missing_interpreter_is_refused(tmp_path):
    with raises_user_error("--python", "not an executable"):
        run_check(tmp_path, python=str(tmp_path / "python"))


INVALID_ZIPS = {
    "not a readable zip": create_zip({"run.py": "x" * 99})[:-9],
    "Bad CRC-32": create_zip({"run.py": "print(1)"}, zipfile.ZIP_STORED).replace(b"(1)", b"(2)"),
    "no run.py": create_zip({"bot/run.py": ""}),
    "Deflate": create_zip({"run.py": ""}, zipfile.ZIP_BZIP2),
    "1 MB uncompressed": create_zip({"run.py": "", "zeros": bytes(2**20 + 1)}),
    "5 files": create_zip({str(index): "" for index in range(6)}),
    "for a module": create_zip({"run.py": "#" * 1001}),
    "cannot be extracted": create_zip({"run.py": "", "run.py/child": ""}),
}


@pytest.mark.parametrize("message", INVALID_ZIPS)
def test_invalid_zip_is_refused(tmp_path, monkeypatch, message):
    monkeypatch.setattr(archives, "MAX_EXTRACTED_BYTES", 2**20)
    monkeypatch.setattr(archives, "MAX_ZIP_MEMBERS", 5)
    monkeypatch.setattr(compatibility, "MAX_MODULE_BYTES", 1000)
    (tmp_path / "bot.zip").write_bytes(INVALID_ZIPS[message])
    with raises_user_error(message):
        invoke_ladder("check", tmp_path / "bot.zip")


def test_directory_is_refused_as_zip(tmp_path):
    with raises_user_error("not a regular file"):
        invoke_ladder("check", tmp_path)
