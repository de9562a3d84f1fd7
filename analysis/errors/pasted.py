"""Undoes what terminals, e-mail and forums do to an error on its way into a ticket."""

import re

_PUNCTUATION = str.maketrans(
    {"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "\u00a0": " ", "\u200b": "", "\ufeff": "", "…": "...", "\r": "\n"}
)
_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b|\^\[|\ufffd)\[[\d;]{0,20}[mK]")
# Quote marks, then the service name that Compose puts before each line.
_LINE_PREFIX = re.compile(r"^(?:[ \t]{0,8}(?:>|&gt;))++ ?(?:[\w.-]{1,60}[-_]\d+ +\| ?)?|^[\w.-]{1,60}[-_]\d+ +\| ?", re.M)
_ESCAPED_TRACE = re.compile(r'\\n(?:\\t| {1,8})(?:at |File \\?")')
_ESCAPES = {"\\r\\n": "\n", "\\n": "\n", "\\t": "\t", '\\"': '"', "\\\\": "\\"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
# A terminal wraps at its last column, even in the middle of a name.
_BROKEN_FRAMES = [
    re.compile(r"(\bat [\w.$/<>]{20,300}+(?:\([\w.: ]{0,100}+)?)\n(?!at )(?=[\w.$<>(:]{0,200}+(?: Method| Source)?\))"),
    re.compile(r'(\bFile "[^"\n]{20,300}+)\n(?=[^"\s]{0,200}+", line)'),
]


def restore(text: str) -> str:
    """The text as the program printed it, as far as that can be told."""
    if _ESCAPED_TRACE.search(text):  # copied out of a JSON string
        text = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text)
    text = _COLOUR.sub("", text.replace("\r\n", "\n").translate(_PUNCTUATION))
    text = _LINE_PREFIX.sub("", text)
    for broken_frame in _BROKEN_FRAMES:
        text = broken_frame.sub(r"\1", text)
    return text
