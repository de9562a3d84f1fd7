"""Chauhan and Gupta's answer retrieval (section 5.3): BM25, with a boost for each type of segment."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import tantivy
from pydantic import BaseModel, ValidationError

from ....intake.markup import to_text
from ....model.segmenter import Segmenter
from ....model.training.datasets import json_records, read_content
from ....schemas.errors import BadInputError
from ....schemas.events import BodyFormat
from ....schemas.updates import PartText, Refusal
from ..recipes import AnswerRecipe

Segments = list[tuple[str, list[str]]]
"""The type and the words of each."""

_PROSE = "prose"
_DEPTH = 1000
_WORD = re.compile(r"\w{1,40}")
# The paper leaves out "very short" answers and those with "a large number of downvotes".
_MIN_ANSWER_WORDS = 5
_MIN_SCORE = -1


@dataclass(frozen=True, slots=True)
class Thread:
    title: str
    question: PartText
    answers: list[str]
    accepted: int | None
    """Its place in `answers`."""


class _Answer(BaseModel):
    body: str
    accepted: bool | None = None
    score: int | None = None


class _Record(BaseModel):
    title: str | None = None
    body: str
    format: BodyFormat = "html"
    answers: list[_Answer]


def read_threads(path: Path) -> Iterator[Thread | Refusal]:
    content = read_content(path)
    for item in [content] if isinstance(content, Refusal) else json_records(content, str(path)):
        yield item if isinstance(item, Refusal) else _thread(*item)


def _thread(given: object, position: str) -> Thread | Refusal:
    try:
        record = _Record.model_validate(given)
        answers = [(answer, to_text(answer.body, record.format).text) for answer in record.answers]
        question = to_text(record.body, record.format)
    except ValidationError as error:
        fault = error.errors()[0]
        return Refusal(position, f"not a thread: {'.'.join(map(str, fault['loc'])) or 'record'}: {fault['msg']}")
    except BadInputError as error:
        return Refusal(position, str(error))
    kept = [(a, text) for a, text in answers if len(text.split()) >= _MIN_ANSWER_WORDS and (a.score or 0) >= _MIN_SCORE]
    accepted = next((place for place, (answer, _) in enumerate(kept) if answer.accepted), None)
    return Thread(record.title or "", question, [text for _, text in kept], accepted)


def study_answers(recipe: AnswerRecipe, threads: Sequence[Thread], segmenter: Segmenter) -> dict[str, Any]:
    """The mean reciprocal rank of the accepted answers. Each half of the questions takes its boosts from the other."""
    answers = [_words(answer) for thread in threads for answer in thread.answers]
    firsts = accumulate((len(thread.answers) for thread in threads), initial=0)
    asked = [(t, first + t.accepted) for t, first in zip(threads, firsts, strict=False) if t.accepted is not None]
    if len(asked) < 2:
        raise BadInputError("at least two threads must have an accepted answer")
    questions = _segmented(recipe, [thread for thread, _ in asked], segmenter)
    pairs = [(question, set(answers[right])) for question, (_, right) in zip(questions, asked, strict=True)]
    boosts = overlap_boosts(pairs[1::2]), overlap_boosts(pairs[0::2])
    index = _AnswerIndex(answers)
    ranks = [index.reciprocal_rank(questions[at], boosts[at % 2], right) for at, (_, right) in enumerate(asked)]
    return {
        "questions": len(asked),
        "answers": len(answers),
        "mrr": round(mean(ranks), 4),
        "standard_error": round(stdev(ranks) / len(ranks) ** 0.5, 4),
        "boosts": {kind: round(boost, 3) for kind, boost in sorted(overlap_boosts(pairs).items())},
    }


def overlap_boosts(pairs: Sequence[tuple[Segments, set[str]]]) -> dict[str, float]:
    """For each type, the mean share of a segment's words that the right answer has too."""
    shares: defaultdict[str, list[float]] = defaultdict(list)
    for segments, answer in pairs:
        for kind, words in segments:
            shares[kind].append(len(answer.intersection(words)) / len(set(words)))
    return {kind: mean(values) for kind, values in shares.items()}


def _segmented(recipe: AnswerRecipe, threads: Sequence[Thread], segmenter: Segmenter) -> list[Segments]:
    parts = [thread.question for thread in threads]
    spans: list[list[tuple[int, int, str]]] = [[] for _ in parts]
    if recipe.segments == "predicted":
        spans = [[(s.start, s.end, s.label) for s in found] for found in segmenter.segment([p.text for p in parts])]
    elif recipe.segments == "marked":
        spans = [[(*r, "block") for r in p.code_blocks] + [(*r, "inline") for r in p.inline_code] for p in parts]
    return [_segments(thread, sorted(own)) for thread, own in zip(threads, spans, strict=True)]


def _segments(thread: Thread, spans: Sequence[tuple[int, int, str]]) -> Segments:
    text, position = thread.question.text, 0
    stretches = [(_PROSE, thread.title)]
    for start, end, kind in spans:
        stretches += [(_PROSE, text[position:start]), (kind, text[start:end])]
        position = end
    return [(kind, words) for kind, stretch in [*stretches, (_PROSE, text[position:])] if (words := _words(stretch))]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class _AnswerIndex:
    def __init__(self, answers: Sequence[list[str]]) -> None:
        builder = tantivy.SchemaBuilder().add_text_field("words", tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.add_integer_field("number", fast=True).build()
        index = tantivy.Index(self._schema)
        writer = index.writer(num_threads=1)
        for number, words in enumerate(answers):
            document = tantivy.Document(words=" ".join(words))
            document.add_integer("number", number)
            writer.add_document(document)
        writer.commit()
        index.reload()
        self._searcher = index.searcher()

    def reciprocal_rank(self, question: Segments, boosts: Mapping[str, float], right: int) -> float:
        weights: defaultdict[str, float] = defaultdict(float)
        for kind, words in question:
            for word, count in Counter(words).items():
                weights[word] += count * boosts.get(kind, boosts.get(_PROSE, 1.0))
        terms = [
            tantivy.Query.boost_query(tantivy.Query.term_query(self._schema, "words", word, "freq"), weight)
            for word, weight in weights.items()
        ]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        hits = self._searcher.search(query, _DEPTH, count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return 1 / (numbers.index(right) + 1) if right in numbers else 0.0
