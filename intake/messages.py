"""One message, a Kafka record or a webhook's body, to events."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ..schemas.events import TicketEvent
from ..schemas.updates import Refusal, Skip
from .options import ReadOptions
from .characters import storable as encodable

Item = TicketEvent | Refusal | Skip


def read_message(
    value: bytes | None,
    options: ReadOptions,
    *,
    position: str,
    key: bytes | None = None,
    headers: Mapping[str, bytes] = {},
) -> list[Item]:
    """Never raises on bad input: that is a refusal."""
    if value is None:
        return [Skip(position, "a tombstone")]
    try:
        record = json.loads(value.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        return [Refusal(position, f"not valid UTF-8 at byte {error.start}")]
    except (ValueError, RecursionError) as error:
        return [Refusal(position, f"not valid JSON: {error}")]
    if not isinstance(record, dict):
        return [Refusal(position, "not a JSON object")]
    return [to_event(record, options, position)]


def to_event(record: dict[str, Any], options: ReadOptions, position: str) -> Item:
    fields = {name: encodable(value) if isinstance(value, str) else value for name, value in record.items()}
    try:
        event = TicketEvent.model_validate({**fields, "source": fields.get("source") or options.source})
    except ValidationError as error:
        return Refusal(position, "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()))
    if isinstance(event.body, str) and len(event.body) > options.max_body_chars:
        reason = f"the body is over the limit of {options.max_body_chars:,} characters"
        return Refusal(position, reason, event.source, event.ticket_id)
    return event
