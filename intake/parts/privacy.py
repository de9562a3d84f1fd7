"""Whether a part is internal: `internal` where the input says so, and `presumed_internal` where it cannot say."""

from typing import Any

from ..changes import Change
from ..options import ReadOptions

_FLAGS: dict[str, bool] = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "ja"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "nein"), False),
}
_AUDIENCES: dict[str, bool] = {
    **dict.fromkeys(("internal", "private", "intern", "privat", "confidential", "restricted"), True),
    **dict.fromkeys(("internal note", "private note", "internal comment", "private comment"), True),
    **dict.fromkeys(("work note", "work notes", "whisper"), True),
    **dict.fromkeys(("public", "external", "öffentlich", "public reply", "public comment", "public note"), False),
}


def read_flag(value: Any) -> bool | None:
    """Templates and spreadsheets write a flag as text."""
    return _FLAGS.get(str(value).strip().lower()) if isinstance(value, str | int | float) else None


def names_internal(value: Any) -> bool | None:
    """For a word such as `Private` or `public`. None for any other value."""
    return _AUDIENCES.get(value.strip().lower().replace("_", " ")) if isinstance(value, str) else None


def is_internal(private: Any = None, public: Any = None) -> bool | None:
    """From a field such as `private`, or one such as `is_public`."""
    if private is None and (public is None or isinstance(public, bool)):  # the usual case, for each comment of a thread
        return None if public is None else not public
    is_public = read_flag(public)
    return strictest(
        read_flag(private), None if is_public is None else not is_public, *map(names_internal, (private, public))
    )


def strictest(*statements: bool | None) -> bool | None:
    return True if True in statements else False if False in statements else None


def presumed(options: ReadOptions) -> Change:
    return {"presumed_internal": options.unmarked_comments == "internal"}


def stated_or_presumed(internal: bool | None, options: ReadOptions) -> Change:
    return presumed(options) if internal is None else {"internal": internal}
