import json
import shutil

import pytest

from bot.policy import find_policy_file
from broodmind_core.utils.outputs import lock_output
from cli import view
from learning.train import train
from tests.support import raises_user_error
from tests.viewer.helpers import MARKUP, invoke_command


@pytest.fixture
def run_directory(tmp_path):
    (directory := tmp_path / "run").mkdir()
    shutil.copy(find_policy_file("classic").parent / "spells" / "bile.npz", directory / "policy.npz")
    (directory / "metrics.csv").write_text("seconds,score\n1,2\n2,1e308\n3,-inf\n")
    return directory


def test_report_has_curves_win_rates_and_build_order(tmp_path):
    train(tmp_path / MARKUP, init="classic", minutes=0.03, threads=1, parallel_games=8, validation_games=0)
    invoke_command(view.report, tmp_path / MARKUP, "--games", 1, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("data:image/png", "cheat_insane", "Spawning Pool")) and MARKUP not in page


def test_report_shows_league_and_locks_output(run_directory, tmp_path):
    league = {"ratings": {"learner": 1510.2, "easy": 1489.8}, "table": {"learner": {"easy": [3, 4], "learner": [0, 0]}}}
    (run_directory / "league.json").write_text(json.dumps(league))
    with lock_output(path := tmp_path / "report.html"), raises_user_error("Another process"):
        invoke_command(view.report, run_directory, "--out", path)
    invoke_command(view.report, run_directory, "--out", path)
    assert "<td>easy</td><td>1490</td><td>75% of 4</td>" in path.read_text(encoding="utf-8")


INVALID_FILES = {
    "text_metric": ("metrics.csv", "seconds,loss\n1,high\n", "damaged"),
    "many_columns": ("metrics.csv", "seconds" + ",x" * 10_000, "over the limit"),
    "many_rows": ("metrics.csv", "seconds\n" + "1\n" * 200_001, "over the limit"),
    "nested_league": ("league.json", "[" * 1_000_000, "damaged"),
    "large_league": ("league.json", " " * (4 * 2**20 + 1), "over the limit"),
    "text_rating": ("league.json", '{"ratings": {"easy": "high"}}', "damaged"),
    "short_result": ("league.json", '{"table": {"learner": {"easy": [1]}}}', "damaged"),
    "text_policy": ("policy.npz", "weights", "not a policy"),
}


@pytest.mark.parametrize("case", INVALID_FILES)
def test_invalid_run_is_refused(run_directory, tmp_path, case):
    name, content, message = INVALID_FILES[case]
    (run_directory / name).write_text(content)
    with raises_user_error(run_directory / name, message):
        invoke_command(view.report, run_directory, "--out", tmp_path / "report.html")
