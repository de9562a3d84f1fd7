"""A Zendesk ticket and its comments as changes, for events and exports alike."""

import re
from typing import Any

from ...schemas.events import DESCRIPTION_PART
from ..changes import Change, author_role, copied, only, present, required_id, times_of, without
from ..options import ReadOptions
from ..parts.privacy import is_internal, presumed, read_flag, stated_or_presumed
from ..parts.text_fields import is_long_text
from ..values.json_values import Record, at, items, objects, text_at

_ATTRIBUTES = ("type", "priority", "organization_id", "brand_id", "group_id")
_NOT_WORDING = re.compile(r"[\W_]+")


def read_ticket(ticket: Record, options: ReadOptions, *, is_new: bool = False) -> Change:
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
        tags=tags_of(ticket),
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


def tags_of(ticket: Record) -> list[Any] | None:
    tags = ticket.get("tags")
    return tags.split() if isinstance(tags, str) else items(tags) if "tags" in ticket else None


def read_comment(ticket_id: Any, comment: Record, created_at: Any, updated_at: Any, options: ReadOptions) -> Change:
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
    return text | fields | stated_or_presumed(is_private(comment), options)


def is_private(comment: Record) -> bool | None:
    return is_internal(public=comment.get("public") if comment.get("is_public") is None else comment["is_public"])


def has_description(comment: Record, ticket: Record) -> bool:
    """Whether the comment's text is the ticket's description. Their spaces and Markdown may differ."""
    description = text_at(ticket, "description")
    bodies = [body for name in ("body", "plain_body") if (body := text_at(comment, name))]
    if description is None or description in bodies:
        return description is not None
    wording = _NOT_WORDING.sub("", description)
    return bool(wording) and any(_NOT_WORDING.sub("", body) == wording for body in bodies)


def with_first_comment(ticket: Change, comment: Change) -> Change:
    """The description as its comment has it: with the HTML, which has kept the indentation, and with its own flag."""
    own = only(comment, "body", "body_format", "plain_body", "repeated", "internal")
    replaced = ("repeated",) * ("body" in own) + ("presumed_internal",) * ("internal" in own)
    description = without(ticket, *replaced) | own
    if own.get("body_format") == "html" and isinstance(ticket.get("body"), str):
        description["plain_body"] = ticket["body"]
    return description | {"part_id": DESCRIPTION_PART, "alias": comment["part_id"]}
