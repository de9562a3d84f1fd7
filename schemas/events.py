"""The input event: what a helpdesk's message becomes, whichever shape it came in."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StrictBool

BodyFormat = Literal["text", "markdown", "html", "jira", "adf"]

DEFAULT_SOURCE = "default"
DESCRIPTION_PART = "description"
SUBJECT_PART = "subject"


def _decimal_string(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


# Three of these form a key, which must fit into a PostgreSQL index entry of 2,704 bytes.
Identifier = Annotated[
    str, Field(min_length=1, max_length=200), BeforeValidator(_decimal_string, json_schema_input_type=str | int)
]
Time = Annotated[datetime, AfterValidator(_in_utc)]


class TicketEvent(BaseModel):
    """A change to one ticket and at most one of its parts. A field that is left out stays as it was."""

    model_config = ConfigDict(frozen=True, extra="ignore", use_attribute_docstrings=True)

    source: Identifier | None = None
    """One helpdesk account. Without it: the webhook's or topic's source, `--source`, or `default`."""
    ticket_id: Identifier
    """Never changes. An integer is read as its decimal string."""
    ticket_key: Identifier | None = None
    """The name that people see."""
    part_id: Identifier | None = None
    """The part that `body` belongs to; `description` without it."""
    subject: str | None = None
    """Segmented as the part `subject`."""
    body: str | dict[str, JsonValue] | None = None
    """Null or empty clears the part. An object is an ADF document."""
    body_format: BodyFormat | None = None
    """`text` without it, which keeps its length exactly."""
    internal: StrictBool | None = None
    """The part is a note that the customer does not see."""
    author_role: str | None = None
    email_reply: StrictBool | None = None
    """The body answers an e-mail, so what it quotes is marked as a repetition."""
    created_at: Time | None = None
    """When the part was written. A time without a zone is UTC."""
    updated_at: Time | None = None
    """The later one wins. Without it, the time of arrival stands in."""
    status: str | None = None
    """Normalised to `open` or `resolved`."""
    url: str | None = None
    tags: list[str] | None = None
    attributes: dict[str, JsonValue] | None = None
    deleted: StrictBool | None = None
    """Deletes the part or, without `part_id`, the whole ticket."""
    restored: StrictBool | None = None
    """Lifts an earlier deletion of the part or, without `part_id`, of the ticket."""
