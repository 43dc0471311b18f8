"""Target filters, such as `enemy mechanical|psionic !structure`.

`own`, `enemy` and `neutral` list the alliances that match; with none of them, all do. Every other word is a flag that a
unit must have, a `|`-separated list of which it must have one, or, after `!`, a flag that it must not have.
"""

from broodmind_core.gamedata.unit_types import parse_flags
from broodmind_core.utils.records import Record, i8

OWN, ENEMY, NEUTRAL_OWNER = 1, 2, 4
_ALLIANCES = {"own": OWN, "enemy": ENEMY, "neutral": NEUTRAL_OWNER}


class TargetFilter(Record):
    required: int
    any_of: int
    excluded: int
    alliances: i8


def parse_filter(text: str) -> TargetFilter:
    target_filter = TargetFilter()
    for word in text.split():
        if word in _ALLIANCES:
            target_filter.alliances |= _ALLIANCES[word]
        elif word.startswith("!"):
            target_filter.excluded |= parse_flags(word[1:])
        elif "|" in word:
            target_filter.any_of = parse_flags(word.replace("|", " "))
        else:
            target_filter.required |= parse_flags(word)
    return target_filter


def matches_filter(target_filter: TargetFilter, alliance: int, unit_flags: int) -> bool:
    return (
        (target_filter.alliances == 0 or target_filter.alliances & alliance != 0)
        and unit_flags & (target_filter.required | target_filter.excluded) == target_filter.required
        and (target_filter.any_of == 0 or unit_flags & target_filter.any_of != 0)
    )
