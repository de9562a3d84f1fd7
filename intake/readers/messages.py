"""One message, a Kafka record or a webhook's body, to events."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...schemas.errors import BadInputError
from ..changes import Changes, Ignored, as_deletion
from ..events import Item, to_items, without_unreadable_times
from ..limits import max_message_bytes, too_large
from ..options import ReadOptions
from ..runs import Run, in_runs
from ..values.json_values import at, object_at
from .json.decoding import BINARY_ADVICE, parse_json
from .json.envelopes import cloud_event, cloud_event_data
from .json.records import read_envelope, read_record

_STRUCT_KEY = re.compile(r"Struct\{\w+=([^,]*)\}")  # what Kafka Connect's StringConverter makes of a key


def read_message(
    value: bytes | None,
    options: ReadOptions,
    *,
    position: str,
    key: bytes | None = None,
    headers: Mapping[str, bytes] = {},
) -> Sequence[Item | Run]:
    """Never raises on bad input: that is a refusal. A value of None is a tombstone, and deletes the key's ticket.

    The runs of a long thread are left unread, as the caller can tell which of them have come before.
    """
    changes = without_unreadable_times(_changes(value, key, headers, options))
    return to_items(in_runs(changes, options), options, position)


def _changes(value: bytes | None, key: bytes | None, headers: Mapping[str, bytes], options: ReadOptions) -> Changes:
    if value is not None and len(value) > max_message_bytes(options):
        raise too_large(options)
    named = {name.lower(): (header or b"").decode(errors="replace") for name, header in headers.items()}
    content_type = named.get("content-type", "")
    # `ce_` on Kafka, `ce-` on HTTP
    attributes = {name[3:]: header for name, header in named.items() if name.startswith(("ce_", "ce-"))}
    if "type" in attributes and not content_type.lower().startswith("application/cloudevents"):
        if not value and key and "subject" not in attributes:
            attributes["subject"] = key.decode(errors="replace")
        data = cloud_event_data(value, content_type) if value else None
        yield from read_envelope(cloud_event({**attributes, "datacontenttype": content_type}, data), options)
    elif value is not None:
        if "__value_schema_id" in named and not value.lstrip().startswith((b"{", b"[")):
            raise BadInputError(f"Avro or Protobuf, {BINARY_ADVICE}")
        yield from read_record(parse_json(value, content_type), options)
    elif key:
        yield from as_deletion(read_record(_key_record(key, options.source), options, id_suffices=True), None)
    else:
        yield Ignored("a tombstone without a key")


def _key_record(key: bytes, source: str) -> Any:
    if not key.startswith((b"{", b'"', b"\0", b"\1")):
        try:
            text = key.decode()
        except UnicodeDecodeError:
            raise BadInputError("a tombstone's key is not UTF-8 text or JSON") from None
        struct = _STRUCT_KEY.fullmatch(text)
        return {"ticket_id": struct[1] if struct else text.removeprefix(f"{source}:")}
    try:
        parsed = parse_json(key)
    except BadInputError as error:
        raise BadInputError(f"a tombstone's key: {error}") from None
    if at(parsed, "payload") is not None:
        parsed = parsed["payload"]
    return object_at(parsed) or {"ticket_id": parsed}
