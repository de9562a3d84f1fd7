"""Recognises the shape of a JSON record, opens its envelopes, and hands it to its reader."""

from typing import Any, cast

import jmespath
from jmespath.exceptions import JMESPathError

from ....schemas.errors import BadInputError
from ...changes import Change, Changes, Ignored, Unreadable, UnreadableTime, as_deletion, copied
from ...events import EVENT_FIELDS
from ...helpdesks.registry import helpdesks
from ...options import ReadOptions
from ...parts.privacy import read_flag
from ...values.json_values import Record, items, object_at
from ...values.times import event_time
from ..tables.rows import columns_of, read_extended_event, read_object
from . import envelopes

PAGE_KEYS = ("tickets", "issues", "results", "result", "records", "items", "values", "data")
"""Where an API's page keeps its records."""

_WRAPPERS = ("ticket", "result", "payload")


def read_record(value: Any, options: ReadOptions, *, id_suffices: bool = False) -> Changes:
    """`id_suffices` is for a record that is being deleted."""
    if isinstance(value, list):
        yield from _each(items(value), options)
        return
    if not isinstance(value, dict):
        raise BadInputError("not a JSON object")
    record = cast("Record", value)
    if "ticket_id" in record and record.keys() <= EVENT_FIELDS:
        yield cast("Change", record)
    elif envelope := envelopes.open_envelope(record):
        yield from read_envelope(envelope, options)
    elif helpdesk := next((helpdesk for helpdesk in helpdesks().values() if helpdesk.recognises(record)), None):
        yield from helpdesk.read(record, options)
    elif mapped := _mapped(record, options):
        yield mapped
    else:
        yield from _read_by_names(record, options, id_suffices=id_suffices)


def read_envelope(envelope: envelopes.Envelope | Ignored, options: ReadOptions) -> Changes:
    if isinstance(envelope, Ignored):
        yield envelope
        return
    changes = read_record(envelope.record, options, id_suffices=envelope.deletes is not None)
    if envelope.deletes:
        changes = as_deletion(changes, envelope.time)
    for change in changes:
        if isinstance(change, dict):
            if envelope.deletes == "part" and change.get("part_id") is None:
                raise BadInputError("a comment's deletion has no part_id")
            if isinstance(change.get("updated_at"), UnreadableTime | None) and envelope.time is not None:
                change = {**change, "updated_at": envelope.time}
        yield change


def _each(records: list[Any], options: ReadOptions) -> Changes:
    if not records:
        yield Ignored("an empty list")
    elif not any(isinstance(record, dict) for record in records):
        raise BadInputError("not a JSON object, nor a list of them")
    for number, record in enumerate(records, 1):
        try:
            yield from read_record(record, options)
        except BadInputError as error:
            yield Unreadable(f"item {number}: {error}")


def _read_by_names(record: Record, options: ReadOptions, *, id_suffices: bool) -> Changes:
    if "ticket_id" in record and ("body" in record or not _has_text_elsewhere(record, options)):
        return read_extended_event(record, options)
    if "id" not in record and "ticket_id" not in record:
        for key in PAGE_KEYS:
            if isinstance(record.get(key), list):
                return _each(record[key], options)
        for key in _WRAPPERS:
            if inner := object_at(record, key):
                return read_record(copied(record, comments="comments") | dict(inner), options, id_suffices=id_suffices)
    return read_object(record, options, needs_content=not id_suffices)


def _has_text_elsewhere(record: Record, options: ReadOptions) -> bool:
    columns = columns_of(list(record), options)
    return "body" in columns.single or ("subject" in columns.single and "subject" not in record)


def _mapped(record: Record, options: ReadOptions) -> Change | None:
    """None if the mapping finds no ticket id. What it does not find is left unchanged."""
    change: Change = {}
    for field, expression in options.mapping.items():
        try:
            value = jmespath.search(expression, record)
        except (JMESPathError, TypeError):  # their messages quote the record
            raise BadInputError(f"the mapping's expression for {field} does not fit this record") from None
        if value is not None:
            change[field] = value
    if "ticket_id" not in change:
        return None
    if (internal := read_flag(change.get("internal"))) is not None:
        change["internal"] = internal
    times = (name for name in ("created_at", "updated_at") if name in change)
    return change | {name: event_time(change[name], options, name) for name in times}
