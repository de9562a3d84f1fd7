"""Zammad: the default webhook payload, which is a ticket with the article that set it off."""

from typing import Any

from ..changes import Change, Changes, copied, deletion, present, required_id, times_of
from ..options import ReadOptions
from ..parts.attachments import attachment_part, with_attachments
from ..parts.privacy import is_internal, presumed, stated_or_presumed
from ..parts.text_fields import custom_fields_part
from ..values.json_values import Record, at, items, object_at, text_at
from .registry import Helpdesk
from .signatures import hex_signature

_ATTRIBUTES = ("group", "priority", "organization", "type")
_NOT_CUSTOM = ("id", "number", "title", "state", "created_at", "updated_at", *_ATTRIBUTES)


def recognises(record: Record) -> bool:
    ticket = object_at(record, "ticket")
    return bool(ticket) and ("article" in record or "article_ids" in ticket or "article_count" in ticket)


def read(record: Record, options: ReadOptions) -> Changes:
    ticket, article = object_at(record, "ticket"), object_at(record, "article")
    state = _name(ticket.get("state"))
    if state in ("merged", "removed"):
        yield deletion(ticket.get("id"), ticket.get("updated_at"))
        return
    change = copied(ticket, subject="title") | present(
        ticket_id=ticket.get("id"),
        ticket_key=ticket.get("number"),
        status=state,
        tags=ticket.get("tags"),
        attributes=present(**{name: _name(ticket.get(name)) for name in _ATTRIBUTES}) or None,
        **times_of(ticket),
    )
    yield change
    # Custom attributes stand among Zammad's own, of which only the note can be long.
    custom = (value for name, value in ticket.items() if name not in _NOT_CUSTOM and isinstance(value, str | None))
    yield from custom_fields_part(change, custom, **presumed(options))
    if not article:
        return
    article_id = required_id(article, "Zammad article")
    is_first = _is_first(article, ticket)
    sender = _name(article.get("sender"))
    part = copied(article, body="body") | present(
        ticket_id=ticket.get("id"),
        part_id="description" if is_first else article_id,
        body_format="html" if "html" in str(article.get("content_type")) else "text",
        author_role=sender and sender.lower(),
        email_reply=True if _name(article.get("type")) == "email" and not is_first else None,
        created_at=article.get("created_at"),
        updated_at=article.get("updated_at") or ticket.get("updated_at"),
    )
    internal = is_internal(article.get("internal"))
    if internal is not None or not (is_first and sender == "Customer"):
        part |= stated_or_presumed(internal, options)
    yield from with_attachments(part, article.get("attachments"))
    yield from _subject(part, article, text_at(ticket, "title") or "")


def _subject(part: Change, article: Record, title: str) -> Changes:
    """As an attachment it is hidden and deleted with its article. Most only repeat the title, after "Re:"."""
    subject = text_at(article, "subject")
    if subject and not (title and title.casefold() in subject.casefold()):
        yield attachment_part(part, 0, "subject", "text/plain", subject)


def _is_first(article: Record, ticket: Record) -> bool:
    """A Zammad ticket has no description but its first article."""
    if ids := [number for number in items(ticket.get("article_ids")) if isinstance(number, int)]:
        return article["id"] == min(ids)
    return at(ticket, "article_count") == 1


def _name(value: Any) -> str | None:
    return value if isinstance(value, str) else text_at(value, "name")


HELPDESK = Helpdesk(
    recognises=recognises,
    read=read,
    check_signature=hex_signature("x-hub-signature", "sha1"),
    delivery_header="x-zammad-delivery",
    export_signs=({"title", "customer", "owner", "group", "state"}, {"articlecount"}),
)
