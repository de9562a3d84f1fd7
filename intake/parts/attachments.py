"""Text files that come inside an event or an e-mail become parts. One that is only linked to is not fetched."""

import base64
import re
from pathlib import PurePosixPath
from typing import Any

from ...schemas.events import DESCRIPTION_PART, attachment_id
from ..changes import Change, Changes, Ignored, Unreadable, only
from ..values.charsets import decode
from ..values.json_values import Record, objects, text_at

_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/x-yaml", "application/yaml")
_NOT_FOR_READING = ("text/calendar", "text/vcard", "text/x-vcard", "text/rtf")
_TEXT_SUFFIXES = frozenset(
    (".txt", ".log", ".out", ".err", ".trace", ".crash", ".json", ".xml", ".yaml", ".yml", ".toml", ".ini", ".conf")
) | frozenset((".cfg", ".properties", ".md", ".csv", ".diff", ".patch", ".sql", ".sh", ".ps1", ".py", ".js", ".java"))
_INHERITED = ("source", "ticket_id", "internal", "presumed_internal", "author_role", "created_at", "updated_at")
_BASE64_FIELDS = ("data", "data_base64", "content_base64")
_CHARSET = re.compile(r"""charset=["']?+(?!us-ascii)([\w.:-]+)""", re.IGNORECASE)


def is_text(name: str, content_type: str) -> bool:
    content_type = content_type.lower()
    if content_type.startswith(_NOT_FOR_READING):
        return False
    return content_type.startswith(_TEXT_TYPES) or PurePosixPath(name.lower()).suffix in _TEXT_SUFFIXES


def attachment_part(owner: Change, number: int, name: str, content_type: str, text: str) -> Change:
    part_id = attachment_id(str(owner.get("part_id") or DESCRIPTION_PART), number, name or "attachment")
    body_format = "html" if content_type.lower().startswith("text/html") else "text"
    inherited = only(owner, *_INHERITED)
    return {**inherited, "part_id": part_id, "body": text.removeprefix("\ufeff"), "body_format": body_format}


def with_attachments(owner: Change, attachments: Any) -> Changes:
    yield owner
    if owner.get("deleted"):
        return
    for number, attachment in enumerate(objects(attachments), 1):
        name = _first(attachment, "filename", "file_name", "name")
        content_type = _first(attachment, "content_type", "mime_type", "mime-type", "contentType", "mimeType")
        if not (content := _first(attachment, "text", "content", *_BASE64_FIELDS)):
            continue
        if (name or content_type) and "text" not in attachment and not is_text(name, content_type):
            yield Ignored(f"attachment {number} is not text")
            continue
        try:
            yield attachment_part(owner, number, name, content_type, _decoded(attachment, content, content_type))
        except (ValueError, LookupError):
            yield Unreadable(f"attachment {number} is not base64 of text in UTF-8 or in the charset that it names")


def _first(record: Record, *names: str) -> str:
    return next(filter(None, (text_at(record, name) for name in names)), "")


def _decoded(attachment: Record, content: str, content_type: str) -> str:
    if attachment.get("encoding") == "base64" or _first(attachment, *_BASE64_FIELDS) == content:
        charset = _CHARSET.search(content_type)
        return decode(base64.b64decode("".join(content.split()), validate=True), charset[1] if charset else "utf-8")[0]
    return content
