"""Finds the stacks of compiled code, in the forms that their tools print."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...traces import Frame
from .symbols import SIGNAL_HANDLER, frame_of, function_name

_BODY_CHARS = 1_500
_SHORT_GAP_CHARS = 400
_HEADING_CHARS = 300

_HEX = r"[0-9a-fA-F]{1,16}+"
# Quick signs of each form, which spare most texts the search for its frames.
_FIRST_NUMBER = re.compile(r"#0{1,3}[\s:]")
_ADDRESS_COLUMN = re.compile(r"0x(?<=\s0x)[0-9a-f]{8,16}\s")
_BRACKETED_ADDRESS = re.compile(r"\[0x(?<![^)]\s\[0x)[0-9a-f]{6,16}\]")
_APPLE = re.compile(
    r"(?P<number>\d(?<![^\s(>]\d)\d{0,2})\s{1,9}+"
    r"(?P<module>[A-Za-z_][\w.+-]{0,80}+(?: [A-Za-z(][\w.()-]{0,40}+){0,3}|\?\?\?)"
    r"\s{1,60}+0x[0-9a-f]{8,16}\s{1,9}+"
)
_NUMBERED = re.compile(
    rf"""\#(?P<number>\d{{1,3}})(?:
      \s{{1,4}}pc\s(?:0x)?(?P<offset>{_HEX})\s{{1,4}}(?P<android>[/<][^\s:]{{1,300}}+|\S{{1,99}}\.so\b)
    | :\s0x{_HEX}\s(?P<lldb>[^`\n]{{1,80}}+)`
    | \s{{1,4}}(?P<address>0x{_HEX}\s{{1,4}}(?:in\s|(?=\()))
    | \s{{1,4}}(?P<handler><signal\ handler\ called>)
    | \s{{1,4}}(?=[A-Za-z_(+-])(?!in\s)
    )""",
    re.VERBOSE,
)
_GLIBC = re.compile(
    rf"(?<!\S)(?!\w{{1,99}}\.\w{{1,99}}\(\) )(?P<module>[\w./+-]{{1,300}}+)"
    rf"(?:\((?P<symbol>[^\s()+]{{0,500}}+)(?:\+0x(?P<offset>{_HEX}))?\) ?)?"
    r"\[0x(?P<address>[0-9a-f]{6,16})\](?!\S)"
)
_JVM = re.compile(
    rf"(?<!\S)(?:[CV]\s{{1,4}}\[(?P<module>[\w.+-]{{1,80}})\+0x(?P<offset>{_HEX})\]"
    r"(?: {1,4}(?![CVJj] )(?P<symbol>[\w:~]{1,300}))?"
    r"|[Jj]\s{1,4}(?:\d{1,9}%? {1,4}(?:[Cc][12] |jvmci )?)?"
    r"(?P<method>[\w$]{1,99}+\.[\w$.<>]{1,300}+)\([\w/;\[$]{0,600}+\)[\[A-Z])"
)
_SOURCE = re.compile(r"(?<![^\s(])([^\s():]{1,300}\.(?:c|cc|cpp|cxx|h|hh|hpp|tcc|mm?|swift|S|rs|f90|zig)):(\d{1,9})")
_MODULE = re.compile(rf"\(([^\s()]{{1,300}})\+0x({_HEX})\)|\sfrom\s(\S{{1,300}}\.(?:so|dylib|dll)\b)")
# Without an address, only the place right after its arguments tells a frame from a numbered remark.
_PLACED = re.compile(r"\)\s{1,9}(?:const\s)?(?:at\s|from\s)?\S{1,300}(?::\d|\.so\b)|\+0x\w{1,16}\)")
_APPLE_OFFSET = re.compile(r"\s\+\s(\d{1,12})\b")
_ANDROID_SYMBOL = re.compile(
    r"(?:\s\(offset\s\w+\)|\s\(deleted\)){0,2}\s{1,4}\((?!BuildId|offset|deleted)(.+)\)", re.DOTALL
)


@dataclass(slots=True)
class Stack:
    """The frames of one thread, innermost first, and the words before them."""

    frames: list[Frame]
    start: int
    end: int
    heading: str
    is_apple: bool = False


_Reader = Callable[[re.Match[str], str], Frame | None]


def find_stacks(text: str) -> Iterator[Stack]:
    """The stacks of each form. One frame is a stack only in the forms that nothing else looks like."""
    if _FIRST_NUMBER.search(text):
        yield from _stacks(text, _NUMBERED, _numbered_frame)
    if "0x" not in text:
        return
    if _ADDRESS_COLUMN.search(text):
        for stack in _stacks(text, _APPLE, _apple_frame):
            stack.is_apple = True
            if len(stack.frames) > 1 or "Crashed" in stack.heading:
                yield stack
    if _BRACKETED_ADDRESS.search(text):
        yield from (_mark_handler(stack) for stack in _stacks(text, _GLIBC, _glibc_frame) if len(stack.frames) > 1)
    if "Problematic frame" in text or " frames: (J=" in text:
        yield from _stacks(text, _JVM, _jvm_frame)


def _stacks(text: str, opening: re.Pattern[str], read: _Reader) -> Iterator[Stack]:
    """A frame is its opening and the body after that, which ends at the next opening at the latest."""
    openings = list(opening.finditer(text))
    is_numbered = "number" in opening.groupindex
    stack: Stack | None = None
    last_number = body_start = 0
    for found, limit in zip(openings, [*(each.start() for each in openings[1:]), len(text)], strict=False):
        body = text[found.end() : min(limit, found.end() + _BODY_CHARS)]
        if not (frame := read(found, body)):
            continue
        number = int(found["number"]) if is_numbered else last_number + 1
        gap = found.start() - stack.end if stack else 0
        is_next = is_numbered and number == last_number + 1
        if not stack or number <= last_number or gap > (_BODY_CHARS if is_next else _SHORT_GAP_CHARS):
            heading = text[max(body_start, found.start() - _HEADING_CHARS) : found.start()]
            if is_numbered and number:  # a stack without its top says nothing of the crash
                continue
            if stack:
                yield stack
            stack = Stack([], found.start(), found.end(), heading)
        stack.frames.append(frame)
        last_number, body_start = number, found.end()
        stack.end = body_start + len(body.partition("\n")[0])
    if stack:
        yield stack


def _apple_frame(found: re.Match[str], body: str) -> Frame:
    """A body that a mail program broke goes on up to its offset."""
    offset = _APPLE_OFFSET.search(body)
    body = body[: offset.end()] + body[offset.end() :].partition("\n")[0] if offset else body.partition("\n")[0]
    function = function_name(body)
    if function == found["module"].rpartition(" ")[2] or body.startswith("<redacted>"):
        function = ""
    return frame_of(function, found["module"], f"{int(offset[1]):x}" if offset else "", *_source(body))


def _numbered_frame(found: re.Match[str], body: str) -> Frame | None:
    if found["handler"]:
        return frame_of(SIGNAL_HANDLER)
    if found["android"]:
        symbol = _ANDROID_SYMBOL.match(body)
        return frame_of(function_name(symbol[1]) if symbol else "", found["android"], found["offset"].lstrip("0"))
    file, line = _source(body)
    if found["lldb"]:
        return frame_of(function_name(body.partition("\n")[0]), found["lldb"], "", file, line)
    module = _MODULE.search(body)
    if not (found["address"] or ((file or module) and _PLACED.search(body))):
        return None
    name, offset = (module[1] or module[3], module[2] or "") if module else ("", "")
    return frame_of(function_name(body if "(" in body else body.partition("\n")[0]), name, offset, file, line)


def _glibc_frame(found: re.Match[str], _: str) -> Frame:
    return frame_of(function_name(found["symbol"] or ""), found["module"], found["offset"] or found["address"])


def _jvm_frame(found: re.Match[str], _: str) -> Frame:
    return frame_of(found["method"] or found["symbol"] or "", found["module"] or "", found["offset"] or "")


def _source(body: str) -> tuple[str, int | None]:
    found = _SOURCE.search(body)
    return (found[1], int(found[2])) if found else ("", None)


def _mark_handler(stack: Stack) -> Stack:
    """A program that prints its own stack does so in a signal's handler, which the C library calls without a name."""
    frames = stack.frames
    for index, frame in enumerate(frames[:4] if frames[0].in_app else ()):
        if not (frame.in_app or frame.function) and any(
            each.in_app and each.function != "_start" for each in frames[index:-1]
        ):
            frames[index] = frame_of(SIGNAL_HANDLER)
            break
    return stack
