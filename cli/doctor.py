"""The `doctor` command."""

import click

from cli import options, output


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Check Python, the packages, the game, its maps and the compile cache."""
    from match.diagnostics import FAULT, run_checks

    results = run_checks()
    for result in results:
        if as_json:
            output.print_json(result._asdict())
            continue
        click.echo(f"{result.status:6}{result.check:15}{result.detail}")
        for index, line in enumerate(result.fix.splitlines()):
            click.echo(f"{'Fix:' if index == 0 else '':>25} {line}")
    if any(result.status == FAULT for result in results):
        raise SystemExit(1)
