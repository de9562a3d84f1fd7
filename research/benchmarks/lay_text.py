"""Scores on ordinary users' questions: errors retold in their sentences, and prose that holds no artifact.

The labels in `firefox-support.jsonl` are model-made: ids and offsets, with a checksum of the text that they fit. A
question with no `errors` is plain prose. The part `choose` serves to compare models, and `report` only to report.
"""

import gzip
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ticketseg.model import Label, Span
from ticketseg.model.training.examples import Example
from ticketseg.schemas.spans import Mark

PARTS = ("choose", "report")
_LABELS = Path(__file__).with_name("firefox-support.jsonl")
# Leaves room for a full stop, and for the word that a lost line break has glued to a long message.
_MIN_SHARED = 0.9


@dataclass(frozen=True, slots=True)
class LayScores:
    errors: int
    found_whole: int
    plain_questions: int
    with_stray_span: int


def questions(data: Path, part: str) -> list[Example]:
    with gzip.open(data / "firefox-support" / "questions.jsonl.gz") as file:
        texts = {(row["id"], zlib.crc32(row["body"].encode())): row["body"] for row in map(json.loads, file)}
    return [
        Example(str(r["id"]), texts[r["id"], r["crc32"]], tuple(Mark(*edges, Label.ERROR) for edges in r["errors"]))
        for r in map(json.loads, _LABELS.read_text(encoding="utf-8").splitlines())
        if r["part"] == part
    ]


def score_lay_text(examples: Sequence[Example], found: Sequence[Sequence[Span]]) -> LayScores:
    pairs = list(zip(examples, found, strict=True))
    whole = [any(_is_whole(span, error) for span in spans) for example, spans in pairs for error in example.spans]
    stray = [bool(spans) for example, spans in pairs if not example.spans]
    return LayScores(len(whole), sum(whole), len(stray), sum(stray))


def _is_whole(span: Span, error: Mark) -> bool:
    shared = min(span.end, error.end) - max(span.start, error.start)
    together = max(span.end, error.end) - min(span.start, error.start)
    return span.label == Label.ERROR and shared >= _MIN_SHARED * together
