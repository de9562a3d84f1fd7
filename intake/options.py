"""How input is read. Each field is a setting, and a flag of the commands that read files."""

from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import BaseModel, ConfigDict, PositiveInt, field_validator

from ..schemas.events import DEFAULT_SOURCE, BodyFormat, Identifier, TicketEvent
from .values.charsets import codec_name

PersonalData = Literal["email", "phone", "ip"]


class ReadOptions(BaseModel):
    """What the input does not say about itself, and what to mask in it."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    source: Identifier = DEFAULT_SOURCE
    """The helpdesk account of events that name none."""
    body_format: BodyFormat | None = None
    """The markup of bodies whose event names none. Without it: the helpdesk's own markup, or plain text."""
    max_body_chars: PositiveInt = 1_000_000
    """A longer body is refused."""
    encoding: str = "utf-8"
    """The encoding of files without a byte-order mark, such as windows-1252. Messages are always UTF-8."""
    id_column: str | None = None
    """The column of a table that holds the ticket's id."""
    subject_column: str | None = None
    """The column of a table that holds the subject."""
    body_column: str | None = None
    """The column of a table that holds the body."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a date such as 01/02/2026."""
    timezone: str = "UTC"
    """The zone of times that name none, such as Europe/Berlin. It also settles abbreviations such as IST."""
    unmarked_comments: Literal["internal", "public"] = "internal"
    """What a helpdesk's comments and custom fields are when their format cannot say: internal or public."""
    mapping: dict[str, str] = {}
    """For JSON of any other shape: a JMESPath expression for each field of the input event."""
    mask_secrets: bool = True
    """Mask tokens, passwords and private keys."""
    mask_personal: tuple[PersonalData, ...] = ()
    """Also mask these: email, phone, ip."""
    mask_allow: tuple[str, ...] = ()
    """Values that are never masked. `*` stands for any characters."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            codec_name(name)
        except LookupError:
            raise ValueError(f"{name} is not a known text encoding") from None
        return name

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name} is not a known time zone; use a name such as Europe/Berlin") from None
        return name

    @field_validator("mapping")
    @classmethod
    def _usable_mapping(cls, mapping: dict[str, str]) -> dict[str, str]:
        if mapping and "ticket_id" not in mapping:
            raise ValueError("a mapping needs an expression for ticket_id")
        for name, expression in mapping.items():
            if name not in TicketEvent.model_fields:
                raise ValueError(f"{name} is not a field of the input event: {', '.join(TicketEvent.model_fields)}")
            try:
                jmespath.compile(expression)
            except JMESPathError:
                raise ValueError(f"the expression for {name} is not valid JMESPath") from None
        return mapping
