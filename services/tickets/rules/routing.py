"""Which routed events state a part, and what they hold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection, func, select

from ....schemas.routed import MAX_SUBJECT_CHARS, SCHEMA_VERSION, Cause, Stream, event_id, span_json, ticket_name
from ....schemas.spans import Label, Span
from ....storage.db import bulk
from ....storage.queues import outbox
from ....storage.tickets.tables import part_spans, part_state, ticket_state

SpanJson = Mapping[str, Any]

TICKET_COLUMNS = (
    *ticket_state.c["source", "ticket_id", "ticket_key", "status"],
    func.substr(ticket_state.c.subject, 1, MAX_SUBJECT_CHARS).label("subject"),
)
PART_COLUMNS = (
    *part_state.c["id", "ticket_ref", "part_id", "revision", "created_at", "updated_at"],
    *part_state.c["internal", "author_role", "model_version", "sent_to_logs"],
)
_FIELDS = (
    *("source", "ticket_id", "part_id", "revision", "created_at", "updated_at", "ticket_key", "subject"),
    *("status", "internal", "author_role", "model_version"),
)
_PARTS_AT_ONCE = 200


def concerns_logs(span: SpanJson) -> bool:
    return span["is_log"] or span["label"] == "error"


def messages(
    state: Mapping[Any, Any], text: str | None, spans: Sequence[SpanJson], cause: Cause
) -> Iterator[outbox.Message]:
    """The events for a part whose `state` has `TICKET_COLUMNS` and `PART_COLUMNS`. Without text it is deleted."""
    event = {name: state[name] for name in _FIELDS}
    event |= {"schema_version": SCHEMA_VERSION, "cause": cause.value, "deleted": text is None, "truncated": False}
    contents: dict[Stream, dict[str, Any]] = {Stream.RETRIEVAL: {"text": text, "spans": spans}}
    if state["sent_to_logs"]:
        contents[Stream.LOGS] = {"spans": [span for span in spans if concerns_logs(span)]}
    key = ticket_name(state["source"], state["ticket_id"])
    for stream, content in contents.items():
        identity = event_id(stream.value, state["source"], state["ticket_id"], state["part_id"], state["revision"])
        payload = to_json({"event_id": identity, **event, **content})
        yield outbox.Message(stream, key, payload, state["ticket_ref"], state["id"])


def route_stored(tx: Connection, part_refs: Sequence[int], cause: Cause) -> None:
    """Routes parts as they are stored, without the model. The caller holds their tickets' locks."""
    query = select(*TICKET_COLUMNS, *PART_COLUMNS, part_state.c.text).join_from(
        part_state, ticket_state, ticket_state.c.id == part_state.c.ticket_ref
    )
    for first in range(0, len(part_refs), _PARTS_AT_ONCE):  # a few small events can touch a lot of text
        some = part_refs[first : first + _PARTS_AT_ONCE]
        spans = stored_spans(tx, some)
        states = tx.execute(query.where(bulk.among(tx, part_state.c.id, some)).order_by(part_state.c.id)).mappings()
        outbox.add(tx, [sent for state in states for sent in messages(state, state["text"], spans[state["id"]], cause)])


def stored_spans(tx: Connection, part_refs: Sequence[int]) -> Mapping[int, list[SpanJson]]:
    """The spans of each part, in order."""
    spans: dict[int, list[SpanJson]] = defaultdict(list)
    query = select(part_spans).where(bulk.among(tx, part_spans.c.part_ref, part_refs))
    for row in tx.execute(query.order_by(part_spans.c.part_ref, part_spans.c.start_offset)):
        span = Span(row.start_offset, row.end_offset, Label(row.label), row.confidence, row.is_log, row.text)
        spans[row.part_ref].append(span_json(span, ((span.start, span.end),) if row.quoted else ()))
    return spans
