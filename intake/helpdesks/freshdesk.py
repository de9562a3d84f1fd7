"""Freshdesk: automation webhooks, and tickets and conversations from the API."""

import re
from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Change, Changes, author_role, carried, deletion, digest, negated, present
from ..json_values import Record, at, object_at, objects, text_at
from ..options import ReadOptions
from ..times import read_time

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
        yield from _webhook(object_at(record, "freshdesk_webhook") or record, options)
    elif "ticket_id" in record:
        yield _conversation(record["ticket_id"], record)
    elif record.get("deleted") is True or record.get("spam") is True:
        yield deletion(record["id"], record.get("updated_at"))
    else:
        yield _ticket(record)
        yield from (_conversation(record["id"], reply) for reply in objects(record.get("conversations")))


def _webhook(fields: Record, options: ReadOptions) -> Changes:
    ticket_id, event = fields.get("ticket_id"), str(fields.get("triggered_event"))
    updated_at = read_time(fields.get("ticket_updated_at"), options)
    if _REMOVED.search(event):
        yield deletion(ticket_id, updated_at)
        return
    tags = text_at(fields, "ticket_tags")
    yield carried(fields, subject="ticket_subject", body="ticket_description") | present(
        ticket_id=ticket_id,
        body_format="html",
        status=_status(fields.get("ticket_status")),
        url=fields.get("ticket_url"),
        tags=None if tags is None else [tag.strip() for tag in tags.split(",") if tag.strip()],
        attributes={name: fields[field] for name, field in _WEBHOOK_ATTRIBUTES.items() if fields.get(field)} or None,
        updated_at=updated_at,
        restored=True if "ticket_action:restore" in event else None,
    )
    for field, internal in (("ticket_latest_public_comment", False), ("ticket_latest_private_comment", True)):
        # It has no id, and comes again with every event until there is a newer one.
        if body := text_at(fields, field):
            part_id = f"comment-{digest(body)}"
            yield present(ticket_id=ticket_id, part_id=part_id, body=body, body_format="html", internal=internal)


def _ticket(ticket: Record) -> Change:
    attributes = {name: ticket.get(name) for name in _API_ATTRIBUTES} | dict(object_at(ticket, "custom_fields"))
    return _text(ticket, "description") | carried(ticket, subject="subject") | present(
        ticket_id=ticket["id"],
        status=_status(ticket.get("status")),
        tags=ticket.get("tags"),
        attributes={name: value for name, value in attributes.items() if value is not None} or None,
    )  # fmt: skip


def _conversation(ticket_id: Any, reply: Record) -> Change:
    if reply.get("id") is None:
        raise BadInputError("a Freshdesk conversation has no id")
    return _text(reply, "body") | present(
        ticket_id=ticket_id,
        part_id=reply["id"],
        internal=reply.get("private"),
        author_role=author_role(negated(reply.get("incoming"))),
        email_reply=True if at(reply, "from_email") else None,
        deleted=True if reply.get("deleted") is True else None,
    )


def _text(record: Record, field: str) -> Change:
    times = present(created_at=record.get("created_at"), updated_at=record.get("updated_at"))
    if field in record:
        return times | {"body": record[field], "body_format": "html"}
    return times | carried(record, body=f"{field}_text")


def _status(status: Any) -> str | None:
    return None if status is None else _STATUSES.get(str(status), str(status))
