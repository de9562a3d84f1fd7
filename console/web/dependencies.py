"""What a route can ask FastAPI for: the server's state, and the installation as the request's caller may see it."""

from typing import Annotated

from fastapi import Depends, Request

from ...services.queries.access import Access, Caller
from ...services.serving.state import ServerState


async def caller_of_request() -> Caller:
    """Whoever has passed the guard. There is one token, and it allows everything."""
    return Caller("the API token", sources=None, internal=True)


async def _state(request: Request) -> ServerState:
    return request.app.state.server


State = Annotated[ServerState, Depends(_state)]
_Caller = Annotated[Caller, Depends(caller_of_request)]


async def _access(state: State, caller: _Caller) -> Access:
    return Access(state.database, state.settings, caller)


async def _export_access(state: State, caller: _Caller) -> Access:
    return Access(state.for_long_work, state.settings, caller)


CallerAccess = Annotated[Access, Depends(_access)]
ExportAccess = Annotated[Access, Depends(_export_access)]
