"""Starting, resuming and replacing the run in an output directory."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import (
    STAGING_NAME,
    check_no_foreign_files,
    check_overwrite,
    commit_replacement,
    finish_replacement,
    lock_output,
)
from broodmind_core.utils.toml import validate_model
from learning.run_files import (
    RUN_PATTERNS,
    SELF_SNAPSHOT_PATTERN,
    SETTINGS_NAME,
    find_active_directory,
    find_run_files,
    read_run_settings,
)
from learning.runs import Run
from learning.settings import LearnerSettings

MUTABLE_SETTINGS = ("minutes", "games", "target", "threads", "device", "processes", "ray")  # on resumption


def _normalize_setting(settings: LearnerSettings, name: str) -> Any:
    value = getattr(settings, name)
    if name == "minigame":  # a required argument, whose path depends on the working directory
        return Path(value).name
    return Path(value) if name == "init" and value else value


def _apply_limits(run: Run, overrides: dict[str, Any]) -> None:
    """Extend a resumed run by the `minutes` in `overrides`, and refuse one that has nothing left to do."""
    progress, settings = run.progress, run.settings
    if overrides.get("minutes") is not None and settings.minutes:
        reached_limits = {
            "games": progress.games >= (settings.games or float("inf")),
            "target": (progress.best or 0.0) >= (settings.target or float("inf")),
        }
        cleared = {name: None for name, is_reached in reached_limits.items() if is_reached and name not in overrides}
        run.settings, progress.budget = settings.model_copy(update=cleared), progress.seconds + 60 * settings.minutes
    if not progress.finished or run.directory.name == STAGING_NAME:  # the final validation or the commit remains
        return
    if progress.games >= (run.settings.games or float("inf")):
        raise UserError(
            f"The run in {run.directory} has played {progress.games} games, and its limit is {run.settings.games}. "
            "To train more, raise the limit, or give --minutes alone."
        )
    if progress.seconds >= progress.budget:
        raise UserError(f"The run in {run.directory} has used all of its time. To train more, add --minutes.")


def _resume_run[AnySettings: LearnerSettings](
    model: type[AnySettings], out: Path, overrides: dict[str, Any]
) -> Run[AnySettings]:
    directory = find_active_directory(out)
    content = read_run_settings(directory)
    stored_settings = validate_model(model, content["settings"], str(directory / SETTINGS_NAME))
    settings = validate_model(model, content["settings"] | overrides, "Settings")
    for name in overrides.keys() - MUTABLE_SETTINGS:
        if _normalize_setting(stored_settings, name) != _normalize_setting(settings, name):
            value = getattr(stored_settings, name)
            raise UserError(f"The run in {out} has {name} = {value}. To change it, start a run with --init {out}.")
    run = Run(directory, stored_settings)
    run.load(content.get("inputs", {}))
    changes = {name: getattr(settings, name) for name in overrides.keys() & MUTABLE_SETTINGS}
    run.settings = stored_settings.model_copy(update=changes)
    _apply_limits(run, overrides)
    return run


@contextlib.contextmanager
def open_run[AnySettings: LearnerSettings](
    model: type[AnySettings],
    out: Path,
    resume: bool,
    force: bool,
    overrides: dict[str, Any],
    get_defaults: Callable[[AnySettings], dict[str, Any]],
    extra_patterns: Sequence[str] = (),
) -> Iterator[Run[AnySettings]]:
    """Lock `out`, and yield its resumed or new run.

    `get_defaults` takes the validated `overrides` and returns a new run's other settings. `extra_patterns` match the
    files that the caller adds to the run. A run that replaces another trains in the staging subdirectory, and is
    moved into `out` when the block ends without an exception.
    """
    with lock_output(out):
        finish_replacement(out)
        if resume:
            run = _resume_run(model, out, overrides)
        else:
            check_overwrite(out, force, "Add --resume to continue it, or --force to replace it.")
            defaults = get_defaults(validate_model(model, overrides, "Settings"))
            settings, old_files = validate_model(model, defaults | overrides, "Settings"), find_run_files(out)
            snapshot_patterns = [SELF_SNAPSHOT_PATTERN] if getattr(settings, "self_play", 0) else []
            check_no_foreign_files(out, [*RUN_PATTERNS, *snapshot_patterns, *extra_patterns], old_files)
            run = Run(out / STAGING_NAME if old_files else find_active_directory(out), settings)
        try:
            yield run
            if run.directory != out:
                commit_replacement(out, find_run_files(out))
        finally:
            with contextlib.suppress(OSError):  # kept if it holds a run to resume
                (out / STAGING_NAME).rmdir()
