"""The `at ...` frames of Java, .NET and JavaScript."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..traces import Frame, file_name

_SCRIPT = r"[^\s()](?:[^()\n]|\(\w{1,20}\)|\n(?=\S)){0,300}?"
_FRAME = re.compile(
    rf"""(?<![\w.-])(?:
      at\s{{1,12}}+(?:[\w.@-]{{0,80}}+/){{0,2}}(?P<java>[\w$]{{1,99}}+\.[\w$.<>/-]{{1,300}}+)\s?
        \((?P<java_file>[\w$-]{{1,99}}\.(?:java|kt|scala|groovy|clj|gradle)|Native\s+Method|Unknown\s+Source
            |SourceFile|<generated>|(?=:\d))(?::\s?(?P<java_line>-?\d{{1,9}}))?\)
    | at\s{{1,12}}+(?:(?:async|new)\s)?(?P<js>[^\s()]{{1,200}}+(?:\ \[as\ [^\]\n]{{1,80}}\]|\ function\))?)
        \s{{1,12}}+\((?:(?P<js_file>{_SCRIPT}):(?P<js_line>\d{{1,9}})(?::\d+)?|<anonymous>|native)\)
    | (?:at|bei|à|en|em|в|在|場所)\s{{1,12}}+(?P<dotnet>[A-Za-z_][\w`]{{0,99}}+\.[\w.`<>|+$,\[\]]{{1,300}}+)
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
_SCRIPT_FILE = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|html|bundle|coffee)\b|://|^node:|<anonymous>")

_JAVA_GENERATED = re.compile(r"\$\$.*(?=\.)|(?<=\$)\d+|(?<=\$Proxy)\d+|(?<=Accessor)\d+")
_JAVA_LIBRARY = re.compile(
    r"(?:java|javax|jakarta|jdk|sun|com\.sun|kotlinx?|scala|groovy|android|androidx|dalvik|libcore|com\.android"
    r"|junit|org\.junit|org\.springframework|org\.hibernate|com\.google\.common|org\.apache\.commons"
    r"|org\.postgresql|com\.mysql|oracle\.jdbc|com\.microsoft\.sqlserver|com\.zaxxer|com\.fasterxml|io\.netty"
    r"|okhttp3|okio|org\.apache\.(?:http|hc|catalina|tomcat)|org\.eclipse\.jetty)\."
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


@dataclass(frozen=True, slots=True)
class FoundFrame:
    """A frame and its place in the text."""

    language: str
    frame: Frame
    start: int
    end: int


def find_frames(text: str) -> Iterator[FoundFrame]:
    """The frames in order, less Java's reflection, which changes with the JDK and the number of calls so far."""
    for found in _FRAME.finditer(text):
        if found["java"]:
            if not _JAVA_REFLECTION.match(found["java"]):
                yield FoundFrame("java", _java_frame(found), *found.span())
        elif found["dotnet"]:
            yield FoundFrame("dotnet", _dotnet_frame(found), *found.span())
        elif not found["bare_file"] or _SCRIPT_FILE.search(found["bare_file"]):
            yield FoundFrame("javascript", _javascript_frame(found), *found.span())


def _java_frame(found: re.Match[str]) -> Frame:
    function = _JAVA_GENERATED.sub("", found["java"])
    # A forum takes `<init>` for a tag and drops it.
    function += "<init>" if function.endswith(".") else ""
    in_app = not (_JAVA_LIBRARY.match(function) or _THROW_HELPER.search(function))
    return Frame(function, found["java_file"], _number(found["java_line"]), function, in_app)


def _dotnet_frame(found: re.Match[str]) -> Frame:
    function = _DOTNET_GENERICS.sub("", _DOTNET_STATE_MACHINE.sub(r"\1", found["dotnet"])).replace("+", ".")
    in_app = not (
        function.startswith(("System.", "Microsoft.", "Newtonsoft.", "Npgsql.")) or _THROW_HELPER.search(function)
    )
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


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None
