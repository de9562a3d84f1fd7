"""A labelled text."""

from dataclasses import dataclass

from ...schemas.spans import Mark


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    text: str
    spans: tuple[Mark, ...]
    """Ordered, and not overlapping."""
