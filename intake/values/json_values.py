"""Looking into JSON from outside, where any field may be missing or of another type."""

from collections.abc import Mapping
from typing import Any, cast

Record = Mapping[str, Any]


def at(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = cast("Record", value).get(key)
    return value


def text_at(value: Any, *path: str) -> str | None:
    found = at(value, *path)
    return found if isinstance(found, str) else None


def object_at(value: Any, *path: str) -> Record:
    found = at(value, *path)
    return cast("Record", found) if isinstance(found, dict) else {}


def items(value: Any) -> list[Any]:
    return cast("list[Any]", value) if isinstance(value, list) else []


def objects(value: Any) -> list[Record]:
    return [item for item in items(value) if isinstance(item, dict)]
