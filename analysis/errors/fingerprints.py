"""The signature of an error: what its text alone says of the fault, and so the same on any worker and in any order."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from .languages.registry import parse_traces
from .messages import key_message, split_exception
from .normalise import MAX_MESSAGE_CHARS
from .pasted import as_printed
from .traces import Frame, Thrown, Trace, file_name
from .wording import titles
from .wording.terms import Wording, essence, is_banner, is_outcome, weight, wording_of
from .wording.tokeniser import tokenise
from .wording.tokens import Kind, Token

VERSION = 2
"""Part of every fingerprint. Raise it with any change that gives some text another one."""

# Whether these come with a message depends on the runtime's version.
_NULL_POINTER = re.compile(r"NullPointerException|NullReferenceException")
# Where line breaks were lost, this begins the log's next record.
_LEVEL = re.compile(r"(?: \[[\d :,.+-]{1,40}\]){0,3} ?\[(?:ERROR|WARN|INFO|DEBUG|TRACE)\]")
# A system log's header, before a record that has its own.
_OUTER_HEADER = re.compile(r"^.{0,120}\[\d+\](?: <\w+>)? ?: (?=\[ERROR\] \S)")
# They end a program after any fault, wherever they are raised.
_EXITS = ("!systemexit", "!keyboardinterrupt")
_OVERFLOWS = ("StackOverflowError", "StackOverflowException", "RecursionError", "SystemStackError")
_title = lru_cache(maxsize=4096)(titles.title)


@dataclass(frozen=True, slots=True)
class Fault:
    """What went wrong. Faults with one `fingerprint` have the same `wording` and `place`."""

    fingerprint: str
    text: str
    """The message that the wording was made from, with its values."""
    wording: Wording
    place: str = ""
    """The frames that tell where it was thrown, or empty."""
    function: str = ""
    """The last of them, for a title."""
    in_app: bool = False
    """Whether that is the application's, and not a library's."""
    exception: str = ""
    """The outermost exception, or empty. `message` and `frames` are its own, innermost frame first."""
    message: str = ""
    frames: tuple[Frame, ...] = ()
    root_cause: Thrown | None = None
    """The end of the chain of causes, which is the exception itself if it has no cause. None without a trace."""
    language: str | None = None

    @property
    def title(self) -> str:
        if Kind.LITERAL in self.wording:
            return titles.shorten(self.text, titles.TITLE_CHARS)
        return _title(self.text, self.function)

    @property
    def reason(self) -> str:
        return titles.reason(self.wording, self.place, self.root_cause.exception if self.root_cause else "")

    @property
    def generic(self) -> bool:
        """Whether it says no more than a banner such as `Internal Server Error`."""
        is_unplaced = not self.in_app or any(term in _EXITS for term in self.wording)
        return (is_unplaced and is_banner(self.wording)) or is_outcome(self.text, self.wording)


def fingerprint(text: str) -> Fault:
    """The fault of an error's text: that of its first trace, or else of its most informative lines."""
    text = as_printed(text)
    traces = parse_traces(text)
    return of_trace(traces[0]) if traces else of_message(key_message(text) or text)


def of_trace(trace: Trace) -> Fault:
    chain = [thrown for thrown in trace.chain if thrown.exception] or trace.chain
    outer, root = chain[0], chain[-1]
    frames = identifying_frames(trace)
    in_app = any(frame.in_app for frame in frames)
    name = re.split(r"[.\\]|::", root.exception)[-1]
    message = "" if in_app and _NULL_POINTER.search(name) else " ".join(root.message[:MAX_MESSAGE_CHARS].split())
    text, wording = _essence(": ".join(filter(None, [name, message])))
    named = wording_of(tokenise(name))
    if named and wording[: len(named)] == named:  # it is one term, even if it reads `heap-use-after-free`
        wording = (Kind.EXCEPTION + name.casefold(), *wording[len(named) :])
    place = ", called from ".join(frame.identity.strip(":") or frame.function for frame in frames)
    return Fault(
        fingerprint=digest(place, *wording),
        text=text,
        wording=wording,
        place=place,
        function=_short_name(frames[-1]) if frames else "",
        in_app=in_app,
        exception=outer.exception,
        message=outer.message,
        frames=outer.frames,
        root_cause=root,
        language=trace.language,
    )


def of_message(message: str) -> Fault:
    text, wording = _essence(message[:MAX_MESSAGE_CHARS])
    return of_wording(wording, text)


def of_wording(wording: Wording, text: str) -> Fault:
    exception, message = split_exception(text)
    return Fault(digest("", *wording), text, wording, exception=exception, message=message)


def of_words(text: str, kind: str) -> Fault:
    """A team's error code, or what a person marked although it says little: it is taken as it stands."""
    text = " ".join(text[:MAX_MESSAGE_CHARS].split())
    wording = (kind + "".join(text.split()).casefold(), Kind.LITERAL)
    return Fault(digest("", *wording), text, wording, message=text)


def identifying_frames(trace: Trace) -> tuple[Frame, ...]:
    """The top frame and, if that is a library's, the application's frame that led there.

    Deeper frames would split one fault by its callers and by how much of the trace was pasted.
    """
    # A cause that was cut off above its frames is placed by the exception that wraps it.
    frames = next((thrown.frames for thrown in reversed(trace.chain) if thrown.frames), ())
    if trace.chain[-1].exception.endswith(_OVERFLOWS) and (cycle := _recursive(frames)):
        return (cycle,)
    caller = next((frame for frame in frames if frame.in_app), None)
    return frames[:1] if caller is None or caller in frames[:1] else (*frames[:1], caller)


def _recursive(frames: Sequence[Frame]) -> Frame | None:
    """A stack overflows in whichever function is called next, so the fault is in those that repeat."""
    calls = Counter((frame.identity, frame.line) for frame in frames if frame.in_app)
    repeated = (frame for frame in frames if calls[frame.identity, frame.line] > 1)
    return min(repeated, key=lambda frame: frame.identity, default=None)


def digest(*parts: str, version: int = VERSION) -> str:
    return f"v{version}-{hashlib.blake2b(chr(10).join(parts).encode(errors='replace'), digest_size=10).hexdigest()}"


def _essence(message: str) -> tuple[str, Wording]:
    if "[" in message:
        pieces = _LEVEL.split(_OUTER_HEADER.sub("", message))
        message = next((piece for piece in pieces if weight(wording_of(tokenise(piece)))), message)
    tokens = essence(tokenise(message))
    return _text_of(message, tokens), wording_of(tokens)


def _text_of(message: str, tokens: Sequence[Token]) -> str:
    """With the quotes and brackets that stand directly around them."""
    if not tokens:
        return message
    start, end = len(message[: tokens[0].start].rstrip("\"'`([<{$")), tokens[-1].end
    return message[start : len(message) - len(message[end:].lstrip("\"'`)]>}("))].rstrip("(\n")


def _short_name(frame: Frame) -> str:
    if not frame.function or frame.function.startswith("<"):
        return titles.shorten(file_name(frame.file) or frame.function, 60)
    return titles.shorten(".".join(frame.function.rpartition("/")[2].split(".")[-2:]).replace("$.", "."), 60)
