"""A page of the tickets that a model got most wrong, with the labels and the model's spans side by side."""

from collections.abc import Sequence
from html import escape

from ...schemas.spans import Label, Mark, Span
from .scoring import Comparison

_SHOWN_TICKETS = 30
_HUES = dict(zip(Label, (215, 140, 0, 45, 280, 180), strict=True))
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Worst mistakes</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 2rem; color: #1c2024; }
section { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1rem; }
h2 { grid-column: 1 / -1; margin: 2rem 0 0; font-size: 1.1rem; }
h3 { margin: .5rem 0; font-size: .9rem; color: #60646c; }
pre { margin: 0; padding: .7rem; border: 1px solid #d9d9e0; white-space: pre-wrap; overflow-wrap: anywhere; }
mark { color: inherit; }
mark::before { content: attr(class); margin-right: .4em; font: bold 10px system-ui, sans-serif; color: #60646c; }
"""


def mistakes_page(comparisons: Sequence[Comparison], model_version: str) -> str:
    worst = sorted((each for each in comparisons if each.loss > 0), key=lambda each: -each.loss)[:_SHOWN_TICKETS]
    colours = "".join(f".{label} {{ background: hsl({hue} 85% 87%); }}\n" for label, hue in _HUES.items())
    title = f"<h1>{escape(model_version)}: the {len(worst)} worst of {len(comparisons)} tickets</h1>\n"
    return f"{_HEAD}{colours}</style>\n{title}{''.join(map(_section, worst))}"


def _section(comparison: Comparison) -> str:
    example = comparison.example
    return (
        f"<section><h2>{escape(example.id)}: {comparison.loss:.1f} spans missed or wrong</h2>"
        f"<h3>Labels</h3><h3>Model</h3>{_marked(example.text, example.spans)}{_marked(example.text, comparison.spans)}"
        "</section>\n"
    )


def _marked(text: str, spans: Sequence[Mark | Span]) -> str:
    html = ""
    position = 0
    for span in spans:
        before, inner = text[position : span.start], text[span.start : span.end]
        html += f'{escape(before)}<mark class="{span.label}">{escape(inner)}</mark>'
        position = span.end
    return f"<pre>{html}{escape(text[position:])}</pre>"
