"""Times as helpdesks and spreadsheets write them. One that could be read in two ways is refused."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, Literal, cast
from zoneinfo import ZoneInfo

from ...schemas.errors import BadInputError
from ..changes import UnreadableTime
from ..options import ReadOptions

DateOrder = Literal["day-first", "month-first"]

_NUMBER = re.compile(r"\d{1,20}(?:[.,]\d{1,12})?", re.ASCII)
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?!\d)", re.ASCII)
_OFFSET_FROM_GMT = re.compile(r"\(?(?:GMT|UTC) ?([+-][\d:]++)\)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_SPREADSHEET_DAYS = range(20_000, 80_000)
_NO_DATE = datetime.fromisoformat("0001-01-01")
_LONGEST_TIME = 64

# The usual meaning of each abbreviation. CST and PST are the American ones, as in e-mail. IST has no usual meaning.
_BY_HOURS = {
    -11: "SST",
    -10: "HST",
    -9: "AKST HDT",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT COT PET",
    -4: "AST EDT",
    -3.5: "NST",
    -3: "ADT ART BRT",
    -2.5: "NDT",
    0: "UT WET",
    1: "BST CET MET MEZ WAT WEST",
    2: "CAT CEST EET MESZ MEST SAST",
    3: "EAT EEST IDT MSK TRT",
    4: "GST",
    5: "PKT",
    5.75: "NPT",
    7: "ICT WIB",
    8: "AWST HKT MYT PHT SGT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST CHST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_HOURS = {name: hours for hours, names in _BY_HOURS.items() for name in names.split()}
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}


def from_epoch(number: float) -> datetime:
    """Seconds, milli-, micro- or nanoseconds: for a time between 1974 and 5138, the size tells which."""
    per_second = next((unit for unit in (1, 10**3, 10**6) if abs(number) < unit * 10**11), 10**9)
    return _EPOCH + timedelta(microseconds=number * 10**6 // per_second)


def read_time(value: Any, options: ReadOptions) -> datetime | None:
    """None for an empty value. A time without a zone is in `options.timezone`."""
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    try:
        time = _parsed(text, options)
        return (time if time.tzinfo else time.replace(tzinfo=ZoneInfo(options.timezone))).astimezone(UTC)
    except (ValueError, ArithmeticError):
        raise BadInputError("not a date that can be read; write it as in 2026-03-01 09:30") from None


def event_time(value: Any, options: ReadOptions, name: str) -> datetime | UnreadableTime | None:
    """As `read_time`, but it does not raise. `name` is the column or key, for the reason."""
    if isinstance(value, UnreadableTime):
        return value
    try:
        return read_time(value, options)
    except BadInputError as error:
        return UnreadableTime(f'"{name}": {error}')


def is_ambiguous(text: str) -> bool:
    date = _NUMERIC_DATE.search(text, 0, _LONGEST_TIME)
    return date is not None and int(date[1]) != int(date[3]) and order_shown_by(text) is None


def order_shown_by(text: str) -> DateOrder | None:
    if date := _NUMERIC_DATE.search(text, 0, _LONGEST_TIME):
        if int(date[1]) > 12:
            return "day-first"
        if int(date[3]) > 12:
            return "month-first"
    return None


def ambiguous_date(text: str) -> BadInputError:
    date = "".join(match[0] for match in _NUMERIC_DATE.finditer(text, 0, _LONGEST_TIME))
    return BadInputError(f"{date} may have its day or its month first; pass --date-order day-first or month-first")


def _parsed(text: str, options: ReadOptions) -> datetime:
    if len(text) > _LONGEST_TIME:
        raise ValueError
    if _NUMBER.fullmatch(text):
        number = int(text) if text.isdigit() else float(text.replace(",", "."))
        if int(number) in _SPREADSHEET_DAYS:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        return from_epoch(number) if number >= 10**8 else datetime.fromisoformat(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parsed_leniently(text, options.date_order, options.timezone)


def _parsed_leniently(text: str, order: DateOrder | None, own_zone: str) -> datetime:
    from dateutil import parser  # slow to import, and most input never needs it

    shown = order_shown_by(text)
    if order is None and is_ambiguous(text):
        raise ambiguous_date(text)
    if order and shown and shown != order:
        raise BadInputError(f"the date is {shown}, but the others or --date-order are {order}")
    day_first = (order or shown) == "day-first" and _NUMERIC_DATE.search(text) is not None
    # dateutil reads GMT+2 the POSIX way, as two hours behind.
    text = _OFFSET_FROM_GMT.sub(r" \1", text).replace("ChST", "CHST")
    abbreviations: list[str] = []

    def offset_in_seconds(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            abbreviations.append(name)  # its meaning may depend on the year
        return offset

    time = parser.parse(text, default=_NO_DATE, dayfirst=day_first, tzinfos=cast("Any", offset_in_seconds))
    if time.year == _NO_DATE.year:
        raise ValueError
    return time.replace(tzinfo=_zone_named(abbreviations[0], time.year, own_zone)) if abbreviations else time


def _zone_named(abbreviation: str, year: int, own_zone: str) -> tzinfo:
    """Where the user's own zone has this abbreviation, in winter or in summer, that is the one meant."""
    for month in (1, 7):
        time = datetime(year, month, 15, tzinfo=ZoneInfo(own_zone))
        if (time.tzname() or "").upper() == abbreviation:
            return timezone(time.utcoffset() or timedelta())
    if abbreviation in _REGIONS:
        return ZoneInfo(_REGIONS[abbreviation])
    if abbreviation in _HOURS:
        return timezone(timedelta(hours=_HOURS[abbreviation]))
    raise BadInputError(
        "the time zone's abbreviation is unknown or not unique; pass a --timezone that uses it, such as Asia/Kolkata"
    )
