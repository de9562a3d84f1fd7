"""Zendesk: event webhooks, EventBridge events, and tickets from the API or the JSON export."""

from datetime import timedelta
from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Change, Changes, Ignored, Unreadable, author_role, carried, deletion, negated, present
from ..json_values import Record, at, items, object_at, objects, text_at
from ..options import ReadOptions
from ..times import read_time

_EVENT_PREFIX = "zen:event-type:"
_REMOVALS = frozenset(("soft_deleted", "permanently_deleted", "marked_as_spam", "merged"))
_ADDITIONS = frozenset(("comment_added", "comment_created", "message_added"))
_ATTRIBUTES = ("type", "priority", "organization_id", "brand_id", "group_id")
_FIRST_COMMENT_DELAY = timedelta(seconds=10)


def recognises(record: Record) -> bool:
    return (
        str(record.get("type")).startswith(_EVENT_PREFIX)
        or at(record, "detail", "ticket_event") is not None
        or "result_type" in record
        or ("id" in record and ("raw_subject" in record or isinstance(record.get("via"), dict)))
        or ("id" in record and "plain_body" in record)
    )


def read(record: Record, options: ReadOptions) -> Changes:
    if event := object_at(record, "detail", "ticket_event"):
        action = str(event.get("type")).lower().removeprefix("ticket ").replace(" ", "_")
        yield from _event(action, object_at(event, "ticket"), event, record.get("time"), options)
    elif (kind := str(record.get("type"))).startswith(_EVENT_PREFIX):
        domain, _, action = kind.removeprefix(_EVENT_PREFIX).partition(".")
        if domain == "ticket" or action == "message_added":
            yield from _event(
                action, object_at(record, "detail"), object_at(record, "event"), record.get("time"), options
            )
        else:
            yield Ignored("a Zendesk event that is not about a ticket's text")
    elif record.get("result_type", "ticket") != "ticket":
        yield Ignored("a Zendesk search result that is not a ticket")
    elif "body" not in record:
        yield from _exported(record)
    elif "ticket_id" in record:
        yield _comment(record["ticket_id"], record, record.get("created_at"), record.get("created_at"))
    else:
        raise BadInputError(
            "a Zendesk comment names no ticket; use the JSON export, which has comments in their ticket"
        )


def _event(action: str, detail: Record, event: Record, time: Any, options: ReadOptions) -> Changes:
    updated_at = detail.get("updated_at") or time
    # These need not touch the ticket's own time, and must win over what was stored at that time.
    is_decisive = action in _REMOVALS or action in ("undeleted", "comment_redacted", "comment_made_private")
    if is_decisive or action == "message_added":
        updated_at = max(filter(None, (read_time(updated_at, options), read_time(time, options))), default=None)
    if action in _REMOVALS or (_is_removed(detail) and action != "undeleted"):
        yield deletion(detail.get("id"), updated_at)
        return
    ticket = _ticket(detail) | present(updated_at=updated_at, restored=True if action == "undeleted" else None)
    field = {"description_changed": "body", "subject_changed": "subject", "status_changed": "status"}.get(action)
    yield ticket | carried(event, **{field: "current"}) if field else ticket

    comment = object_at(event, "comment") or object_at(event, "message")
    if action == "comment_redacted" and not (comment.get("body") or comment.get("html_body")):
        # The new text is not sent, so the old one can only go as a whole.
        yield deletion(detail.get("id"), updated_at, _comment_id(comment))
    elif action in ("comment_redacted", "comment_made_private"):
        flag = {"internal": True} if action == "comment_made_private" else {}
        yield _comment(detail.get("id"), comment, None, updated_at) | flag
    elif action in _ADDITIONS and comment and not _repeats_description(comment, detail, options):
        yield _comment(detail.get("id"), comment, updated_at, updated_at)


def _repeats_description(comment: Record, detail: Record, options: ReadOptions) -> bool:
    """A new ticket's description is announced a second time, as its first comment."""
    if not comment.get("body") or comment["body"] != detail.get("description"):
        return False
    created, updated = read_time(detail.get("created_at"), options), read_time(detail.get("updated_at"), options)
    return created is not None and updated is not None and updated - created <= _FIRST_COMMENT_DELAY


def _exported(ticket: Record) -> Changes:
    if _is_removed(ticket):
        yield deletion(ticket.get("id"), ticket.get("updated_at"))
        return
    # A comment has no time of change, so the ticket's lets a later export replace a redacted one.
    comments = [
        _comment(ticket.get("id"), comment, comment.get("created_at"), ticket.get("updated_at"))
        for comment in objects(ticket.get("comments"))
    ]
    description = _ticket(ticket)
    first = next(iter(objects(ticket.get("comments"))), None)
    if first and ticket.get("description") in (first.get("body"), first.get("plain_body")):
        # The description is the first comment, whose HTML has kept the indentation.
        description |= carried(comments.pop(0), body="body", body_format="body_format", internal="internal")
    yield description
    yield from comments
    if "MaximumCommentsSizeExceeded" in str(ticket.get("errors") or ticket.get("error")):
        yield Unreadable("Zendesk left this ticket's comments out of the export for their size")


def _is_removed(ticket: Record) -> bool:
    return str(ticket.get("status")).lower() in ("deleted", "scrubbed") or "closed_by_merge" in (_tags(ticket) or ())


def _tags(ticket: Record) -> list[Any] | None:
    tags = ticket.get("tags")
    return tags.split() if isinstance(tags, str) else items(tags) if "tags" in ticket else None


def _ticket(ticket: Record) -> Change:
    attributes = {name: str(ticket[name]).lower() for name in _ATTRIBUTES if ticket.get(name)}
    for field in objects(ticket.get("custom_fields")):
        if field.get("value") is not None:
            attributes[f"field_{field.get('id')}"] = field["value"]
    url = text_at(ticket, "url")
    return carried(ticket, subject="subject", body="description") | present(
        ticket_id=ticket.get("id"),
        created_at=ticket.get("created_at"),
        updated_at=ticket.get("updated_at"),
        status=ticket.get("status"),
        url=url and url.replace("/api/v2/tickets/", "/agent/tickets/").removesuffix(".json"),
        tags=_tags(ticket),
        attributes=attributes or None,
        internal=negated(ticket.get("is_public")) if "description" in ticket else None,
    )


def _comment(ticket_id: Any, comment: Record, created_at: Any, updated_at: Any) -> Change:
    is_html = bool(comment.get("html_body"))
    return present(
        ticket_id=ticket_id,
        part_id=_comment_id(comment),
        body=comment.get("html_body") or comment.get("body"),
        body_format="html" if is_html else None,
        internal=negated(comment.get("is_public", comment.get("public"))),
        author_role=author_role(at(comment, "author", "is_staff")),
        email_reply=True if at(comment, "via", "channel") == "email" else None,
        created_at=created_at,
        updated_at=updated_at,
    )


def _comment_id(comment: Record) -> Any:
    if comment.get("id") is None:
        raise BadInputError("a Zendesk comment has no id")
    return comment["id"]
