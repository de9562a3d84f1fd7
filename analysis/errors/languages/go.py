"""Go's panics and fatal errors."""

import re
from collections.abc import Iterator

from ..traces import Frame, Thrown, Trace, kind_of_panic, rest_of_line, sections

_HEAD = re.compile(r"\b(?:panic(?: serving \S{1,80}| recovered)?|fatal error):\s")
_GOROUTINE = re.compile(r"\bgoroutine \d{1,12} [^\[\n]{0,80}\[[^\]\n]{1,80}\]:")
_FRAME = re.compile(
    r"(?<!\S)(?P<function>(?:[\w./%-]{1,200}+|\(\*?[\w.\[\]]{1,99}\)|\[\.\.\.\]){1,6})\([^()]{0,400}+\)"
    r"\s{1,4}+[^\n]{0,120}?(?<!\S)(?P<file>\S{1,300}\.(?:go|s)):(?P<line>\d{1,9})"
)
_CLOSURE = re.compile(r"(?<=\.func)[\d.]+|\[\.\.\.\]")
_LIBRARY = re.compile(r"/pkg/mod/|/vendor/|/(?:go[\d.-]*|golang|libexec)/src/(?!\w+\.\w+/)")


def parse(text: str) -> Iterator[Trace]:
    """Each panic with the stack of the goroutine that raised it, which is the first one printed."""
    if ".go:" not in text:
        return
    first: re.Match[str] | None = None
    for head, end in sections(_HEAD, text):
        first = first or head  # a panic that was recovered and raised again is printed twice
        goroutines = _GOROUTINE.finditer(text, head.end(), end)
        own, other = next(goroutines, None), next(goroutines, None)
        found = list(_FRAME.finditer(text, (own or head).end(), other.start() if other else end))
        if found:
            yield Trace("go", (_thrown(text, first, found),), first.start(), found[-1].end(), kind_of_panic)
        if found or text.count("\n", head.end(), end) > 1:
            first = None


def _thrown(text: str, head: re.Match[str], found: list[re.Match[str]]) -> Thrown:
    frames: list[Frame] = []
    for call in found:
        function = _CLOSURE.sub("", call["function"])
        if function in ("panic", "runtime.gopanic"):
            frames.clear()  # those were the handlers that recovered it
        elif not function.startswith("runtime."):
            in_app = function.startswith("main.") or not _LIBRARY.search(call["file"])
            frames.append(Frame(function, call["file"], int(call["line"]), function, in_app))
    message = rest_of_line(text, head.end(), found[0].start()).partition(" [recovered")[0]
    return Thrown("fatal error" if head[0].startswith("fatal") else "panic", message, tuple(frames))
