"""Tells log lines from other text by their headers. It runs on every span, so it reads only a few line starts."""

import re

_SAMPLED_LINES = 9
_HEAD_CHARS = 160
_LOG_SHARE = 0.34  # real logs are interleaved with wrapped lines and dumps that have no header

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
# The digits around it rule out MAC addresses.
_CLOCK = r"[0-2]?\d:[0-5]?\d:[0-6]?\d(?![0-9a-fA-F]|:[0-9a-fA-F]{2}:)"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?(?:[-/.]\d{2,4})?|\d{8}|\d{6}"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ,]{{1,2}}\d{{2,4}}|[^\W\d_]{{3,9}}\.? {{1,2}}\d\d?(?:,? \d{{4}})?)"
)
_EPOCH = r"(?:[6-9]\d{8}|[12]\d{9}(?:\d{3}){0,3})(?:\.\d{1,9})?"
_STAMP = (
    rf"(?:{_DATE}[-T_:, ]{{1,3}}{_CLOCK}"
    r"|\d{4}-\d\d-\d\d[-T_ ]\d\d[-.:]\d\d"
    r"|(?:\d\d)?\d\d[01]\d[0-3]\d[-T_ ][0-2]\d[0-5]\d[0-6]\d(?!\d))"
)
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|FATAL|CRIT(?:ICAL)?|FINE(?:R|ST)?|VERBOSE)"
_LEADING_FIELDS = r"""(?:[^\s="'#;{}]{1,60} {1,3}){0,5}?"""  # with none of code's punctuation
_HAS_FOUR_DIGITS = r"(?=\D*+\d\D*+\d\D*+\d\D*+\d)"  # as any stamp has: most lines are spared the search for one
_MORE_THAN_A_DATE = r"(?! ?(?:[A-Z]{2,5} )?\d{4}$).{4}"
_JSON_RECORD = (
    r"""\{(?=.*"(?:@?timestamp|time|ts|asctime|@?t|level|severity)": ?["\d{])"""
    r""".*"(?:level|levelname|log\.level|severity|msg|message|event|@mt?|s)": ?["\d]"""
)

_LOG_LINE = re.compile(
    "|".join(
        [
            rf"{_HAS_FOUR_DIGITS}{_LEADING_FIELDS}[\[(]?(?:<\d{{1,3}}>)?{_STAMP}{_MORE_THAN_A_DATE}",
            rf"[\[(]?{_CLOCK}[^ ]{{0,12}} +\S",
            rf"[\[(]?{_EPOCH}[\])]?[ ,|:\t]",
            r"(?:\S{1,40} ){1,6}1\d{9} -?\d{1,4} \S",  # cluster event tables: node, event, epoch, flag, message
            r"(?:<\d>)?\[ {0,6}\d{1,7}\.\d{3,6}\] ",  # dmesg, Xorg
            r"\((?:II|WW|EE|\*\*|==|--)\) ",  # Xorg without its clock
            rf"[IWEF]\d{{4,8}} {_CLOCK}",  # glog
            r"[VDIWEF]/[\w.$:/-]{1,60} {0,12}(?:\( {0,5}\d+\))?: ",  # logcat's brief form
            rf"(?:\[[^\]]{{1,40}}\] ?){{0,2}}\[ ?(?i:{_LEVEL}) {{0,2}}\] ?[^\s=]",
            rf"{_LEVEL}(?::[\w.]{{1,80}}:\S|\[[\dT:+Z.-]+\] | {{1,4}}[\[|-]| {{1,4}}[a-z]\w*\.[\w.$]+)",
            r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|SEVERE)(?::(?! ?(?i:true|false|\d)$)| {1,3}[^\s=:])",
            r"(?:trce|dbug|info|warn|fail|crit): [\w.]+\[\d+\]",  # .NET's console logger
            r"npm (?:ERR!|WARN|error|warn|info|verb|http|sill)",
            r"(?:time|ts|t|timestamp|level|lvl|at)=\S.* (?:level|lvl|msg|message|method|caller)=",  # logfmt
            _JSON_RECORD,
        ]
    )
)
_FRAME = re.compile(r"at |File [\"“]|\.\.\. \d|Caused by|Traceback ")
_FILE_MODE = re.compile(r"[-dlcbps][-r][-w][-xsS][-r][-w]")


def is_log(text: str) -> bool:
    """Whether the text is log lines: records that start with a time, a level or both.

    Stack frames count neither way, so a log record is still one with its trace below it.
    """
    heads = [head for head in _sample_heads(text) if head and not _FRAME.match(head)]
    needed = len(heads) * _LOG_SHARE
    found, possible = 0, len(heads)
    for head in heads:
        if _LOG_LINE.match(head) and not _FILE_MODE.match(head):
            found += 1
            if found >= needed:
                return True
        elif (possible := possible - 1) < needed:
            break
    return False


def _sample_heads(text: str) -> list[str]:
    """The starts of the first line and of a few more spread over the text, without indentation or quoting."""
    step = len(text) // _SAMPLED_LINES
    heads: list[str] = []
    start = 0
    while len(heads) < _SAMPLED_LINES:
        heads.append(text[start : start + _HEAD_CHARS].partition("\n")[0].lstrip("> \t\ufeff").rstrip())
        start = text.find("\n", max(start, len(heads) * step - 1)) + 1
        if not start:
            break
    return heads
