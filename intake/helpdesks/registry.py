"""The list of helpdesks, and what each one's module provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from ..changes import Changes
from ..options import ReadOptions
from ..values.json_values import Record

HELPDESKS = ("zendesk", "jira", "github", "zammad", "freshdesk", "servicenow")
"""Modules of this package, each with a `HELPDESK`. The first that recognises a record reads it."""

SignatureCheck = Callable[[bytes, Mapping[str, bytes], bytes], bool]
"""Takes the secret, the request's headers by their lower-case names, and its body."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Helpdesk:
    """Its records are read alike from a webhook, from Kafka and from a JSON file."""

    recognises: Callable[[Record], bool]
    read: Callable[[Record, ReadOptions], Changes]
    check_signature: SignatureCheck | None = None
    """Without it, the helpdesk signs nothing and sends the secret itself."""
    delivery_header: str | None = None
    """In lower case. Its value is the same in the helpdesk's retries, and in no other request."""
    export_signs: Sequence[set[str]] = ()
    """Sets of columns, any of which shows a table to be its export. Comments there count as possibly private."""
    export_columns: Mapping[str, str] = field(default_factory=dict[str, str])
    """For columns that only its exports have, the usual names. All names are lower-case letters and digits alone."""


@cache
def helpdesks() -> dict[str, Helpdesk]:
    """By name. They are imported on first use, since some read tables and the table reader asks for all of them."""
    return {name: import_module(f".{name}", __package__).HELPDESK for name in HELPDESKS}
