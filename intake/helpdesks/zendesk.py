"""Zendesk: event webhooks, EventBridge events, and tickets from the API or the JSON export."""

import base64
import hmac
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from ...schemas.errors import BadInputError
from ...schemas.events import DESCRIPTION_PART
from ..changes import (
    Change,
    Changes,
    Ignored,
    Unreadable,
    author_role,
    copied,
    deletion,
    only,
    present,
    required_id,
    times_of,
    without,
)
from ..options import ReadOptions
from ..parts.privacy import is_internal, presumed, read_flag, stated_or_presumed
from ..parts.text_fields import CUSTOM_FIELDS_PART, FIELD_PREFIX, custom_fields_part, field_part, is_long_text
from ..values.json_values import Record, at, items, object_at, objects, text_at
from ..values.times import read_time
from .registry import Helpdesk

_EVENT_PREFIX = "zen:event-type:"
_REMOVALS = frozenset(("soft_deleted", "permanently_deleted", "marked_as_spam", "merged"))
_ADDITIONS = frozenset(("comment_added", "comment_created", "message_added"))
_CHANGED_FIELDS = {"description_changed": "body", "subject_changed": "subject", "status_changed": "status"}
_FIRST_COMMENT_DELAY = timedelta(seconds=10)
_ATTRIBUTES = ("type", "priority", "organization_id", "brand_id", "group_id")
_NOT_WORDING = re.compile(r"[\W_]+")


