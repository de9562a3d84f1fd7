"""The parts of a ticket as a brief takes them, and what is read from each once for all its fields."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from ...intake.parts.text_fields import ENVIRONMENT_PART, FIELD_PREFIX
from ...schemas.briefs import Excerpt
from ...schemas.events import CUSTOMER_ROLES, DESCRIPTION_PART, SUBJECT_PART
from ...schemas.spans import Range, Span
from .boilerplate import find_boilerplate
from .sentences import Sentence, is_block, split

_OPENING = {SUBJECT_PART: 0, DESCRIPTION_PART: 1}


@dataclass(slots=True)
class Part:
    part_id: str
    text: str
    spans: Sequence[Span] = ()
    quotes: Sequence[Range] = ()
    author_role: str | None = None
    internal: bool = False
    accepted: bool = False
    is_attachment: bool = field(init=False)
    is_field: bool = field(init=False)
    is_reply: bool = field(init=False)
    states_problem: bool = field(init=False)
    """It is the asker's own prose. An agent's "Have you tried…?" is neither an attempt nor a request."""

    def __post_init__(self) -> None:
        name = self.part_id
        self.is_attachment = name.count("/") >= 2
        self.is_field = name == ENVIRONMENT_PART or name.startswith(FIELD_PREFIX)
        self.is_reply = not (name in _OPENING or self.is_field or self.is_attachment)
        if self.is_reply:
            self.states_problem = (self.author_role or "").lower() in CUSTOMER_ROLES
        else:
            self.states_problem = not (self.is_attachment or name == ENVIRONMENT_PART)

    def excerpt(self, start: int, end: int) -> Excerpt:
        return Excerpt(self.part_id, start, end, self.text[start:end])


class Reading(NamedTuple):
    part: Part
    boilerplate: Sequence[Range]
    sentences: Sequence[Sentence]
    blocks: Sequence[Span]

    def is_boilerplate(self, position: int) -> bool:
        before = bisect_right(self.boilerplate, position, key=itemgetter(0))
        return bool(before) and position < self.boilerplate[before - 1][1]


def read(parts: Sequence[Part]) -> list[Reading]:
    """The subject, the description and the fields, and then the other parts as they come. Blank ones are left out."""
    filled = [part for part in parts if part.text and not part.text.isspace()]
    filled.sort(key=lambda part: _OPENING.get(part.part_id, 2 if part.is_field else 3))
    return [_reading(part) for part in filled]


def _reading(part: Part) -> Reading:
    text, spans, is_first = part.text, part.spans, part.part_id == DESCRIPTION_PART
    skipped = find_boilerplate(text, spans, part.quotes, is_first=is_first) if is_first or part.is_reply else ()
    return Reading(part, skipped, split(text, spans, skipped), [span for span in spans if is_block(text, span)])
