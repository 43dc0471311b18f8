"""The layout of a run directory, and which of the files in a directory belong to a run."""

import json
from pathlib import Path
from typing import Any

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import STAGING_NAME
from learning.inputs import INPUTS_NAME

FORMAT_VERSION = 1
SETTINGS_NAME, CHECKPOINT_NAME, POLICY_NAME = "settings.json", "checkpoint.npz", "policy.npz"
METRICS_NAME, LEAGUE_NAME, SNAPSHOTS_NAME, EXPLOITER_NAME = "metrics.csv", "league.json", "selves", "exploiter"
SELF_SNAPSHOT_PATTERN = f"{SNAPSHOTS_NAME}/self_[0-9][0-9][0-9][0-9]*.npz"
EXPLOITER_SNAPSHOT_PATTERN = f"{SNAPSHOTS_NAME}/exploiter_[0-9][0-9][0-9][0-9]*.npz"
# The settings file is last: it identifies the others, so it is deleted after them.
RUN_PATTERNS = (CHECKPOINT_NAME, POLICY_NAME, METRICS_NAME, "tensorboard/events.*", f"{INPUTS_NAME}/**", SETTINGS_NAME)
LEAGUE_PATTERNS = (
    SELF_SNAPSHOT_PATTERN,
    EXPLOITER_SNAPSHOT_PATTERN,
    *(f"{EXPLOITER_NAME}/{pattern}" for pattern in RUN_PATTERNS),
    LEAGUE_NAME,
)


def _read_versioned_json(path: Path, key: str) -> dict[str, Any] | None:
    """Return the JSON object in `path` if it has a `format_version` and an object at `key`, as ours do."""
    try:
        content = json.loads(path.read_bytes())
        return content if isinstance(content["format_version"], int) and isinstance(content[key], dict) else None
    except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, RecursionError:
        return None


def read_run_settings(directory: Path) -> dict[str, Any]:
    """Return the content of the run's `settings.json`."""
    path = directory / SETTINGS_NAME
    if not path.exists():
        raise UserError(f"There is no run to resume in {directory}. Leave out --resume to start one.")
    if not (content := _read_versioned_json(path, "settings")):
        raise UserError(f"{path} is damaged. Start a new run with --init {directory}.")
    if content["format_version"] > FORMAT_VERSION:
        raise UserError(f"The run in {directory} is from a later Broodmind. Upgrade to resume it.")
    return content


def find_run_files(directory: Path) -> list[Path]:
    """Return the files that a run wrote in `directory`. There are none if it does not hold a run's settings."""
    if not (content := _read_versioned_json(directory / SETTINGS_NAME, "settings")):
        return []
    patterns: tuple[str, ...] = RUN_PATTERNS
    if _read_versioned_json(directory / LEAGUE_NAME, "ratings"):
        patterns = (*LEAGUE_PATTERNS, *patterns)
    elif content["settings"].get("self_play"):
        patterns = (SELF_SNAPSHOT_PATTERN, *patterns)
    return [path for pattern in patterns for path in directory.glob(pattern) if path.is_file()]


def find_active_directory(out: Path) -> Path:
    """Return the directory that `--resume` continues: that of an unfinished forced run, if there is one."""
    staging_directory = out / STAGING_NAME
    return staging_directory if (staging_directory / SETTINGS_NAME).exists() else out