def recognises(record: Record) -> bool:
    return (
        str(record.get("type")).startswith(_EVENT_PREFIX)
        or at(record, "detail", "ticket_event") is not None
        or "result_type" in record
        or ("id" in record and ("raw_subject" in record or isinstance(record.get("via"), dict)))
        or ("id" in record and "plain_body" in record)
        or record.keys() >= {"id", "subject", "description", "is_public", "requester_id"}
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
        yield from _exported(record, options)
    elif "ticket_id" in record:
        yield _read_comment(record["ticket_id"], record, record.get("created_at"), record.get("created_at"), options)
    else:
        raise BadInputError(
            "a Zendesk comment names no ticket; use the JSON export, which has comments in their ticket"
        )


def _event(action: str, detail: Record, event: Record, time: Any, options: ReadOptions) -> Changes:
    updated_at = detail.get("updated_at") or time
    # These actions may leave the ticket's `updated_at` as it was, yet must override what is stored with that time.
    is_decisive = action in _REMOVALS or action in ("undeleted", "comment_redacted", "comment_made_private")
    if is_decisive or action == "message_added":
        updated_at = max(filter(None, (read_time(updated_at, options), read_time(time, options))), default=None)
    if action in _REMOVALS or (_is_removed(detail) and action != "undeleted"):
        yield deletion(detail.get("id"), updated_at)
        return
    ticket = _read_ticket(detail, options, is_new=action == "created")
    ticket |= present(updated_at=updated_at, restored=True if action == "undeleted" else None)
    if action in _CHANGED_FIELDS:
        ticket |= copied(event, **{_CHANGED_FIELDS[action]: "current"})
    comment = object_at(event, "comment") or object_at(event, "message")
    if action in _ADDITIONS and comment:
        yield from _added(ticket, comment, detail, options, is_chat=action == "message_added")
    elif action == "comment_redacted":
        yield from _redacted(ticket, comment, detail, options)
    elif action == "comment_made_private":
        yield from _made_private(ticket, comment, detail, options)
    elif action == "created" and ticket.get("internal") is False and (created_at := read_time(updated_at, options)):
        # An automatic reply may be the public comment, so the first comment's own flag must win, whenever it comes.
        yield without(ticket, "internal")
        yield {"ticket_id": detail.get("id"), "internal": False, "updated_at": created_at - _FIRST_COMMENT_DELAY}
    else:
        yield without(ticket, "repeated") if action == "description_changed" else ticket
        if action == "custom_field_changed":
            yield from _custom_field(ticket, event, options)


def _added(ticket: Change, comment: Record, detail: Record, options: ReadOptions, *, is_chat: bool) -> Changes:
    change = _read_comment(detail.get("id"), comment, ticket.get("updated_at"), ticket.get("updated_at"), options)
    if _has_description(comment, detail) and _is_just_created(detail, options):
        yield _with_first_comment(ticket, change)  # the description is announced a second time, as a comment
    else:
        yield ticket
        yield without(change, "presumed_internal") if is_chat else change  # the customer sees all of a chat


def _is_just_created(detail: Record, options: ReadOptions) -> bool:
    created, updated = read_time(detail.get("created_at"), options), read_time(detail.get("updated_at"), options)
    return created is not None and updated is not None and updated - created <= _FIRST_COMMENT_DELAY


def _redacted(ticket: Change, comment: Record, detail: Record, options: ReadOptions) -> Changes:
    change = without(_read_comment(detail.get("id"), comment, None, ticket.get("updated_at"), options), "repeated")
    if "body" not in change:
        # The new text is not sent, so the old one can only go as a whole.
        yield ticket
        yield deletion(detail.get("id"), ticket.get("updated_at"), change["part_id"])
    elif _has_description(comment, detail):
        # It may be a later comment with the same text: clear that part too, and ignore its privacy flag.
        yield field_part(ticket, change["part_id"], None)
        yield without(_with_first_comment(ticket, without(change, "internal")), "alias")
    else:
        yield ticket
        yield change


def _made_private(ticket: Change, comment: Record, detail: Record, options: ReadOptions) -> Changes:
    change = _read_comment(detail.get("id"), comment, None, ticket.get("updated_at"), options)
    change = without(change, "presumed_internal") | {"internal": True}
    if _has_description(comment, detail):
        yield without(ticket, "presumed_internal") | {"internal": True}
        yield without(change, "body", "body_format", "plain_body", "repeated")  # it may be a later comment
    else:
        yield ticket
        yield change


def _custom_field(ticket: Change, event: Record, options: ReadOptions) -> Changes:
    """The event has this field alone, so it cannot rewrite the part in which an export has put all of them."""
    current, previous = at(event, "current", "value"), at(event, "previous", "value")
    if is_long_text(previous):
        yield field_part(ticket, CUSTOM_FIELDS_PART, None)
    if is_long_text(previous) or is_long_text(current):
        part_id = f"{FIELD_PREFIX}{at(event, 'custom_field', 'id')}"
        yield field_part(ticket, part_id, current if is_long_text(current) else None, **presumed(options))


def _exported(ticket: Record, options: ReadOptions) -> Changes:
    if _is_removed(ticket):
        yield deletion(ticket.get("id"), ticket.get("updated_at"))
        return
    listed = objects(ticket.get("comments"))
    # A comment has no time of change, so the ticket's lets a later export replace a redacted one.
    created_at, updated_at = ticket.get("created_at"), ticket.get("updated_at")
    comments = [
        _read_comment(ticket.get("id"), comment, comment.get("created_at") or created_at, updated_at, options)
        for comment in listed
    ]
    description = _read_ticket(ticket, options)
    if listed and _is_first_comment(listed[0], ticket):
        description = _with_first_comment(description, comments.pop(0))
    elif listed and _is_private(listed[0]):  # it may be the description all the same, in another wording
        description |= presumed(options)
    yield description
    yield from _custom_fields(description, objects(ticket.get("custom_fields")), options)
    yield from comments
    if "MaximumCommentsSizeExceeded" in str(ticket.get("errors") or ticket.get("error")):
        yield Unreadable("Zendesk left this ticket's comments out of the export for their size")


def _is_first_comment(comment: Record, ticket: Record) -> bool:
    return _has_description(comment, ticket) or (ticket.get("description") is None and not comment.get("plain_body"))


def _custom_fields(ticket: Change, fields: list[Record], options: ReadOptions) -> Changes:
    yield from custom_fields_part(ticket, (field.get("value") for field in fields), **presumed(options))
    for field in fields:
        if is_long_text(field.get("value")):  # an event may have brought it already
            yield field_part(ticket, f"{FIELD_PREFIX}{field.get('id')}", None)


def _read_ticket(ticket: Record, options: ReadOptions, *, is_new: bool = False) -> Change:
    """Its description is the plain rendition of the first comment, whose HTML it must not replace."""
    attributes = {name: str(ticket[name]).lower() for name in _ATTRIBUTES if ticket.get(name)}
    for field in objects(ticket.get("custom_fields")):
        if field.get("value") is not None and not is_long_text(field["value"]):
            attributes[f"field_{field.get('id')}"] = field["value"]
    url = text_at(ticket, "url")
    fields = present(
        ticket_id=ticket.get("id"),
        repeated=True if "description" in ticket else None,
        **times_of(ticket),
        status=ticket.get("status"),
        url=url and url.replace("/api/v2/tickets/", "/agent/tickets/").removesuffix(".json"),
        tags=_tags_of(ticket),
        attributes=attributes or None,
    )
    privacy = _description_privacy(ticket, options, is_new=is_new) if "description" in ticket else {}
    return copied(ticket, subject="subject", body="description") | fields | privacy


def _description_privacy(ticket: Record, options: ReadOptions, *, is_new: bool) -> Change:
    """`is_public` means that some comment is public. That is sure to be the description only in a new ticket."""
    internal = is_internal(public=ticket.get("is_public"))
    if internal or (is_new and internal is not None):
        return {"internal": internal}
    submitter, requester = ticket.get("submitter_id"), ticket.get("requester_id")
    # Only an agent, opening a ticket for someone else, can begin with a private comment.
    return presumed(options) if submitter and requester and str(submitter) != str(requester) else {}


def _tags_of(ticket: Record) -> list[Any] | None:
    tags = ticket.get("tags")
    return tags.split() if isinstance(tags, str) else items(tags) if "tags" in ticket else None


def _read_comment(ticket_id: Any, comment: Record, created_at: Any, updated_at: Any, options: ReadOptions) -> Change:
    """A comment cannot be edited, so a plain body only repeats it. A redaction changes its wording."""
    plain = comment.get("body") or comment.get("plain_body")
    if html := comment.get("html_body"):
        text = present(body=html, body_format="html", plain_body=plain if isinstance(plain, str) else None)
    else:
        text = present(body=plain, repeated=True if plain else None)
    fields = present(
        ticket_id=ticket_id,
        part_id=required_id(comment, "Zendesk comment"),
        author_role=author_role(read_flag(at(comment, "author", "is_staff"))),
        email_reply=True if at(comment, "via", "channel") == "email" else None,
        created_at=created_at,
        updated_at=updated_at,
    )
    return text | fields | stated_or_presumed(_is_private(comment), options)


def _is_private(comment: Record) -> bool | None:
    return is_internal(public=comment.get("public") if comment.get("is_public") is None else comment["is_public"])


def _has_description(comment: Record, ticket: Record) -> bool:
    """Whether the comment's text is the ticket's description. Their spaces and Markdown may differ."""
    description = text_at(ticket, "description")
    bodies = [body for name in ("body", "plain_body") if (body := text_at(comment, name))]
    if description is None or description in bodies:
        return description is not None
    wording = _NOT_WORDING.sub("", description)
    return bool(wording) and any(_NOT_WORDING.sub("", body) == wording for body in bodies)


def _with_first_comment(ticket: Change, comment: Change) -> Change:
    """The description as its comment has it: with the HTML, which has kept the indentation, and with its own flag."""
    own = only(comment, "body", "body_format", "plain_body", "repeated", "internal")
    replaced = ("repeated",) * ("body" in own) + ("presumed_internal",) * ("internal" in own)
    description = without(ticket, *replaced) | own
    if own.get("body_format") == "html" and isinstance(ticket.get("body"), str):
        description["plain_body"] = ticket["body"]
    return description | {"part_id": DESCRIPTION_PART, "alias": comment["part_id"]}


def _is_removed(ticket: Record) -> bool:
    is_merged = "closed_by_merge" in (_tags_of(ticket) or ())
    return is_merged or str(ticket.get("status")).lower() in ("deleted", "scrubbed")


def _check_signature(key: bytes, headers: Mapping[str, bytes], body: bytes) -> bool:
    signed = headers.get("x-zendesk-webhook-signature-timestamp", b"") + body
    expected = base64.b64encode(hmac.digest(key, signed, "sha256"))
    return hmac.compare_digest(expected, headers.get("x-zendesk-webhook-signature", b""))


HELPDESK = Helpdesk(
    recognises=recognises,
    read=read,
    check_signature=_check_signature,
    delivery_header="x-zendesk-webhook-invocation-id",
    export_signs=(
        {"requester", "assignee"},
        {"requesterid", "assigneeid"},
        {"submitter", "requester"},
        {"submitterid"},
        {"requester", "via"},
    ),
)
