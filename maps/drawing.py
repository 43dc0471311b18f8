"""The text drawing of a scenario's terrain: one line per row, and one character per cell."""

import re
from collections.abc import Collection

WALL, GROUND = "#", "."
WALL_LIKE_LETTERS = "XxWw"
LEGEND = f"Use {WALL} for a wall, {GROUND} for ground and letters for spawn areas."


def parse_drawing(text: str, max_width: int, max_height: int) -> str:
    """Return the drawing without indentation and blank lines. A space between every two cells is removed."""
    rows = [row for line in text.splitlines() if (row := line.strip())]
    if all(re.fullmatch(r"\S(\s\S)+", row) for row in rows):
        rows = [row[::2] for row in rows]
    width = len(rows[0]) if rows else 0
    for row_number, row in enumerate(rows, 1):
        if invalid := re.search(r"[^#.A-Za-z]", row):
            character = "a space" if invalid[0].isspace() else repr(invalid[0])
            raise ValueError(
                f"row {row_number} has {character} in column {invalid.start() + 1}. {LEGEND} Write one row per line."
            )
        if len(row) != width:
            raise ValueError(f"the rows are ragged: row {row_number} has {len(row)} cells, and row 1 has {width}.")
    if not (0 < width <= max_width and len(rows) <= max_height):
        raise ValueError(
            f"the drawing must be from 1 x 1 to {max_width} x {max_height} cells, and is {width} x {len(rows)}."
        )
    return "\n".join(rows)


def check_unused_letters(drawing: str, area_letters: Collection[str]) -> None:
    """Refuse a letter outside `area_letters` that may be meant as a wall or as one of them. Others are ground."""
    for row_number, row in enumerate(drawing.splitlines(), 1):
        for letter in sorted(set(row) - {WALL, GROUND, *area_letters}):
            problem = f"walls: row {row_number} has {letter!r}, which is not the area of any group."
            if letter.swapcase() in area_letters:
                raise ValueError(f"{problem} Areas are case-sensitive: did you mean {letter.swapcase()!r}?")
            if letter in WALL_LIKE_LETTERS or WALL not in drawing:
                raise ValueError(f"{problem} Replace it with {WALL} for a wall, or with {GROUND} for ground.")
