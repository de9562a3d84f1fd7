"""A row of an export, or a JSON record of no particular helpdesk, read by the names of its columns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..schemas.errors import BadInputError
from .attachments import with_attachments
from .changes import Change, Changes, negated, present, shortened
from .columns import Columns, find_columns
from .helpdesks.jira import is_comment_cell, read_comment_cells
from .helpdesks.servicenow_journal import has_entries, read_journal
from .json_values import Record, at, items, objects, text_at
from .options import ReadOptions
from .times import read_time

_FORMATS = ("text", "markdown", "html", "jira", "adf")
_REMOVED = ("deleted", "scrubbed", "spam")
_FLAGS: dict[str, bool] = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "ja"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "nein"), False),
}
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_TAG_SEPARATOR = re.compile(r"[,;]")


def columns_of(headers: Sequence[str], options: ReadOptions) -> Columns:
    return find_columns(tuple(headers), options.id_column, options.subject_column, options.body_column)


def read_object(record: Record, options: ReadOptions, *, needs_content: bool = False) -> Changes:
    """`needs_content` refuses a record in which nothing but the id is understood."""
    columns, cells = columns_of(list(record), options), list(record.values())
    columns.check_unambiguous()
    if "ticket_id" not in columns.single and not {"url", "subject", "body"} <= columns.single.keys():
        raise BadInputError("no ticket id: the field ticket_id is missing; for another shape, set a mapping")
    if needs_content and not (columns.repeated or columns.single.keys() & {"subject", "body", "status", "deleted"}):
        raise BadInputError("no field that holds a subject or a body; pass --body-column or set a mapping")
    return read_row(columns, cells, options)


def read_row(columns: Columns, cells: Sequence[Any], options: ReadOptions) -> Changes:
    ticket = _fields(columns, cells, options)
    if "ticket_id" not in columns.single and isinstance(ticket.get("url"), str):
        ticket["ticket_id"] = shortened(ticket["url"])
    attachments = cells[columns.single["attachments"]] if "attachments" in columns.single else None
    if ticket.get("deleted"):
        yield from with_attachments(ticket, attachments)
        return
    answers = (answer for index in columns.repeated.get("replies", ()) for answer in objects(cells[index]))
    attributes = _attributes(columns, cells)
    if "status" not in ticket and (attributes.get("resolution") or any(answer.get("accepted") for answer in answers)):
        ticket["status"] = "resolved"
    if "tags" in columns.repeated:
        ticket["tags"] = [tag for index in columns.repeated["tags"] for tag in _tags(cells[index])]
    yield from with_attachments(ticket | present(attributes=attributes or None), attachments)
    # A reply's time of change is the ticket's, so that a later export replaces one that was edited.
    inherited = {name: ticket[name] for name in ("source", "ticket_id", "updated_at", "body_format") if name in ticket}
    for reply in _replies(columns, cells, options):
        yield from with_attachments(
            inherited | reply | present(ticket_id=ticket.get("ticket_id")), reply.get("attachments")
        )


def _fields(columns: Columns, cells: Sequence[Any], options: ReadOptions) -> Change:
    fields: Change = {}
    for field, index in columns.single.items():
        cell = cells[index]
        try:
            if field in ("subject", "body"):
                fields[field] = cell
            elif (
                cell is not None
                and (value := _value(field, cell.strip() if isinstance(cell, str) else cell, options)) is not None
            ):
                fields[field] = value
        except BadInputError as error:
            raise BadInputError(f'"{columns.headers[index].strip()}": {error}') from None
    if "public" in fields:
        fields.setdefault("internal", negated(fields["public"]))
    if fields.get("status", "").lower() in _REMOVED:
        fields["deleted"] = True
    if columns.is_jira:
        fields.setdefault("body_format", options.body_format or "jira")
    if columns.headers[columns.single.get("ticket_id", 0)] == "ticket_id" and "source" in columns.headers:
        fields |= present(source=cells[columns.headers.index("source")] or None)  # elsewhere it is the channel
    return fields


def _value(field: str, cell: Any, options: ReadOptions) -> Any:
    if cell == "" or field == "attachments":
        return None
    if field in ("created_at", "updated_at"):
        return read_time(cell, options)
    if field in ("internal", "public", "deleted"):
        if (flag := _FLAGS.get(str(cell).lower())) is None:
            raise BadInputError("should be true or false")
        return flag
    if field == "body_format":
        return str(cell).lower() if str(cell).lower() in _FORMATS else None
    if field == "status":
        return text_at(cell, "name") or str(cell)
    return _identifier(cell) if field in ("ticket_id", "part_id") else cell


def _identifier(cell: Any) -> Any:
    if type(cell) not in (str, float):
        return cell
    if _ROUNDED_NUMBER.fullmatch(str(cell)):
        raise BadInputError("a spreadsheet has rounded the id; export it again with the column as text")
    whole = _WHOLE_NUMBER.fullmatch(str(cell))  # a data frame with one missing id writes all of them so
    return whole[1] if whole else cell


def _attributes(columns: Columns, cells: Sequence[Any]) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for name, indexes in columns.attributes.items():
        found = (cells[index].strip() if isinstance(cells[index], str) else cells[index] for index in indexes)
        if values := [at(value, "name") or value for value in found if value not in (None, "", "Unresolved")]:
            attributes[name] = values[0] if len(values) == 1 else values
    return attributes


def _tags(cell: Any) -> list[Any]:
    if isinstance(cell, str):
        return [tag.strip() for tag in _TAG_SEPARATOR.split(cell) if tag.strip()]
    return [at(tag, "name") or tag for tag in items(cell)]


def _replies(columns: Columns, cells: Sequence[Any], options: ReadOptions) -> Iterator[Change]:
    jira_cells: list[str] = []
    for kind, name in (("replies", "comment"), ("notes", "note")):
        for number, index in enumerate(columns.repeated.get(kind, ()), 1):
            cell = cells[index]
            if not isinstance(cell, str):
                yield from _listed_replies(items(cell), f"{name}-{number}" if number > 1 else name, options)
            elif is_comment_cell(cell):
                jira_cells.append(cell)
            elif columns.is_servicenow or has_entries(cell):
                yield from read_journal(cell, options, internal=kind == "notes")
            elif cell.strip():
                yield {"part_id": f"{name}-{number}", "body": cell, "internal": kind == "notes"}
    yield from read_comment_cells(jira_cells, options)


def _listed_replies(replies: Sequence[Any], name: str, options: ReadOptions) -> Iterator[Change]:
    for number, reply in enumerate(replies, 1):
        (record,) = objects([reply]) or [{"body": reply}]
        columns = find_columns(tuple(record), "id", None, None)
        if "body" not in columns.single:
            raise BadInputError(f"{name} {number} has no field that holds a body")
        fields = _fields(columns, list(record.values()), options)
        part_id = fields.get("part_id") or fields.get("ticket_id") or f"{name}-{number}"
        kept = ("body", "body_format", "internal", "author_role", "created_at", "updated_at", "deleted")
        own = {field: fields[field] for field in kept if field in fields}
        yield own | present(part_id=part_id, attachments=record.get("attachments"))
