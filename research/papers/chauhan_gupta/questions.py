"""Reads questions with their answers, for the retrieval recipes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ....intake.markup import to_text
from ....model.training.datasets import json_records, read_content
from ....schemas.errors import BadInputError
from ....schemas.events import BodyFormat
from ....schemas.updates import PartText, Refusal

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
    if isinstance(content, Refusal):
        yield content
        return
    for item in json_records(content, str(path)):
        if isinstance(item, Refusal):
            yield item
            continue
        record, position = item
        try:
            yield _thread(_Record.model_validate(record))
        except ValidationError as error:
            fault = error.errors()[0]
            yield Refusal(position, f"not a thread: {'.'.join(map(str, fault['loc'])) or 'record'}: {fault['msg']}")
        except BadInputError as error:
            yield Refusal(position, str(error))


def _thread(record: _Record) -> Thread:
    answers = [(answer, to_text(answer.body, record.format).text) for answer in record.answers]
    kept = [(a, text) for a, text in answers if len(text.split()) >= _MIN_ANSWER_WORDS and (a.score or 0) >= _MIN_SCORE]
    accepted = next((place for place, (answer, _) in enumerate(kept) if answer.accepted), None)
    return Thread(record.title or "", to_text(record.body, record.format), [text for _, text in kept], accepted)
