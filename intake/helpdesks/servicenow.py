"""ServiceNow: rows of the Table API or of a scripted webhook: tickets, journal entries and audited deletions."""

from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Changes, Ignored, deletion, present
from ..options import ReadOptions
from ..parts.privacy import stated_or_presumed
from ..readers.tables.rows import read_object
from ..values.json_values import Record, at
from ..values.times import event_time
from .registry import Helpdesk
from .servicenow_journal import entry_text, is_internal_field
from .servicenow_times import TIME_FIELDS, clock_of, has_display_values, in_utc

_INCIDENT_STATES = {"6": "resolved", "7": "closed", "8": "canceled"}
# These are read by their display value: the raw one is an id, a code or empty.
_SHOWN_FIELDS = ("company", "priority", "assignment_group", "comments", "work_notes", "comments_and_work_notes")


def recognises(record: Record) -> bool:
    return "sys_id" in record or "documentkey" in record or ("number" in record and "short_description" in record)


def read(record: Record, options: ReadOptions) -> Changes:
    row = {name: _value(name, value) for name, value in record.items()}
    clock, is_displayed = clock_of(record, options), has_display_values(record)
    for name in row.keys() & TIME_FIELDS:
        is_raw = "value" in record[name] if isinstance(record[name], dict) else not is_displayed
        row[name] = event_time(row[name], in_utc(options), name) if is_raw else clock.read(row[name], name)
    time = row.get("sys_updated_on") or row.get("sys_created_on")
    if "documentkey" in row:
        if "fieldname" in row or str(row.get("tablename")).startswith("sys_"):
            yield Ignored("a ServiceNow audit record that is not a ticket's deletion")
        else:
            yield deletion(row["documentkey"], time)
    elif "element_id" in row:
        if not isinstance(row.get("value"), str) or not row.get("sys_id"):
            raise BadInputError("a ServiceNow journal entry needs its sys_id and value")
        privacy = stated_or_presumed(is_internal_field(str(row.get("element"))), options)
        entry = present(ticket_id=row["element_id"], part_id=row["sys_id"], created_at=time, updated_at=time)
        yield entry_text(row["value"]) | entry | privacy
    elif row.get("operation") == "delete":
        yield deletion(row.get("sys_id") or row.get("number"), time)
    else:
        if row.get("state") is not None:
            is_over = str(row.get("active")).lower() == "false"
            row["state"] = "closed" if is_over else _INCIDENT_STATES.get(str(row["state"]), row["state"])
        yield from read_object(row, clock.options if is_displayed else in_utc(options), clock=clock)


def _value(name: str, value: Any) -> Any:
    """References, and all fields under `sysparm_display_value=all`, are objects."""
    if not isinstance(value, dict):
        return value
    shown = at(value, "display_value")
    return shown if (shown and name in _SHOWN_FIELDS) or "value" not in value else at(value, "value")


HELPDESK = Helpdesk(recognises=recognises, read=read, export_signs=({"sysid"}, {"shortdescription", "number"}))
