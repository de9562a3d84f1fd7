"""What a time zone's abbreviation means."""

from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from ...schemas.errors import BadInputError

# The usual meaning of each. CST and PST are the American ones, as in e-mail. IST has no usual meaning.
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


def zone_named(abbreviation: str, year: int, own_zone: str) -> tzinfo:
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
