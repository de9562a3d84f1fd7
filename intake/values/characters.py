"""Characters that cannot be stored, or that only a terminal understands."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_COLOUR_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[@-~]|\(B)")


def storable(text: str) -> str:
    """Replaces NUL and lone surrogates, which PostgreSQL and UTF-8 refuse, with one character each."""
    if not text.isascii():
        try:
            text.encode()  # far quicker than searching
        except UnicodeEncodeError:
            text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd")


def drop_colours(text: str) -> str:
    return _COLOUR_ESCAPE.sub("", text) if "\x1b" in text else text


def blank_colours(text: str) -> str:
    """Keeps the length."""
    return _COLOUR_ESCAPE.sub(lambda escape: " " * len(escape[0]), text) if "\x1b" in text else text
