"""Names the frames of compiled code, and tells the program's own from those of the system."""

import re
from collections.abc import Sequence

from ...traces import Frame, file_name

SIGNAL_HANDLER = "_sigtramp"
"""The function of the frame that separates a signal's handler from the code that the signal interrupted."""

_MAX_TEMPLATE_DEPTH = 8

_METHOD = re.compile(r"(?:__\d{1,3})?([-+]\[\w{1,120})(?:\(\w{0,80}\))?\s([\w:.]{1,300}\])")
_TEMPLATE = re.compile(r"<[^<>]*+>")
_DECORATION = re.compile(r"\(anonymous namespace\)::|\[abi:\w+\]|\[inlined\] |(?<=\boperator) |\(extension in \w+\):")
_NAME_END = re.compile(r"[()]| ?\+ ?\d| (?:at|from|in conformance) | \S*(?:/|\.\w{1,5}:\d)| \[| <|$")
_MANGLED = re.compile(r"_?_Z(N?)[KL]?(St)?(?=\d)")
_LENGTH = re.compile(r"\d{1,3}")
# What compilers add to a name, and the variants that a C library has for each processor.
_VARIANT = re.compile(
    r"\.(?:isra|part|cold|constprop|llvm|lto_priv)\b.*|@.*|::h[0-9a-f]{16}$|_block_invoke.*|(?<=std::)__\w{1,5}::"
    r"|^_*(?:GI_+|interceptor_|asan_(?=mem)|platform_|libc_(?=free|[mc]alloc|realloc))+"
)
_STRING_FUNCTION = re.compile(r"^__((?:str|mem|wcs)[a-z]+)_(?:sse|ssse|avx|evex|a64|aarch|neon|generic).*")

# Code that only reports a failure or ends the program. It differs between systems and their versions.
_REPORTER = re.compile(
    r"_*(?:g?raise|gsignal|abort(?:_message|_with_\w+)?|t?g?kill|pthread_kill\w*|assert_(?:fail\w*|rtn)|assert2?"
    r"|libc_(?:message\w*|fatal)|malloc_(?:printerr|v?report|zone_error)|int_(?:free|malloc)\w*|fortify_fail|\w*chk_fail"
    r"|cxa_(?:re)?throw|(?:std|_cxxabiv1|gnu_cxx)::\w*terminate\w*|std::[\w:]*__throw_\w+|\w*terminate_handler|objc_terminate"
    r"|exceptionPreprocess|objc_exception_\w*throw|(?:CF_)?forwarding_\w*|CFThrowFormattedException"
    r"|assertionFailure|fatalErrorMessage|swift_(?:unexpectedError|runtime_failure)|objc_fatalv?|V8_Fatal|dvmAbort"
    r"|(?:asan|tsan|msan|ubsan|sanitizer)(?:::|_)[\w:]+|[\w:]+::(?:~?LogMessage\w*|[aA]bort|JniAbort\w*)"
    r"|[-+]\[(?:NSException raise|NSAssertionHandler |\w+ doesNotRecognizeSelector).*)"
)
_NEAR_FRAMES = 3
_WAITING = re.compile(r"(?i)wait|poll|select|sleep|futex|read\b|recv|accept|mach_msg|kevent|park|lock|syscall")
_HANDLER_MARKS = (
    SIGNAL_HANDLER,
    "__restore_rt",
    "__kernel_rt_sigreturn",
    "JVM_handle_linux_signal",
    "JVM_handle_bsd_signal",
)
_ENTRY = re.compile(r"(?:UI|NS)ApplicationMain|_*libc_start_\w+")
_SYSTEM_MODULE = re.compile(
    r"lib(?:c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+\w*|[atm]san|ubsan|clang_rt|jvm|art|dvm|objc|dispatch|dyld|xpc"
    r"|[sS]ystem\w*|swift\w+|glib|gobject|gtk|Qt\w+|python\d)(?:[.-].*)?|ld-.*|linux-vdso.*|dyld(?:_sim)?|com\.apple\..*"
    r"|(?i:ntdll|kernel32|kernelbase|ucrtbase|msvc\w+|vcruntime\w+|jvm)\.(?i:dll)"
    r"|(?:UI|App|Web|Map|Store|Cloud|Text)Kit\w*|(?:UI|AV)?Foundation|(?:Quartz|Web|JavaScript|AVF)Core|SwiftUI\w*"
    r"|Core(?:Foundation|Data|Graphics|Text|Image|Media|Audio|Location|Video|Services|AutoLayout|Bluetooth)"
    r"|(?:Graphics|FrontBoard|Base)(?:Services|Board)|CFNetwork|HIToolbox|ImageIO|Metal|Combine|AttributeGraph|Security"
    r"|(?:Contacts|Photos|Message|AddressBook)(?:UI)?|(?:AV|IO|Event|Scene|Sprite|PDF|Pass)Kit|QuickLook|SafariServices"
    r"|MediaPlayer|AudioToolbox|UserNotifications|libsqlite3\.dylib|lib(?:backtrace|unwind)\w*.*"
)
_SYSTEM_PATH = re.compile(
    r"^/(?:system|apex|vendor|System)/|/usr/include/|sysdeps/|nptl/|glibc|libsanitizer|compiler-rt|libstdc\+\+"
    r"|(?:^|/)(?:malloc|abort|assert)\.c$"
)
_SYSTEM_FUNCTION = re.compile(
    r"std::|__gnu_cxx::|_*(?:objc|swift|dispatch|pthread)_|[-+]\[_*(?:NS|UI)[A-Z]|(?:java|javax|jdk|sun)\."
    r"|_JNIEnv::|.{0,80}(?:[tT]hrow\w*(?:Exception|Error)|ExceptionThrow)"
    r"|(?:str(?:n?len|n?cmp|n?cpy|n?cat|dup|r?chr)|mem(?:cpy|move|set|cmp)|c?free|[mc]alloc|realloc|operator(?:new|delete))$"
)


