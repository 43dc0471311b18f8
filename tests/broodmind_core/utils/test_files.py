import errno
import os

import pytest

from broodmind_core.utils import files
from tests.support import raises_user_error


def deny_replace(monkeypatch, denial_count):
    """Make `os.replace` fail `denial_count` times, as on Windows while another process has the target open."""
    replace, delays = os.replace, []

    def replace_unless_denied(source, target):
        if len(delays) < denial_count:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        replace(source, target)

    monkeypatch.setattr(files.os, "replace", replace_unless_denied)
    monkeypatch.setattr(files.time, "sleep", delays.append)
    return delays


def test_replace_is_retried_while_target_is_open(tmp_path, monkeypatch):
    (path := tmp_path / "policy.npz").write_text("old")
    delays = deny_replace(monkeypatch, 3)
    files.write_atomic(path, "new")
    assert path.read_text() == "new" and len(delays) == 3


def test_denied_replace_keeps_target_and_names_it(tmp_path, monkeypatch):
    (path := tmp_path / "policy.npz").write_text("old")
    deny_replace(monkeypatch, 100)
    with pytest.raises(PermissionError) as caught:
        files.write_atomic(path, "new")
    assert caught.value.filename == str(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_failed_write_keeps_target_and_names_it(tmp_path):
    (path := tmp_path / "policy.npz").write_text("old")
    with pytest.raises(OSError) as caught, files.open_atomic(path) as file:
        file.write(b"partial")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(path))
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "expected"), [("missing", "does not exist"), ("", "directory"), ("pipe", "pipe")])
def test_non_regular_file_is_refused(name, expected, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with raises_user_error(tmp_path / name, expected, "Expected a dataset"):
        files.require_regular_file(tmp_path / name, "a dataset")
