"""Undoes what terminals, e-mail and forums do to an error on its way into a ticket."""

import re

from ...intake.logs.grammar import COLOUR_CODE

MAIL_COLUMNS = range(64, 81)
_TERMINAL_COLUMNS = (80, 100, 120, 132)

_PLAIN_SIGNS = {"“”„": '"', "‘’": "'", "\u00a0": " ", "\u200b\ufeff": "", "…": "...", "\r": "\n"}
_PUNCTUATION = [(sign, plain) for signs, plain in _PLAIN_SIGNS.items() for sign in signs]
_ESCAPE_SPELLINGS = ("\x1b", "\\u001b", "\\x1b", "^[", "\ufffd")
_COLOUR = re.compile(f"(?:{'|'.join(map(re.escape, _ESCAPE_SPELLINGS))}){COLOUR_CODE}")
# Quote marks, then the service name that Compose puts before each line.
_LINE_PREFIX = re.compile(r"\n(?:(?:[ \t]{0,8}(?:>|&gt;))++ ?(?:[\w.-]{1,60}[-_]\d+ +\| ?)?|[\w.-]{1,60}[-_]\d+ +\| ?)")
_ESCAPED_TRACE = re.compile(r'\\n(?:(?:\\t| {1,8})(?:at |File \\?"|from \S{1,300}:in )| {0,8}#0+ )')
_ESCAPES = {"\\r\\n": "\n", "\\n": "\n", "\\t": "\t", '\\"': '"', "\\\\": "\\"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_HAS_FRAME = re.compile(
    r"""^\s{0,12}(?:at \S|File "|#0+ )|panicked at|\d:in [`']|\.php(?::\d| on line)"""
    r"|\s0x[0-9a-f]{8,16} |\+ CategoryInfo",
    re.MULTILINE,
)
_NAMES_EXCEPTION = re.compile(r"(?:Exception|Error)\b")
_WRAPPED_EXCEPTION = re.compile(
    r"^(?=.*+\n\S)(?=.{0,80}(?:Exception|Error):)(?P<line>.{1,80}|(?:Caused by: )?\S{1,200})\n"
    r"(?!at\s|File\s|Caused\s|Traceback)(?=(?P<next_line>\S.{0,400}))",
    re.MULTILINE,
)
# A frame that is broken in the middle of a name is plain to see at any width.
_BROKEN_FRAMES = [
    re.compile(
        r"(at (?<!\wat )[\w.$/<>]{20,300}+(?:\([\w.: ]{0,100}+)?)\n(?!at )(?=[\w.$<>(:]{0,200}+(?: Method| Source)?\))"
    ),
    re.compile(r'(File "(?<!\wFile ")[^"\n]{20,300}+)\n(?=[^"\s]{0,200}+", line)'),
]
_REST_OF_FRAME = re.compile(r'\n(?:[\w.$<>(:]{0,200}+(?: Method| Source)?\)|[^"\s]{0,200}+", line)')  # found faster
_MAX_NAME_CHARS = 100
_MAX_QUOTED_CHARS = 3_000
_SAMPLE_CHARS = 5_000
_VERDICT = re.compile(r"' (?:could not|cannot|can't) be ")
_OPENING_QUOTE = re.compile(r"[a-z] '(?=[\w(])")
_CLOSING_QUOTE = re.compile(r"\S'(?:[ .,:;]|$)")
_OPENING = "(?:The|This|That|An|You|Your|If|Please|We|It|I|To|Error)"
_LOST_BREAK = re.compile(rf" (?:[A-Za-z][a-z]+\.?|[A-Z_]+\.){_OPENING} [a-z]{{2}}")
_GLUED_SENTENCE = re.compile(r"[a-z]{2}[.:?!\"](?:[A-Z][a-z]+|I) [a-z]")
_GLUED_WORD = re.compile(r"(?<= )([A-Za-z][a-z]+\.?|[A-Z_]+\.)(?=(?:[A-Z][a-z]+|I) [a-z]{2})")
_GLUED_END = re.compile(
    r"(\b(?i:failed|errors?|issue|problem|denied|found|wrong|secure|directory|blocked|missing)"
    r"|(?<= )[a-z]{3,}\.|\b[A-Z]+(?:_[A-Z]+){2,})(?=[A-Z][a-z]+(?:'t)?:? |[A-Z][a-zà-ž]{3}|I [a-z])"
)


def undo_pasting(text: str) -> str:
    """The text as the program printed it, as far as that can be told."""
    if "\\" in text and _ESCAPED_TRACE.search(text):  # copied out of a JSON string
        text = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text)
    if "\r" in text or not text.isascii():
        text = text.replace("\r\n", "\n")
        for sign, plain in _PUNCTUATION:
            text = text.replace(sign, plain)
    if "\b" in text:  # a terminal rubs out its prompt
        text = text.replace("\b \b", "").replace("\b", "")
    if "[" in text and any(escape in text for escape in _ESCAPE_SPELLINGS):
        text = _COLOUR.sub("", text)
    if ">" in text or "|" in text or "&gt;" in text:
        text = _LINE_PREFIX.sub("\n", f"\n{text}")[1:]
    if "\n" not in text:
        return text
    text = _unwrap_terminal(text)
    if _REST_OF_FRAME.search(text):
        for broken_frame in _BROKEN_FRAMES:
            text = broken_frame.sub(r"\1", text)
    return text


