"""Argument checks that apply to every command and subcommand."""

import math
from typing import Any

import click


def _is_finite(value: Any) -> bool:
    """`value` is a float, or a tuple for an option that takes several."""
    return all(map(_is_finite, value)) if isinstance(value, tuple) else math.isfinite(value)


def _validate_arguments(
    command: click.Command, name: str | None, parent: click.Context | None, args: list[str]
) -> None:
    """Check `args` for `command` and for the subcommand that they select. Syntax errors are left to click."""
    context = click.Context(command, parent, name, resilient_parsing=True, **command.context_settings)
    values, remaining_args, occurrences = command.make_parser(context).parse_args(list(args))
    for option in occurrences:
        if not isinstance(option, click.Option) or option.is_flag or option.count:
            continue
        if not option.multiple and (count := occurrences.count(option)) > 1:
            raise click.UsageError(f"{option.opts[0]} takes one value, but was given {count} times.", context)
        if isinstance(option.type, click.types.FloatParamType):
            value = option.type_cast_value(context, values[str(option.name)])
            if not _is_finite(value):
                raise click.BadParameter(f"{value} is not a finite number.", context, option)
    if isinstance(command, click.Group) and remaining_args:
        if subcommand := command.get_command(context, remaining_args[0]):
            _validate_arguments(subcommand, remaining_args[0], context, remaining_args[1:])


class ValidatingGroup(click.Group):
    """A root group that refuses repeated single-valued options and non-finite floats, which click accepts."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # set during shell completion
            _validate_arguments(self, ctx.info_name, ctx.parent, args)
        return super().parse_args(ctx, args)
