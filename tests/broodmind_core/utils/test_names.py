from pathlib import Path

import pytest

from broodmind_core.utils.names import find_bundled_name
from tests.support import raises_user_error


def find_policy_name(spec):
    return find_bundled_name(spec, ["classic", "scripted_full"], "policy", lambda path: path == Path("classic"))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("Scripted Full", "scripted_full"),
        ("bundled:Classic", "classic"),
        ("./classic", None),
        (Path("./classic"), None),
        ("mine", None),
    ],
)
def test_spec_selects_bundled_name_or_path(spec, expected):
    assert find_policy_name(spec) == expected


def test_ambiguous_name_error_shows_both_spellings():
    with raises_user_error("./classic", "bundled:classic"):
        find_policy_name("classic")


def test_unknown_bundled_name_error_suggests_closest():
    with raises_user_error("Unknown bundled policy 'clasic'", "Did you mean classic?"):
        find_policy_name("bundled:clasic")
