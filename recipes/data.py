"""The labelled texts that the bundled models learn from."""

import json
import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ticketseg.model.training.datasets import read_examples
from ticketseg.model.training.examples import Example, Labelled
from ticketseg.schemas.spans import Label

from .corpora import MarkedText, read_corpus

FREE_CORPORA = ("stackoverflow", "askubuntu-posts", "jira-titanium")
"""Those with a stated licence that allows commercial use."""
ALL_CORPORA = (*FREE_CORPORA, "github-issues", "jira-apache", "redash-forum")

_HERE = Path(__file__).parent
_FRAMES = _HERE / "invented" / "mail-frames.txt"
_LABEL_OF_LETTER = {label[0]: label for label in Label}


@cache
def corpus(data: Path, name: str) -> list[MarkedText]:
    return list(read_corpus(data, name))


def paper_examples(data: Path) -> list[Example]:
    items = list(read_examples(data / "askubuntu" / "train.csv.gz"))
    examples = [item for item in items if isinstance(item, Example)]
    if len(examples) < len(items):
        raise ValueError("the paper's training data is damaged")
    return examples


def model_labelled(data: Path, names: Iterable[str]) -> list[Example]:
    """The labels are kept as ids and offsets, with a checksum of the text that they fit."""
    examples: list[Example] = []
    for name in names:
        texts = {(marked.id, zlib.crc32(marked.text.encode())): marked.text for marked in corpus(data, name)}
        for line in (_HERE / "model-labelled" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
            record = json.loads(line)
            spans = tuple(Labelled(start, end, Label(label)) for start, end, label in record["spans"])
            examples.append(Example(record["id"], texts[record["id"], record["crc32"]], spans))
    return examples


def invented() -> list[Example]:
    return [example for path in sorted(_FRAMES.parent.glob("*.txt")) if path != _FRAMES for example in _read(path)]


def mail_frames() -> list[Example]:
    return _read(_FRAMES)


def _read(path: Path) -> list[Example]:
    """Tickets between lines of five equals signs, with a span as ⟦c|ls -l⟧: its label's first letter, and its text."""
    examples: list[Example] = []
    for number, ticket in enumerate(re.split(r"(?m)^=====$", path.read_text(encoding="utf-8"))):
        text, *rest = re.split(r"(?s)⟦(\w)\|(.*?)⟧", ticket.strip("\n"))
        spans: list[Labelled] = []
        for letter, inner, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            spans.append(Labelled(len(text), len(text) + len(inner), _LABEL_OF_LETTER[letter]))
            text += inner + after
        if text.strip():
            examples.append(Example(f"{path.stem}/{number}", text, tuple(spans)))
    return examples
