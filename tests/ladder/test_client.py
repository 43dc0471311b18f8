import hashlib
import tempfile
import zipfile

import pytest

from broodmind_core.utils.outputs import lock_output
from ladder.client import MAX_JSON_BYTES, AiArenaClient
from ladder.package import build_package
from ladder.results import count_results_by, fetch_finished_matches, get_daily_ratings
from match import archives
from tests.ladder.fake_server import OTHER_BOT_ID, OWN_BOT_ID, TOKEN, FakeAiArena
from tests.ladder.helpers import create_zip, invoke_ladder
from tests.support import raises_user_error, run_broodmind


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("AIARENA_TOKEN", TOKEN)
    with FakeAiArena() as fake_server:
        yield fake_server


def invoke_with_server(server, *arguments):
    return invoke_ladder(*arguments, "--bot", OWN_BOT_ID, "--server", server.url)


def test_upload_packages_checks_and_sends_once(server):
    result = invoke_with_server(server, "upload", "--policy", "classic")
    assert result.exit_code == 0 and server.count_uploads() == 1 and TOKEN not in result.output
    assert server.tables["bots"][0]["bot_zip_md5hash"] == hashlib.md5(build_package(["classic"])).hexdigest()


@pytest.mark.parametrize(("source", "message"), [("import numba", "numba"), ("x = t''", "Python 3.12")])
def test_zip_that_fails_check_is_not_uploaded(server, tmp_path, monkeypatch, source, message):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "bot.zip").write_bytes(create_zip({"run.py": source}))
    with raises_user_error(message):
        invoke_with_server(server, "upload", tmp_path / "bot.zip")
    assert server.count_uploads() == 0


@pytest.mark.parametrize(
    ("overrides", "bot_id", "message"),
    [
        ({}, OTHER_BOT_ID, "someone else's"),
        ({}, 99, "Check the id"),
        ({"max_zip_bytes": 10}, OWN_BOT_ID, "too large"),
        ({"failure_mode": "upload_ignored"}, OWN_BOT_ID, "another hash"),
        ({"failure_mode": "server_error"}, OWN_BOT_ID, "server error"),
        ({"failure_mode": "no_response"}, OWN_BOT_ID, "did not answer"),
    ],
)
def test_failed_upload_names_cause_and_is_not_retried(server, overrides, bot_id, message):
    vars(server).update(overrides)
    with raises_user_error(message):
        AiArenaClient(server.url, timeout=1.0).upload_zip(bot_id, create_zip({"run.py": ""}))
    assert server.count_uploads() == 1


def test_wrong_token_is_reported_but_not_printed(server):
    result = run_broodmind(
        "ladder", "results", "--bot", OWN_BOT_ID, "--server", server.url, AIARENA_TOKEN="wrong-token"
    )
    assert result.returncode == 2 and "AIARENA_TOKEN" in result.stderr and "wrong-token" not in result.stderr


def test_unencrypted_remote_server_is_refused(server):
    with raises_user_error("https://"):
        AiArenaClient("http://ladder.invalid")  # the constructor opens no connection


@pytest.mark.parametrize("timeout", [float("nan"), float("inf"), 0, -1])
def test_invalid_timeout_is_refused(server, timeout):
    with raises_user_error("timeout", timeout):
        AiArenaClient(server.url, timeout)


def test_very_large_timeout_works(server):
    assert AiArenaClient(server.url, 1e300).get_bot(OWN_BOT_ID).name == "Brood"


MALFORMED_RESPONSES = {
    "Invalid JSON": b"<html>",
    "recursion limit": b'{"other": ' + b"[" * 100_000,
    "results: 0": {"results": [{"id": "seven"}]},
    "over the limit of 8 MB": b" " * (MAX_JSON_BYTES + 1),
}


@pytest.mark.parametrize("message", MALFORMED_RESPONSES)
def test_malformed_response_is_refused(server, message):
    server.response_override = MALFORMED_RESPONSES[message]
    with raises_user_error(message):
        invoke_with_server(server, "results")


def test_results_without_matches(server):
    assert "no match yet" in invoke_with_server(server, "results").stdout


def test_win_rate_counts_every_finished_match(server):
    server.add_matches("win", count=3)
    server.add_matches("loss", count=2)
    server.add_matches("loss", "crash", count=4)
    server.add_matches("loss", "timeout")
    server.add_matches("none", "initialization_failure")
    server.add_matches(None, None)
    text = invoke_with_server(server, "results").stdout
    assert text.startswith("Win rate 27%: 3 of 11 finished matches, including 6 ")
    assert text.count("27%") == 4 and "60%" not in text
    assert "PylonAIE_v4" in text and "6 crashes" in text and "\x1b" not in text


def test_results_span_pages_and_do_not_follow_links(server):
    server.add_matches("win", count=150)
    server.add_matches("loss", count=90)
    server.add_matches("loss", "crash", count=3)
    server.add_matches(None, None)
    with FakeAiArena() as other_server:
        server.next_page_host = other_server.url
        matches = fetch_finished_matches(AiArenaClient(server.url), OWN_BOT_ID, 2000)
    assert other_server.requests == [] and len(matches) == 243
    assert count_results_by(matches, "race") == {"terran": (150, 0, 93, 0)}
    assert sum(match.is_own_failure for match in matches) == 3
    assert get_daily_ratings(matches) == {"2027-01-01": 1699, "2027-01-02": 1799, "2027-01-03": 1843}


def test_match_log_is_saved_to_unlocked_new_file(server, tmp_path):
    server.add_matches("win")
    arguments = "results", "--out", (path := tmp_path / "log.zip"), "--log"
    with lock_output(path), raises_user_error("Another process"):
        invoke_with_server(server, *arguments, 1)
    invoke_with_server(server, *arguments, 1)
    with raises_user_error("already exists"):
        invoke_with_server(server, *arguments, 1)
    with raises_user_error("did not play"):
        invoke_with_server(server, *arguments, 2, "--force")
    assert path.read_bytes() == b"the log"


def test_data_download_extracts_only_known_files(server, tmp_path):
    names = "decisions/full/1.npz", "../outside.npz", "decisions/../../2.npz", "notes.txt"
    server.set_bot_data(create_zip(dict.fromkeys(names, "x")))
    with lock_output(tmp_path / "data"), raises_user_error("Another process"):
        invoke_with_server(server, "data", "--out", tmp_path / "data")
    assert "Saved 1 games" in invoke_with_server(server, "data", "--out", tmp_path / "data").stdout
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / "data/decisions/full/1.npz"]


@pytest.mark.parametrize(("content", "message"), [("corrupt", "not a readable zip"), ("x" * 2000, "over the limit")])
def test_invalid_data_download_writes_nothing(server, tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(archives, "MAX_EXTRACTED_BYTES", 1000)
    members = {"decisions/full/1.npz": "valid", "decisions/full/2.npz": content}
    server.set_bot_data(create_zip(members, zipfile.ZIP_STORED).replace(b"corrupt", b"CORRUPT"))
    with raises_user_error(message):
        invoke_with_server(server, "data", "--out", tmp_path / "data")
    assert not (tmp_path / "data").exists()
