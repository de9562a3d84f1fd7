"""Prose as Markdown, escaped only where a parser could take it for markup."""

import re
from collections.abc import Iterator, Sequence

from .marks import Mark

# Code may stand beyond either end of the text, so there every pattern assumes the worst.
_INLINE_MARKUP = re.compile(
    r"""
      (?P<url>(?:https?|ftp)://(?:[\w/#=%@+$-]|\([\w.,-]*+\)|[.,:;!?&~*']++(?=[\w/#=%@+$-]))++)
    | (?P<harmless>(?<=[ ])[*_]++(?=[ ]++\S) | (?<=[^\W_])_++(?=[^\W_]) | (?<=[ ])~(?!~) | (?<=\()~(?=[^\W_]))
    | [*_~]++ | `
    | \\(?=[!-/:-@\[-`{-~]|(?:https?|ftp)://|\Z)
    | <(?=[A-Za-z/!?]|[^\s<>@]*+(?:@|\Z))
    | &(?=\#?\w++;)
    | (?<=\])\(
    """,
    re.VERBOSE,
)
_RULE = r"[|: \t]*+[-=][-=|: \t]*+\Z"  # or the line under a heading or a table's header
_BLOCK_MARKUP = re.compile(
    rf"""
      \d{{1,9}}+(?=[.)](?:\s|\Z))
    | (?=\#{{1,6}}(?:\s|\Z) | > | [-+*](?:\s|\Z) | {_RULE} | \[(?![^\[\]\\]*+\](?!:)))
    """,
    re.VERBOSE | re.ASCII,
)
_ITEM = re.compile(rf"(?!{_RULE})(?:[-+]|\\\*|([1-9][0-9]{{0,2}})[.)]) +(?=\S)")
_LINE_BREAK = "  \n"
_ZERO_WIDTH_SPACE = "\u200b"


def escape(text: str) -> str:
    """For text within one line."""
    return _INLINE_MARKUP.sub(_escaped, text)


def _escaped(found: re.Match[str]) -> str:
    if found["url"]:
        return f"<{found[0]}>"
    return found[0] if found["harmless"] else "".join(f"\\{character}" for character in found[0])


def paragraphs(text: str, start: int, end: int, marks: Sequence[Mark]) -> Iterator[str]:
    """The prose from `start` to `end`, with the inline marks that lie there.

    The items of a plain list stay items, unless a renderer would give them other numbers.
    """
    lines: list[str] = []
    in_list = False
    next_number: int | None = None  # a numbered list goes on across blank lines
    for line in _lines(text, start, end, marks):
        item = _ITEM.match(line)
        number = int(item[1]) if item and item[1] else None
        is_item = item is not None and (number is None or next_number in (None, number))
        if lines and (not line or (item and not (is_item and in_list))):
            yield "".join(lines)
            lines = []
        if item and is_item:
            marker = item[0].strip("\\ ")
            lines += ("\n" if lines else "", f"{marker} {_as_text(line[item.end() :])}")
            in_list, next_number = True, number and number + 1
        elif line:
            if not lines:
                in_list, next_number = False, None
            lines += (_LINE_BREAK if lines else "", _as_text(line))
    if lines:
        yield "".join(lines)


def _lines(text: str, start: int, end: int, marks: Sequence[Mark]) -> list[str]:
    pieces: list[str] = []
    if start and text[start - 1] != "\n":  # the rest of a block's last line, whose spaces are no indentation
        start = end - len(text[start:end].lstrip(" \t"))
    for mark in marks:
        # The backticks of two spans that touch would make one run.
        between = _ZERO_WIDTH_SPACE if pieces and mark.start == start else ""
        pieces += (between or _escape_lines(text[start : mark.start]), mark.markdown)
        start = mark.end
    pieces.append(_escape_lines(text[start:end]))
    return [line.rstrip() for line in "".join(pieces).split("\n")]


def _escape_lines(text: str) -> str:
    *whole, last = text.split("\n")
    return "\n".join(map(escape, [*(line.rstrip() for line in whole), last]))


def _as_text(line: str) -> str:
    """Keeps the line from opening a block. Indentation would be dropped or make code, so its spaces do not break."""
    visible = line.lstrip()
    indent = "\xa0" * len(line[: len(line) - len(visible)].expandtabs(4))
    if not indent and (markup := _BLOCK_MARKUP.match(visible)):
        return f"{markup[0]}\\{visible[markup.end() :]}"
    return indent + visible
