"""Labels texts by what their authors marked as code. The markup gives the edges, and a model the types."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from ...schemas.errors import BadInputError
from ...schemas.spans import Label, Mark, Range, Span
from ...schemas.updates import PartText
from ..segmenter import Segmenter
from .examples import Example

_MIN_CONFIDENCE = 0.5
_MARKED_PARTS_PER_UNMARKED = 4

_PATH_OR_URL = re.compile(
    r"""
      (?:[a-z][a-z\d+]*+://|www\.|[A-Za-z]:\\|\\\\|%\w++%\\)\S++
    | (?:~|\.{1,2}|\$\w++)?/[\w.~][^\s()=;]*+
    | (?:[\w.*-]++[/\\])++(?:[\w*-]*+(?:\.\w++)++)?
    | [\w.-]++(?:/[\w.-]++){2,}+
    | [\w.-]+\.(?:txt|log|conf|cfg|ini|toml|json|xml|ya?ml|properties|csv|md|html|py|js|ts|java|sh|jar|dll|exe|zip)
    """,
    re.VERBOSE,
)
_MAX_PATH_CHARS = 2000


def has_markup(part: PartText) -> bool:
    return bool(part.code_blocks or part.inline_code)


def examples_from_markup(parts: Sequence[PartText], typer: Segmenter) -> list[Example]:
    """One for each distinct part with markup, and a few of plain prose. An example's id is its place in `parts`.

    The labels of a part without markup would be the typer's own, mistakes included. So such a part is taken only if
    the typer too finds nothing in it, which keeps a model from learning that every text has a span.
    """
    marked = {part.text: number for number, part in enumerate(parts) if has_markup(part)}
    if not marked:
        raise BadInputError(
            "no ticket has a code block or inline code to learn from;"
            " if their bodies are in a markup, name it with --body-format html, markdown or jira"
        )
    distinct = {part.text: number for number, part in enumerate(parts) if part.text.strip()}
    unmarked = [number for text, number in distinct.items() if text not in marked]
    wanted = min(len(unmarked), len(marked) // _MARKED_PARTS_PER_UNMARKED)
    numbers = sorted([*marked.values(), *(unmarked[step * len(unmarked) // wanted] for step in range(wanted))])
    found = typer.segment([parts[number].text for number in numbers], [parts[number].code_blocks for number in numbers])
    return [
        Example(str(number), parts[number].text, label_part(parts[number], spans))
        for number, spans in zip(numbers, found, strict=True)
        if has_markup(parts[number]) or not spans
    ]


def label_part(part: PartText, found: Sequence[Span]) -> tuple[Mark, ...]:
    """`found` are a model's spans of the part, with its code blocks as hints."""
    labelled = [span for block in part.code_blocks for span in _typed_block(block, found)]
    in_blocks = {span for block in part.code_blocks for span in _overlapping(found, block)}
    # That an author left something unmarked says little: many paste a log bare.
    unmarked = {span for span in found if span not in in_blocks and _is_confident(span)}
    overruled: set[Span] = set()
    for code in part.inline_code:
        overlapping = _overlapping(found, code)
        if not any(span in unmarked and _is_pasted_around(span, code) for span in overlapping):
            labelled.append(Mark(*code, _inline_label(part.text, code, overlapping)))
            overruled.update(overlapping)
    labelled += (Mark(span.start, span.end, span.label) for span in unmarked - overruled)
    return tuple(sorted(labelled))


def _overlapping(spans: Sequence[Span], stretch: Range) -> Sequence[Span]:
    first = bisect_right(spans, stretch[0], key=attrgetter("end"))
    return spans[first : bisect_left(spans, stretch[1], key=attrgetter("start"))]


def _typed_block(block: Range, found: Sequence[Span]) -> Iterator[Mark]:
    """A block may hold several spans, such as a command and its output."""
    inside = _overlapping(found, block)
    if not inside:
        yield Mark(*block, Label.CODE)
    for span in inside:
        start, end = block[0] if span is inside[0] else span.start, block[1] if span is inside[-1] else span.end
        yield Mark(start, end, span.label)


def _is_confident(span: Span) -> bool:
    """Doubt about several lines is doubt about their type: nine in ten of the least sure are not prose."""
    return span.confidence >= _MIN_CONFIDENCE or "\n" in span.text


def _is_pasted_around(span: Span, code: Range) -> bool:
    """Backticks inside a pasted error or listing are the program's, and mark no edge."""
    surrounds = span.start <= code[0] and code[1] <= span.end
    is_mostly_unmarked = 2 * (code[1] - code[0]) < span.end - span.start
    return surrounds and is_mostly_unmarked and ("\n" in span.text or span.label in (Label.ERROR, Label.OUTPUT))


def _inline_label(text: str, code: Range, overlapping: Sequence[Span]) -> Label:
    start, end = code
    for span in overlapping:
        # Both must be much the same stretch: a command is no path for having one among its arguments.
        shared = min(end, span.end) - max(start, span.start)
        if shared >= 0.75 * (end - start) and 2 * shared >= span.end - span.start:
            return span.label
    is_path = end - start <= _MAX_PATH_CHARS and _PATH_OR_URL.fullmatch(text[start:end])
    return Label.PATH_URL if is_path else Label.CODE
