"""What intake refuses for its size or nesting."""

from typing import Any, cast

from ..schemas.errors import BadInputError
from .options import ReadOptions

MAX_NESTING = 100
"""Levels of JSON objects and arrays."""

MAX_FIELD_CHARS = 1_000_000
"""Of an event's tags, attributes, URL and author's role together."""

_BYTES_PER_CHARACTER = 12  # an emoji in JSON is two \uXXXX escapes
_COPIES_OF_BODY = 3  # an edit carries the new text, the old text and the ticket's description
_ENVELOPE_BYTES = 4 * 2**20


def max_message_bytes(options: ReadOptions) -> int:
    """The largest webhook, Kafka value, line or text file: room for the longest body in its widest spelling."""
    return options.max_body_chars * _BYTES_PER_CHARACTER * _COPIES_OF_BODY + _ENVELOPE_BYTES


def too_large(options: ReadOptions) -> BadInputError:
    return BadInputError(f"over the limit of {max_message_bytes(options):,} bytes, which --max-body-chars sets")


def is_too_deep(value: Any) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING + 1):
        containers = cast("list[Any]", [item for item in level if isinstance(item, dict | list)])
        if not containers:
            return False
        level = [child for item in containers for child in (item.values() if hasattr(item, "values") else item)]
    return True
