"""The outputs of `maps capture` and `sim calibrate` are checked before the work starts."""

import pytest

from broodmind_core.utils.outputs import lock_output
from cli.main import broodmind
from tests.support import raises_user_error

CAPTURE = ["maps", "capture", "Hollow", "--game", "sim", "--out"]
CALIBRATE = ["sim", "calibrate", "missing_data", "--plot"]


def run_command(*arguments):
    broodmind.main([str(argument) for argument in arguments], standalone_mode=False)


@pytest.mark.parametrize("command", [CAPTURE, CALIBRATE])
def test_locked_output_is_refused(command, tmp_path):
    with lock_output(path := tmp_path / "output.png"), raises_user_error("Another process is writing", path):
        run_command(*command, path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([*CALIBRATE, "plot.png"], "plot.png already exists"),
        ([*CALIBRATE, "plot.docx"], "unsupported extension"),
        ([*CALIBRATE, ".", "--force"], "is a directory"),
        ([*CAPTURE, "."], "already exists"),
        ([*CAPTURE, "plot.png", "--force"], "plot.png is a file"),
    ],
)
def test_existing_or_invalid_output_is_refused(arguments, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "plot.png").write_text("old")
    with raises_user_error(expected):
        run_command(*arguments)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
