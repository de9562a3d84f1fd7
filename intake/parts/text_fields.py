"""A ticket's text fields besides its subject and description. Each becomes a part, and an empty one clears its part."""

import re
from collections.abc import Iterable
from typing import Any

from ..changes import UNAVAILABLE, Change, only, present
from ..values.json_values import at, items, object_at

RESOLUTION_PART = "resolution"
"""The resolution notes, which are a reply: the caller is shown them."""
ENVIRONMENT_PART = "environment"
FIELD_PREFIX = "field-"
"""Begins the id of every other field's part. Neither these nor the environment are replies."""
CUSTOM_FIELDS_PART = f"{FIELD_PREFIX}custom"

LONGEST_ATTRIBUTE = 255
_JAVA_MAP = re.compile(r"\{\w+=")  # Jira's "Development" field holds such a summary of commits


def is_long_text(value: Any) -> bool:
    """Whether a custom field's value is read as text. Any other is an attribute."""
    if not isinstance(value, str):
        return _is_adf(value)
    text = value.strip()
    return (len(text) > LONGEST_ATTRIBUTE or "\n" in text) and not _JAVA_MAP.match(text)


def field_part(ticket: Change, part_id: str, value: Any, **fields: Any) -> Change:
    """`fields` are the part's own, such as its privacy."""
    part = only(ticket, "source", "ticket_id", "updated_at")
    if not (body := _body(value)):
        return part | {"part_id": part_id, "body": ""}
    return part | present(created_at=ticket.get("created_at")) | present(**fields) | {"part_id": part_id, "body": body}


def custom_fields_part(ticket: Change, values: Iterable[Any], **fields: Any) -> list[Change]:
    """The long texts among a record's custom fields, as one part; nothing if it has no custom field.

    A part for each would need an event for each of hundreds of empty fields, since any of them may have been emptied.
    And an export, which has the fields' names, would store again what a webhook brought under their numbers.
    """
    values = list(values)
    if not values or UNAVAILABLE in values:
        return []
    texts = [value for value in values if is_long_text(value)]
    if all(isinstance(text, str) for text in texts):
        return [field_part(ticket, CUSTOM_FIELDS_PART, "\n\n".join(texts), **fields)]
    content = [node for text in texts for node in ([_paragraph(text)] if isinstance(text, str) else _nodes(text))]
    return [field_part(ticket, CUSTOM_FIELDS_PART, {"type": "doc", "content": content}, **fields)]


def _body(value: Any) -> Any:
    """Steps may come as a list, and an environment as an object."""
    if isinstance(value, str):
        return value if value.strip() else ""
    if _is_adf(value):
        return value if _nodes(value) else ""
    lines = [f"{name}: {item}" for name, item in object_at(value).items() if isinstance(item, str | int | float)]
    return "\n".join(lines or (item for item in items(value) if isinstance(item, str)))


def _is_adf(value: Any) -> bool:
    return at(value, "type") == "doc"


def _nodes(document: Any) -> list[Any]:
    return items(at(document, "content"))


def _paragraph(text: str) -> Any:
    return {"type": "paragraph", "content": [{"type": "text", "text": text}]}
