import signal
import subprocess
import time

import psutil
import pytest

from broodmind_core.utils.outputs import lock_output
from match.opponents import derive_game_seed
from tests.match.helpers import (
    HANG,
    count_units,
    create_orphan_statement,
    invoke_broodmind,
    invoke_json,
    list_running,
    load_saved_game,
    parse_lines,
    write_bot,
)
from tests.support import build_command_line, raises_user_error

LOSING_SERIES = ["evaluate", "--policy", "random", "--vs", "worker_rush,twelve_pool", "--map", "Hollow,Estuary"]


def test_reported_seed_replays_game_and_losses_are_saved(tmp_path):
    outputs = ["--games-out", tmp_path / "games.jsonl", "--save-losses", tmp_path / "losses"]
    (summary,) = invoke_json(*LOSING_SERIES, "--games", 2, "--seed", 5, *outputs)
    records = parse_lines((tmp_path / "games.jsonl").read_text())
    assert {record["seed"] for record in records} == {derive_game_seed(5, index) for index in range(2)}
    assert (summary["losses"], summary["crashes"], summary["opponent_crashes"]) == (2, 0, 0)
    record, user_file = records[1], tmp_path / "losses" / "loss-1-notes.json.gz"
    game = load_saved_game(record["saved_game"])
    assert game["frames"][-1]["loop"] == record["loops"] and game["about"]["result"] == "defeat"
    assert count_units(game["frames"][0], alliance=4) >= 13 and "mind" in game["frames"][0]
    user_file.touch()
    matchup = ["--vs", record["opponent"], "--map", record["map"], "--seed", record["seed"], "--games", 1]
    invoke_json("evaluate", "--policy", "random", *matchup, *outputs, "--force")
    assert parse_lines((tmp_path / "games.jsonl").read_text()) == [record]
    assert load_saved_game(record["saved_game"]) == game
    assert {path.name for path in user_file.parent.iterdir()} == {user_file.name, f"loss-{record['seed']}.json.gz"}


def test_top_level_seed_replays_game_with_both_sides_saved(tmp_path):
    options = ["--vs", "easy", "--map", "Hollow", "--game", "sim", "--time-limit", 0.3]
    _, outcome = invoke_json(*options, "--games", 2, "--save", tmp_path / "series.gz")
    (replayed,) = invoke_json(*options, "--seed", outcome["seed"], "--save", tmp_path / "single.gz")
    assert outcome["seed"] == derive_game_seed(0, 1) and replayed | {"seconds": 0} == outcome | {"seconds": 0}
    frames = load_saved_game(tmp_path / "single.gz")["frames"]
    assert frames == load_saved_game(tmp_path / "series-2.gz")["frames"] and count_units(frames[0], alliance=4) >= 13


def test_top_level_plays_outside_bot(tmp_path):
    bot = write_bot(tmp_path / "bot", on_step="if loop > 50: send(leave_game={}); break")
    (outcome,) = invoke_json("--vs", bot, "--map", "Hollow", "--save", tmp_path / "game.gz")
    expected = {"result": "victory", "race": "terran", "loops": 66, "wins": 1, "crashes": 0, "opponent_crashes": 0}
    assert expected.items() <= outcome.items() and outcome["opponent_steps"]["mean_ms"] > 0
    assert count_units(load_saved_game(tmp_path / "game.gz")["frames"][0], alliance=4) == 13


def test_crash_loses_only_its_game_and_fails_thresholds(tmp_path):
    (tmp_path / "policy.py").write_text("def select(features): return 'wait'")
    bot = write_bot(tmp_path / "bot", on_step="assert options.OpponentId != 'easy', 'No plan'")
    opponents = ["--vs", f"easy,{tmp_path / 'policy.py'}:select", "--games", 2, "--time-limit", 0.05, "--threads", 1]
    thresholds = ["--min-win-rate", 0.5, "--max-crashes", 0]
    result = invoke_broodmind("evaluate", "--bot", bot, *opponents, *thresholds, "--save-losses", bot / "out", "--json")
    (summary,) = parse_lines(result.stdout)
    assert [summary[key] for key in ("games", "ties", "losses", "crashes", "opponent_crashes")] == [2, 1, 1, 1, 0]
    assert result.exit_code == 1 and "under --min-win-rate" in result.stderr and "over --max-crashes" in result.stderr
    (log_path,) = (bot / "out").glob("*.log")
    assert summary["logs"] == [str(log_path)] and "No plan" in log_path.read_text() and "No plan" in result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_interrupted_command(tmp_path, signal_number):
    pid_path = tmp_path / "pids"
    bot = write_bot(tmp_path / "bot", f"{create_orphan_statement(pid_path)}; {HANG}")
    with subprocess.Popen(build_command_line("evaluate", "--bot", bot, "--threads", 1)) as process:
        while not (pid_path.exists() and pid_path.read_text().endswith("\n")):
            assert process.poll() is None
            time.sleep(0.05)
        pids = [*pid_path.read_text().split(), *(child.pid for child in psutil.Process(process.pid).children(True))]
        process.send_signal(signal_number)
    deadline = time.monotonic() + (30 if signal_number == signal.SIGKILL else 0)  # the workers then clean up
    while list_running(pids) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list_running(pids)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--games-out", "old.jsonl"], "already exists"),
        (["--games-out", "bot", "--force"], "is a directory"),
        (["--games-out", "locked"], "Another process"),
        (["--save-losses", "bot"], "already exists"),
        (["--save-losses", "old.jsonl", "--force"], "is a file"),
        (["--bot", "bot", "--handicap", 0.1], "--handicap cannot be used with an outside bot"),
        (["--vs", "bot", "--race", "zerg"], "Omit --race"),
        (["--bot", "missing"], "missing does not exist"),
    ],
)
def test_invalid_options_are_refused(tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path / "bot")
    (tmp_path / "old.jsonl").write_text("old")
    with lock_output(tmp_path / "locked"), raises_user_error(expected):
        invoke_broodmind("evaluate", *arguments)
    assert (tmp_path / "old.jsonl").read_text() == "old"
