"""Short keyed digests of events and texts, which mean nothing outside this installation."""

import hashlib
import string
from typing import Any

from pydantic_core import to_json

from ....schemas.updates import PartText, Update

_LAYOUT = (string.punctuation + string.whitespace).encode()
_NO_BREAK_SPACE = "\u00a0".encode()
# Stored digests must stay valid, so these count only when they are given.
_RARE_FIELDS = ("plain_body", "repeated", "alias", "presumed_internal")
_LEFT_OUT_OF_TEXT = {"block_quotes"}
_LEFT_OUT: dict[str, Any] = {
    **dict.fromkeys((*_RARE_FIELDS, "delivery", "run"), True),
    **dict.fromkeys(("subject", "body"), _LEFT_OUT_OF_TEXT),
}


class Digests:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def of_event(self, update: Update) -> int:
        rare = {name: value for name in _RARE_FIELDS if (value := getattr(update, name)) is not None}
        return self._of(to_json(update, exclude=_LEFT_OUT, fallback=dict) + (to_json(rare) if rare else b""))

    def of_run(self, digest: bytes) -> int:
        return self._of(digest)

    def of_text(self, text: PartText) -> int:
        return self._of(to_json(text, exclude=_LEFT_OUT_OF_TEXT))

    def of_wording(self, text: str) -> int:
        """The same whatever the markup and the layout."""
        return self._of(text.encode(errors="replace").replace(_NO_BREAK_SPACE, b"").translate(None, _LAYOUT))

    def _of(self, content: bytes) -> int:
        return int.from_bytes(hashlib.blake2b(content, key=self._key, digest_size=8).digest(), signed=True)
