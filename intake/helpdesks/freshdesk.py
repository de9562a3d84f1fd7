"""Freshdesk: automation webhooks, and tickets and conversations from the API."""

import re
from typing import Any

from ..changes import Change, Changes, author_role, copied, deletion, digest, present, required_id, times_of
from ..events import without_unreadable_times
from ..options import ReadOptions
from ..parts.privacy import is_internal, presumed, read_flag, stated_or_presumed
from ..parts.text_fields import custom_fields_part, is_long_text
from ..values.json_values import Record, at, object_at, objects, text_at
from ..values.times import event_time
from .registry import Helpdesk

_STATUSES = {"4": "resolved", "5": "closed"}
_REMOVED = re.compile(r"ticket_action:\s?(?:deleted|marked_(?:as_)?spam)")
_WEBHOOK_ATTRIBUTES = {
    "type": "ticket_type",
    "priority": "ticket_priority",
    "product": "ticket_product_name",
    "company": "ticket_company_name",
    "group": "ticket_group_name",
}
_API_ATTRIBUTES = ("type", "priority", "product_id", "company_id", "group_id")


def recognises(record: Record) -> bool:
    return (
        "freshdesk_webhook" in record
        or ("ticket_id" in record and ("ticket_description" in record or "triggered_event" in record))
        or ("id" in record and ("description_text" in record or "fr_due_by" in record))
        or ("id" in record and "ticket_id" in record and ("body_text" in record or "incoming" in record))
    )


def read(record: Record, options: ReadOptions) -> Changes:
    if "id" not in record or "ticket_description" in record:
        # Its times are written for people, in the account's language and format.
        yield from without_unreadable_times(_webhook(object_at(record, "freshdesk_webhook") or record, options))
    elif "ticket_id" in record:
        yield _conversation(record["ticket_id"], record, options)
    elif read_flag(record.get("deleted")) or read_flag(record.get("spam")):
        yield deletion(record["id"], record.get("updated_at"))
    else:
        yield (ticket := _ticket(record))
        yield from custom_fields_part(ticket, object_at(record, "custom_fields").values(), **presumed(options))
        for reply in objects(record.get("conversations")):
            created_at = reply.get("updated_at") or record.get("created_at")
            yield present(created_at=created_at) | _conversation(record["id"], reply, options)


def _webhook(fields: Record, options: ReadOptions) -> Changes:
    ticket_id, event = fields.get("ticket_id"), str(fields.get("triggered_event"))
    updated_at = event_time(fields.get("ticket_updated_at"), options, "ticket_updated_at")
    if _REMOVED.search(event):
        yield deletion(ticket_id, updated_at)
        return
    tags = text_at(fields, "ticket_tags")
    ticket = copied(fields, subject="ticket_subject", body="ticket_description") | present(
        ticket_id=ticket_id,
        body_format="html",
        repeated=True if "ticket_description" in fields and "description" not in event else None,
        status=_status(fields.get("ticket_status")),
        url=fields.get("ticket_url"),
        tags=None if tags is None else [tag.strip() for tag in tags.split(",") if tag.strip()],
        attributes={name: fields[field] for name, field in _WEBHOOK_ATTRIBUTES.items() if fields.get(field)} or None,
        created_at=event_time(fields.get("ticket_created_at"), options, "ticket_created_at"),
        updated_at=updated_at,
        restored=True if "ticket_action:restore" in event else None,
    )
    yield ticket
    custom = (value for name, value in fields.items() if name.startswith("ticket_cf_"))
    yield from custom_fields_part(ticket, custom, repeated=True, **presumed(options))
    for field, internal in (("ticket_latest_public_comment", False), ("ticket_latest_private_comment", True)):
        # It has no id, and comes again with every event until there is a newer one.
        if body := text_at(fields, field):
            yield present(
                ticket_id=ticket_id,
                part_id=f"comment-{digest(body)}",
                body=body,
                body_format="html",
                repeated=True,
                internal=internal,
                updated_at=updated_at,
            )


def _ticket(ticket: Record) -> Change:
    custom = {name: value for name, value in object_at(ticket, "custom_fields").items() if not is_long_text(value)}
    attributes = {name: ticket.get(name) for name in _API_ATTRIBUTES} | custom
    return _text(ticket, "description") | copied(ticket, subject="subject") | present(
        ticket_id=ticket["id"],
        status=_status(ticket.get("status")),
        tags=ticket.get("tags"),
        attributes={name: value for name, value in attributes.items() if value is not None} or None,
    )  # fmt: skip


def _conversation(ticket_id: Any, reply: Record, options: ReadOptions) -> Change:
    is_incoming = read_flag(reply.get("incoming"))
    fields = present(
        ticket_id=ticket_id,
        part_id=required_id(reply, "Freshdesk conversation"),
        author_role=author_role(None if is_incoming is None else not is_incoming),
        email_reply=True if at(reply, "from_email") else None,
        deleted=True if read_flag(reply.get("deleted")) else None,
    )
    return _text(reply, "body") | fields | stated_or_presumed(is_internal(reply.get("private")), options)


def _text(record: Record, field: str) -> Change:
    times = times_of(record)
    plain = f"{field}_text"
    if field in record and (record[field] is not None or not record.get(plain)):
        return times | {"body": record[field], "body_format": "html"} | present(plain_body=text_at(record, plain))
    return times | ({"body": record[plain], "repeated": True} if plain in record else {})


def _status(status: Any) -> str | None:
    return None if status is None else _STATUSES.get(str(status), str(status))


HELPDESK = Helpdesk(
    recognises=recognises,
    read=read,
    export_signs=({"duebytime"}, {"agentinteractions"}, {"responderid"}, {"ticketid", "agent", "group", "createdtime"}),
)
