"""Picks the lines that say what went wrong out of text that has no trace."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from ...intake.logs.headers import Record, read_record
from .normalise import MAX_MESSAGE_CHARS
from .pasted import MAIL_COLUMNS, restore_breaks
from .wording.terms import (
    SPECIFIC_WEIGHT,
    Wording,
    is_failed_step,
    is_outcome,
    is_statement,
    is_vague,
    reports_failure,
    weight,
    wording_of,
)
from .wording.tokeniser import tokenise
from .wording.tokens import Kind

_MAX_LINES = 2_000
_MAX_LINES_WEIGHED = 8
_FOLLOWING_LINES = 5
_MAX_BROKEN_LINES = 3

_EXCEPTION = re.compile(
    r"(?<![\w.$])((?:\w{1,60}\.){0,15}[A-Z][\w$]{0,80}(?:Exception|Error|NotFound|Denied|Exceeded|DoesNotExist))(?::|$)"
)
DECLARED_ERROR = re.compile(
    r"(?i:\b(?:error|fatal|panic|fehler|erreur)(?: ?\[?\w{0,6}\d+\]?)? ?:)|^E: |ERR!|^npm error |\[(?:emerg|crit)\] "
)
# Far quicker than the two above.
_SIGN_OF_ERROR = re.compile("e(?:rr|x|merg|: )|f(?:atal|ehler|ound)|panic|denied|crit")
_FAILURE_WORD = re.compile(
    r"(?i)\b(?:errors?|exception|fail\w*|cannot|can't|could ?n[o']t|unable|denied|refused|declined|rejected|expired"
    r"|invalid|no such|(?:not|n't) (?:found|loaded|exist|allowed|permitted|supported)|timed out|fault|abort\w*"
    r"|multiple definition|undefined reference)\b"
)
# A command, or the details that PowerShell and traced shells mark with a plus.
_PROMPT = re.compile(r"[$❯+] |\S+@\S+[$#] |PS [A-Z]:\\|[A-Z]:\\[^>]*>")
# What a test runner counts, frames without their exception, and the headings of a build server's page.
_NO_MESSAGE = re.compile(
    r"(?i)tests? run:|(?:failed|failing|flaked) tests?:|tests in error|\d+ (?:tests?|passed|failed|errors?|warnings?)\b"
    r"|=+ .*\b(?:passed|failed)\b|test ?(?:case|suite)s?:|tests?: +\d|failing for the past|took \d|running [\w.]+$"
    r"|(?:error message|stack ?trace|regression|results ?:)$|at \S+ ?\(|file \"|\.\.\. \d+ more|traceback \(most"
    r"|(?:help|hint|tip): |(?:\S+ )?(?-i:DEBUG|TRACE)\||\[[\w -]{1,40}/(?:INFO|DEBUG)\]|source: |job \d+: map: "
    r"|no response$|[\w ]{1,40} \(automated\)$"  # an issue form's fields that were left empty
    r"|\[ *\d+%\] "
    r"|either \w+ the |consider \w+ing |you (?:will|may) need to |the (?:current|default) \w+ is (?:set to )?\d"
    r"|(?:expected[\w ]{0,10}: ?)?no (?:errors?|exceptions?|crash\w*) (?:is|are|was|were|should|must)\b"
    r"|(?:\w+ )?(?:error|exception|crash) (?:\w+ )?(?:stack|trace|logs?|output|details|report|message)"
    r"(?: ~?\(\w+\)~?)*:?$"
    r"|copyright (?:\(c\)|©|\d)|[\w -]{1,60},? version \d\S*$|(?:blocked|waited) count:|\(state = |blocked \(on object"
    r"|(?:select .{1,200} from|insert (?:into|overwrite)|create (?:external )?table|load data) (?!.*(?:fail|error|not))"
    r"|\S+ \(\S+\) -$|g?make(?:\[\d\])?: \*+ \[|(?:compilec|ld) \S+/"
    r"|npm (?:ERR!|error) *(?:$|(?:linux|darwin|windows_nt|argv|node|npm|system|command|cwd|errno|code|path|\S+@\S+"
    r"|failed at the|this is (?:most likely|probably)|a complete log|make sure|exit status)\b)"
)
_TEST_RESULTS = ("Time elapsed: ", "<<< ERROR", "<<< FAILURE", " prio=", "Thread.State")
_CARRIES_ON = re.compile(r"[.;,] (?:[Uu]sing|[Ff]alling back to|[Dd]efaulting to) (?:the )?[a-z]")
_HARMLESS_LEVEL = re.compile(r"\b(?:INFO|DEBUG|TRACE|NOTICE|VERBOSE)\b|\[(?:info|debug|notice)\]|(?:^|\s)[IDV][/ ]")
# Build tools put their step, loggers their thread, and nginx its connection before the message.
_BUILD_STEP = re.compile(
    r"[×✗✘❌] |Failed to execute goal \S+(?: \(\S+\))? on project \S+: |\[[a-z]+\] |#\d+ [\d.]+ |\*\d+ "
    r"|\([\w #:.-]{1,40}\) \[\d+,\d+\] (?:- )?|\[[\w -]{1,40}/(?:ERROR|WARN|FATAL)\]: |\w+: \[emerg\] "
)
_CONNECTION = re.compile(r", client: .*")  # and nginx its visitor after it
_BROKEN_SENTENCE = re.compile(r"[\w,]\n[a-z']+[ ,.]")
_COMPILER_REMARK = re.compile(r"^note: |\d\]?:? (?:warning|note): |is internal proprietary API")
_BEFORE_CAUSE = re.compile(r"[.:]?\n(?:Caused by:|Reason:|[╰├]─▶)(?:\s\d:)?\s|:\n")
_SMTP_REPLY = re.compile(r"\b[45]\d\d[ -]#?[45]\.\d\.\d")
_CONTINUATION = re.compile(r"(?![\w./-]+(?:\[\d+\]| error| warning)?: |at )[a-z\d'\"(/]")


def key_message(text: str) -> str:
    """The first line that tells of a failure in more than a banner's words, less its header, and the lines after it.

    Empty if no line can be an error's.
    """
    ranked = [(_rank(line, record), record) for line, record in _records(text)]
    likeliest = sorted((place for place, (rank, _) in enumerate(ranked) if rank >= 0), key=lambda at: -ranked[at][0])
    if not likeliest:
        return ""
    best = _cause(ranked, likeliest[:_MAX_LINES_WEIGHED]) if len(likeliest) > 1 else likeliest[0]
    best -= best > 0 and _leads_to(*ranked[best - 1], *ranked[best])
    lines = [ranked[best][1].message]
    for rank, record in ranked[best + 1 : best + 1 + _FOLLOWING_LINES]:
        # A log's next record is another message, unless this one ends as `Build failed:` does.
        if rank < 0 or (record.has_header and not (record.is_failure and lines[-1].endswith(":"))):
            break
        lines.append(record.message)
    message = "\n".join(" ".join(_without_step(line).split()) for line in lines)
    return _BEFORE_CAUSE.sub(": ", message)[:MAX_MESSAGE_CHARS]


def has_failed_record(text: str) -> bool:
    """Whether a log has a record at the level of error or worse."""
    return any(record.is_failure for _, record in _records(text))


def has_failure_word(text: str) -> bool:
    return bool(_FAILURE_WORD.search(text, 0, MAX_MESSAGE_CHARS))


def split_exception(message: str) -> tuple[str, str]:
    """The exception that a message names, if any, and what it says after that."""
    found = _EXCEPTION.search(message)
    return (found[1], message[found.end() :].strip()) if found else ("", message)


def _without_step(message: str) -> str:
    step = _BUILD_STEP.match(message)
    return _CONNECTION.sub("", message[step.end() :] if step else message)


def _cause(ranked: Sequence[tuple[int, Record]], likeliest: Sequence[int]) -> int:
    """The first line that says how something failed, or else the first that says what did."""
    vague, most = list[int](), 0
    for at in likeliest:
        rank, record = ranked[at]
        message = " ".join(_without_step(record.message)[:MAX_MESSAGE_CHARS].split())
        wording = wording_of(tokenise(message))
        has_constant = not record.has_header and any(term[0] == Kind.CONSTANT and "_" in term for term in wording)
        if _is_exception(wording, message):
            return at
        # After a line that says much of what failed, one without a plain word of failure is mostly advice.
        if weight(wording) > 1 and (rank or has_constant or (reports_failure(wording) and most < SPECIFIC_WEIGHT)):
            only_outcome = is_outcome(message, wording)
            if (has_constant or is_statement(wording)) and not (only_outcome or is_vague(wording)):
                return at
            vague.append(at)
            most = max(most, 0 if only_outcome or is_failed_step(wording) else weight(wording))
    return (vague or likeliest)[0]


def _leads_to(rank: int, record: Record, next_rank: int, next_record: Record) -> bool:
    """Whether a line without any word of failure is the message, and the next only its code or its remedy."""
    if rank or next_rank or record.has_header or next_record.has_header:
        return False
    wording, rest = (wording_of(tokenise(one.message[:MAX_MESSAGE_CHARS])) for one in (record, next_record))
    is_remark = record.message.endswith(".") or all(term[0] == Kind.CODE or not weight((term,)) for term in rest)
    return is_remark and record.message[0].isupper() and weight(wording) > SPECIFIC_WEIGHT and is_statement(wording)


def _is_exception(wording: Wording, message: str) -> bool:
    """Whether it is an exception with a message of its own, however short."""
    is_thrown = any(term[0] == Kind.EXCEPTION for term in wording[:3]) and weight(wording) == 1
    return is_thrown and not is_outcome(message, wording)


@lru_cache(maxsize=1)
def _records(text: str) -> list[tuple[str, Record]]:
    lines = _unwrap(restore_breaks(text).split("\n", _MAX_LINES)[:_MAX_LINES])
    records = ((line, read_record(line[: 4 * MAX_MESSAGE_CHARS])) for line in lines)
    return [(line, _with_cause(record)) for line, record in records if any(map(str.isalnum, record.message))]


def _with_cause(record: Record) -> Record:
    return replace(record, message=f"{record.message}: {record.cause}") if record.cause else record


def _unwrap(lines: list[str]) -> list[str]:
    """Joins the lines that a mail program or a narrow window broke."""
    is_short = len(lines) <= _MAX_BROKEN_LINES
    if max(map(len, lines)) > MAIL_COLUMNS[-1] and not is_short:
        return lines
    joined = lines[:1]
    for before, line in pairwise(lines):
        overflows = len(before) + 1 + len(line.partition(" ")[0]) > MAIL_COLUMNS[0]
        is_wrapped = overflows and len(before) <= MAIL_COLUMNS[-1] and not before.endswith(".")
        is_broken = is_short and _BROKEN_SENTENCE.match(f"{before.rstrip()[-1:]}\n{line}") and not _PROMPT.match(before)
        is_record = line.split()[:1] == before.split()[:1]  # as npm begins each of its lines
        if (
            (is_wrapped or is_broken)
            and not is_record
            and _CONTINUATION.match(line)
            and not read_record(line).has_header
        ):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _is_declared(message: str) -> bool:
    return bool(DECLARED_ERROR.search(message) or _EXCEPTION.search(message))


def _rank(line: str, record: Record) -> int:
    message = record.message[:MAX_MESSAGE_CHARS]
    if _PROMPT.match(message) or _NO_MESSAGE.match(message) or any(map(message.__contains__, _TEST_RESULTS)):
        return -1
    if _SMTP_REPLY.search(message):  # a bounce has many lines on the failure, and this one on its cause
        return 3
    if _COMPILER_REMARK.search(message):  # a build tool passes all that its compiler says on as errors
        return 0
    if record.is_failure or (_SIGN_OF_ERROR.search(message.lower()) and _is_declared(message)):
        return 2
    if not record.has_header:
        return int(bool(_FAILURE_WORD.search(message)))
    is_harmless = _HARMLESS_LEVEL.search(line, 0, max(len(line) - len(record.message), 0))
    return -1 if is_harmless or _CARRIES_ON.search(message) else int(bool(_FAILURE_WORD.search(message)))
