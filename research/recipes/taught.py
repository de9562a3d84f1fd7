"""Unlabelled text of the corpora, as a teacher labels it for a student."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from ticketseg.model import Segmenter, Span
from ticketseg.model.training.examples import Example
from ticketseg.schemas.spans import Mark

from .corpora import MarkedText
from .data import may_retell, paragraphs

_MAX_CHARS = 2400
_SURE = 0.6


def taught_blocks(teacher: Segmenter, texts: Sequence[MarkedText], count: int) -> list[Example]:
    """Of `count` texts, those that the teacher is sure of. It sees their code markup, which the student will not."""
    pieces = Random(0).sample([piece for marked in texts for piece in _pieces(marked)], count)
    found = teacher.segment([piece.text for piece in pieces], [piece.code_blocks for piece in pieces])
    return [
        _example(piece.id, piece.text, spans)
        for piece, spans in zip(pieces, found, strict=True)
        if all(span.confidence >= _SURE for span in spans)
    ]


def taught_phrases(teacher: Segmenter, texts: Sequence[MarkedText], count: int) -> list[Example]:
    """Paragraphs of prose that may retell an error, or quote something else."""
    likely = [each for each in paragraphs(texts) if may_retell(each.text) and not each.text.endswith(":")]
    chosen = Random(0).sample(likely, count)
    found = teacher.segment([each.text for each in chosen])
    return [_example(each.id, each.text, spans) for each, spans in zip(chosen, found, strict=True)]


def _example(key: str, text: str, spans: Sequence[Span]) -> Example:
    return Example(key, text, tuple(Mark(span.start, span.end, span.label) for span in spans))


def _pieces(marked: MarkedText) -> Iterator[MarkedText]:
    """Cuts a long text after its blocks, so that each keeps its lead-in."""
    start = 0
    while start < len(marked.text):
        edges = [*(end for _, end in marked.code_blocks), len(marked.text)]
        fitting = [edge for edge in edges if start < edge <= start + _MAX_CHARS]
        end = max(fitting) if fitting else min(edge for edge in edges if edge > start)
        if fitting and len(marked.text[start:end].strip()) > 150:
            blocks = tuple((first - start, last - start) for first, last in marked.code_blocks if start <= first < end)
            yield replace(marked, text=marked.text[start:end], code_blocks=blocks)
        start = end
