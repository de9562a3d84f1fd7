"""An event to an update that is safe to store."""

import re

from ..schemas.events import DESCRIPTION_PART, TicketEvent
from ..schemas.updates import PartText, Update
from .options import ReadOptions

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text).replace("\0", "\ufffd")


def prepare(event: TicketEvent, options: ReadOptions) -> Update:
    given = event.model_fields_set
    ticket_fields = event.model_dump(include={"ticket_key", "status", "url", "tags", "attributes"}, exclude_none=True)
    if event.status is not None:
        ticket_fields["status"] = "resolved" if event.status.lower() in {"resolved", "solved", "closed"} else "open"
    has_body = "body" in given and not event.deleted
    return Update(
        source=event.source or options.source,
        ticket_id=event.ticket_id,
        part_id=event.part_id or (DESCRIPTION_PART if has_body else None),
        subject=PartText(encodable(event.subject or "")) if "subject" in given and not event.deleted else None,
        body=PartText(encodable(str(event.body or ""))) if has_body else None,
        ticket_fields=ticket_fields,
        part_fields=event.model_dump(include={"internal", "author_role"}, exclude_none=True),
        created_at=event.created_at,
        updated_at=event.updated_at,
        deleted=bool(event.deleted),
        restored=bool(event.restored),
    )
