"""ServiceNow's two kinds of time: raw values are UTC, and display values are in the user's zone and format."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from ...schemas.errors import BadInputError
from ..changes import UnreadableTime
from ..options import ReadOptions
from ..values.json_values import Record, at, text_at
from ..values.times import event_time, order_shown_by, read_time

TIME_FIELDS = ("sys_updated_on", "sys_created_on", "opened_at", "resolved_at", "closed_at")

_CHOICE_FIELDS = ("state", "incident_state", "priority", "impact", "urgency", "severity", "sys_class_name")
_JOURNALS = ("comments", "work_notes", "comments_and_work_notes")
_CODE = re.compile(r"-?[a-z0-9_]+")
_RAW_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?![\d:]* ?[AP]M)", re.IGNORECASE)
_ENTRY_START = re.compile(r"\d[\w./-]{5,10} \d\d?[:.]\d\d[^\n]{0,6} - ")
_LARGEST_OFFSET = timedelta(hours=14)
_OFFSET_STEP = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class DisplayClock:
    """Reads a record's display times."""

    options: ReadOptions
    offsets: tuple[tuple[datetime, timedelta], ...] = ()
    """The user's offset at some moments, where the record shows that `--timezone` is not the user's zone."""

    def read(self, text: str, name: str) -> datetime | UnreadableTime | None:
        if not self.offsets:
            return event_time(text, self.options, name)
        shown = event_time(text, in_utc(self.options), name)
        if not isinstance(shown, datetime):
            return shown
        offset = min(self.offsets, key=lambda known: abs(known[0] - shown))[1]  # the nearest, for summer time
        return event_time(shown.replace(tzinfo=timezone(offset)), self.options, name)


def in_utc(options: ReadOptions) -> ReadOptions:
    return options.model_copy(update={"timezone": "UTC"})


def clock_of(record: Record, options: ReadOptions) -> DisplayClock:
    """Under `sysparm_display_value=all` a time comes both ways, which gives the offset and the order of dates."""
    shown = [text_at(record, name, "display_value") or text_at(record, name) or "" for name in TIME_FIELDS]
    options = with_date_order(shown, options)
    offsets: list[tuple[datetime, timedelta]] = []
    is_own_zone = True
    for name in TIME_FIELDS:
        raw, display = event_time(at(record, name, "value"), in_utc(options), name), at(record, name, "display_value")
        if not isinstance(raw, datetime) or not display:
            continue
        fitting = _offsets_between(raw, display, options)
        if len(fitting) == 1:
            options = fitting[0][1]
        if fitting:
            offset, settled = fitting[0]
            offsets.append((raw, offset))
            is_own_zone &= abs((read_time(display, settled) or raw) - raw) < _OFFSET_STEP / 2
    return DisplayClock(options, () if is_own_zone else tuple(offsets))


def _offsets_between(raw: datetime, display: str, options: ReadOptions) -> list[tuple[timedelta, ReadOptions]]:
    """For each order of day and month that gives a possible offset: that offset, and the options with that order."""
    fitting: list[tuple[timedelta, ReadOptions]] = []
    for order in (options.date_order,) if options.date_order else ("day-first", "month-first"):
        settled = options.model_copy(update={"date_order": order})
        with suppress(BadInputError):
            shown = read_time(display, in_utc(settled))
            if shown and abs(shown - raw) <= _LARGEST_OFFSET:
                fitting.append((round((shown - raw) / _OFFSET_STEP) * _OFFSET_STEP, settled))  # it may lack seconds
    return fitting


def with_date_order(dates: Iterable[str], options: ReadOptions) -> ReadOptions:
    """One date such as 25/03/2026 settles it for the others, which the same user was shown."""
    order = options.date_order or next(filter(None, map(order_shown_by, dates)), None)
    return options if order == options.date_order else options.model_copy(update={"date_order": order})


def has_display_values(record: Record) -> bool:
    """Nothing marks a record of `sysparm_display_value=true`, so it is known by what raw values never look like."""
    if any(not _RAW_TIME.match(time) for name in TIME_FIELDS if (time := text_at(record, name))):
        return True
    if references := [value for value in record.values() if at(value, "link") is not None]:
        return any("display_value" in reference and "value" not in reference for reference in references)
    if choices := [str(record[name]) for name in _CHOICE_FIELDS if isinstance(record.get(name), str | int)]:
        return any(choice and not _CODE.fullmatch(choice) for choice in choices)
    return any(_ENTRY_START.match(text_at(record, name) or "") for name in _JOURNALS)
