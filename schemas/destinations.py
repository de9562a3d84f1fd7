"""Where results are delivered: the `[helpdesks.NAME]` and `[notify.NAME]` tables of the settings."""

from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from .alerts import AlertKind
from .events import Identifier

_TABLE = ConfigDict(
    frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
)
_FieldName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Account(BaseModel):
    """A helpdesk account. Its login is checked on connecting, as only the process that delivers need have it."""

    model_config = _TABLE

    kind: Literal["zendesk", "jira", "freshdesk", "servicenow", "zammad"]
    """The vendor."""
    url: str
    """The helpdesk's address. It must be `https`, unless it is on this machine."""
    user: str | None = None
    """The user whose `token` it is. Freshdesk and Zammad need none. Without it, the others take a bearer token."""
    token: SecretStr | None = None
    """The API token or key or, for ServiceNow, the password."""
    client_id: str | None = None
    """For Zendesk and ServiceNow: an OAuth client, in place of `user` and `token`."""
    client_secret: SecretStr | None = None
    """That client's secret."""
    write_back: bool = False
    """Nothing is written until this is true."""
    tags: bool = False
    """Tag each new ticket with its error groups."""
    resolved_notes: bool = False
    """When an error group is resolved, say so in a note on its open tickets."""
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.1
    """A further floor: a suggestion below it is only named, without its fix, and is no cause for a note."""
    role: str | None = None
    """For Jira: the project role that may see a note outside Service Management. Without it, none is written there."""
    table: _FieldName = "incident"
    """For ServiceNow: the table of the tickets."""
    tag_field: _FieldName | None = None
    """For ServiceNow: a text field of that table, which takes the tags with commas between them."""

    @field_validator("kind", mode="before")
    @classmethod
    def _has_private_notes(cls, kind: object) -> object:
        if kind == "github":
            raise ValueError("GitHub has no private comments, so no note is written there")
        return kind

    @field_validator("url")
    @classmethod
    def _safe_for_credentials(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            is_plain = parts.hostname and parts.port != 0 and "@" not in parts.netloc and not {*url} & {*"?# \t\r\n"}
        except ValueError:  # whose message would quote the address
            parts, is_plain = urlsplit(""), False
        if not is_plain or parts.scheme not in ("http", "https"):
            raise ValueError("give the helpdesk's address alone, such as https://acme.zendesk.com")
        if parts.scheme == "http" and not _is_loopback(parts.hostname or ""):
            raise ValueError("credentials are sent only over https, or to this machine")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _has_a_place_for_tags(self) -> Self:
        if self.kind == "servicenow" and self.tags and not self.tag_field:
            raise ValueError("ServiceNow's tags need a tag_field")
        if self.tag_field in ("comments", "work_notes", "description", "short_description"):
            raise ValueError("tag_field must be a field that is kept for tags")
        return self

    @property
    def is_local(self) -> bool:
        return _is_loopback(urlsplit(self.url).hostname or "")


class Channel(BaseModel):
    """A chat channel, a mailbox or a webhook."""

    model_config = _TABLE

    url: SecretStr | None = None
    """Where to send, as an Apprise URL. Only the process that delivers needs it."""
    kinds: tuple[AlertKind, ...] = ("new", "spiking", "regressed")
    """The kinds of alert to send."""
    sources: tuple[Identifier, ...] = ()
    """Only alerts from these sources, with only their counts and words. Without it, all."""
    tags: tuple[str, ...] = ()
    """Only alerts about tickets that have one of these tags. Without it, all."""
    report: str | None = None
    """When to send the error report, as a cron expression such as `0 8 * * mon`."""
    timezone: ZoneInfo = Field("UTC", validate_default=True)  # pyright: ignore[reportAssignmentType]
    """The time zone of `report`, such as `Europe/Berlin`."""

    @field_validator("report")
    @classmethod
    def _is_a_schedule(cls, schedule: str | None) -> str | None:
        from cronsim import CronSim, CronSimError

        try:
            next(CronSim(schedule or "* * * * *", datetime.now(UTC)))
        except (CronSimError, StopIteration):
            raise ValueError("give a cron expression, such as '0 8 * * mon' for Mondays at 8") from None
        return schedule


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
