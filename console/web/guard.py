"""What every request passes first: who may ask, how much they may send, and the headers of every answer."""

import asyncio
import hashlib
import hmac
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...intake.limits import max_message_bytes, too_large
from ...services.settings import Settings

_SILENCE_SECONDS = 30
_ANSWER_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cache-Control": "no-store",  # erased text must not live on in a browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Webhooks prove themselves in their route. The page's own files hold no data, so they need no token."""

    def __init__(self, app: ASGIApp, settings: Settings, *, has_api: bool) -> None:
        self._app = app
        self._has_api = has_api
        self._token = _digest(settings.api_token.get_secret_value().strip().encode()) if settings.api_token else None
        self._max_bytes = max_message_bytes(settings.read)
        self._too_large = f"the request is {too_large(settings.read)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ANSWER_HEADERS)
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(scope):
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send_with_headers)
        else:
            await self._app(scope, self._bounded(receive), send_with_headers)

    def _refusal(self, scope: Scope) -> HTTPException | None:
        headers, path = Headers(scope=scope), scope["path"]
        if self._has_api and path.startswith("/v1/"):
            if self._token is None and not _is_from_this_machine(headers):
                return HTTPException(403, "without TICKETSEG_API_TOKEN, only this machine's own requests are answered")
            if self._token and not hmac.compare_digest(self._token, _digest(_bearer(headers))):
                return HTTPException(401, "send the API token as a bearer token", {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > self._max_bytes:
            return HTTPException(413, self._too_large)
        if "\0" in path or b"%00" in scope["query_string"]:  # which PostgreSQL cannot even compare
            return HTTPException(400, "the URL holds a NUL character")
        return None

    def _bounded(self, receive: Receive) -> Receive:
        """A chunked body does not say its length beforehand."""
        received, complete = 0, False

        async def receive_bounded() -> Message:
            nonlocal received, complete
            try:
                async with asyncio.timeout(None if complete else _SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"the body stopped coming for {_SILENCE_SECONDS} seconds") from None
            received += len(message.get("body", b""))
            complete = not message.get("more_body")
            if received > self._max_bytes:
                raise HTTPException(413, self._too_large)
            return message

        return receive_bounded


def _is_from_this_machine(headers: Headers) -> bool:
    """Not from another site's page, be it by a form, a script or a name that resolves to us; nor through a proxy."""
    host = headers.get("host", "")
    name, _, port = host.rpartition(":")
    return (
        is_loopback(name if port.isdecimal() else host)
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and headers.get("sec-fetch-site", "none") in {"none", "same-origin"}
        and not any(header in headers for header in ("forwarded", "x-forwarded-for", "x-real-ip"))
    )


def _bearer(headers: Headers) -> bytes:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _digest(token: bytes) -> bytes:
    """Digests are compared, so that the time does not tell the token's length."""
    return hashlib.sha256(token).digest()
