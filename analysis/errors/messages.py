"""Picks the line that says what went wrong out of text that has no trace."""

import re
from itertools import pairwise

from ...intake.logs.headers import Record, read_record
from .normalise import MAX_MESSAGE_CHARS, comparable
from .pasted import MAIL_COLUMNS

_MAX_LINES = 2_000
_MIN_WORDS = 4

_EXCEPTION = re.compile(r"(?<![\w.$])((?:\w{1,60}\.){0,15}[A-Z][\w$]{0,80}(?:Exception|Error))(?::|$)")
_DECLARED_ERROR = re.compile(r"(?i:\b(?:error|fatal|panic|fehler|erreur)(?: ?\[?\w{0,6}\d+\]?)? ?:)|^E: |ERR!")
_FAILURE_WORD = re.compile(
    r"(?i)\b(?:errors?|exception|fail\w*|cannot|can't|could ?n[o']t|unable|denied|refused|invalid|not found|no such"
    r"|timed out|fault|abort\w*)\b"
)
# A command, or the details that PowerShell and traced shells mark with a plus.
_PROMPT = re.compile(r"[$❯+] |\S+@\S+[$#] |PS [A-Z]:\\|[A-Z]:\\[^>]*>")
_CONTINUATION = re.compile(r"(?![\w./-]+(?: error| warning)?: |at )[a-z\d'\"(/]")
_FILLER = re.compile(
    r"an?|and|are|as|at|be|been|but|by|can|do|does|for|from|has|have|if|in|is|it|may|not?|of|on|or|should|that|the"
    r"|this|to|was|were|when|while|will|with"
)
_ERROR_CODE = re.compile(r"\d\d")  # `comparable` leaves no other numbers
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]{4}")


def key_message(text: str) -> str:
    """The most informative line without its header, with the next ones if it says as little as `Build failed:`."""
    records = _records(text)
    if not records:
        return ""
    best = max(range(len(records)), key=lambda index: _rank(records[index]))
    message = records[best].message
    for record in records[best + 1 : best + 3]:
        says_enough = len(comparable(message).split()) >= _MIN_WORDS or _EXCEPTION.search(message)
        if (says_enough and not message.endswith(":")) or (record.has_header and not record.is_failure):
            break
        message += f" {record.message}"
    return message[:MAX_MESSAGE_CHARS]


def is_specific(message: str, text: str) -> bool:
    """Whether the key message of a text can name a fault.

    People also write a word or two of an error into a sentence. `failed` or `does not exist` would gather unrelated
    tickets into the largest groups of all.
    """
    words = [word for word in comparable(message).split() if not _FILLER.fullmatch(word)]
    if len(words) > 2 or any(_ERROR_CODE.search(word) or _UNSPACED_SCRIPT.search(word) for word in words):
        return True
    if len(words) == 2 and (message[0].isupper() or _FAILURE_WORD.search(message)):
        return True
    return bool(words) and bool(_DECLARED_ERROR.search(text) or reports_failure(text))


def reports_failure(text: str) -> bool:
    """Whether a log has a record at the level of error or worse."""
    return any(record.is_failure for record in _records(text))


def split_exception(message: str) -> tuple[str, str]:
    """The exception that a message names, if any, and what it says after that."""
    found = _EXCEPTION.search(message)
    return (found[1], message[found.end() :].strip()) if found else ("", message)


def _records(text: str) -> list[Record]:
    lines = _unwrap(text.split("\n", _MAX_LINES)[:_MAX_LINES])
    records = (read_record(line[: 4 * MAX_MESSAGE_CHARS]) for line in lines)
    return [record for record in records if any(map(str.isalnum, record.message))]


def _unwrap(lines: list[str]) -> list[str]:
    """Joins the lines that a mail program broke: those whose next word would not have fitted."""
    if max(map(len, lines)) > MAIL_COLUMNS[-1]:
        return lines
    joined = lines[:1]
    for before, line in pairwise(lines):
        overflows = len(before) + 1 + len(line.partition(" ")[0]) > MAIL_COLUMNS[0]
        if overflows and not before.endswith(".") and _CONTINUATION.match(line) and not read_record(line).has_header:
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _rank(record: Record) -> int:
    message = record.message
    if _PROMPT.match(message):
        return -1
    if record.is_failure or _EXCEPTION.search(message) or _DECLARED_ERROR.search(message):
        return 2
    return 1 if _FAILURE_WORD.search(message) else 0
