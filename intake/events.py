"""Changes to checked events. Every way in ends here, so these are the rules for all of them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, cast, overload

from pydantic import ValidationError

from ..schemas.errors import BadInputError
from ..schemas.events import TicketEvent
from ..schemas.updates import Refusal, Skip
from .changes import UNAVAILABLE, Change, Changes, Ignored, Unreadable, UnreadableTime, only, without
from .limits import MAX_FIELD_CHARS
from .markup import to_text
from .options import ReadOptions
from .parts.privacy import read_flag
from .runs import Run
from .values.characters import storable
from .values.times import from_epoch

Item = TicketEvent | Refusal | Skip
_Unchecked = Change | Ignored | Unreadable | Run

EVENT_FIELDS = frozenset(TicketEvent.model_fields)
_TIME_FIELDS = ("created_at", "updated_at")
_NAMING_FIELDS = ("source", "ticket_id", "part_id", "updated_at")


@overload
def to_items(changes: Changes, options: ReadOptions, position: str) -> list[Item]: ...
@overload
def to_items(changes: Iterable[_Unchecked], options: ReadOptions, position: str) -> Sequence[Item | Run]: ...
def to_items(changes: Iterable[_Unchecked], options: ReadOptions, position: str) -> Sequence[Item | Run]:
    """Never raises on bad input: that is a refusal. A run stays as it is."""
    items: list[Item | Run] = []
    try:
        for change in changes:
            if isinstance(change, Run):
                items.append(change)
            elif isinstance(change, Ignored):
                items.append(Skip(position, change.reason))
            elif isinstance(change, Unreadable):
                items.append(Refusal(position, change.reason))
            elif unreadable := _unreadable_times(change):
                raise BadInputError(next(iter(unreadable.values())).reason)
            else:
                items += (_checked(step, options, position) for step in _split(change))
                if isinstance(items[-1], Refusal) and items[-1].ticket_id is None:
                    break  # the record's other parts would only repeat the reason
    except BadInputError as error:
        items.append(Refusal(position, str(error)))
    return items


def without_unreadable_times(changes: Changes) -> Changes:
    """Drops times that cannot be read, and reports that as a skip. A message cannot be read again as a file can."""
    reasons: list[str] = []
    for change in changes:
        if isinstance(change, dict) and (unreadable := _unreadable_times(change)):
            reasons += (time.reason for time in unreadable.values())
            change = without(change, *unreadable)
        yield change
    if reasons:
        yield Ignored(f"a time that is left out: {reasons[0]}")


def _unreadable_times(change: Change) -> dict[str, UnreadableTime]:
    return {name: time for name in _TIME_FIELDS if isinstance(time := change.get(name), UnreadableTime)}


def _split(change: Change) -> tuple[Change, ...]:
    """A deletion loses its text, and a restored ticket with a body becomes two changes."""
    if change.get("deleted") is True:
        return (only(change, *_NAMING_FIELDS, "deleted"),)  # without the text that helpdesks send along
    if change.get("restored") is True and "body" in change and change.get("part_id") is None:
        # As one change, it would restore the description alone.
        return only(change, *_NAMING_FIELDS, "restored"), without(change, "restored")
    return (change,)


def _checked(change: Change, options: ReadOptions, position: str) -> Item:
    fields = {name: _cleaned(value) for name, value in change.items() if name in EVENT_FIELDS and _is_available(value)}
    if fields.get("source") is None:
        fields["source"] = options.source
    if "accepted" in fields:  # a record may mean something else by it, which is no reason to refuse it
        fields["accepted"] = read_flag(fields["accepted"])
    if isinstance(fields.get("body"), dict):
        fields["body_format"] = "adf"
    elif options.body_format and "body" in fields and fields.get("body_format") is None:
        fields["body_format"] = options.body_format
    try:
        for name in _TIME_FIELDS:
            if type(fields.get(name)) in (int, float):
                fields[name] = from_epoch(fields[name])
        event = TicketEvent.model_validate(fields)
        _check_lengths(event, options.max_body_chars)
    except ValidationError as error:
        return _refusal(fields, position, _explained(error))
    except OverflowError:
        return _refusal(fields, position, "a time is out of range")
    except BadInputError as error:
        return _refusal(fields, position, str(error))
    return event


def _is_available(value: Any) -> bool:
    return value != UNAVAILABLE and value != [UNAVAILABLE]


def _cleaned(value: Any) -> Any:
    """Without what neither JSON nor PostgreSQL can hold."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable(key): _cleaned(item) for key, item in cast("Change", value).items() if _is_available(item)}
    if isinstance(value, list):
        return [_cleaned(item) for item in cast("list[Any]", value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _check_lengths(event: TicketEvent, limit: int) -> None:
    body = event.body or ""
    if event.body_format == "adf" or not isinstance(body, str):
        body = to_text(body, "adf").text
    for name, text in (("body", body), ("plain body", event.plain_body or ""), ("subject", event.subject or "")):
        if len(text) > limit:
            raise BadInputError(
                f"the {name} has {len(text):,} characters, over the limit of {limit:,} (--max-body-chars)"
            )
    others = (event.tags, event.attributes, event.url, event.author_role)
    if sum(len(str(value)) for value in others if value) > MAX_FIELD_CHARS:
        raise BadInputError(f"the tags and attributes are over the limit of {MAX_FIELD_CHARS:,} characters")


def _explained(error: ValidationError) -> str:
    """Only the first step of each location is used: later ones may be keys from the ticket."""
    reasons: dict[str, str] = {}
    for fault in error.errors(include_input=False, include_url=False):
        field = str(fault["loc"][0])
        if field == "ticket_id" and fault["type"] == "missing":
            reasons[field] = "no ticket id: the field ticket_id is missing"
        else:
            reasons.setdefault(field, f"{field}: {fault['msg'].replace('Input should', 'should')}")
    return "; ".join(reasons.values())


def _refusal(fields: Change, position: str, reason: str) -> Refusal:
    try:
        named = TicketEvent.model_validate({"source": fields["source"], "ticket_id": fields.get("ticket_id")})
    except ValidationError:
        return Refusal(position, reason)
    return Refusal(position, reason, named.source, named.ticket_id)
