"""Finds where a log line's header (time, host, process, level, logger) ends, without being told the format.

A header is a row of fields that ends at its last anchor, a time or a level, followed by the name of the origin.
Other fields belong to it only when an anchor comes after them, so a line without a header is left whole.
"""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..values.characters import storable
from .grammar import GLOG_DAY, LEVEL, LOGCAT_LEVEL, LOGFMT_FIRST_KEY, SYSLOG_DAY, TIMESTAMP

_MAX_FIELDS = 14
_MAX_HEADER_CHARS = 600

_FAILURE_LEVEL = re.compile(r"(?i)(?:[\[<(] ?(?:\w+:)?)?(?:[EF]|err(?:or)?|severe|fatal|crit\w*|alert|emerg)\b")
_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]{0,80}\]){0,200}+\]"

_FIELD = re.compile(
    rf"""[\s|,;]*+(?:
        (?P<stamp>\[\ ?(?-x:{TIMESTAMP})\ ?\]|\(?(?-x:{TIMESTAMP})\)?(?![^\s|,;:\[])|\[\ *\d+\.\d{{3,6}}\]):?
      | (?P<level>
            [\[<(]\ ?(?:\w+:)?(?i:{LEVEL})\ *[\]>)]:?
          | {LEVEL}(?:(?::[\w.]+)?:|(?![^\s|,\[]))
          | (?i:{LEVEL})(?=\ \ |\t|\ ?\|)
          | {LOGCAT_LEVEL}/[^\s(:]{{1,60}}\ *(?:\(\ *\d+\))?:
        )
      | (?P<letter>{LOGCAT_LEVEL}(?=\ ))
      | (?P<other>{_BRACKETS}|[^\s|]+)
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"[A-Za-z][a-z]+")
_SYSLOG_STAMP = re.compile(rf"(?:<\d+>)?{SYSLOG_DAY} \d\d:")
_GLOG_START = re.compile(GLOG_DAY)
_KERNEL_CLOCK = r"(?: +\[ *\d+\.\d+\])?"
_PROCESS = r"[^\s\[:]+(?: [^\s\[:]+){0,3}?\[\d+\](?: \([^()]*\))?(?: <\w+>)?:"
# What follows a syslog time is always a host. After any other time it may be the message, so more proof is needed.
_SYSLOG_ORIGIN = re.compile(rf" +(?:[^\s:]+ +)?(?:{_PROCESS}|\S+:(?!\S)){_KERNEL_CLOCK}| +\S+")
_HOST_AND_PROCESS = re.compile(rf" +(?:[^\s:\[]+ )?(?:{_PROCESS}|kernel:){_KERNEL_CLOCK}")
_LOGCAT_TAG = re.compile(r" [^\s:]+ *:(?!\S)")
_DELIMITED = re.compile(r"(?: ?\| ?[^\s|]{1,80}){1,5} ?\|")
_CONTEXT = rf"(?:\s*+(?:{_BRACKETS}|\([\w#: -]{{1,40}}\)(?= )|-{{1,3}}(?= )|[|:](?= )|\d+#\d+:|\d+(?= +[-\[|])))*+"
_ORIGIN = re.compile(
    rf"""(?P<context>(?-x:{_CONTEXT}))\s*+(?P<name>
        (?:\d+\ )?[\w.-]+:\d+\]                       # glog's thread, file and line
      | [\w$-]+(?:\.[\w$-]+)+(?::\d+)?(?=\ \[)        # a logger, then its context
      | [\w$-]+(?:[.:/][\w$<>-]+)+(?:\ \S+)?\ +[-:](?=\ )
      | [\w$./-]+(?:\ +-|\ *:|\(\ *\d+\):|\[\d+\]:)(?=\ )
      | \w+(?=\ \ \ )                                 # a padded column
    )?""",
    re.VERBOSE,
)
_TRAILING_CONTEXT = re.compile(rf"\s*{_BRACKETS}")
# An exception, an error code or a plain word before a colon may be the message's, and a logger kept does no harm.
_MESSAGE_START = re.compile(r"(?:Exception|Error) ?:$|^(?:[A-Z]?[a-z]+|[A-Z]+(?:-?\d+)?) ?[:-]$")
_LOGFMT = re.compile(r'(?:^| )(level|lvl|msg|message|err|error)=(?:"((?:[^"\\]|\\.)*+)"|(\S*))')
_LOGFMT_START = re.compile(f"(?:{LOGFMT_FIRST_KEY})=")


@dataclass(frozen=True, slots=True)
class Record:
    """A log line less its header."""

    message: str
    has_header: bool = False
    is_failure: bool = False
    """Whether its level is error or worse."""
    cause: str = ""
    """The error that a structured record gives beside its message."""
    level: str = ""
    """The field that starts with its level, as it is written."""


@lru_cache(maxsize=256)  # errors and templates each read the lines of a log
def read_record(line: str) -> Record:
    """Separates the message of one line from its header."""
    line = line.strip()
    if structured := _read_structured(line):
        return structured
    anchor, level = _last_anchor(line)
    if anchor is None:
        return Record(line)
    message = line[_origin_end(line, anchor) :].lstrip(" \t|,")
    stated = level or (line[0] if _GLOG_START.match(line) else "")
    return Record(message, has_header=True, is_failure=bool(_FAILURE_LEVEL.match(level)), level=stated)


def _last_anchor(line: str) -> tuple[re.Match[str] | None, str]:
    anchor = None
    level = ""
    position = 0
    # Plain words mean that the message has begun, except among the columns that follow a record's number.
    spare_words = 3 if line[:1].isdigit() else 0
    for _ in range(_MAX_FIELDS):
        field = _FIELD.match(line, position, _MAX_HEADER_CHARS)
        if field is None:
            break
        position = field.end()
        kind = field.lastgroup or ""
        text = field[kind]
        if kind == "stamp" and (anchor is None or _is_second_stamp(line, anchor, field)):
            anchor, spare_words = field, 1
        elif kind == "level" or (kind == "letter" and anchor and not _WORD.search(line, anchor.end(), position)):
            if level:
                break
            anchor, level, spare_words = field, text, 0
        else:
            spare_words -= bool(_WORD.fullmatch(text))
            if spare_words < 0 or text.endswith(":") or (level and not text.startswith("[")):
                break
    return anchor, level


def _is_second_stamp(line: str, anchor: re.Match[str], stamp: re.Match[str]) -> bool:
    """A collector puts its own time and a host before the line's. A bare number or clock there is the message's."""
    between = line[anchor.end() : stamp.start("stamp")]
    is_full = len(stamp["stamp"]) >= len("Jan 1 00:00:00") and not stamp["stamp"][:10].isdigit()
    return not between.strip() or (is_full and "|" not in between and len(between.split()) == 1)


def _origin_end(line: str, anchor: re.Match[str]) -> int:
    start = anchor.end()
    if anchor["stamp"]:
        origin = _SYSLOG_ORIGIN if _SYSLOG_STAMP.match(anchor["stamp"]) else _HOST_AND_PROCESS
        if found := origin.match(line, start, _MAX_HEADER_CHARS):
            return found.end()
    if anchor["letter"] and (found := _LOGCAT_TAG.match(line, start, _MAX_HEADER_CHARS)):
        return found.end()
    if found := _DELIMITED.match(line, start, _MAX_HEADER_CHARS):
        return found.end()
    found = _ORIGIN.match(line, start, _MAX_HEADER_CHARS)
    if found is None or "/" in (anchor["level"] or ""):  # logcat's level comes with its tag
        return start
    name = found["name"]
    if not name or _MESSAGE_START.search(name):
        return found.end("context")
    if name[-1] not in ":-]" and (context := _TRAILING_CONTEXT.match(line, found.end(), _MAX_HEADER_CHARS)):
        return context.end()
    return found.end()


def _read_structured(line: str) -> Record | None:
    """The record of a JSON or logfmt line that names its message."""
    fields: dict[str, Any] = {}
    if line.startswith('{"'):
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            return None
    elif _LOGFMT_START.match(line):
        fields = {key: quoted.replace('\\"', '"') or bare for key, quoted, bare in _LOGFMT.findall(line)}
    else:
        return None
    message = _first_text(fields, "message", "msg", "event", "@mt", "@m", "log")
    level = _first_text(fields, "level", "lvl", "levelname", "severity", "log.level", "@l", "s")
    message = storable(message).strip()  # a JSON escape can spell a NUL or half a surrogate pair
    cause = storable(_first_text(fields, "err", "error")).strip()
    return Record(message, True, bool(_FAILURE_LEVEL.match(level)), cause, level) if message else None


def _first_text(fields: dict[str, Any], *keys: str) -> str:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str)), "")
