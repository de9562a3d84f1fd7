"""Unlabelled tickets that a teacher labels for a student: those that the student is least sure of."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from ticketseg.model import Label, Segmenter, Span
from ticketseg.model.training.examples import Example, Labelled

from .corpora import MarkedText
from .data import corpus, model_labelled

COUNTS = {"stackoverflow": 1400, "askubuntu-posts": 400, "github-issues": 450}
_MAX_CANDIDATES = 19_200
_MAX_CHARS = 2400
_TEXTS_AT_ONCE = 50
_ABOUT_SYSTEMS = re.compile(
    r"\bsudo |/etc/|/usr/|/var/|/dev/|\bapt\b|ubuntu|linux|\bbash\b|^\$ ", re.IGNORECASE | re.MULTILINE
)


def taught(data: Path, work: Path, student: Segmenter, name: str) -> list[Example]:
    """By `accurate`. The labels are kept in the folder `work` as they come, since it takes twenty minutes."""
    path = work / f"taught-{name}.jsonl"
    path.touch()
    done = len(path.read_text(encoding="utf-8").splitlines())
    if done < COUNTS[name]:
        waiting = _hardest(data, student, name, COUNTS[name])[done:]
        teacher = Segmenter.load("accurate")
        for first in range(0, len(waiting), _TEXTS_AT_ONCE):
            batch = waiting[first : first + _TEXTS_AT_ONCE]
            found = teacher.segment([marked.text for marked in batch], [marked.code_blocks for marked in batch])
            with path.open("a", encoding="utf-8") as file:
                file.writelines(map(_line, batch, found))
            print(f"{path.stem}: {done + first + len(batch)} of {COUNTS[name]}", file=sys.stderr)
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines()[: COUNTS[name]])
    return [Example(r["id"], r["text"], tuple(Labelled(a, b, Label(c)) for a, b, c, _ in r["spans"])) for r in records]


def taught_by(teacher: Segmenter, data: Path, student: Segmenter, name: str, count: int) -> list[Example]:
    """Keeps no file, so that the labels of `accurate` cannot be taken for these."""
    texts = _hardest(data, student, name, count)
    found = teacher.segment([marked.text for marked in texts], [marked.code_blocks for marked in texts])
    return [
        Example(marked.id, marked.text, tuple(Labelled(span.start, span.end, span.label) for span in spans))
        for marked, spans in zip(texts, found, strict=True)
    ]


def _line(marked: MarkedText, spans: list[Span]) -> str:
    rows = [(span.start, span.end, span.label, span.confidence) for span in spans]
    return json.dumps({"id": marked.id, "text": marked.text, "spans": rows}) + "\n"


def _hardest(data: Path, student: Segmenter, name: str, count: int) -> list[MarkedText]:
    labelled = {example.id for example in model_labelled(data, [name])}
    texts = [piece for marked in corpus(data, name) if marked.id not in labelled for piece in _pieces(marked)]
    texts = Random(0).sample(texts, min(len(texts), _MAX_CANDIDATES))

    def doubt(marked: MarkedText, spans: list[Span]) -> float:
        # Capped, or texts that are one long list would win. Those about systems are like the paper's tickets.
        unsure = min(2.0, sum(1 - span.confidence for span in spans if "\n" in span.text or len(span.text) > 25))
        return unsure + 0.7 * bool(_ABOUT_SYSTEMS.search(marked.text)) - len(marked.text) / (2 * _MAX_CHARS)

    doubts = list(map(doubt, texts, student.segment([marked.text for marked in texts])))
    return [texts[at] for at in sorted(range(len(texts)), key=doubts.__getitem__, reverse=True)[:count]]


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
