"""Ticket text that is safe to show on a terminal."""

import re

# Escapes could take over a terminal, and the direction marks could make it show something else than is there.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text at the same length, safe to show on a terminal."""
    return _CONTROL.sub(lambda found: " " if found[0] == "\r" else "\ufffd", text)
