"""Puts a ticket's brief together."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...schemas.briefs import DIGEST_CHARS, Brief, Software
from ...schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ...schemas.spans import Span
from ..environments.attributes import product_names, read_attributes
from ..environments.reading import best, read_part
from ..errors.codes import NO_CODES, ErrorCodes
from .classifier import bundled
from .digest import digest_of
from .errors import find_errors
from .parts import Part, read
from .statements import find_statements


class Ticket(NamedTuple):
    parts: Sequence[Part]
    """In the order of their writing. Leave out those that the brief's reader may not see."""
    source: str = ""
    attributes: Mapping[str, Any] | None = None


def briefs_of(tickets: Sequence[Ticket], max_chars: int = DIGEST_CHARS, codes: ErrorCodes = NO_CODES) -> list[Brief]:
    """Each step is taken for all the tickets before the next, which is much faster than a ticket at a time."""
    readings = [read(ticket.parts) for ticket in tickets]
    statements = find_statements(readings, bundled())
    errors = [find_errors([reading.part for reading in some], codes) for some in readings]
    software = [_environment(*ticket) for ticket in tickets]
    return [
        Brief(*said, [error.line for error in faults], named, digest_of(some, said, faults, named, max_chars))
        for some, said, faults, named in zip(readings, statements, errors, software, strict=True)
    ]


def brief_of(
    parts: Sequence[Part],
    max_chars: int = DIGEST_CHARS,
    codes: ErrorCodes = NO_CODES,
    *,
    source: str = "",
    attributes: Mapping[str, Any] | None = None,
) -> Brief:
    return briefs_of([Ticket(parts, source, attributes)], max_chars, codes)[0]


def _environment(parts: Sequence[Part], source: str, attributes: Mapping[str, Any] | None) -> list[Software]:
    """Read anew, as what is stored of a ticket also comes from parts that this brief must leave out."""
    names = product_names(source, attributes)
    found = read_attributes(attributes)
    for one in parts:
        found += read_part(
            one.text,
            one.spans,
            part_id=one.part_id,
            author_role=one.author_role,
            quotes=one.quotes,
            product_names=names,
        )
    return list(dict.fromkeys(Software(one.name or one.kind.value, one.version or None) for one in best(found)))


def symptom_of(subject: str, text: str, spans: Sequence[Span] = ()) -> str:
    """The sentences of a description that say what goes wrong. The subject only helps to find them."""
    readings = read([Part(SUBJECT_PART, subject), Part(DESCRIPTION_PART, text, spans)])
    symptoms = find_statements([readings], bundled())[0].symptom
    return "\n".join(one.text for one in symptoms if one.part_id == DESCRIPTION_PART)
