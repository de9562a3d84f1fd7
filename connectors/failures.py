"""What a destination can do wrong. Each tells the caller what to do, and none quotes its answer or a credential."""

from http import HTTPStatus

from ..schemas.errors import BadInputError, SettingError, UnavailableError

PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.LOCKED, HTTPStatus.TOO_EARLY)
"""The statuses below 500 after which the same request may yet be taken."""


class OutageError(UnavailableError):
    """It cannot be reached, or has failed: try again later."""


class BusyError(OutageError):
    """It has said how long to wait: send nothing until then."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


class UnansweredError(OutageError):
    """The request may have arrived, and may still take effect: look before sending it again."""


class OverdueError(Exception):
    """This process has stood still, and the write was not sent: another may have made it meanwhile."""


class RefusedError(BadInputError):
    """It will not take this request, however often it is sent. Others may pass."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class LoginError(SettingError):
    """No request will pass until the login, its rights or the address are put right."""
