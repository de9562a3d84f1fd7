"""Which delivery an event of a Kafka record or an HTTP request is."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from ...intake.changes import digest
from ...intake.helpdesks.registry import helpdesks
from ...schemas.deliveries import Delivery
from ...schemas.updates import Refusal, Skip, Update

Read = TypeVar("Read", bound=Update | Refusal | Skip)

PUBLISHED_HEADER = "ticketseg-delivery"
"""`publish` states in it which event of which files a record is."""

# Each is the same in a sender's retries, and in nothing else. Helpdesks name their own.
_ID_HEADERS = ("idempotency-key", "webhook-id", "ce_id", "ce-id")
_DELIVERY = TypeAdapter(Delivery)


def of_message(value: bytes | None, headers: Mapping[str, bytes], unnamed: Delivery) -> Delivery:
    """The delivery that the sender names, if it does."""
    named = {name.lower(): header for name, header in headers.items()}
    if published := named.get(PUBLISHED_HEADER):
        try:
            return _DELIVERY.validate_json(published)
        except ValidationError:
            return unnamed
    own_headers = sorted(filter(None, (helpdesk.delivery_header for helpdesk in helpdesks().values())))
    ids = [named[name] for name in (*_ID_HEADERS, *own_headers) if named.get(name)]
    if ids or b'"specversion"' in (value or b""):  # a structured CloudEvent has its id in its bytes
        return replace(unnamed, channel=digest(b" ".join([*ids, value or b""])), place=(0, 0))
    return unnamed


def published_header(delivery: Delivery) -> tuple[str, bytes]:
    return PUBLISHED_HEADER, _DELIVERY.dump_json(delivery, exclude_defaults=True)


def of_request(body: bytes, headers: Mapping[str, bytes], now: datetime) -> Delivery:
    return of_message(body, headers, Delivery(now.isoformat(), (0, 0), now))


def delivered(items: Iterable[Read], delivery: Delivery, first: int = 0) -> Iterator[Read]:
    """Gives the events of one record or file their places in it."""
    number = first
    for item in items:
        own = replace(delivery, place=(delivery.place[0], number)) if number else delivery
        yield replace(item, delivery=own) if isinstance(item, Update) else item
        number += (isinstance(item, Skip) and item.repeats) or 1
