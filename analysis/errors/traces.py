"""What the parsers of all languages make of a stack trace."""

from dataclasses import dataclass

MAX_MESSAGE_CHARS = 500


@dataclass(frozen=True, slots=True)
class Frame:
    """One call. `function` is free of the numbers and names that compilers generate."""

    function: str
    file: str = ""
    line: int | None = None
    identity: str = ""
    """What stays the same on another machine and after a rebuild."""
    in_app: bool = True
    """False for the language's runtime and for libraries, where many unrelated faults surface."""


@dataclass(frozen=True, slots=True)
class Thrown:
    """One exception of a chain, with its frames innermost first. A trace that was cut may lack any of them."""

    exception: str
    message: str
    frames: tuple[Frame, ...] = ()


@dataclass(frozen=True, slots=True)
class Trace:
    """A chain of exceptions, from the outermost to the root cause, and where in the parsed text it stands."""

    language: str
    chain: tuple[Thrown, ...]
    start: int
    end: int


def rest_of_line(text: str, start: int, end: int) -> str:
    """The message that begins at `start`."""
    return text[start : min(end, start + MAX_MESSAGE_CHARS)].partition("\n")[0].lstrip(": ").rstrip()


def file_name(path: str) -> str:
    """The last part of a Unix or Windows path."""
    return path.replace("\\", "/").rpartition("/")[2]
