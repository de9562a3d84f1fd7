"""The patterns for the fields of a log header: dates, times and levels.

Recognising a log and cutting off a header ask different things of a field. To recognise one, the first characters of
a field are enough, in any spelling, so long as code and tables do not match: those patterns end in `_START`. To cut,
a pattern must match the whole field. Stored fingerprints and templates depend on the latter, so they must not change.
"""

MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
ZONE = r"(?:UTC|GMT|[ECMP][SD]T|[CEW]ES?T|[BHIJK]ST|AE[SD]T|MSK)"
SYSLOG_DAY = r"[^\W\d_]{3,4}\.? {1,2}\d\d?"
GLOG_DAY = r"[IWEF]\d{4,8}"
_SYSLOG_PRIORITY = r"<\d{1,3}>"
_NUMERIC_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?(?:[-/.]\d{2,4})?|\d{8}"

_DATE = rf"(?:{_NUMERIC_DATE}|{GLOG_DAY}|\d\d?[-/ ]{MONTH}[-/ ]\d{{2,4}}|{SYSLOG_DAY}(?:,? \d{{4}})?)"
_DATE_START = (
    rf"(?:{_NUMERIC_DATE}|\d{{6}}|\d\d?[-/ ]{MONTH}[a-z]{{0,6}}[-/ ,]{{1,2}}\d{{2,4}}"
    r"|[^\W\d_]{3,9}\.? {1,2}\d\d?(?:,? \d{4})?)"
)

_CLOCK = rf"\d\d?[:.]\d\d?[:.]\d\d?(?:[.,:]\d{{1,9}})?(?: ?[AP]M)?(?:Z| ?[-+]\d\d:?\d\d| {ZONE})?"
CLOCK_START = r"[0-2]?\d:[0-5]?\d:[0-6]?\d(?![0-9a-fA-F]|:[0-9a-fA-F]{2}:)"  # but no MAC address

_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?"
EPOCH_START = r"(?:[6-9]\d{8}|[12]\d{9}(?:\d{3}){0,3})(?:\.\d{1,9})?"

TIMESTAMP = (
    rf"(?:{_SYSLOG_PRIORITY}\d? ?)?(?:{WEEKDAY},? )?(?:{_DATE}[-T_:, ]{{1,2}}{_CLOCK}(?: (?:19|20)\d\d(?!\d))?"
    r"|\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?|\d{4}[-/.]\d\d[-/.]\d\d(?:[T ]\d\d:\d\d)?|\d{6}(?:\d\d)?[-T ]\d{6}"
    rf"|{_EPOCH})"
)
TIMESTAMP_START = (
    rf"(?:{_SYSLOG_PRIORITY})?(?:{_DATE_START}[-T_:, ]{{1,3}}{CLOCK_START}"
    r"|\d{4}-\d\d-\d\d[-T_ ]\d\d[-.:]\d\d"
    r"|(?:\d\d)?\d\d[01]\d[0-3]\d[-T_ ][0-2]\d[0-5]\d[0-6]\d(?!\d))"
)

_LEVELS = r"TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL|CRIT(?:ICAL)?|FINE(?:R|ST)?"
LEVEL = rf"(?:{_LEVELS}|ERR|ALERT|EMERG)"
LEVEL_START = rf"(?:{_LEVELS}|VERBOSE)"
LOGCAT_LEVEL = r"[VDIWEF]"
LOGFMT_FIRST_KEY = r"time|ts|t|timestamp|level|lvl"

TRACE_LINE = r"""File ["“]|\.\.\. \d|Caused by|Traceback """
"""Besides `at`, how the lines of a stack trace below a log record begin."""
COLOUR_CODE = r"\[[\d;]{0,20}[mK]"
"""What follows the escape character."""
