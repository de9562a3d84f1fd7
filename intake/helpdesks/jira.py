"""Jira Cloud, Data Center and Service Management: webhooks, issues from the API, and the comment cells of an export.

An export has no comment ids, and time and author cannot stand in for them: two comments often share a minute.
So an exported comment is a part named after its minute, and a comment that arrives with its id replaces that part.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Change, Changes, Ignored, copied, deletion, digest, only, present, required_id, without
from ..options import ReadOptions
from ..parts.privacy import is_internal, presumed, strictest
from ..parts.text_fields import ENVIRONMENT_PART, LONGEST_ATTRIBUTE, custom_fields_part, field_part, is_long_text
from ..values.json_values import Record, at, items, object_at, objects, text_at
from ..values.times import read_time
from .registry import Helpdesk
from .signatures import hex_signature

_ISSUE_EVENTS = ("jira:issue_created", "jira:issue_updated")
_COMMENT_EVENTS = ("comment_created", "comment_updated", "comment_deleted")
_ATTRIBUTES = {
    "issuetype": "type",
    "priority": "priority",
    "resolution": "resolution",
    "components": "components",
    "versions": "version",
}
_ISSUE_IN_URL = re.compile(r"/issue/(\d+)/comment/")
_WITHOUT_CUSTOMERS = ("software", "business", "product_discovery")
_PRIVACY_PROPERTY = "sd.public.comment"
_INTERNAL_IN_JSON = re.compile(r'"internal"\s*:\s*"?(\w+)')
_COMMENT_CELL = re.compile(r"([^;\n]{0,20}\d:\d\d[^;\n]{0,20});[^;\n]{0,200};")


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
        is_service_desk = text_at(issue, "fields", "project", "projectTypeKey") not in _WITHOUT_CUSTOMERS
        unmarked = presumed(options) if is_service_desk else {"presumed_internal": False}
        # A webhook sends the whole issue with any change, in wiki markup even where the API has given ADF.
        edited = None if issue is record or event == "jira:issue_created" else _edited_fields(record)
        if issue:
            ticket = _issue(ticket_id, issue, time, is_whole=event in _ISSUE_EVENTS)
            yield ticket | (_repetition("description", edited) if "body" in ticket else {})
            yield from _text_fields(ticket, object_at(issue, "fields"), edited, unmarked)
        is_deleted = "comment_deleted" in f"{event} {record.get('issue_event_type_name')}"
        defaults = present(created_at=at(issue, "fields", "created")) | _repetition("comment", edited)
        for other in objects(at(issue, "fields", "comment", "comments")):
            if other.get("id") != comment.get("id"):
                change = defaults | _comment(ticket_id, other, unmarked)
                if issue is not record and change.get("internal") is False:
                    # An issue's event may omit a comment's restriction, so it never makes a comment public.
                    change = without(change, "internal") | {"presumed_internal": False}
                yield change
                yield from _exported_copy_deletions(ticket_id, other, options)
        if comment:
            change = _comment(ticket_id, comment, unmarked)
            yield deletion(ticket_id, time or change.get("updated_at"), comment["id"]) if is_deleted else change
            if event.endswith("comment_updated") and "internal" in change:
                yield from _privacy_change(change, read_time(record.get("timestamp"), options), options)
            yield from _exported_copy_deletions(ticket_id, comment, options)
        elif not issue:
            raise BadInputError("a Jira event has neither an issue nor a comment")
    else:
        yield Ignored("a Jira event that is not about an issue or a comment")


def _edited_fields(record: Record) -> set[str]:
    """Data Center names a custom field only by its label, so all of them count as one."""
    return {
        "custom" if item.get("fieldtype") == "custom" else str(item.get("fieldId") or item.get("field")).lower()
        for item in objects(at(record, "changelog", "items"))
    }


def _repetition(field: str, edited: set[str] | None) -> Change:
    return {} if edited is None or field in edited else {"repeated": True}


def _text_fields(ticket: Change, fields: Record, edited: set[str] | None, unmarked: Change) -> Iterator[Change]:
    if "environment" in fields:
        repetition = _repetition("environment", edited)
        yield field_part(ticket, ENVIRONMENT_PART, fields["environment"], body_format="jira", **repetition)
    custom = (fields[name] for name in sorted(fields) if name.startswith("customfield_"))
    yield from custom_fields_part(ticket, custom, body_format="jira", **unmarked, **_repetition("custom", edited))


def _issue(ticket_id: Any, issue: Record, time: Any, *, is_whole: bool) -> Change:
    """The issue inside a comment event is not whole, and its few attributes must not replace the stored ones."""
    fields = object_at(issue, "fields")
    site, is_api, _ = (text_at(issue, "self") or "").partition("/rest/api/")
    category = text_at(fields, "status", "statusCategory", "key")
    by_category = category and ("resolved" if category == "done" else "open")
    return copied(fields, subject="summary", body="description") | present(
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
        return value if len(value) <= LONGEST_ATTRIBUTE and not is_long_text(value) else None
    return value if isinstance(value, int | float) else text_at(value, "name") or text_at(value, "value")


def _comment(ticket_id: Any, comment: Record, unmarked: Change) -> Change:
    account_type, internal = text_at(comment, "author", "accountType"), is_internal_comment(comment)
    fields = present(
        ticket_id=ticket_id,
        part_id=required_id(comment, "Jira comment"),
        body_format="jira",
        author_role=account_type and ("customer" if account_type == "customer" else "agent"),
        created_at=comment.get("created"),
        updated_at=comment.get("updated") or comment.get("created"),
    )
    return copied(comment, body="body") | fields | (unmarked if internal is None else {"internal": internal})


def _privacy_change(comment: Change, changed_at: datetime | None, options: ReadOptions) -> Iterator[Change]:
    """A change of who may see a comment need not move the comment's own time, and must win over a late retry."""
    if changed_at and (updated_at := read_time(comment.get("updated_at"), options)) and changed_at > updated_at:
        yield only(comment, "ticket_id", "part_id", "internal") | {"updated_at": changed_at}


