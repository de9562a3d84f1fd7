"""The list of trace parsers."""

from importlib import import_module

from ..pasted import unwrap_exceptions
from ..traces import Trace

LANGUAGES = ("at_traces", "python", "go", "rust", "php", "ruby", "powershell", "native.crashes", "windows")
"""Modules of this package, each with `parse(text) -> Iterable[Trace]`. `at_traces` reads Java, .NET and JavaScript."""

_PARSERS = [import_module(f".{name}", __package__).parse for name in LANGUAGES]


def parse_traces(text: str) -> list[Trace]:
    """All traces in order. The text has been through `undo_pasting`."""
    text = unwrap_exceptions(text)
    return sorted((trace for parse in _PARSERS for trace in parse(text)), key=lambda trace: trace.start)
