"""`experiment`."""

from pathlib import Path
from typing import Any

import click

from broodmind_core.utils.names import resolve_name
from cli import options, output


@click.command()
@click.argument("name")
@click.option("--out", type=options.PATH_TYPE, metavar="DIR", help="[default: runs/NAME]")
@click.option("--seeds", type=click.IntRange(1, 1000), default=5, show_default=True, help="Number of seeds.")
@click.option("--epochs", type=click.IntRange(1, 1_000_000), help="Games for Algorithm 1. [default: the thesis's]")
@click.option("--minutes", type=click.FloatRange(0, 1000, min_open=True), help="For each run of our learners.")
@options.threads
@options.ray
@options.force
@options.as_json
def experiment(name: str, out: Path | None, seeds: int, force: bool, as_json: bool, **call_options: Any) -> None:
    """Reproduce a study of the thesis or the paper, and plot its figures.

    \b
    frozen_lake, beacon              Algorithm 1 with more and more imitation
    frozen_lake_sweep, beacon_sweep  over gamma, final epsilon and batch size
    full_game                        three rewards, with and without imitation
    full_game_ours                   the same with our PPO, and our reward
    demonstrations                   games needed to win 90%, with and without
    spells                           score curves, and where controllers cast
    """
    from experiments.catalog import STUDIES, run_study
    from experiments.runner import ExperimentRunner

    name = resolve_name(name, STUDIES, "experiment")
    out = out or Path("runs") / name
    output.load_engine()
    with output.show_progress(1.0) as update:

        def report_job(finished_count: int, job_count: int) -> None:
            update(finished_count / job_count, f"{finished_count} of {job_count} jobs")

        summary = run_study(
            STUDIES[name], ExperimentRunner(out, range(seeds), **call_options, on_job=report_job), force
        )
    if as_json:
        for row in summary.astype(object).where(summary.notna(), None).to_dict("records"):
            output.print_json({**row, "simulated": True})
    else:
        output.print_table("Simulated, with 95% intervals over seeds", list(summary), summary.itertuples(index=False))
        click.echo(f"The figures and tables are in {out}.")
