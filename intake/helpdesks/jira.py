"""Jira Cloud, Data Center and Service Management: webhooks, issues from the API, and an export's comment cells.

An export has no comment ids, and time and author cannot stand in for them: two comments often share a minute.
So an exported comment is a part named after its minute, and a comment that arrives with its id replaces that part.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Change, Changes, Ignored, carried, deletion, digest, present
from ..json_values import Record, at, items, object_at, objects, text_at
from ..options import ReadOptions
from ..times import read_time

_ISSUE_EVENTS = ("jira:issue_created", "jira:issue_updated")
_COMMENT_EVENTS = ("comment_created", "comment_updated", "comment_deleted")
_ATTRIBUTES = {"issuetype": "type", "priority": "priority", "resolution": "resolution", "components": "components"}
_ISSUE_IN_URL = re.compile(r"/issue/(\d+)/comment/")
_COMMENT_CELL = re.compile(r"([^;\n]{0,20}\d:\d\d[^;\n]{0,20});[^;\n]{0,200};")
_LONGEST_ATTRIBUTE = 255


def recognises(record: Record) -> bool:
    return (
        "webhookEvent" in record
        or isinstance(at(record, "issue", "fields"), dict)
        or ("key" in record and isinstance(record.get("fields"), dict))
    )


def read(record: Record, options: ReadOptions) -> Changes:
    event = str(record.get("webhookEvent", "jira:issue_updated"))
    issue = record if "fields" in record else object_at(record, "issue")
    comment = object_at(record, "comment")
    time = record.get("timestamp") or at(issue, "fields", "updated")
    # Data Center's comment events come without their issue.
    linked = _ISSUE_IN_URL.search(text_at(comment, "self") or "")
    ticket_id = issue.get("id") or (linked[1] if linked else issue.get("key"))
    if event == "jira:issue_deleted":
        yield deletion(ticket_id, time)
    elif event in _ISSUE_EVENTS or event.removeprefix("jira:") in _COMMENT_EVENTS:
        if issue:
            yield _issue(ticket_id, issue, time, is_whole=event in _ISSUE_EVENTS)
        is_deleted = "comment_deleted" in f"{event} {record.get('issue_event_type_name')}"
        for other in objects(at(issue, "fields", "comment", "comments")):
            if other.get("id") != comment.get("id"):
                yield from _comment(ticket_id, other, options)
        if comment:
            yield from _comment(ticket_id, comment, options, deleted_at=time, is_deleted=is_deleted)
        elif not issue:
            raise BadInputError("a Jira event has neither an issue nor a comment")
    else:
        yield Ignored("a Jira event that is not about an issue or a comment")


def _issue(ticket_id: Any, issue: Record, time: Any, *, is_whole: bool) -> Change:
    """The issue inside a comment event is not whole, and its few attributes must not replace the stored ones."""
    fields = object_at(issue, "fields")
    site, is_api, _ = (text_at(issue, "self") or "").partition("/rest/api/")
    category = text_at(fields, "status", "statusCategory", "key")
    by_category = category and ("resolved" if category == "done" else "open")
    return carried(fields, subject="summary", body="description") | present(
        ticket_id=ticket_id,
        ticket_key=issue.get("key"),
        body_format="jira" if "description" in fields else None,
        created_at=fields.get("created"),
        updated_at=fields.get("updated") or time,
        status=by_category or ("resolved" if fields.get("resolution") else text_at(fields, "status", "name")),
        url=f"{site}/browse/{issue['key']}" if is_api and "key" in issue else None,
        tags=fields.get("labels"),
        attributes=(_attributes(fields) or None) if is_whole else None,
    )


def _attributes(fields: Record) -> dict[str, Any]:
    names = _ATTRIBUTES | {name: name for name in fields if name.startswith("customfield_")}
    values = {"project": at(fields, "project", "key")} | {new: _shown(fields.get(old)) for old, new in names.items()}
    return {name: value for name, value in values.items() if value}


def _shown(value: Any) -> Any:
    """A field's value as people see it, if it is short."""
    if isinstance(value, list):
        return [shown for shown in map(_shown, items(value)) if shown]
    if isinstance(value, str):
        return value if len(value) <= _LONGEST_ATTRIBUTE else None
    return value if isinstance(value, int | float) else text_at(value, "name") or text_at(value, "value")


def _comment(
    ticket_id: Any, comment: Record, options: ReadOptions, *, deleted_at: Any = None, is_deleted: bool = False
) -> Changes:
    if comment.get("id") is None:
        raise BadInputError("a Jira comment has no id")
    updated_at = comment.get("updated") or comment.get("created")
    if is_deleted:
        yield deletion(ticket_id, deleted_at or updated_at, comment["id"])
    else:
        account_type = text_at(comment, "author", "accountType")
        yield carried(comment, body="body") | present(
            ticket_id=ticket_id,
            part_id=comment["id"],
            body_format="jira",
            internal=_is_internal(comment),
            author_role=account_type and ("customer" if account_type == "customer" else "agent"),
            created_at=comment.get("created"),
            updated_at=updated_at,
        )
    if created := read_time(comment.get("created"), options):
        yield deletion(ticket_id, created, _exported_id(created))
        if text := text_at(comment, "body"):
            yield deletion(ticket_id, created, _exported_id(created, text))


def _is_internal(comment: Record) -> bool:
    marks = (mark for mark in objects(comment.get("properties")) if mark.get("key") == "sd.public.comment")
    return (
        comment.get("jsdPublic") is False
        or bool(comment.get("visibility"))
        or any(str(at(mark, "value", "internal")).lower() == "true" for mark in marks)
    )


def _exported_id(created: datetime, text: str | None = None) -> str:
    """The text tells apart the comments of one minute. A lone comment is named without it, so that an edit finds it."""
    minute = f"exported-{created:%Y%m%dT%H%MZ}"
    return minute if text is None else f"{minute}-{digest(''.join(text.split()))}"


def is_comment_cell(cell: str) -> bool:
    return _COMMENT_CELL.match(cell) is not None


def read_comment_cells(cells: Sequence[str], options: ReadOptions) -> list[Change]:
    """Each cell is `date;author;text`."""
    comments = [(read_time(cell.partition(";")[0], options), cell.split(";", 2)[2]) for cell in cells]
    in_minute = Counter(_exported_id(created) for created, _ in comments if created)
    return [
        {
            "part_id": _exported_id(created, text if in_minute[_exported_id(created)] > 1 else None),
            "body": text,
            "body_format": options.body_format or "jira",
            "created_at": created,
        }
        for created, text in comments
        if created
    ]