def _exported_id(created: datetime) -> str:
    return f"exported-{created:%Y%m%dT%H%MZ}"


def _told_apart(minute: str, text: str) -> str:
    """For one of several comments of a minute. A lone comment is named without its text, so that an edit finds it."""
    return f"{minute}-{digest(''.join(text.split()))}"


def is_comment_cell(cell: str) -> bool:
    return _COMMENT_CELL.match(cell) is not None


def read_comment_cells(cells: Sequence[str], options: ReadOptions) -> list[Change]:
    """Each cell is `date;author;text`."""
    comments = [(read_time(cell.partition(";")[0], options), cell.split(";", 2)[2]) for cell in cells]
    in_minute = Counter(_exported_id(created) for created, _ in comments if created)
    return [
        {
            "part_id": _told_apart(minute, text) if in_minute[minute := _exported_id(created)] > 1 else minute,
            "body": text,
            "body_format": options.body_format or "jira",
            "created_at": created,
            **presumed(options),  # the export holds internal and restricted comments, and marks neither
        }
        for created, text in comments
        if created
    ]


def _exported_copy_deletions(ticket_id: Any, comment: Record, options: ReadOptions) -> Iterator[Change]:
    """Deletes the part that an export makes of this comment."""
    if created := read_time(comment.get("created"), options):
        yield deletion(ticket_id, created, minute := _exported_id(created))
        if text := text_at(comment, "body"):
            yield deletion(ticket_id, created, _told_apart(minute, text))


def is_internal_comment(comment: Record) -> bool | None:
    """Data Center sends the property with the comment's own event, and leaves it out when it repeats the comment."""
    properties = comment.get("properties")
    return strictest(
        True if comment.get("visibility") else None,
        is_internal(public=comment.get("jsdPublic")),
        is_internal(comment.get("internal"), comment.get("public")),
        *(map(is_internal, _privacy_flags(properties)) if properties else ()),
    )


def _privacy_flags(properties: Any) -> list[Any]:
    marks = [mark.get("value") for mark in objects(properties) if mark.get("key") == _PRIVACY_PROPERTY]
    marks.append(at(properties, _PRIVACY_PROPERTY))
    flags = [at(mark, "internal") for mark in marks]
    return flags + [flag for mark in marks if isinstance(mark, str) for flag in _INTERNAL_IN_JSON.findall(mark)]


HELPDESK = Helpdesk(
    recognises=recognises,
    read=read,
    check_signature=hex_signature("x-hub-signature", "sha256"),
    delivery_header="x-atlassian-webhook-identifier",
    export_signs=({"issueid"},),
)
