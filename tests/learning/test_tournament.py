import json

import numpy as np
import pytest

from broodmind_core.utils.outputs import lock_output
from learning import pairings
from learning.pairings import GameRecord
from learning.ratings import fit_ratings
from learning.tournament import compute_standings
from match.opponents import get_bundled_opponents
from tests.match.helpers import invoke_broodmind, invoke_json, load_saved_game, parse_lines, write_bot
from tests.support import raises_user_error


@pytest.fixture(autouse=True)
def played_setups(monkeypatch, tmp_path):
    """Play in this process, and list the games that were played."""
    setups = []

    def run_jobs(function, jobs, workspace, _):
        for job in jobs:
            setups.append(job)
            yield job, function(job, workspace)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pairings, "run_jobs", run_jobs)
    return setups


def run_tournament(*arguments):
    return invoke_json("tournament", *arguments, "--out", "out", "--map", "Hollow")[0]


def test_ratings_follow_the_elo_scale_and_stay_finite():
    ratings, margins = fit_ratings(np.array([[0, 10_000], [1000, 0]]))
    assert ratings == pytest.approx([1800, 1400], abs=0.5)
    assert margins == pytest.approx(1.96 * 400 / np.log(10) * np.sqrt(1 / 10_000 + 1 / 1000) / 2, rel=0.01)
    assert 1600 < fit_ratings(np.array([[0, 3], [0, 0]]))[0][0] < 2000


def test_game_in_which_both_bots_crash_is_a_loss_for_both():
    record = GameRecord(0, "b", "zerg", "Hollow", "defeat", 0, "a", "zerg", crash="exit", opponent_crash="exit")
    standings, loss = compute_standings(["a", "b"], [record]), {"wins": 0, "ties": 0, "losses": 1}
    assert standings["table"] == {"a": {"b": loss}, "b": {"a": loss}} and standings["crashes"] == {"a": 1, "b": 1}


def test_tournament_resumes_after_kill_with_same_result(tmp_path, played_setups):
    opponent_file = get_bundled_opponents()["twelve_pool"].copy(tmp_path / "rush.toml")
    players, journal = ["very_easy", "scripted", "rush.toml"], tmp_path / "out" / "games.jsonl"
    standings = run_tournament(*players, "--games", 2)
    assert standings["games"] == 6 and list(standings["ratings"])[-1] == "very_easy"
    assert standings["table"]["very_easy"]["scripted"] == {"wins": 0, "ties": 0, "losses": 2}
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[:4]) + lines[4][:30])
    played_setups.clear()
    assert run_tournament(*reversed(players), "--games", 2) == standings and len(played_setups) == 2
    assert sorted(journal.read_text().splitlines(keepends=True)) == sorted(lines)
    assert json.loads((tmp_path / "out" / "results.json").read_text()) == standings
    with raises_user_error("another --seed"):
        run_tournament(*players, "--seed", 1)
    get_bundled_opponents()["roach_rush"].copy(opponent_file)
    with raises_user_error("rush.toml has changed"):
        run_tournament(*players)
    journal.write_text(lines[0] + "{}\n")
    with raises_user_error("games.jsonl:2"):
        run_tournament(*players)


def test_bot_meets_every_type_of_player_and_may_not_change(tmp_path):
    bot = write_bot(tmp_path / "bot", on_step="assert options.OpponentId != 'easy'")
    arguments = ["tournament", "easy", "random", "bot", "--games", 1, "--time-limit", 0.05, "--out", "bot/out"]
    text = invoke_broodmind(*arguments, "--save-games").stdout
    assert "3 simulated games" in text and "0-0-1" in text and "1-0-0" in text
    records = parse_lines((bot / "out" / "games.jsonl").read_text())
    for record in records:
        assert load_saved_game(bot / "out" / record["saved_game"])["frames"][-1]["loop"] == record["loops"]
    assert ["AssertionError" in (bot / "out" / record["log"]).read_text() for record in records if record["log"]] == [1]
    assert invoke_json(*arguments)[0]["crashes"] == {"easy": 0, "random": 0, "bot": 1}
    (bot / "helper.py").touch()
    with raises_user_error("bot has changed"):
        invoke_broodmind(*arguments)


def test_invalid_players_and_outputs_are_refused(tmp_path):
    with raises_user_error("not 1"):
        run_tournament("easy")
    with raises_user_error("easy is given more than once"):
        run_tournament("easy", "Easy")
    with lock_output(tmp_path / "out"), raises_user_error("Another process"):
        run_tournament("easy", "hard")
    write_bot(tmp_path / "out")
    with raises_user_error("not a tournament"):
        run_tournament("easy", "hard")
