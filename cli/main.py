"""The `broodmind` command, and the conversion of errors to messages."""

import contextlib
import signal
import sys
from typing import Any, NoReturn

import click

from broodmind_core.utils.errors import UserError
from cli import options
from cli.doctor import doctor
from cli.evaluate import evaluate, record
from cli.experiment import experiment
from cli.ladder import ladder
from cli.minigame import minigame
from cli.play import play_series
from cli.simulator import maps, sim
from cli.tournament import tournament
from cli.train import league, train
from cli.validation import ValidatingGroup
from cli.view import report, watch

EXTRA_MODULES = {  # the top-level modules that each extra provides
    "train": ("gymnasium", "matplotlib", "pandas", "pyarrow", "tensorboard", "torch"),
    "pysc2": ("absl", "deepdiff", "dm_env", "dotenv", "imageio", "pygame", "pysc2_evolved", "s2protocol", "websocket"),
    "ray": ("ray",),
}


@click.group(
    cls=ValidatingGroup,
    invoke_without_command=True,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--vs", metavar="OPPONENT", help="Play a level (very_easy to cheat_insane), an opponent or an outside bot."
)
@options.race
@options.build
@click.option("--map", "map_name", metavar="MAP", help="A bundled or installed map, or a capture directory.")
@options.policy_option()
@options.game_option("auto", "sim", "sc2")
@options.games_option(1)
@options.seed
@options.time_limit
@options.bot_timeout
@options.python
@options.save
@options.force
@options.as_json
@click.pass_context
def broodmind(context: click.Context, /, **settings: Any) -> None:
    """A StarCraft II Zerg bot that trains on a laptop. To watch it play: --vs very_easy"""
    has_options = any(context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE for name in settings)
    if context.invoked_subcommand and has_options:
        raise click.UsageError(f"Put options after the command: {context.invoked_subcommand} --option.")
    if not context.invoked_subcommand:
        if not settings["vs"]:
            raise click.UsageError("Name an opponent, such as --vs very_easy.")
        play_series(**settings)


COMMANDS = evaluate, tournament, record, train, league, minigame, experiment, maps, sim, ladder, watch, report, doctor
for command in COMMANDS:
    broodmind.add_command(command)


def _exit_with_error(message: str) -> NoReturn:
    try:
        click.echo(f"Error: {message}", err=True)
    except OSError:
        with contextlib.suppress(OSError):
            sys.stderr.close()  # otherwise the flush at exit fails too, and the exit status is 120
    sys.exit(2)


def _describe_os_error(error: OSError) -> str:
    reason = (error.strerror or str(error) or type(error).__name__).rstrip(".")
    if error.filename:
        return f"{error.filename}: {reason}."
    try:
        sys.stdout.flush()
    except OSError:
        with contextlib.suppress(OSError):
            sys.stdout.close()  # discards the buffer, which the interpreter would flush again at exit
        return f"Standard output: {reason}."
    return f"{reason}."


def _describe_missing_module(module: str) -> str | None:
    """Return how to install the extra that provides `module`, or None if no extra does."""
    for extra, modules in EXTRA_MODULES.items():
        if module.partition(".")[0] in modules:
            from match.diagnostics import get_install_commands

            return f"This command needs {module}. Install it with:\n{get_install_commands(extra)}"
    return None


def main() -> None:
    if any(argument.startswith("--GamePort") for argument in sys.argv):
        from ladder.join import main as join

        return join(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with SIGINT ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # SIGTERM runs the same cleanup
    try:
        broodmind()
    except UserError as error:
        _exit_with_error(str(error))
    except ModuleNotFoundError as error:
        if (message := _describe_missing_module(error.name or "")) is None:
            raise
        _exit_with_error(message)
    except TypeError as error:
        if "Descriptors cannot" not in str(error):
            raise
        _exit_with_error(
            "Two protobuf packages conflict, as they do when pysc2 is installed. Run `doctor` for the fix."
        )
    except OSError as error:
        _exit_with_error(_describe_os_error(error))
