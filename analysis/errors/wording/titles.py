"""A message as a title, in which what varies is a placeholder."""

import re
from collections.abc import Callable
from functools import lru_cache

from .terms import Wording
from .tokeniser import tokenise
from .tokens import Kind, Token

TITLE_CHARS = 160
_MAX_VALUE_CHARS = 70
_NUMBERED_NAME = re.compile(r"(?![a-fA-F]+\d)((?:[A-Za-z]{3,}[-_]?)++)[\d_-]+")
_PROGRAM_NAME = re.compile(r"[a-z]{4,}\d")
_SETTING = re.compile(r"""(["'`][^=]+=+).+(["'`])""")  # grouping knows only its key
_ID = re.compile(r"(?!0x)(?=.*[a-zA-Z].*\d.*[a-zA-Z])[\w-]{8,}")
# Where in which file it was, the key that held it, and the start of a log's next record.
_DEBRIS = re.compile(
    r"^(?:(?:<path>|<file>)?:? ?[\[(](?:<n>|\d+,\d+)[\])]:? |message = "
    r"|(?:<path>|<file>)(?::<n>|:\d+)*(?:: | - |\] | \((?=Caused by )))(?=.*\w{3} )"
    r"|(?: \[(?:<n>|<time>|[ +])+\]){2,}$|:? \[\]?$"
    r"|^(?:[\w/.-]+\.\w+|<path>|<file>):(?:\d+|<n>)\] |^\{\{[^{}]*\}\} "
)
_BOLD = re.compile(r"(?<!\S)\*{2,}(?=[\w ])|(?<=[\w. ])\*{2,}(?!\S)")
_RUN_OF_PLACEHOLDERS = re.compile(r"(<(?:name|path|n)>)(?::?<(?:name|path|n|mode)>| \1)+")
_SOCKET_ADDRESS = re.compile(r"[\w.-]*/\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?")  # as Java prints one
_REPEATED_EXCEPTION = re.compile(r"^(\w+Exception): (.+?):? \1: ")
_CLASS_OBJECT = re.compile(r"<(?:type|class) '(\w+)'>:?")
_NESTED = re.compile(r"Error\(\w*Error\(|\(\[\('")
_PACKAGE = re.compile(r"(?<![\w./-])(?:[a-z]\w*\.){3,}(?=[A-Z])")
_BRACKET = re.compile(r"""'\W'|"\W"|([()\[\]{}])""")  # one in quotes is only mentioned
_QUOTES = {
    quote: (re.compile(rf"(?<![\w>.]){quote}(?=[\w<(\[/-])"), re.compile(rf"\S{quote}(?![\w<])")) for quote in "\"'"
}
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def title(text: str, function: str = "", varies: Callable[[Token], bool] | None = None) -> str:
    """Without `varies`, all values are taken to vary, and no names."""
    pieces, position = list[str](), 0
    for token in tokenise(text):
        if token.kind == Kind.WORD or token.placeholder == "cut":
            continue
        if token.kind in (Kind.NAME, Kind.VALUE) and (varies or _is_value)(token):
            pieces += [text[position : token.start], _placeholder(token, text[token.start : token.end])]
        elif token.kind in (Kind.NAME, Kind.CONSTANT) and (setting := _SETTING.fullmatch(text, token.start, token.end)):
            pieces += [text[position : token.start], f"{setting[1]}<value>{setting[2]}"]
        elif token.kind == Kind.EXCEPTION:
            pieces += [text[position : token.start], text[token.start : token.end].rpartition(".")[2]]
        elif token.kind == Kind.VALUE and token.end - token.start > _MAX_VALUE_CHARS:
            pieces += [text[position : token.start], "…" + text[token.end - _MAX_VALUE_CHARS : token.end]]
        else:
            continue
        position = token.end
    return _tidied("".join([*pieces, text[position:]]), function)


