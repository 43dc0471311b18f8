"""The conversion of exceptions to one message and exit status 2."""

import errno
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest

from cli import main
from tests.support import build_command_line, build_environment


@pytest.mark.parametrize(
    ("error", "expected_parts"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), ["Error: No space left on device.\n"]),
        (OSError(errno.ENOSPC, "No space left on device", "run/policy.npz"), ["run/policy.npz: No space left"]),
        (OSError("Error writing bytes to file"), ["Error: Error writing bytes to file.\n"]),
        (ModuleNotFoundError(name="pysc2_evolved"), ['[pysc2]"\n', "pip install --no-deps pysc2-evolved==1.1.1\n"]),
    ],
)
def test_exception_becomes_message(error, expected_parts, monkeypatch, capsys):
    monkeypatch.setattr(main, "broodmind", Mock(side_effect=error))
    monkeypatch.setattr(main.signal, "signal", Mock())
    with pytest.raises(SystemExit) as caught:
        main.main()
    message = capsys.readouterr().err
    assert caught.value.code == 2 and all(part in message for part in expected_parts)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="the platform has no /dev/full")
def test_full_standard_output_gives_one_message():
    variables = build_environment(PYTHONUNBUFFERED="")
    with open("/dev/full", "w") as full_device:
        completed = subprocess.run(
            build_command_line("--help"), stdout=full_device, stderr=subprocess.PIPE, env=variables
        )
        both_full = subprocess.run(build_command_line("--help"), stdout=full_device, stderr=full_device, env=variables)
    assert (completed.returncode, completed.stderr) == (2, b"Error: Standard output: No space left on device.\n")
    assert both_full.returncode == 2
