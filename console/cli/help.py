"""The help of each command as data, which `--help` prints and the manual's reference is generated from.

Typer's own help shows Python's types, such as `<bool>`. Its contexts and parameters have no public types.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

Sections = dict[str, list[tuple[str, str]]]
"""Under each heading, the arguments, flags or subcommands with their meanings."""


class Help(NamedTuple):
    command: str
    """Such as `ticketseg errors show`."""
    usage: str
    text: str
    """Paragraphs, with a blank line between them."""
    sections: Sections


def all_help(app: typer.Typer) -> Iterator[Help]:
    """Of `ticketseg` itself, and then of every command and subcommand. It imports them all."""

    def walk(command: Any, name: str, parent: Any) -> Iterator[Help]:
        context = command.context_class(command, info_name=name, parent=parent, **command.context_settings)
        yield _describe(context)
        for child in getattr(command, "commands", ()):
            yield from walk(command.get_command(context, child), child, context)

    return walk(typer.main.get_command(app), "ticketseg", None)


class _PlainHelp:
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [_term(ctx, one) for one in ctx.command.params if isinstance(one, TyperArgument)]
        subcommand = ["[COMMAND]" if self.invoke_without_command else "COMMAND"] if isinstance(self, Group) else []
        return ["[OPTIONS]", *arguments, *subcommand]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, rows in _describe(ctx).sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=26)


class Command(_PlainHelp, TyperCommand):
    pass


class Group(_PlainHelp, TyperGroup):
    def command_sections(self) -> Sections:
        return {"Commands": [(name, one.get_short_help_str(200)) for name, one in self.commands.items()]}


def _describe(context: Any) -> Help:
    command: Any = context.command
    parameters: list[Any] = command.get_params(context)
    sections = command.command_sections() if isinstance(command, Group) else {}
    for parameter in parameters:
        section = "Arguments" if isinstance(parameter, TyperArgument) else parameter.rich_help_panel or "Options"
        default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
        shown = "" if default in (None, "") or isinstance(default, bool) else f" Default: {default}."
        sections.setdefault(section, []).append((_term(context, parameter), f"{parameter.help or ''}{shown}".strip()))
    usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    return Help(context.command_path, usage, context.command.help or "", sections)


def _term(context: Any, parameter: Any) -> str:
    if isinstance(parameter, TyperArgument):
        return parameter.metavar or str(parameter.name).upper()
    return re.sub(r"<(.*)>", r"\1", re.sub(r"<int[^>]*>", "N", parameter.get_help_record(context)[0]))
