import errno
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bot.policy import load_policy
from broodmind_core.utils.outputs import lock_output
from cli import evaluate as commands
from learning import recording
from learning.datasets import load_demonstrations
from learning.evaluation import compute_wilson_interval, evaluate
from learning.game_runner import MatchupDistribution
from match.opponents import derive_game_seed, find_opponent
from tests.support import raises_user_error


@pytest.fixture(scope="module")
def table(demos):
    return pd.read_parquet(demos).query("game < 3")


@pytest.fixture
def load_tables(tmp_path_factory):
    def load(*tables):
        directory = tmp_path_factory.mktemp("dataset")
        for index, table in enumerate(tables):
            table.to_parquet(directory / f"{index}.parquet")
        return vars(load_demonstrations(directory, "classic"))

    return load


def record(directory, *arguments):
    arguments = ["--games", "2", "--threads", "1", "--map", "Hollow", "--out", str(directory), *arguments]
    return CliRunner().invoke(commands.record, arguments, catch_exceptions=False)


def convert_masks(table, convert):
    return table.assign(**{name: convert(table[name]) for name in table if name.startswith("legal_")})


VARIANTS = {
    "capitalised result": lambda table: table.assign(result=table.result.str.title()),
    "python-sc2 result": lambda table: table.assign(result="Result." + table.result.str.title()),
    "upper-case action": lambda table: table.assign(action=table.action.str.upper()),
    "all strings": lambda table: table.astype(str),
    "integer masks": lambda table: convert_masks(table, lambda column: column.astype(int)),
    "spreadsheet masks": lambda table: convert_masks(table, lambda column: column.map({True: "TRUE", False: "FALSE"})),
    "categories": lambda table: table.astype(dict.fromkeys(("result", "action", "opponent"), "category")),
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "indexed": lambda table: table.set_index(["game", "loop"]),
}


@pytest.mark.parametrize("convert", VARIANTS.values(), ids=VARIANTS)
def test_a_resaved_dataset_loads_as_the_original(convert, table, load_tables):
    expected = load_tables(table)
    assert expected["dones"].sum() == 3 and not expected["unfinished"].any() and not expected["action_masks"].all()
    np.testing.assert_equal(load_tables(convert(table)), expected)


@pytest.mark.parametrize("seed_offset", [0, 1])
def test_concatenated_recordings_load_as_separate_games(seed_offset, table, load_tables):
    other = table.assign(seed=table.seed + seed_offset)
    expected = {name: np.concatenate([column, column]) for name, column in load_tables(table).items()}
    np.testing.assert_equal(load_tables(pd.concat([table, other])), expected)


def test_a_game_that_is_split_across_files_loads_as_one(table, load_tables):
    np.testing.assert_equal(load_tables(table[:50], table[50:]), load_tables(table))


def test_games_that_cannot_be_separated_are_refused(table, load_tables):
    with raises_user_error("several rows for game 0", "its own number"):
        load_tables(pd.concat([table, table]).sort_values(["game", "loop"]))


@pytest.mark.parametrize(
    ("column", "value"),
    [("result", "gg"), ("legal_drone", "maybe"), ("legal_drone", -1), ("minerals", "1,5"), ("score", np.inf)],
)
def test_an_invalid_value_is_named(column, value, table, load_tables):
    with raises_user_error(column, value):
        load_tables(table.assign(**{column: value}))


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_forced_recording_keeps_the_old_dataset(error, demos, tmp_path, monkeypatch):
    shutil.copytree(demos, tmp_path, dirs_exist_ok=True)
    write_table = recording.parquet.write_table

    def fail_on_second_file(table, file, **options):
        if "00001" in file.name:
            raise error
        write_table(table, file, **options)

    monkeypatch.setattr(recording, "ROWS_PER_FILE", 1)
    monkeypatch.setattr(recording.parquet, "write_table", fail_on_second_file)
    with pytest.raises((SystemExit, OSError)):
        raise SystemExit(record(tmp_path, "--force").exit_code)
    assert len(list(tmp_path.iterdir())) == 1 and pd.read_parquet(tmp_path).equals(pd.read_parquet(demos))


def test_a_forced_recording_replaces_only_the_old_dataset(demos, tmp_path):
    (part,) = demos.iterdir()
    for name in ("decisions-00000.parquet", "decisions-00001.parquet", "decisions-mine.parquet"):
        shutil.copy(part, tmp_path / name)
    record(tmp_path, "--force")
    game_counts = {path.name: pd.read_parquet(path).game.nunique() for path in tmp_path.iterdir()}
    assert game_counts == {"decisions-00000.parquet": 2, "decisions-mine.parquet": 30}


def test_a_locked_dataset_is_refused(tmp_path):
    with lock_output(tmp_path), raises_user_error("Another process"):
        record(tmp_path)


def test_record_and_evaluate_share_no_default_seed(table):
    def get_seeds(command):
        defaults = {parameter.name: parameter.default for parameter in command.params}
        return {derive_game_seed(defaults["seed"], index) for index in range(defaults["games"])}

    assert set(table.seed) < get_seeds(commands.record) and not get_seeds(commands.record) & get_seeds(
        commands.evaluate
    )


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1])
def test_invalid_evaluation_arguments_are_refused(value):
    opponents = [find_opponent("easy")]
    with raises_user_error("handicap", value):
        MatchupDistribution(opponents, ["Hollow"], handicap=value)
    with raises_user_error("randomization", value):
        MatchupDistribution(opponents, ["Hollow"], randomization=value)
    with raises_user_error("games", value):
        evaluate(load_policy("random"), MatchupDistribution(opponents, ["Hollow"]), value)


def test_wilson_interval_matches_known_values():
    assert (
        compute_wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
        and compute_wilson_interval(0, 10)[0] == 0
    )
    assert compute_wilson_interval(0.29 * 100, 100) == compute_wilson_interval(29, 100)
