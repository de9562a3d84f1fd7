"""The labelled texts that the bundled models learn from."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ticketseg.model.training.datasets import read_examples
from ticketseg.model.training.examples import Example
from ticketseg.schemas.spans import Label, Mark

from .corpora import MarkedText, read_corpus, read_titles

FREE_CORPORA = ("stackoverflow", "askubuntu-posts", "jira-titanium")
"""Those with a stated licence that allows commercial use."""
UNLICENSED_CORPORA = ("github-issues", "jira-apache", "redash-forum")
ALL_CORPORA = (*FREE_CORPORA, *UNLICENSED_CORPORA)
TITLE = "title"
"""The id of each of `plain_titles`."""

_HERE = Path(__file__).parent
_FRAMES = _HERE / "invented" / "mail-frames.txt"
_FORM_LINE = re.compile(r" *(?:[-*+] |\*\*|#+ |[^:|]{28,}:)")
_PLAIN_WORDS = re.compile(r"(?:\(?(?:[A-Z]?[a-z'’-]++|[A-Z]++|iOS|iP[a-z]++|[\d.]++)[,.?!)]*+(?: ++|$))++")
_NOT_PLAIN = re.compile(r"Error|Exception|[\"`/\\=_{<(]")
_SPEAKER = re.compile(r"\b(?:I|i|[Mm]y|[Ww]e|[Oo]ur|[Ww]hen|[Aa]fter|but)\b")
_MAY_RETELL = re.compile(r"(?i)\b(?:error|message|warning|exception|say(?:s|ing)|said|complain)|[\"“]\w+ \w")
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
    """The labels are kept as ids and offsets, with a checksum of the text that they fit. Some fit only a `part`."""
    examples: list[Example] = []
    for name in names:
        texts = {(marked.id, zlib.crc32(marked.text.encode())): marked.text for marked in corpus(data, name)}
        for line in (_HERE / "model-labelled" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
            record = json.loads(line)
            spans = tuple(Mark(start, end, Label(label)) for start, end, label in record["spans"])
            start, end = record.get("part", (0, None))
            examples.append(Example(record["id"], texts[record["id"], record["crc32"]][start:end], spans))
    return examples


def unlabelled(data: Path, names: Sequence[str]) -> list[MarkedText]:
    labelled = {example.id for example in model_labelled(data, names)}
    return [marked for name in names for marked in corpus(data, name) if marked.id not in labelled]


def paragraphs(texts: Iterable[MarkedText]) -> list[Example]:
    """The lines outside code blocks that are of a paragraph's length, each once, and as yet without spans."""
    owners = {
        found[0].strip(): marked.id
        for marked in texts
        for found in re.finditer(r"(?m)^[A-Za-z].{50,420}$", marked.text)
        if not any(start <= found.start() < end for start, end in marked.code_blocks)
    }
    return [Example(key, text, ()) for text, key in owners.items()]


def plain_prose(texts: Iterable[MarkedText]) -> list[Example]:
    """Paragraphs that need no labeller: somebody speaks in plain words, and nothing leads into a message."""
    return [
        example
        for example in paragraphs(texts)
        if _PLAIN_WORDS.fullmatch(example.text) and _SPEAKER.search(example.text) and not may_retell(example.text)
    ]


def plain_answers(data: Path) -> list[Example]:
    """Advice as an agent gives it, which sounds like a program's."""
    answers = (marked for marked in unlabelled(data, ["stackoverflow"]) if marked.id.count("/") == 2)
    return [each for each in paragraphs(answers) if _PLAIN_WORDS.fullmatch(each.text) and not may_retell(each.text)]


def plain_titles(data: Path, names: Iterable[str]) -> list[Example]:
    """Terse complaints in people's own words, which look more like error messages than any other prose does."""
    titles = [title for name in names for title in read_titles(data, name)]
    return [Example(TITLE, title, ()) for title in titles if not may_retell(title) and not _NOT_PLAIN.search(title)]


def may_retell(text: str) -> bool:
    return bool(_MAY_RETELL.search(text))


def with_forms_as_prose(examples: Iterable[Example]) -> list[Example]:
    """Settles a case that the labels waver on: what a person typed into an issue template's list is prose."""

    def is_form(text: str) -> bool:
        lines = [line for line in text.splitlines() if line.strip()]
        return 2 * sum(bool(_FORM_LINE.match(line)) for line in lines) > len(lines)

    return [
        replace(
            e,
            spans=tuple(s for s in e.spans if s.label != Label.SEMI_STRUCTURED or not is_form(e.text[s.start : s.end])),
        )
        if e.id.startswith("github-issues/")
        else e
        for e in examples
    ]


def invented() -> list[Example]:
    return [
        example for path in sorted(_FRAMES.parent.glob("*.txt")) if path != _FRAMES for example in read_invented(path)
    ]


def invented_for_customers() -> list[Example]:
    return [example for path in sorted(_FRAMES.parent.glob("customers/*.txt")) for example in read_invented(path)]


def mails() -> list[Example]:
    return read_invented(_HERE / "invented" / "mails" / "lists.txt")


def mail_frames() -> list[Example]:
    return read_invented(_FRAMES)


def read_invented(path: Path) -> list[Example]:
    """Tickets between lines of five equals signs, with a span as ⟦c|ls -l⟧: its label's first letter, and its text."""
    tickets = re.split(r"(?m)^=====$", path.read_text(encoding="utf-8"))
    examples = (from_marks(f"{path.stem}/{number}", ticket.strip("\n")) for number, ticket in enumerate(tickets))
    return [example for example in examples if example.text.strip()]


def from_marks(key: str, marked: str) -> Example:
    text, *rest = re.split(r"(?s)⟦(\w)\|(.*?)⟧", marked)
    spans: list[Mark] = []
    for letter, inner, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append(Mark(len(text), len(text) + len(inner), _LABEL_OF_LETTER[letter]))
        text += inner + after
    return Example(key, text, tuple(spans))


def with_marks(example: Example) -> str:
    marked = example.text
    for start, end, label in reversed(example.spans):
        marked = f"{marked[:start]}⟦{label[0]}|{marked[start:end]}⟧{marked[end:]}"
    return marked
