"""Checks that hold for every option of every command."""

import click
import pytest
from click.testing import CliRunner

from cli.main import broodmind
from cli.validation import ValidatingGroup


def list_value_options(command=broodmind, command_path=()):
    """Yield the command path and the option, for each option that takes a value."""
    for parameter in command.params:
        if isinstance(parameter, click.Option) and not parameter.is_flag:
            yield command_path, parameter
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_value_options(subcommand, (*command_path, name))


def get_usage_error(arguments):
    """Parse `arguments` without running a command, and return the error message."""
    with pytest.raises(click.UsageError) as caught:
        broodmind.make_context("broodmind", list(arguments))
    return caught.value.format_message()


def test_repeated_single_valued_option_is_refused():
    cases = [(path, option.opts[0]) for path, option in list_value_options() if not option.multiple]
    assert {((), "--policy"), (("evaluate",), "--policy"), (("ladder", "check"), "--vs")} <= set(cases)
    for path, flag in cases:
        assert get_usage_error([*path, flag, "1", f"{flag}=2"]) == f"{flag} takes one value, but was given 2 times."


@pytest.mark.parametrize("value", ["nan", "inf", "-Infinity", "1e999"])
def test_non_finite_float_is_refused(value):
    cases = [
        (path, option.opts[0])
        for path, option in list_value_options()
        if isinstance(option.type, click.types.FloatParamType)
    ]
    assert {(("evaluate",), "--handicap"), (("ladder", "results"), "--timeout")} <= set(cases)
    for path, flag in cases:
        assert f"Invalid value for '{flag}'" in get_usage_error([*path, flag, value])


def test_repeatable_options_and_flags_may_be_repeated():
    @click.command()
    @click.option("--rate", type=float, multiple=True)
    @click.option("--name")
    @click.option("--force", is_flag=True)
    def show(rate, name, force):
        click.echo(f"{rate} {name} {force}")

    group = ValidatingGroup(commands=[show])
    arguments = ["show", "--rate", "1", "--rate", "2", "--name", "--name", "--force", "--force"]
    assert CliRunner().invoke(group, arguments).output == "(1.0, 2.0) --name True\n"
    assert "not a finite number" in CliRunner().invoke(group, [*arguments, "--rate", "nan"]).output


@pytest.mark.parametrize("command_path", [[], ["evaluate"], ["ladder", "check"]])
def test_short_help_option_works_at_every_level(command_path):
    result = CliRunner().invoke(broodmind, [*command_path, "-h"])
    assert result.exit_code == 0 and "-h, --help" in result.output
