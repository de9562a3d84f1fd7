"""The cells of a row that each hold one field of an event."""

import re
from collections.abc import Sequence
from typing import Any

from ....schemas.errors import BadInputError
from ...changes import UNAVAILABLE, Change, present
from ...options import ReadOptions
from ...parts.privacy import is_internal, names_internal, presumed, read_flag, strictest
from ...values.json_values import text_at
from ...values.times import event_time
from .columns import Columns

_FORMATS = ("text", "markdown", "html", "jira", "adf")
_REMOVED = ("deleted", "scrubbed", "spam")
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")


def read_cells(columns: Columns, cells: Sequence[Any], options: ReadOptions) -> Change:
    fields: Change = {}
    for field, index in columns.single.items():
        cell, header = cells[index], columns.headers[index].strip()
        if field in ("subject", "body"):
            fields[field] = cell
        elif field in ("created_at", "updated_at"):
            fields |= present(**{field: event_time(cell, options, header)})
        elif cell is not None:
            try:
                fields |= present(**{field: _value(field, cell.strip() if isinstance(cell, str) else cell)})
            except BadInputError as error:
                raise BadInputError(f'"{header}": {error}') from None
    if fields.get("status", "").lower() in _REMOVED:
        fields["deleted"] = True
    if columns.is_jira:
        fields.setdefault("body_format", options.body_format or "jira")
    if columns.headers[columns.single.get("ticket_id", 0)] == "ticket_id" and "source" in columns.headers:
        fields |= present(source=cells[columns.headers.index("source")] or None)  # a helpdesk means the channel
    return fields | read_privacy(columns, cells, options)


def read_privacy(columns: Columns, cells: Sequence[Any], options: ReadOptions) -> Change:
    """A row may say it in several columns. If any says internal, it is."""
    statements: list[bool | None] = []
    is_in_doubt = False
    for index, kind in columns.privacy.items():
        cell = cells[index].strip() if isinstance(cells[index], str) else cells[index]
        if cell in (None, "", {}, UNAVAILABLE):
            continue
        if kind in ("private", "public"):
            statements.append(is_internal(**{kind: cell}))
            if statements[-1] is None:
                raise BadInputError(f'"{columns.headers[index].strip()}": should be true or false')
        elif kind == "audience":
            statements.append(names_internal(cell))
            is_in_doubt |= statements[-1] is None  # a role or a group
        elif kind == "note":
            statements.append(read_flag(cell))
        elif "part_id" in columns.single or columns.is_reply:  # a ticket's type says nothing of who sees it
            statements.append(names_internal(cell))
    internal = strictest(*statements)
    return presumed(options) if is_in_doubt and not internal else present(internal=internal)


def _value(field: str, cell: Any) -> Any:
    if cell == "" or field == "attachments":
        return None
    if field == "deleted":
        if (flag := read_flag(cell)) is None:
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
