"""Calls to one helpdesk's host: the login, quick retries, rate limits, and what each answer means."""

import json
import time
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from math import inf, isfinite
from typing import Any
from urllib.parse import parse_qsl

import httpx
from oauthlib.oauth2 import BackendApplicationClient, OAuth2Error
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_random_exponential

from ...schemas.destinations import Account
from ..failures import PASSING, BusyError, LoginError, OutageError, OverdueError, RefusedError, UnansweredError

TIMEOUT_SECONDS = 20.0
_USUAL_WAIT_SECONDS = 60.0
_LONGEST_WAIT_SECONDS = 86_400.0
_CALLS_OF_A_NOTE = 6
_RENEWAL_SECONDS = 60

_authorities = cache(httpx.create_ssl_context)


def _may_pass_at_once(error: BaseException) -> bool:
    return isinstance(error, OutageError) and not isinstance(error, BusyError | UnansweredError)


class Session:
    """It follows no redirect and no link in an answer, so credentials reach no other host."""

    def __init__(self, account: Account, auth: httpx.Auth) -> None:
        self._client = httpx.Client(
            base_url=account.url,
            auth=auth,
            headers={"Accept": "application/json", "User-Agent": "ticketseg"},
            timeout=TIMEOUT_SECONDS,
            trust_env=not account.is_local,  # a proxy would see what is not encrypted
            verify=_authorities(),
            event_hooks={"request": [self._refuse_if_overdue]},  # the last moment, also after a new token was fetched
        )
        self._limited_until = 0.0
        self._deadline = inf

    def close(self) -> None:
        self._client.close()

    @property
    def rest_seconds(self) -> float:
        """How long to start nothing new, as the account's rate limit is nearly used up."""
        return max(0.0, self._limited_until - time.monotonic())

    @contextmanager
    def until(self, deadline: float) -> Generator[None]:
        """In the block, no call begins after this moment of `time.monotonic`."""
        self._deadline = deadline
        try:
            yield
        finally:
            self._deadline = inf

    @retry(
        retry=retry_if_exception(_may_pass_at_once),
        stop=stop_after_attempt(3),
        wait=wait_random_exponential(0.1),
        reraise=True,
    )
    def get(self, path: str, parameters: Mapping[str, Any] | None = None) -> Any:
        return self._call("GET", path, params=parameters)

    def write(self, method: str, path: str, body: Mapping[str, Any], **parameters: Any) -> Any:
        """Only once: a write that seems to have failed may have been made."""
        return self._call(method, path, json=body, params=parameters or None)

    def _refuse_if_overdue(self, _request: httpx.Request) -> None:
        if time.monotonic() > self._deadline:
            raise OverdueError

    def _call(self, method: str, path: str, **request: Any) -> Any:
        try:
            answer = self._client.request(method, path, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            fault = "its certificate is not trusted" if "CERTIFICATE" in str(error) else type(error).__name__
            raise OutageError(f"it cannot be reached ({fault})") from None
        except httpx.RequestError as error:
            raise UnansweredError(f"it gave no answer ({type(error).__name__})") from None
        _raise_for(answer, f"{method} {path}")
        left = _limit(answer, "remaining").partition(".")[0]
        if left.isdecimal() and int(left) < _CALLS_OF_A_NOTE:
            self._limited_until = time.monotonic() + _wait_seconds(answer)
        try:
            return answer.json() if answer.content else None
        except ValueError:  # such as the page of a sign-on proxy, or of a sleeping instance
            raise OutageError(f"its answer to {method} {path} is no JSON") from None


class HeaderAuth(httpx.Auth):
    def __init__(self, authorization: str) -> None:
        self._authorization = authorization

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        request.headers["Authorization"] = self._authorization
        yield request


class ClientCredentials(httpx.Auth):
    """OAuth's grant for programs. A token is renewed before it ends, and when it is refused."""

    requires_response_body = True

    def __init__(self, account: Account, path: str, *, scope: str | None = None, as_json: bool = False) -> None:
        if not (account.client_id and account.client_secret):
            raise LoginError("it has a client_id, but no client_secret")
        self._oauth: Any = BackendApplicationClient(account.client_id)
        secret = account.client_secret.get_secret_value()
        form = dict(parse_qsl(self._oauth.prepare_request_body(scope=scope, include_client_id=True)))
        self._body: dict[str, Any] = {"json" if as_json else "data": form | {"client_secret": secret}}
        self._url = account.url + path
        self._token: Mapping[str, Any] | None = None

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        if self._token and self._token.get("expires_at", float("inf")) > time.time() + _RENEWAL_SECONDS:
            request.headers["Authorization"] = f"Bearer {self._token['access_token']}"
            if (yield request).status_code != HTTPStatus.UNAUTHORIZED:
                return
        self._token = None
        self._token = self._granted(
            (yield httpx.Request("POST", self._url, extensions=request.extensions, **self._body))
        )
        request.headers["Authorization"] = f"Bearer {self._token['access_token']}"
        yield request

    def _granted(self, answer: httpx.Response) -> Mapping[str, Any]:
        with suppress(RefusedError, OAuth2Error, ValueError, TypeError):
            _raise_for(answer, "the request for an OAuth token")
            given = {name: value for name, value in dict(answer.json()).items() if value is not None}
            return self._oauth.parse_request_body_response(json.dumps(given))
        raise LoginError(f"it gives the OAuth client no token ({answer.status_code})")


def _raise_for(answer: httpx.Response, call: str) -> None:
    status = answer.status_code
    if answer.is_success:
        return
    reason = f"it answers {status} {httpx.codes.get_reason_phrase(status)} to {call}"
    if status == HTTPStatus.TOO_MANY_REQUESTS or "retry-after" in answer.headers:
        raise BusyError(reason, _wait_seconds(answer))
    if status == HTTPStatus.UNAUTHORIZED:
        raise LoginError(f"it refuses the login ({status})")
    if status < HTTPStatus.BAD_REQUEST:
        raise LoginError(f"{reason}: no redirect is followed, so set its url to the address that it has now")
    if status in (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT) and answer.request.method != "GET":
        raise UnansweredError(reason)
    raise OutageError(reason) if answer.is_server_error or status in PASSING else RefusedError(reason, status)


def _limit(answer: httpx.Response, name: str) -> str:
    spellings = (f"ratelimit-{name}", f"x-ratelimit-{name}", f"x-rate-limit-{name}")
    return next((answer.headers[one] for one in spellings if one in answer.headers), "")


def _wait_seconds(answer: httpx.Response) -> float:
    """Vendors give seconds from now, seconds since 1970, an HTTP date or an ISO time."""
    given = answer.headers.get("retry-after") or _limit(answer, "reset")
    for read in (float, parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            value = read(given)
            seconds = value.replace(tzinfo=value.tzinfo or UTC).timestamp() if isinstance(value, datetime) else value
            if isfinite(seconds):
                return min(max(seconds - time.time() if seconds > 1e8 else seconds, 1), _LONGEST_WAIT_SECONDS)
    return _USUAL_WAIT_SECONDS
