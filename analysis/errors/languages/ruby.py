"""Ruby, which prints the exception on the line of the innermost frame, and Rails and Rake, which print it above."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....intake.logs.headers import read_record
from ..traces import Frame, Thrown, Trace, file_name, joined_lines

_GAP_CHARS = 2_000

_FRAME = re.compile(
    r"""(?<![^\s"\[])(?P<from>(?P<countdown>\d{1,5}:\ )?from\s{1,4})?(?P<gem>[\w-]{1,60}+\ \(\d[\w.-]{0,30}\)\s)?
    (?P<file>(?:[A-Za-z]:|<internal:)?[^\s:"\[]{1,300}+):(?P<line>\d{1,9}):in\s{1,4}
    [`']?(?P<function>[^'`]{1,200}+)['`]""",
    re.VERBOSE,
)
_CLASS = r"(?:[A-Z]\w{0,80}+::){0,9}+[A-Z]\w{0,80}+"
# Any other capitalised word in brackets or before a colon is more likely a part of the message.
_ERROR_CLASS = rf"(?=\w{{1,80}}::|\w{{0,80}}(?:Error|Exception|Interrupt|Exit)\b){_CLASS}"
_CLASS_AFTER = re.compile(rf"\s\((?:({_CLASS})\)(?= *$|\s+from\s)|({_ERROR_CLASS})\))", re.MULTILINE)
_CLASS_BEFORE = re.compile(rf"(?<![\w:#<.])({_ERROR_CLASS})(?::(?!:)| - |(?P<bracket>\s\())")
_CAUSED_BY = re.compile(r"Caused by:|Causes:")
_OWNER = re.compile(r"^(?:(?:block|rescue|ensure)(?: \(\d+ levels\))? in )*(?:[\w:]+[#.])?")
_TEMPLATE_NUMBERS = re.compile(r"_+\d{6,}[\d_]*$")
_LIBRARY = re.compile(r"/gems/|/lib/ruby/|/rubygems/|^/usr/share/ruby/|(?:^|/)s?bin/(?:rails|rake|bundle|irb|rspec)$")
# Methods of Ruby's own have the file and line of their caller.
_BUILT_IN = re.compile(r"[-+*/%<>=]{1,3}|split|g?sub|match\??|encode|Integer|Float|sort|min|max|sum|(?:un)?pack")
# Ruby 3.3 and 3.4 reworded the commonest messages.
_REWORDED = [
    (re.compile(r"`(?=[^`']{1,200}')"), "'"),
    (re.compile(r"\b(nil|true|false|main):(?:\w+Class|Object)\b"), r"\1"),
    (re.compile(r"(?<=' for )(?:#<([\w:]*\w)(?::0x| ).*|[\[{\"\d].*:([A-Z]\w+)$)"), r"an instance of \1\2"),
]


@dataclass(slots=True)
class _Section:
    exception: str
    message: str
    start: int
    is_cause: bool = False
    end: int = 0
    frames: list[Frame] = field(default_factory=list[Frame])


def parse(text: str) -> Iterator[Trace]:
    """Each backtrace, together with those of its causes, which follow it."""
    if ":in" not in text:
        return
    chains: list[list[_Section]] = []
    for section in _read_sections(text):
        if chains and section.is_cause:
            chains[-1].append(section)
        else:
            chains.append([section])
    for chain in chains:
        thrown = tuple(Thrown(each.exception, _in_new_words(each.message), tuple(each.frames)) for each in chain)
        yield Trace("ruby", thrown, chain[0].start, chain[-1].end)


def _read_sections(text: str) -> list[_Section]:
    matches = list(_FRAME.finditer(text))
    sections: list[_Section] = []
    outer: list[re.Match[str]] = []  # on a terminal, Ruby 2.5 to 2.7 count down to the innermost frame
    position, spacing = 0, -1
    for found, limit in zip(matches, [*(each.start() for each in matches[1:]), len(text)], strict=False):
        if found["countdown"]:
            outer.append(found)
            continue
        gap_start, end = max(position, found.start() - _GAP_CHARS), found.end()
        breaks = text.count("\n", gap_start, found.start())
        if text.startswith(":", end):
            exception, message, end = _read_after(text, end + 1, min(limit, end + _GAP_CHARS))
            follows = breaks <= spacing  # a cause stands right below the last `from` of its effect
            sections.append(_Section(exception, message, (outer or [found])[0].start(), follows))
        elif section := _read_above(text, gap_start, found.start()):
            sections.append(section)
        elif not sections:
            above = text[gap_start : found.start()].rpartition("\n")[0].rstrip().rpartition("\n")[2]
            sections.append(_Section("", joined_lines(read_record(above).message), found.start()))
        # Ruby 3.4 hides the frames of its own library.
        shown = (each for each in (found, *reversed(outer)) if not each["file"].startswith("<internal:"))
        sections[-1].frames += map(_frame, shown)
        sections[-1].end = position = end
        outer, spacing = [], breaks if found["from"] else -1
    return sections


def _read_after(text: str, start: int, end: int) -> tuple[str, str, int]:
    """The exception and message that follow a frame, and where they end."""
    if named := _CLASS_AFTER.search(text, start, end):
        return named[1] or named[2], joined_lines(text[start : named.start()]), named.end()
    line = text[start:end].partition("\n")[0]
    return "", joined_lines(line), start + len(line)


def _read_above(text: str, start: int, end: int) -> _Section | None:
    """The first exception on the nearest line that names one."""
    heads = list(_CLASS_BEFORE.finditer(text, start, end))
    if not heads:
        return None
    last_line = text.rfind("\n", 0, heads[-1].start())
    head = next(head for head in heads if head.start() > last_line)
    rest = text[head.end() : end].strip()
    if head["bracket"] and (closed := re.search(r"\):?(?= *$)", rest, re.MULTILINE)):
        message = rest[: closed.start()]
    else:
        message = rest.partition("\n")[0].removesuffix(":")
    return _Section(head[1], joined_lines(message), head.start(), bool(_CAUSED_BY.search(text, start, head.start())))


def _in_new_words(message: str) -> str:
    for old, new in _REWORDED:
        message = old.sub(new, message)
    return message


def _frame(found: re.Match[str]) -> Frame:
    """Only since 3.4 does a frame name the method's class, so the file stands for that."""
    method = _TEMPLATE_NUMBERS.sub("", _OWNER.sub("", " ".join(found["function"].split())))
    identity = f"{file_name(found['file'])}:{'' if method.startswith('<') else method}"
    in_app = not (found["gem"] or _BUILT_IN.fullmatch(method) or _LIBRARY.search(found["file"].replace("\\", "/")))
    return Frame(method, found["file"], int(found["line"]), identity, in_app)
