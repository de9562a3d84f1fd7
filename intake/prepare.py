"""An event to an update that is safe to store: its markup converted, its secrets masked."""

from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from ..schemas.events import DESCRIPTION_PART, TicketEvent
from ..schemas.updates import PartText, Update
from .markup import to_text
from .markup.quotes import find_quotes
from .masking import mask
from .options import ReadOptions
from .values.characters import storable

_RESOLVED = (
    *("resolved", "solved", "closed", "done", "complete", "fixed", "cancel", "rejected", "declined", "archived"),
    *("won't", "wontfix", "duplicate", "merged", "erledigt", "fertig", "geschlossen", "gelöst"),
)


def prepare(event: TicketEvent, options: ReadOptions) -> Update:
    """Raises BadInputError for a body that is not the ADF document it is said to be."""
    source = event.source or options.source
    if event.deleted:
        return Update(
            source=source, ticket_id=event.ticket_id, part_id=event.part_id, updated_at=event.updated_at, deleted=True
        )
    given = event.model_fields_set
    part_fields: dict[str, Any] = {}
    if event.internal is not None:
        part_fields["internal"] = event.internal
    if event.author_role is not None:
        part_fields["author_role"] = _safe(event.author_role, options)
    return Update(
        source=source,
        ticket_id=event.ticket_id,
        part_id=event.part_id or (DESCRIPTION_PART if "body" in given else None),
        subject=PartText(_safe(event.subject or "", options)) if "subject" in given else None,
        body=_body(event, options) if "body" in given else None,
        ticket_fields=_ticket_fields(event, options),
        part_fields=part_fields,
        created_at=event.created_at,
        updated_at=event.updated_at,
        restored=bool(event.restored),
        plain_body=None if event.plain_body is None else _safe(event.plain_body, options),
        repeated=event.repeated or None,
        alias=event.alias,
        presumed_internal=event.presumed_internal,
    )


def _body(event: TicketEvent, options: ReadOptions) -> PartText:
    body = to_text(event.body or "", event.body_format or options.body_format or "text")
    # A first message has no earlier one to repeat: what it quotes is new to the ticket.
    is_comment = event.part_id not in (None, DESCRIPTION_PART)
    is_reply = (is_comment and bool(body.quotes)) if event.email_reply is None else event.email_reply
    return replace(body, text=mask(body.text, options), quotes=find_quotes(body.text, body.quotes) if is_reply else ())


def _ticket_fields(event: TicketEvent, options: ReadOptions) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if event.ticket_key is not None:
        fields["ticket_key"] = event.ticket_key
    if event.status:
        fields["status"] = "resolved" if event.status.strip().lower().startswith(_RESOLVED) else "open"
    if event.url is not None:
        fields["url"] = _safe(event.url, options)
    if event.tags is not None:
        fields["tags"] = [_safe(tag, options) for tag in event.tags]
    if event.attributes is not None:
        fields["attributes"] = masked_value("", event.attributes, options)
    return fields


def _safe(text: str, options: ReadOptions) -> str:
    return mask(to_text(text, "text").text, options)


def masked_value(name: str, value: JsonValue, options: ReadOptions) -> JsonValue:
    if isinstance(value, dict):
        return {storable(key): masked_value(key, item, options) for key, item in value.items()}
    if isinstance(value, list):
        return [masked_value(name, item, options) for item in value]
    if isinstance(value, str):
        label = f'{name[-40:]}="'  # the name may be all that tells a password
        return _safe(f'{label}{value}"', options)[len(label) : -1]
    return value
