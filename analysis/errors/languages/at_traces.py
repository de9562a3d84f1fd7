"""Java, .NET and JavaScript, which print an exception and then its frames, innermost first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import tee
from typing import NamedTuple

from ....intake.logs.headers import read_record
from ..normalise import MAX_MESSAGE_CHARS
from ..traces import Frame, Thrown, Trace, file_name, rest_of_line

_LOOK_BACK_CHARS = 20_000
_LOOK_BACK_LINES = 40
_LINE_CHARS = 2_000

_AT = "at|bei|à|en|em|в|在|場所"
_SCRIPT = r"[^\s()](?:[^()\n]|\(\w{1,20}\)|\n(?=\S)){0,300}?"
_FRAME = re.compile(
    rf"""(?<![\w.-])(?:
      at\s{{1,12}}+(?:[\w.@-]{{0,80}}+/){{0,2}}(?P<java>[\w$]{{1,99}}+\.[\w$.<>/-]{{1,300}}+)\s?
        \((?P<java_file>[\w$-]{{1,99}}\.(?:java|kt|scala|groovy|clj|gradle)|Native\s+Method|Unknown\s+Source
            |SourceFile|<generated>|(?=:\d))(?::\s?(?P<java_line>-?\d{{1,9}}))?\)
    | at\s{{1,12}}+(?:(?:async|new)\s)?(?P<js>[^\s()]{{1,200}}+(?:\ \[as\ [^\]\n]{{1,80}}\]|\ function\))?)
        \s{{1,12}}+\((?:(?P<js_file>{_SCRIPT}):(?P<js_line>\d{{1,9}})(?::\d+)?|<anonymous>|native)\)
    | (?:{_AT})\s{{1,12}}+(?P<dotnet>[A-Za-z_][\w`]{{0,99}}+\.[\w.`<>|+$,\[\]]{{1,300}}+)
        (?:\ (?!\(line))?\((?:[\w`&*\[\]<>.+]{{1,120}}+(?:,?\s{{1,9}}[\w`&*\[\]<>.+]{{0,120}}+){{1,60}}+)?\)
        (?:\s\w{{1,4}}\s(?=[A-Za-z]:|[/\\<.])(?P<dotnet_file>[^\n]{{1,300}}?):\w{{1,8}}\s(?P<dotnet_line>\d{{1,9}}))?
    | at\s{{1,12}}+(?:async\ )?
        (?P<bare_file>(?:[A-Z]:\\[^:\n]{{0,200}}|[^\s()]{{0,300}}?)[A-Za-z>][^\s():]{{0,20}}?)
        (?<!\.rs):(?P<bare_line>\d{{1,9}}):\d+\b(?!:)
    | (?<!\S)(?P<gecko>[\w$.<>/*]{{0,120}}+)@
        (?P<gecko_file>[\w-]{{2,20}}://\S{{1,300}}?):(?P<gecko_line>\d{{1,9}}):\d+
    )""",
    re.VERBOSE,
)
# Looking for these first is several times quicker than trying `_FRAME` at every character.
_FRAME_WORD = re.compile("|".join(rf"{word}(?<![\w.-]{word})\s" for word in _AT.split("|")))
_GECKO_SIGN = re.compile(r"@[\w-]{2,20}://")
_SCRIPT_FILE = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|html|bundle|coffee)\b|://|^node:|<anonymous>")

_JAVA_GENERATED = re.compile(r"\$\$.*(?=\.)|(?<=\$)\d+|(?<=\$Proxy)\d+|(?<=Accessor)\d+")
_JAVA_LIBRARY = re.compile(
    r"(?:java|javax|jakarta|jdk|sun|com\.sun|kotlinx?|scala|groovy|android|androidx|dalvik|libcore|com\.android"
    r"|junit|org\.junit|org\.springframework|org\.hibernate|com\.google\.common|org\.apache\.commons"
    r"|org\.postgresql|com\.mysql|oracle\.jdbc|com\.microsoft\.sqlserver|com\.zaxxer|com\.fasterxml|io\.netty"
    r"|okhttp3|okio|org\.apache\.(?:http|hc|catalina|tomcat)|org\.eclipse\.jetty|org\.mortbay"
    r"|org\.(?:hamcrest|assertj|mockito|testng|opentest4j|antlr|slf4j)|org\.apache\.thrift|com\.google\.protobuf)\."
)
# Code that only builds or throws the exception for its caller.
_THROW_HELPER = re.compile(
    r"(?:Exception|Error)(?:s|Support|Utils?|Helper|Factory)?\.[^.]+$|ThrowHelper"
    r"|\.(?:to|new|create|construct|make|wrap|[tT]hrow|rethrow)\w*(?:Exception|Error)$"
)
_JAVA_REFLECTION = re.compile(r"(?:sun|jdk\.internal)\.reflect\.|java\.lang\.reflect\.(?:Method|Constructor)\.")
_DOTNET_STATE_MACHINE = re.compile(r"(?:<>c\w*\.)?<+(\w+)>[\w$|>]*(?:`\d+)?(?:\.MoveNext)?")
_DOTNET_GENERICS = re.compile(r"`\d+|\[[^\]]*\]|\|[\d_]+")
_JS_RECEIVER = re.compile(r"^(?:(?:Object|Module|Function|module|exports)\.)+| \[as .*")
_JS_BUILD_HASH = re.compile(r"[.-](?=[A-Za-z_]*\d)\w{6,}(?=\.)|[?#].*")
_JS_LIBRARY = re.compile(r"node_modules|^node:|^internal/|^(?:events|module|net|fs|timers|path|child_process)\.js$|^$")

_PACKAGE = r"(?:[A-Za-z_]\w{0,60}+\.){1,15}"
_SUFFIX = r"(?:Exception|Error|Throwable|Failure|Fault)"
_ENDING = r"(?:`\d(?:\[[^\]\n]{1,200}\])?)?(?=:|'|\(| \(0x| \[| *$| +--->)"
_LINE_START = r'(?:^[ \t]*+|thread "[^"]{0,200}" )'
# The most reliable first, as the words around a real exception may look like one: `Error: java.io.IOException: ...`.
_EXCEPTIONS = [
    re.compile(rf"(?<![\w.$/])({_PACKAGE}(?=[A-Z])[\w$]{{0,99}}{_SUFFIX}(?:\$\w{{1,60}})?){_ENDING}"),
    re.compile(rf"(?<![\w.$/])(?<!new )([A-Z][\w$]{{0,99}}{_SUFFIX}){_ENDING}"),
    re.compile(rf"{_LINE_START}({_PACKAGE}[A-Z][\w$]{{0,99}}+)(?<!Thread\.State): ", re.MULTILINE),
]
_PLAIN_ERROR = re.compile(r"(?<![\w.$/])(Error|Exception)(?=:| \[|$)")
_BARE_CLASS = re.compile(rf"{_LINE_START}({_PACKAGE}[A-Z][\w$]{{0,99}}+) *$", re.MULTILINE)
_MAY_NAME_EXCEPTION = re.compile(rf"{_SUFFIX}|\.[A-Z][\w$]{{0,99}}+(?:: | *$)")
_FRAMES_OMITTED = re.compile(r"\.\.\. \d{1,9} (?:more|common frames)")
_LINK = re.compile(
    rf"(?P<link>Caused\s+by:|\[cause\]:|Suppressed:|--->(?: \(Inner Exception #\d+\))?)\s{{0,12}}+"
    rf"(?P<exception>{_PACKAGE}[A-Z][\w$]{{0,99}}+|(?:[A-Z][\w$]{{0,99}})?{_SUFFIX}\b)"
)
_MESSAGE_BELOW = re.compile(r": {0,4}\n\s{0,12}+(?=\w)(?!at\s|Caused\s|Suppressed:)")
_INNER_ENDS = re.compile(r"--- [^\n-]{0,60}(?:inner exception|internen Ausnahme|exception interne|excepción interna)")
# An exception that crossed a remote call keeps its own name in brackets.
_REMOTE = re.compile(rf"\(({_PACKAGE}[\w$]{{1,99}})\)")


class _FoundFrame(NamedTuple):
    """A frame and its place in the text."""

    language: str
    frame: Frame
    start: int
    end: int


@dataclass(slots=True)
class _Section:
    exception: str = ""
    message: str = ""
    frames: list[Frame] = field(default_factory=list[Frame])


@dataclass(slots=True)
class _Builder:
    """A trace so far. Frames go to `current`, which is outside the chain while they are of a suppressed exception."""

    language: str
    start: int
    end: int
    chain: list[_Section]
    current: _Section
    suppressed_column: int = 0
    ended_inner: int = 0

    def add(self, found: _FoundFrame) -> None:
        self.current.frames.append(found.frame)
        self.end = found.end

    def read_links(self, text: str, start: int, end: int) -> None:
        """Follows the chain through the text between two frames."""
        for _ in _INNER_ENDS.finditer(text, start, end):
            self.ended_inner += 1
            self.current = self.chain[max(-1 - self.ended_inner, -len(self.chain))]
        for link in _LINK.finditer(text, start, end):
            self.current = _read_section(text, link, "exception", end)
            column = len(text[max(0, link.start() - _LINE_CHARS) : link.start()].rpartition("\n")[2])
            if link["link"] == "Suppressed:":
                self.suppressed_column = column
            elif not (self.ended_inner or 0 < self.suppressed_column <= column):
                self.chain.append(self.current)
                self.suppressed_column = 0
            self.end = link.end()

    def build(self) -> Trace:
        chain = tuple(Thrown(section.exception, section.message, tuple(section.frames)) for section in self.chain)
        return Trace(self.language, chain, self.start, self.end)


def parse(text: str) -> Iterator[Trace]:
    """The traces of the three languages. Frames with no exception of their own continue the trace before them."""
    trace: _Builder | None = None
    position = 0
    for found in _find_frames(text):
        if trace and text[position : found.start].isspace():
            trace.add(found)
            position = found.end
            continue
        head = _find_head(text, position, found)
        if head or trace is None:
            if trace:
                trace.read_links(text, position, head.start() if head else position)
                yield trace.build()
            section = _read_section(text, head, 1, found.start) if head else _untyped_section(text, found.start)
            trace = _Builder(found.language, head.start(1) if head else found.start, found.end, [section], section)
            position = head.end() if head else position
        trace.read_links(text, position, found.start)
        trace.add(found)
        position = found.end
    if trace:
        trace.read_links(text, position, len(text))
        yield trace.build()


def _find_frames(text: str) -> Iterator[_FoundFrame]:
    for found in _match_frames(text):
        if found["java"]:
            if frame := _java_frame(*found.group("java", "java_file", "java_line")):
                yield _FoundFrame("java", frame, *found.span())
        elif found["dotnet"]:
            yield _FoundFrame("dotnet", _dotnet_frame(found), *found.span())
        elif not found["bare_file"] or _SCRIPT_FILE.search(found["bare_file"]):
            yield _FoundFrame("javascript", _javascript_frame(found), *found.span())


def _match_frames(text: str) -> Iterator[re.Match[str]]:
    if _GECKO_SIGN.search(text):
        yield from _FRAME.finditer(text)
        return
    position = 0
    while word := _FRAME_WORD.search(text, position):
        if found := _FRAME.match(text, word.start()):
            yield found
        position = (found or word).end()


@lru_cache(maxsize=8192)  # the traces of one product share most of their frames
def _java_frame(function: str, file: str, line: str | None) -> Frame | None:
    """None for reflection, which changes with the JDK and the number of calls so far."""
    if _JAVA_REFLECTION.match(function):
        return None
    if "$" in function or "Accessor" in function:
        function = _JAVA_GENERATED.sub("", function)
    # A forum takes `<init>` for a tag and drops it.
    function += "<init>" if function.endswith(".") else ""
    in_app = not (_JAVA_LIBRARY.match(function) or _only_throws(function))
    return Frame(function, file, _number(line), function, in_app)


def _dotnet_frame(found: re.Match[str]) -> Frame:
    function = _DOTNET_GENERICS.sub("", _DOTNET_STATE_MACHINE.sub(r"\1", found["dotnet"])).replace("+", ".")
    in_app = not (function.startswith(("System.", "Microsoft.", "Newtonsoft.", "Npgsql.")) or _only_throws(function))
    return Frame(function, found["dotnet_file"] or "", _number(found["dotnet_line"]), function, in_app)


def _javascript_frame(found: re.Match[str]) -> Frame:
    function = _JS_RECEIVER.sub("", found["js"] or found["gecko"] or "")
    path = (found["js_file"] or found["bare_file"] or found["gecko_file"] or "").replace("\n", "")
    line = found["js_line"] or found["bare_line"] or found["gecko_line"]
    # Browsers disagree on naming the receiver.
    method = function.rpartition(".")[2].replace("<anonymous>", "")
    script = _JS_BUILD_HASH.sub("", file_name(path)).removeprefix("node:").removesuffix(".js")
    return Frame(
        function if method else "<anonymous>", path, _number(line), f"{script}:{method}", not _JS_LIBRARY.search(path)
    )


def _only_throws(function: str) -> bool:
    may_throw = "Exception" in function or "Error" in function or "ThrowHelper" in function
    return may_throw and bool(_THROW_HELPER.search(function))


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


def _find_head(text: str, start: int, frame: _FoundFrame) -> re.Match[str] | None:
    """The exception that opens a new trace in a gap: the nearest one above the frame that is no link of a chain."""
    end = frame.start
    start = max(start, end - _LOOK_BACK_CHARS)
    for omitted in _FRAMES_OMITTED.finditer(text, start, end):
        start = omitted.end()  # a cause above this line is complete, and these frames are not its own
    if link := _LINK.search(text, start, end):
        end = link.start()
    lines = (line for line in _lines_upwards(text, start, end) if _MAY_NAME_EXCEPTION.search(text, *line))
    likely = [*_EXCEPTIONS, _PLAIN_ERROR] if frame.language == "javascript" else _EXCEPTIONS
    for patterns, some in zip((likely, [_BARE_CLASS, _PLAIN_ERROR]), tee(lines), strict=True):
        for line in some:
            for pattern in patterns:
                if head := pattern.search(text, *line):
                    return head
    return None


def _lines_upwards(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for _ in range(_LOOK_BACK_LINES):
        line_start = max(start, text.rfind("\n", start, end) + 1)
        yield line_start, min(end, line_start + _LINE_CHARS)
        if line_start == start:
            return
        end = line_start - 1


def _untyped_section(text: str, end: int) -> _Section:
    """Frames that no exception is named for, as in a thread dump, are described by the line above them."""
    above = text[max(0, end - _LINE_CHARS) : end].rpartition("\n")[0].rstrip().rpartition("\n")[2]
    return _Section(message=read_record(above).message[:MAX_MESSAGE_CHARS])


def _read_section(text: str, found: re.Match[str], group: int | str, end: int) -> _Section:
    exception, position = found[group], found.end(group)
    if remote := _REMOTE.match(text, position):
        exception, position = remote[1], remote.end()
    if below := _MESSAGE_BELOW.match(text, position, end):
        position = below.end()
    return _Section(exception, rest_of_line(text, position, end).partition(" --->")[0])
