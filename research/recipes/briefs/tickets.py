"""Tickets as sentences with labels: those of a labeller, or those that a tracker's headings give away."""

import html
import json
import random
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ticketseg.analysis.briefs.classifier import KINDS, Floats
from ticketseg.analysis.briefs.features import Passage
from ticketseg.analysis.briefs.sentences import MARKERS, Sentence, split
from ticketseg.intake.markup import to_text
from ticketseg.model import Segmenter
from ticketseg.schemas.spans import Range, Span

from ...benchmarks.common import records
from ..data import invented, invented_for_customers

LABELS = Path(__file__).with_name("labels.jsonl")
ATTEMPTS = Path(__file__).with_name("attempts.jsonl")
_INVENTED = Path(__file__).with_name("invented.txt")
_MAX_CHARS = 6000
_SECTION = re.compile(r"(?i)(?:h\d\. ?)?(actual|observed|expected)(?: results?| behaviou?r)? ?(:|$)")


@dataclass(frozen=True, slots=True)
class Ticket:
    id: str
    subject: str
    text: str
    spans: Sequence[Span]
    sentences: Sequence[Sentence]
    labels: Floats
    """[sentence, kind]. NaN is unknown."""
    is_reply: bool = False

    @property
    def passage(self) -> Passage:
        return Passage(self.sentences, self.subject, self.is_reply)


def corpus(data: Path, name: str) -> dict[str, dict[str, Any]]:
    """By id, each with a `body`, and perhaps a `title` and a `format`."""
    if name == "invented":
        return {f"{name}/{one.id}": {"body": one.text} for one in invented() + invented_for_customers()}
    found = records(*sorted((data / name).glob("*.jsonl.gz")))
    return {f"{name}/{record['id']}": record for record in found if record.get("body")}


def segmented(raw: Mapping[str, Mapping[str, Any]], segmenter: Segmenter) -> list[Ticket]:
    """As the product would read them, and as yet without labels."""
    texts = [to_text(record["body"], record.get("format", "text")) for record in raw.values()]
    found = segmenter.segment([one.text for one in texts], [one.code_blocks for one in texts])
    tickets: list[Ticket] = []
    for (key, record), content, spans in zip(raw.items(), texts, found, strict=True):
        sentences = split(content.text, spans)
        subject = html.unescape(record.get("title") or "")
        tickets.append(Ticket(key, subject, content.text, spans, sentences, _unknown(len(sentences))))
    return tickets


def _unknown(count: int) -> Floats:
    return np.full((count, len(KINDS)), np.nan, np.float32)


def read_labels(path: Path) -> dict[str, dict[str, Any]]:
    return {record["id"]: record for record in map(json.loads, path.read_text(encoding="utf-8").splitlines())}


def labelled(data: Path, labels: Mapping[str, Mapping[str, Any]], segmenter: Segmenter) -> list[Ticket]:
    corpora = {name: corpus(data, name) for name in {key.partition("/")[0] for key in labels}}
    tickets = segmented({key: corpora[key.partition("/")[0]][key] for key in labels}, segmenter)
    if changed := [one.id for one in tickets if zlib.crc32(one.text.encode()) != labels[one.id]["crc32"]]:
        raise ValueError(f"the labels no longer fit the text of {', '.join(changed)}")
    return [_with_labels(one, labels[one.id]) for one in tickets if one.sentences]


def _with_labels(ticket: Ticket, record: Mapping[str, Any]) -> Ticket:
    """A record that lists what is `not_tried` says nothing of its other sentences."""
    labels = _unknown(len(ticket.sentences))
    for number, (start, end, *_) in enumerate(ticket.sentences):
        if "not_tried" not in record:
            labels[number] = [overlaps((start, end), record[kind]) for kind in KINDS]
        elif overlaps((start, end), record["tried"] + record["not_tried"]):
            labels[number, KINDS.index("tried")] = overlaps((start, end), record["tried"])
    return replace(ticket, labels=labels)


def overlaps(one: Range, others: Iterable[Range]) -> bool:
    """Whether it shares, with any of them, most of the shorter of the two."""
    return any(2 * (min(one[1], end) - max(one[0], start)) > min(one[1] - one[0], end - start) for start, end in others)


def written() -> Iterator[Ticket]:
    """A ticket a line, or after `> ` a customer's reply, with `|` between its sentences.

    Each starts with the letters of its kinds or `-`, and `*` in a list. `{c}` is a span, by its label's first letter.
    """
    markers = {label[0]: marker for label, marker in MARKERS.items()}
    for number, line in enumerate(_INVENTED.read_text(encoding="utf-8").splitlines()):
        pieces = line.removeprefix("> ").format_map(markers).split("|")
        marks, wordings = zip(*(piece.split(" ", 1) for piece in pieces), strict=True)
        labels = np.array([[kind[0] in mark for kind in KINDS] for mark in marks], np.float32)
        for run_on in (False, True):
            opening = (not (run_on and before[-1] in ".!?") for before in (":", *wordings))
            sentences = [
                Sentence(0, 0, words, opens_line, "*" in mark, None)
                for mark, words, opens_line in zip(marks, wordings, opening, strict=False)
            ]
            subject = "Problem" if run_on else ""  # or these would teach only of tickets that have none
            yield Ticket(f"written/{number}", subject, " ".join(wordings), (), sentences, labels, line[0] == ">")


def unlabelled(data: Path, name: str, count: int, without: Iterable[str], segmenter: Segmenter) -> list[Ticket]:
    raw = corpus(data, name)
    keys = sorted({key for key, record in raw.items() if len(record["body"]) <= _MAX_CHARS}.difference(without))
    chosen = random.Random(0).sample(keys, min(count, len(keys)))
    return [one for one in segmented({key: raw[key] for key in chosen}, segmenter) if one.sentences]


def by_headings(ticket: Ticket) -> Ticket | None:
    """The sentence under "Actual result" is a symptom, and that under "Expected result" is none."""
    labels = _unknown(len(ticket.sentences))
    for number, sentence in enumerate(ticket.sentences):
        if heading := _SECTION.match(sentence.words):
            is_alone = heading.end() == len(sentence.words)
            labels[number] = 0
            if not (is_alone and sentence.block) and number + is_alone < len(labels):
                labels[number + is_alone] = (heading[1].lower() != "expected", 0, 0)
    return None if np.isnan(labels).all() else replace(ticket, labels=labels)


def subjects(data: Path, count: int) -> Iterator[Ticket]:
    """A bug's subject is a symptom, and that of a wish or a how-to question is an ask."""
    rng = random.Random(0)
    for name in ("jira-titanium", "stackoverflow"):
        for key, record in rng.sample(sorted(corpus(data, name).items()), count):
            title = html.unescape(record["title"])
            if len(sentences := split(title)) != 1:
                continue
            if record.get("type") == "Bug":
                yield Ticket(key, "", title, (), sentences, np.array([[1, 0, 0]], np.float32))
            elif record.get("type") == "New Feature" or title.startswith("How "):
                yield Ticket(key, "", title, (), sentences, np.array([[0, 0, 1]], np.float32))