@lru_cache(maxsize=4096)  # most groups have the title of their only sighting
def _tidied(text: str, function: str) -> str:
    line = (
        (re.sub(r"[.:]?\n", ". ", text) if "\n" in text else text)
        .replace("''<", "'<")
        .replace(">''", ">'")
        .strip()
        .rstrip(".:;,")
    )
    line = _BOLD.sub("", line) if "**" in line else line
    line = _RUN_OF_PLACEHOLDERS.sub(r"\1", line).replace(", :", ":").replace("==<host>", "==<n>")
    line = line.replace("<host>:<n>", "<host>")
    line = _flattened(_CLASS_OBJECT.sub(r"\1:", line))
    line = _REPEATED_EXCEPTION.sub(r"\1: \2: ", line)
    line = re.sub(r"^\((\w+)\) ", r"\1: ", line)  # an exception that was named in brackets
    line = " ".join(line.replace(" ()", "").split())
    place = f"{',' if line.endswith('>') else ''} in {function}" if function else ""
    line = _balanced(_DEBRIS.sub("", line).removeprefix("Caused by "))
    if len(line) + len(place) > TITLE_CHARS:
        line = _PACKAGE.sub("", line)
    return shorten(line or "Stack trace", TITLE_CHARS - len(place)) + place


def reason(wording: Wording, place: str = "", exception: str = "") -> str:
    """A sentence on what the errors with this wording and place share."""
    if Kind.LITERAL in wording:
        return "Same error code" if wording[0][0] == Kind.CODE else "Same words, which a person marked as an error"
    if not place:
        return "Same message, apart from hosts, paths, times, ids and numbers"
    shared = [f"root cause {exception}" if exception else "", "message" if wording[1:] else "", f"top frame {place}"]
    return "Same " + "; same ".join(filter(None, shared))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _is_value(token: Token) -> bool:
    return token.kind == Kind.VALUE and not (token.placeholder == "n" and _PROGRAM_NAME.fullmatch(token.text))


def _placeholder(token: Token, written: str) -> str:
    named = token.placeholder == "n" and _NUMBERED_NAME.fullmatch(written)
    if named and token.text[-1:].isdigit() and "-" in written:
        return f"{named[1]}<n>"
    if token.placeholder == "n" and _ID.fullmatch(written):
        return "<id>"
    if token.placeholder == "n" and written.lstrip("_")[:1].isalpha():
        return "<name>"
    if token.placeholder == "path" and _SOCKET_ADDRESS.fullmatch(written):
        return "<host>"
    if token.placeholder == "n" and written[:1] in "'\"":
        return "<value>"
    return f"<{token.placeholder}>".removeprefix("<>")


def _flattened(line: str) -> str:
    """Python prints an exception inside another as calls inside each other."""
    if not _NESTED.search(line):
        return line
    line = line.replace("Caused by ", "")
    clauses: list[str] = re.split(r"[(\[]+|: ", re.sub(r"""[)\]"]|(?<!\w)'|'(?!\w)""", "", line))
    said = [clause for one in clauses if (clause := one.strip(" ,")) not in ("", "Error")]
    return ": ".join(sorted(set(said), key=said.index))


def _balanced(line: str) -> str:
    """A message that was cut out of a longer one has the odd quote or bracket of that."""
    awaited: list[str] = []
    for bracket in _BRACKET.finditer(line):
        if bracket[1] in _CLOSING:
            awaited.append(_CLOSING[bracket[1]])
        elif bracket[1] and awaited:
            awaited.pop()
        elif bracket[1] and not line[bracket.end() :].strip(")]}'\". "):
            line = line[: bracket.start()]
            break
    for quote, (opening, closing) in _QUOTES.items():
        if line.count(quote) % 2:
            opened = len(opening.findall(line))
            if opened > len(closing.findall(line)):
                line = line[1:] if line[0] == quote else line + quote
            elif not opened:
                line = line.removesuffix(quote)
    if line.count("`") % 2 and line.endswith(">"):
        line += "`"
    if line.count('"') == 2 and line[0] == line[-1] == '"':
        line = line[1:-1]
    return line + "".join(reversed(awaited))
