"""The briefs of the tickets in files, with nothing stored."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from ...schemas.briefs import Brief
from ...schemas.deliveries import Delivery, FileReading
from ...schemas.updates import Arrival, PartText, Refusal, Update
from ...storage.tickets.briefs import Material, SegmentedPart
from ...storage.tickets.names import Name
from ...storage.tickets.records import Part, Ticket
from ..inputs.deliveries import delivered
from ..inputs.reading import read_files
from ..pipeline.batching import batches
from ..pipeline.stages import segment
from ..settings import Settings
from ..tickets.rules import merge
from ..tickets.rules.digests import Digests
from ..tickets.rules.routing import in_part
from .stored import made_of

_Texts = list[tuple[Part, PartText]]


def of_files(
    files: Sequence[str], settings: Settings, on_refusal: Callable[[Refusal], None], max_chars: int, *, internal: bool
) -> Iterator[tuple[Ticket, Brief]]:
    """All the files are read first, as a ticket's comments, edits and deletions may stand anywhere in them."""
    tickets = [(one, texts) for one in _merged(files, settings, on_refusal) if (texts := _texts(one, internal))]
    model, codes = cache(partial(segment.load_model, settings)), settings.errors.compiled()
    for batch in batches(tickets, _size, max_items=1000, max_size=2_000_000):
        contents = [content for _, texts in batch for _, content in texts]
        found = iter(model().segment([one.text for one in contents], [one.code_blocks for one in contents]))
        materials = [Material(ticket.source, ticket.attributes) for ticket, _ in batch]
        for material, (_, texts) in zip(materials, batch, strict=True):
            for part, content in texts:
                spans = [in_part(span, content.quotes) for span in next(found)]
                flags = part.internal, part.accepted
                material.parts.append(SegmentedPart(part.part_id, content, spans, part.author_role, *flags))
        yield from zip((ticket for ticket, _ in batch), made_of(materials, max_chars, codes), strict=True)


def _merged(files: Sequence[str], settings: Settings, on_refusal: Callable[[Refusal], None]) -> list[Ticket]:
    """By the rules by which a database would take the events."""
    tickets: dict[Name, Ticket] = {}
    digests, now = Digests(b""), datetime.now(UTC)
    delivery = Delivery("files", (0, 0), now, FileReading(None, "brief"))
    for place, item in enumerate(delivered(read_files(files, settings), delivery)):
        if isinstance(item, Refusal):
            on_refusal(item)
        elif isinstance(item, Update):
            arrival = Arrival(item, now + timedelta(microseconds=place))
            ticket = tickets.setdefault((item.source, item.ticket_id), merge.blank_ticket(arrival))
            merge.apply(ticket, arrival, digests.of_event(item), digests, now)
    return [ticket for ticket in tickets.values() if not ticket.deleted]


def _texts(ticket: Ticket, internal: bool) -> _Texts:
    parts = sorted(ticket.parts.values(), key=lambda part: part.created_at)
    return [(part, part.new_text) for part in parts if part.new_text and (internal or not part.internal)]


def _size(ticket: tuple[Ticket, _Texts]) -> int:
    return sum(len(content.text) for _, content in ticket[1])