def as_printed(text: str) -> str:
    """As `undo_pasting`, and without the whole statement that a message may quote before it says what is wrong."""
    text = undo_pasting(text)
    closing = _VERDICT.search(text)
    opening = closing and _OPENING_QUOTE.search(text, max(0, closing.start() - _MAX_QUOTED_CHARS), closing.start())
    if not (closing and opening):
        return text
    first_line, *others = text[opening.end() : closing.start()].split("\n", 1)
    if (others or len(first_line) > _MAX_NAME_CHARS) and not _CLOSING_QUOTE.search(first_line[:_MAX_NAME_CHARS]):
        return f"{text[: opening.end()]}<statement>{text[closing.start() :]}"
    return text


def restore_breaks(text: str, whole: str | None = None) -> str:
    """Where a form dropped them, as in `is not secureThe owner`.

    Only such a plain case shows that it did, or else a `whole` text on one line whose sentences run into each other.
    """
    if "\n" in text:
        return text
    if whole and "\n" not in whole[:_SAMPLE_CHARS] and _GLUED_SENTENCE.search(whole, 0, _SAMPLE_CHARS):
        text = _GLUED_END.sub("\\1\n", text)
    return _GLUED_WORD.sub("\\1\n", text) if _LOST_BREAK.search(text) else text


def unwrap_exceptions(text: str) -> str:
    """Joins an exception's line to the next where a mail program broke it. Offsets stay as they are."""

    def unwrap(found: re.Match[str]) -> str:
        line, next_line = found["line"], found["next_line"]
        starts_exception = _NAMES_EXCEPTION.search(next_line) and not line.endswith(":")
        overflows = len(line) + 1 + len(next_line.split()[0]) > MAIL_COLUMNS[0]
        return f"{line} " if overflows and not starts_exception else found[0]

    return _WRAPPED_EXCEPTION.sub(unwrap, text) if "Exception:" in text or "Error:" in text else text


def _unwrap_terminal(text: str) -> str:
    """Joins the rows of a trace that was copied from a terminal, which shows in several rows that fill its width."""
    rows = text.split("\n")
    width = max(map(len, rows))
    if width not in _TERMINAL_COLUMNS or sum(len(row) == width for row in rows) < 2 or not _HAS_FRAME.search(text):
        return text
    return "".join(row if len(row) == width else f"{row}\n" for row in rows)
