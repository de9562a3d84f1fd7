"""Typed spans of a text. Needs only the standard library, as the model imports it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

Range = tuple[int, int]
"""Start and end in Unicode code points, end excluded."""


def trimmed(text: str, start: int, end: int) -> Range:
    """Without white space at its edges. A blank range ends before it starts."""
    inner = text[start:end]
    return end - len(inner.lstrip()), start + len(inner.rstrip())


class Label(StrEnum):
    """What a span holds. Prose is what lies between spans."""

    CODE = "code"
    OUTPUT = "output"
    ERROR = "error"
    FILE_CONTENT = "file_content"
    PATH_URL = "path_url"
    SEMI_STRUCTURED = "semi_structured"


class Mark(NamedTuple):
    """A span as a person states it."""

    start: int
    end: int
    label: Label


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of text that is not prose. It neither starts nor ends with white space."""

    start: int
    end: int
    label: Label
    confidence: float
    is_log: bool
    text: str


@dataclass(frozen=True, slots=True)
class StoredSpan(Span):
    """A span with what its part says about it."""

    quoted: bool = False
    """It only repeats an earlier message."""
    corrected: bool = False
    """It is of a person's correction, not of the model."""
