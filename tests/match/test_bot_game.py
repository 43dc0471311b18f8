import json
import sys
import zipfile

import pytest

from learning.pairings import play_pairing
from match import bot_log, bot_process, outside_bot
from match.bot_game import GameSetup, open_workspace
from match.opponents import find_opponent, find_player, load_bot_player
from match.outside_bot import load_bot
from sim.server.session import GameSession
from tests.match.helpers import HANG, create_orphan_statement, list_running, write_bot
from tests.support import raises_user_error


@pytest.fixture(autouse=True)
def shorten_exit_timeout(monkeypatch):
    monkeypatch.setattr(bot_process, "FAILURE_EXIT_TIMEOUT", 0.5)


def play(*specs, **options):
    with open_workspace() as workspace:
        players = workspace.stage_players([find_player(str(spec)) for spec in specs])
        return play_pairing(GameSetup(tuple(players), "Hollow", 1, 100, **options), workspace)


def test_bot_plays_in_a_copy_without_debug_requests_or_token(tmp_path, monkeypatch):
    monkeypatch.setenv("AIARENA_TOKEN", "test")
    on_start = "import os; assert 'AIARENA_TOKEN' not in os.environ; open('data/history', 'r+').write('new')"
    cheat = (
        "send(debug={'debug': [{'end_game': {'end_result': 'DeclareVictory'}}]}); assert send(restart_game={}).error"
    )
    (write_bot(tmp_path / "bot", on_start, cheat) / "data").mkdir()
    (tmp_path / "bot" / "data" / "history").write_text("old")
    record = play(tmp_path / "bot", "worker_rush").record
    assert (record.result, record.loops, record.crash, record.player_race) == ("tie", 100, None, "terran")
    assert record.steps.count == 4 and (tmp_path / "bot" / "data" / "history").read_text() == "old"


def test_race_comes_from_manifest_of_zip_and_from_bot_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "bot.zip", "w") as archive:
        archive.write(write_bot(tmp_path / "bot") / "run.py", "run.py")
        archive.writestr("ladderbots.json", json.dumps({"Bots": {"Tiny": {"Race": "Protoss"}}}).encode("utf-16"))
    bot_file = f"race = 'Zerg'\ncommand = ['{sys.executable}', 'run.py']\nworking_directory = 'bot'"
    (tmp_path / "bot.toml").write_text(bot_file, encoding="utf-8-sig")
    record = play(tmp_path / "bot.zip", tmp_path / "bot.toml").record
    assert (record.player_race, record.race, record.result, record.loops) == ("protoss", "zerg", "tie", 100)
    assert record.crash is record.opponent_crash is None


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        ({"on_start": "import missing_module"}, "exited before it joined the game. ModuleNotFoundError"),
        ({"on_step": "1 / (44 - loop)"}, "left at game loop 44, before the game was over. ZeroDivisionError"),
        ({"on_step": "socket.send_binary(b'\\xff')"}, "not a protocol Request"),
    ],
)
def test_opponent_that_crashes_loses_to_policy(tmp_path, hooks, expected):
    game = play("scripted", write_bot(tmp_path / "bot", **hooks))
    assert (game.record.result, game.record.crash, game.log) == ("victory", None, None)
    assert expected in game.record.opponent_crash and game.opponent_log is not None


def test_resignation_is_a_defeat_but_not_a_crash(tmp_path):
    record = play(write_bot(tmp_path / "bot", on_step="send(leave_game={}); break"), "easy").record
    assert (record.result, record.crash) == ("defeat", None)


def test_bot_that_hangs_at_startup_loses_and_leaves_no_process(tmp_path):
    flood = "print('first line'); print('x' * 3_000_000); print('last line')"
    bot = write_bot(tmp_path / "bot", f"{create_orphan_statement(tmp_path / 'pids')}; {flood}; {HANG}")
    game = play(bot, "easy", bot_timeout=4)
    assert game.record.result == "defeat" and "did not join the game within 4 seconds" in game.record.crash
    assert game.log.startswith(b"first line") and game.log.rstrip().endswith(b"last line")
    assert len(game.log) < bot_log.MAX_HEAD_BYTES + bot_log.MAX_TAIL_BYTES + 100
    assert len(pids := (tmp_path / "pids").read_text().split()) == 2 and not list_running(pids)


@pytest.mark.parametrize(
    ("on_step", "expected"),
    [(HANG, "sent no request for over"), ("while True: send(ping={})", "did not finish a step")],
)
def test_bot_that_hangs_in_a_step_loses(tmp_path, monkeypatch, on_step, expected):
    from match import bot_game, proxy

    monkeypatch.setattr(proxy, "REQUEST_TIMEOUTS_PER_STEP", 0.2)
    monkeypatch.setattr(bot_game, "Timeouts", lambda **_: proxy.Timeouts(request=1))
    record = play(write_bot(tmp_path / "bot", on_step=on_step), "easy").record
    assert record.result == "defeat" and expected in record.crash


def test_simulator_error_is_not_blamed_on_bot(tmp_path, monkeypatch):
    monkeypatch.setattr(GameSession, "advance", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        play(write_bot(tmp_path / "bot"), "easy")


def test_directory_uses_its_virtual_environment_which_is_not_copied(tmp_path):
    python = write_bot(tmp_path / "bot") / ".venv" / outside_bot.VIRTUAL_ENVIRONMENT_PYTHON
    python.parent.mkdir(parents=True)
    for path in (python, tmp_path / "bot" / ".venv" / "pyvenv.cfg"):
        path.touch()
    (tmp_path / "bot" / "loop").symlink_to(tmp_path / "bot")
    bot = outside_bot.stage_bot(load_bot(str(tmp_path / "bot")), tmp_path / "workspace")
    assert bot.command == (str(python), "run.py") and not (bot.source / ".venv").exists()


def test_paths_in_command_still_resolve_in_the_copy(tmp_path):
    script = write_bot(tmp_path / "bot") / "run.py"
    command = f"['{sys.executable}', '{script}', '../bot.toml', '--fast']"
    (tmp_path / "bot.toml").write_text(f"command = {command}\nworking_directory = 'bot'")
    assert load_bot(str(tmp_path / "bot.toml")).command[1:] == ("run.py", str(tmp_path / "bot.toml"), "--fast")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("bot.toml", "command = 'python run.py'", "command: Input should be a valid list"),
        ("bot.toml", "command = ['missing-python']", "'missing-python' is not an executable"),
        ("bot.toml", "command = ['a']\nworking_directory = 'nowhere'", "nowhere is not a directory"),
        ("bot.toml", f"command = ['{sys.executable}']\nrace = 'teran'", "Did you mean terran"),
        ("bot.toml", "comand = ['a']", "Did you mean command"),
        ("bot.zip", "text", "not a readable zip"),
        ("run.py", "", "is not a bot"),
        ("bot/ladderbots.json", "{}", "ladderbots.json of"),
        ("bot/weights", "x" * 5000, "over the limit"),
    ],
)
def test_invalid_bot_is_refused(tmp_path, monkeypatch, name, content, expected):
    monkeypatch.setattr(outside_bot, "MAX_EXTRACTED_BYTES", 5000)
    write_bot(tmp_path / "bot")
    (tmp_path / name).write_text(content[:5000])
    with raises_user_error(expected), open_workspace() as workspace:
        workspace.stage_players([load_bot_player(str(tmp_path / name.partition("/")[0]))])


def test_training_refuses_outside_bot(tmp_path):
    with raises_user_error("is an outside bot"):
        find_opponent(str(write_bot(tmp_path / "bot")))
