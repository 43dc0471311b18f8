import pytest

from broodmind_core.utils.toml import MAX_FILE_BYTES, StrictModel, read_toml
from tests.support import raises_user_error


class ExampleSettings(StrictModel):
    minutes: float = 1.0


def test_byte_order_mark_and_crlf_are_accepted(tmp_path):
    (path := tmp_path / "settings.toml").write_bytes("# comment\r\nminutes = 2\r\n".encode("utf-8-sig"))
    assert read_toml(path, ExampleSettings).minutes == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"minutes = nan", "finite"),
        (b"minuts = 2", "Did you mean minutes?"),
        (b"minutes = ", "not valid TOML"),
        (b"minutes = " + b"[" * 100_000, "not valid TOML"),
        (b"minutes = " + b"9" * 5000, "not valid TOML"),
        ("minutes = 2".encode("utf-16"), "not UTF-8"),
        (b" " * (MAX_FILE_BYTES + 1), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_error_names_path_and_cause(content, expected, tmp_path):
    (path := tmp_path / "settings.toml").write_bytes(content)
    with raises_user_error(path, expected):
        read_toml(path, ExampleSettings)
