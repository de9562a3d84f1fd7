"""A parser for each language's stack traces.

They scan the whole text for frames and then read the gaps between them, so that neither indentation, nor a log
header on every line, nor the place of line breaks matters. Every repetition in a pattern is bounded.
"""

from ..pasted import unwrap_exceptions
from ..traces import Trace
from . import at_traces, go, python, rust


def parse_traces(text: str) -> list[Trace]:
    """All traces in a restored text, in order."""
    text = unwrap_exceptions(text)
    traces = [trace for parser in (at_traces, python, go, rust) for trace in parser.parse(text)]
    return sorted(traces, key=lambda trace: trace.start)
