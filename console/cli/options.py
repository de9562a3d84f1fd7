"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from pydantic.fields import FieldInfo

from ...intake.options import ReadOptions
from ...schemas.errors import SettingError


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"


Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Files or folders of tickets; - is standard input.")
]
LabelledFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Labelled tickets: JSON Lines, the paper's CSV, or a doccano or Label Studio export."
    ),
]
FormatFlag = Annotated[
    Format | None, typer.Option("--format", help="Without it: text on a terminal, JSON Lines otherwise.")
]
DatabaseFlag = Annotated[
    str | None, typer.Option("--db", metavar="URL", help="The database.", show_default="sqlite:///ticketseg.db")
]
ModelFlag = Annotated[
    str | None, typer.Option(metavar="NAME|DIR", help="A bundled model, or a model's folder.", show_default="open")
]
DeviceFlag = Annotated[str | None, typer.Option(metavar="D", help="auto, cpu, cuda or cuda:N.", show_default="auto")]


def with_read_flags(command: Callable[..., None], prefix: str = "") -> Callable[..., None]:
    """Gives a command a flag for each field of `ReadOptions` with the prefix, and passes them as the dict `read`."""
    fields = {name: field for name, field in ReadOptions.model_fields.items() if name.startswith(prefix)}

    @wraps(command)
    def gather(**arguments: Any) -> None:
        command(read={name: _value(name, field, arguments.pop(name)) for name, field in fields.items()}, **arguments)

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "read"]
    parameters = own + [_parameter(name, field) for name, field in fields.items()]
    vars(gather)["__signature__"] = inspect.Signature(parameters)
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gather


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values stay strings: `ReadOptions` checks them, as it does those of the other sources."""
    origin = get_origin(field.annotation)
    kind: Any = bool if field.annotation is bool else list[str] if origin in {tuple, dict} else str
    option = typer.Option(
        help=f"{field.description} {'Can be repeated.' if origin in {tuple, dict} else ''}",
        metavar=None if kind is bool else "NAME=VALUE" if origin is dict else "VALUE",
        show_default=str(field.default) if field.default and kind is not bool else False,
        rich_help_panel="Reading",
    )
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _value(name: str, field: FieldInfo, given: Any) -> Any:
    if given is None or given == []:
        return None
    if get_origin(field.annotation) is not dict:
        return given
    if not all("=" in pair for pair in given):
        raise SettingError(f"--{name.replace('_', '-')} takes NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given)
