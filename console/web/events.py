"""Events that come over HTTP. Success is answered only after the commit."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from ...intake.helpdesks.signatures import verify
from ...schemas.events import Identifier
from ...schemas.rights import Right
from ...schemas.routed import Cause
from ...schemas.updates import Refusal, Update
from ...services.access import ingesting
from ...services.inputs import deliveries
from ...services.inputs.reading import Read
from ...services.serving.state import ServerState
from ...services.telemetry.log import log
from .dependencies import CallerAccess, State, needs
from .shapes import ApiModel

webhooks = APIRouter(tags=["Intake"])
events = APIRouter(tags=["Intake"])

_FORM_FIELD = b"payload="


class Receipt(ApiModel):
    """What became of a request's events."""

    taken: int
    ignored: int
    """Nothing new, or of a deleted ticket."""
    skipped: int
    """Understood, and with nothing for us."""
    refusals: list[Refusal]
    """These are dead letters now."""


_REFUSED: dict[int | str, Any] = {
    422: {"model": Receipt, "description": "An event was refused. The others are stored."}
}
_ANY_JSON: dict[str, Any] = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}


@webhooks.post("/webhooks/{source:path}", responses=_REFUSED, openapi_extra=_ANY_JSON)
async def receive_webhook(source: str, request: Request, response: Response, state: State) -> Receipt:
    """Takes a helpdesk's webhook, signed with the secret of this source."""
    if (webhook := state.settings.webhooks.get(source)) is None:
        raise HTTPException(404, "no webhook with a secret is configured for this source")
    body = await request.body()
    if not await run_in_threadpool(verify, webhook.kind, webhook.secret.get_secret_value(), request.headers, body):
        log.warning("a webhook failed its check", source=source, kind=webhook.kind)
        raise HTTPException(401, "the signature or token is missing or wrong")

    # No backlog turns a webhook away: some helpdesks never send one twice.
    def take() -> Receipt:
        position = _position(f"webhook {source}", body)
        items = _read(state, request, body, source, position)
        return _store(state, [_confined(item, source, position) for item in items], Cause.LIVE, response)

    return await run_in_threadpool(take)


@events.post("/events", responses=_REFUSED, openapi_extra=_ANY_JSON | needs(Right.INGEST))
async def post_events(
    request: Request,
    response: Response,
    state: State,
    access: CallerAccess,
    source: Annotated[Identifier | None, Query(description="Of the events that name none.")] = None,
    history: Annotated[bool, Query(description="These are old tickets: no suggestions, no alerts.")] = False,
) -> Receipt:
    """Takes an event, an array or an API page, in any shape that the reader knows. It always needs a token."""
    if access.caller.via == "local":  # a sender that is set up without one would fail on the day of the first token
        raise HTTPException(403, "sending events needs a token with the right to ingest")
    body = await request.body()
    cause = Cause.HISTORY if history else Cause.LIVE

    def take() -> Receipt:
        if state.ingest.full_of([cause]):
            raise HTTPException(429, "the backlog is full: send this again later", {"Retry-After": "5"})
        items = _read(state, request, body, source or ingesting.own_source(access), _position("request", body))
        ingesting.require_allowed(access, items)
        return _store(state, items, cause, response)

    return await run_in_threadpool(take)


def _position(route: str, body: bytes) -> str:
    """The same for a repeated request, so that it adds no second dead letter."""
    return f"{route} {hashlib.sha256(body).hexdigest()[:12]}"


def _read(state: ServerState, request: Request, body: bytes, source: str, position: str) -> list[Read]:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "a compressed body is not read: send it as it is")
    if body.startswith(_FORM_FIELD):  # GitHub's default content type
        body = unquote_to_bytes(body.removeprefix(_FORM_FIELD).replace(b"+", b" "))
    headers = {name.decode("latin-1"): value for name, value in request.headers.raw}
    items = state.read(body, source, position, headers)
    return list(deliveries.delivered(items, deliveries.of_request(body, headers, datetime.now(UTC))))


def _confined(item: Read, source: str, position: str) -> Read:
    """One helpdesk's secret must not change or delete another's tickets."""
    if isinstance(item, Update) and item.source != source:
        return Refusal(position, "the event names another source than its webhook's", source, item.ticket_id)
    return item


def _store(state: ServerState, items: list[Read], cause: Cause, response: Response) -> Receipt:
    stored = state.store(items, cause)
    response.status_code = 422 if stored.refusals else 200
    return Receipt.model_validate(stored)