def function_name(symbol: str) -> str:
    """The function that the text begins with, less its types, arguments and offset. Empty if it names none."""
    symbol = " ".join(symbol.split())
    if method := _METHOD.match(symbol):
        return f"{method[1]} {method[2]}"
    if symbol.startswith("Swift runtime failure"):
        return "swift_runtime_failure"
    symbol = _demangled(symbol) or _DECORATION.sub("", symbol)
    for _ in range(_MAX_TEMPLATE_DEPTH if "<" in symbol else 0):
        symbol = _TEMPLATE.sub("", symbol)
    # The name follows its return type, or Swift's words such as `closure #1 in`.
    name = _NAME_END.split(symbol, maxsplit=1)[0].rstrip().rpartition(" ")[2].lstrip("*&")
    name = _STRING_FUNCTION.sub(r"\1", _VARIANT.sub("", name))
    return name if re.match(r"[A-Za-z_$]", name) and not name.startswith(("_mh_execute", "___lldb_unnamed")) else ""


def frame_of(function: str, module: str = "", offset: str = "", file: str = "", line: int | None = None) -> Frame:
    """Without a function, only the offset tells two places of a module apart, though it holds for just one build."""
    name = file_name(module).rpartition("!")[2]
    is_system = (
        _SYSTEM_MODULE.fullmatch(name)
        or _SYSTEM_PATH.search(module)
        or _SYSTEM_PATH.search(file)
        or _SYSTEM_FUNCTION.match(function)
        or _REPORTER.fullmatch(function)
    )
    identity = function or (f"{name}+{offset}" if name not in ("", "???", "<unknown>") and offset else "")
    return Frame(function, file or module, line, identity, in_app=not is_system)


def reports_crash(frames: list[Frame]) -> bool:
    """Whether this is a thread that ended the program."""
    return any(frame.function in _HANDLER_MARKS or _REPORTER.fullmatch(frame.function) for frame in frames)


def is_running(frames: Sequence[Frame]) -> bool:
    """Whether a thread is in the application's code or just below it, and not waiting as those of a dump are."""
    own = next((at for at, frame in enumerate(frames[:_NEAR_FRAMES]) if frame.in_app and frame.function), None)
    return own is not None and not any(_WAITING.search(frame.function) for frame in frames[: own + 1])


def failing_frames(frames: list[Frame]) -> tuple[Frame, ...]:
    """The frames from the one that failed, less those that differ between machines with the same program."""
    start = max((index + 1 for index, frame in enumerate(frames) if frame.function in _HANDLER_MARKS), default=0)
    end = next((index for index, frame in enumerate(frames) if _ENTRY.fullmatch(frame.function)), len(frames))
    for index, frame in enumerate(frames[start:end], start):
        if _REPORTER.fullmatch(frame.function):
            start = index + 1
        elif frame.in_app and frame.function:
            break
    known = [frame for frame in frames[start:end] if frame.identity]
    return tuple([frame for frame in known if frame.function or frame.in_app] or known)


def _demangled(symbol: str) -> str:
    """The qualified name of a mangled C++ symbol, in which each part follows its length."""
    if not (mangled := _MANGLED.match(symbol)):
        return ""
    parts, position = ["std"] if mangled[2] else [], mangled.end()
    while (length := _LENGTH.match(symbol, position)) and (mangled[1] or position == mangled.end()):
        position = length.end() + int(length[0])
        parts.append(symbol[length.end() : position])
    return "::".join(parts)
