"""The application: its routes, and the status that each kind of failure gets."""

from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from sqlalchemy import exc
from starlette.requests import ClientDisconnect

from ...schemas.errors import (
    BadInputError,
    NotAllowedError,
    NotFoundError,
    OutdatedError,
    TicketsegError,
    UnavailableError,
)
from ...services.queries.searching import NoIndexError
from ...services.serving.state import ServerState
from ...services.telemetry.log import log
from ...services.tickets.corrections import CorrectionChangedError
from . import events
from .api import corrections, errors, segments, tickets
from .guard import Guard
from .shapes import ApiModel

_STATIC = Path(__file__).with_name("static")
# The first that fits. Any other failure of ours is an outage or a wrong setting.
_STATUSES: dict[type[Exception], int] = {
    NotAllowedError: 403,
    NotFoundError: 404,
    NoIndexError: 409,
    OutdatedError: 409,
    BadInputError: 422,
    ClientDisconnect: 422,
}


class Problem(ApiModel):
    detail: str


def create_app(state: ServerState, *, webhooks_only: bool = False) -> FastAPI:
    app = FastAPI(
        title="ticketseg",
        version=version("ticketseg"),
        openapi_url=None if webhooks_only else "/openapi.json",
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        responses={status: {"model": Problem} for status in ("4XX", "5XX")},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.server = state
    app.add_middleware(Guard, settings=state.settings, has_api=not webhooks_only)
    for failure in (TicketsegError, RequestValidationError, exc.TimeoutError, ClientDisconnect):
        app.add_exception_handler(failure, _explain)
    app.add_exception_handler(CorrectionChangedError, corrections.explain_conflict)
    app.add_api_route("/healthz", health, tags=["Operation"])
    app.include_router(events.webhooks)
    if not webhooks_only:
        # The guard checks the token. This only tells clients that are generated from the description.
        api = APIRouter(prefix="/v1", dependencies=[Depends(HTTPBearer(auto_error=False))])
        for router in (segments.router, tickets.router, errors.router, corrections.router, events.events):
            api.include_router(router)
        app.include_router(api)
        app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
        app.mount("/static", StaticFiles(directory=_STATIC))
    return app


async def health() -> dict[str, str]:
    """Whether the server answers. It asks no database, as a restart would not end an outage."""
    return {"status": "ok"}


async def _explain(_request: Request, failure: Exception) -> JSONResponse:
    status = next((status for kind, status in _STATUSES.items() if isinstance(failure, kind)), 500)
    detail = str(failure)
    if isinstance(failure, RequestValidationError):  # without the input, which FastAPI would repeat
        faults = (f"{'.'.join(map(str, one['loc'][1:] or one['loc']))}: {one['msg']}" for one in failure.errors())
        status, detail = 422, "; ".join(faults).replace("Value error, ", "").encode(errors="replace").decode()
    elif isinstance(failure, UnavailableError | exc.TimeoutError):
        reason = detail if isinstance(failure, UnavailableError) else "all database connections are in use"
        log.warning("a request met an outage", reason=reason)
        detail = "a server is unavailable, or took too long: try again"
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})
    elif status == 500:
        log.error("a request met a wrong setting", reason=detail)
    return JSONResponse({"detail": detail}, status)
