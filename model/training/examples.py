"""A labelled text."""

from dataclasses import dataclass
from typing import NamedTuple

from ...schemas.spans import Label


class Labelled(NamedTuple):
    start: int
    end: int
    label: Label


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    text: str
    spans: tuple[Labelled, ...]
    """Ordered, and not overlapping."""
