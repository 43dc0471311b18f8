"""Writes docs/reference.md from the code's own tables. Run: python docs/generate_reference.py"""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from broodmind_core.agent.actions import ACTION_ROWS, CLASSIC_ACTION_COUNT
from broodmind_core.agent.features import CLASSIC_FEATURE_COUNT, FEATURE_ROWS
from broodmind_core.agent.spells.state import SPELL_FEATURE_ROWS
from broodmind_core.agent.spells.table import SPELL_NAMES
from broodmind_core.gamedata.tables import Row
from learning.metrics import METRIC_DESCRIPTIONS
from learning.settings import Settings
from minigames.catalog import MinigameSettings

REFERENCE_PATH = Path(__file__).with_name("reference.md")


def render_section(title: str, introduction: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([f"## {title}", "", introduction, "", lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def describe_action(row: Row) -> str:
    if row["type"] == "produce":
        return f"Produce: {row['object']}" + (f", up to {row['limit']}" if row["limit"] else "")
    return row["description"] or f"Research: {row['object']}" + ", or its next level" * row["object"].endswith("Level1")


def list_settings() -> list[tuple[str, str, str, str]]:
    rows = []
    for name, field in (Settings.model_fields | MinigameSettings.model_fields).items():
        is_macro, is_minigame = name in Settings.model_fields, name in MinigameSettings.model_fields
        scope = "All" if is_macro and is_minigame else "Macro" if is_macro else "Minigames"
        default = "" if field.is_required() or field.default in (None, []) else f"`{field.default}`".lower()
        rows.append((f"`{name}`", scope, default, field.description or ""))
    return rows


def render_reference() -> str:
    spell_names = ", ".join(f"`{name}`" for name in SPELL_NAMES)
    sections = [
        "# Reference\n\n`python docs/generate_reference.py` generates this page from the code.\n",
        render_section(
            "Actions",
            f"The `classic` set is the first {CLASSIC_ACTION_COUNT}. An action is legal if the game allows it now "
            "and it would have an effect.\n"
            "In the `full` set, one action produces an army unit for each 200 minerals in the bank, up to 8.",
            ("Index", "Name", "Effect"),
            ((index, f"`{row['name']}`", describe_action(row)) for index, row in enumerate(ACTION_ROWS)),
        ),
        render_section(
            "Features",
            f"The `classic` set is the first {CLASSIC_FEATURE_COUNT}. Networks and Gymnasium observations divide "
            "each by its scale.\n"
            "A unit's combat value is its cost in minerals plus gas, 15 for a worker, and 275 for static defense.",
            ("Index", "Name", "Scale", "Meaning"),
            ((index, f"`{row['name']}`", row["scale"], row["description"]) for index, row in enumerate(FEATURE_ROWS)),
        ),
        render_section(
            "Spell features",
            "A spell controller scores one row of these for waiting, and one for each target point. Nearby units are "
            "those within\n14 cells of the caster.",
            ("Name", "Meaning"),
            (
                (spell_names if row["name"] == "SPELL" else f"`{row['name']}`", row["description"])
                for row in SPELL_FEATURE_ROWS
            ),
        ),
        render_section(
            "Settings",
            "The keys of `--settings FILE.toml`, and the keywords of `train` and `league`. A league and each minigame "
            "have some\ndefaults of their own.",
            ("Key", "Applies to", "Default", "Meaning"),
            list_settings(),
        ),
        render_section(
            "Metrics",
            "The columns of a run's `metrics.csv`, which are also its TensorBoard scalars.",
            ("Column", "Meaning"),
            ((f"`{name}`", description) for name, description in METRIC_DESCRIPTIONS.items()),
        ),
    ]
    return "\n".join(sections)


if __name__ == "__main__":
    REFERENCE_PATH.write_text(render_reference(), encoding="utf-8", newline="\n")
