"""Converts a body with the writer for its markup."""

from collections.abc import Mapping
from typing import Any

from ...schemas.events import BodyFormat
from ...schemas.updates import PartText
from ..values.characters import blank_colours, drop_colours, storable
from .adf import write_adf
from .html import write_html
from .jira import write_jira
from .markdown import write_markdown
from .writer import TextWriter

_WRITE = {"html": write_html, "markdown": write_markdown, "jira": write_jira}


def to_text(body: str | Mapping[str, Any], body_format: BodyFormat) -> PartText:
    """Plain text keeps its length. Any string is valid markup; only a broken ADF document raises BadInputError."""
    writer = TextWriter()
    if body_format == "adf" or not isinstance(body, str):
        write_adf(body, writer)
    elif body_format == "text":
        return PartText(blank_colours(storable(body)))
    else:
        _WRITE[body_format](drop_colours(storable(body)).replace("\r\n", "\n").replace("\r", "\n"), writer)
    return writer.finish()
