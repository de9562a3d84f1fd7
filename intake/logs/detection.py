"""Tells log lines from other text by their headers. It runs on every span, so it reads only a few line starts."""

import re

from . import grammar
from .grammar import CLOCK_START, LEVEL_START

_SAMPLED_LINES = 9
_HEAD_CHARS = 160
_LOG_SHARE = 0.34  # real logs are interleaved with wrapped lines and dumps that have no header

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
            rf"{_HAS_FOUR_DIGITS}{_LEADING_FIELDS}[\[(]?{grammar.TIMESTAMP_START}{_MORE_THAN_A_DATE}",
            rf"[\[(]?{CLOCK_START}[^ ]{{0,12}} +\S",
            rf"[\[(]?{grammar.EPOCH_START}[\])]?[ ,|:\t]",
            r"(?:\S{1,40} ){1,6}1\d{9} -?\d{1,4} \S",  # cluster event tables: node, event, epoch, flag, message
            r"(?:<\d>)?\[ {0,6}\d{1,7}\.\d{3,6}\] ",  # dmesg, Xorg
            r"\((?:II|WW|EE|\*\*|==|--)\) ",  # Xorg without its clock
            rf"{grammar.GLOG_DAY} {CLOCK_START}",  # glog
            grammar.LOGCAT_LEVEL + r"/[\w.$:/-]{1,60} {0,12}(?:\( {0,5}\d+\))?: ",  # logcat's brief form
            rf"(?:\[[^\]]{{1,40}}\] ?){{0,2}}\[ ?(?i:{LEVEL_START}) {{0,2}}\] ?[^\s=]",
            rf"{LEVEL_START}(?::[\w.]{{1,80}}:\S|\[[\dT:+Z.-]+\] | {{1,4}}[\[|-]| {{1,4}}[a-z]\w*\.[\w.$]+)",
            r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|SEVERE)(?::(?! ?(?i:true|false|\d)$)| {1,3}[^\s=:])",
            r"(?:trce|dbug|info|warn|fail|crit): [\w.]+\[\d+\]",  # .NET's console logger
            r"npm (?:ERR!|WARN|error|warn|info|verb|http|sill)",
            rf"(?:{grammar.LOGFMT_FIRST_KEY}|at)=\S.* (?:level|lvl|msg|message|method|caller)=",
            _JSON_RECORD,
        ]
    )
)
_FRAME = re.compile(f"at |{grammar.TRACE_LINE}")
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
