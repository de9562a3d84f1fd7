"""ServiceNow: rows of the Table API or of a scripted webhook: tickets, journal entries and audited deletions."""

from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Changes, Ignored, deletion, present
from ..json_values import Record, at
from ..options import ReadOptions
from ..rows import read_object
from ..times import read_time
from .servicenow_journal import entry_text

_INCIDENT_STATES = {"6": "resolved", "7": "closed", "8": "canceled"}
# Their raw values are an id, a code, and nothing.
_SHOWN_FIELDS = ("company", "priority", "assignment_group", "comments", "work_notes", "comments_and_work_notes")


def recognises(record: Record) -> bool:
    return "sys_id" in record or "documentkey" in record or ("number" in record and "short_description" in record)


def read(record: Record, options: ReadOptions) -> Changes:
    row = {name: _value(name, value) for name, value in record.items()}
    options = options.model_copy(update={"timezone": "UTC"})  # as raw values are
    time = read_time(row.get("sys_updated_on") or row.get("sys_created_on"), options)
    if "documentkey" in row:
        if "fieldname" in row or str(row.get("tablename")).startswith("sys_"):
            yield Ignored("a ServiceNow audit record that is not a ticket's deletion")
        else:
            yield deletion(row["documentkey"], time)
    elif "element_id" in row:
        if not isinstance(row.get("value"), str) or not row.get("sys_id"):
            raise BadInputError("a ServiceNow journal entry needs its sys_id and value")
        yield entry_text(row["value"]) | present(
            ticket_id=row["element_id"],
            part_id=row["sys_id"],
            internal=row.get("element") != "comments",
            created_at=time,
            updated_at=time,
        )
    elif row.get("operation") == "delete":
        yield deletion(row.get("sys_id") or row.get("number"), time)
    else:
        if row.get("state") is not None:
            is_over = str(row.get("active")).lower() == "false"
            row["state"] = "closed" if is_over else _INCIDENT_STATES.get(str(row["state"]), row["state"])
        yield from read_object(row, options)


def _value(name: str, value: Any) -> Any:
    """References, and all fields under `sysparm_display_value=all`, are objects."""
    if not isinstance(value, dict):
        return value
    shown = at(value, "display_value")
    return shown if shown and name in _SHOWN_FIELDS else at(value, "value")
