"""Filters on a span and its part."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import ColumnElement, Connection

from ...schemas.parameters import Flag
from ...schemas.spans import Label
from ..tickets.tables import part_spans, part_state

Confidence = Annotated[float, Field(ge=0, le=1), Flag("P")]

# The index on confidence starts with the label, so a filter on confidence names every label.


def label(_: Connection, labels: list[Label]) -> ColumnElement[bool]:
    """Only spans with this label."""
    return part_spans.c.label.in_([one.value for one in labels])


def min_confidence(tx: Connection, least: Confidence) -> ColumnElement[bool]:
    """Only spans of which the model is at least this sure, from 0 to 1."""
    return label(tx, list(Label)) & (part_spans.c.confidence >= least)


def max_confidence(tx: Connection, most: Confidence) -> ColumnElement[bool]:
    """Only spans of which the model is at most this sure, from 0 to 1."""
    return label(tx, list(Label)) & (part_spans.c.confidence <= most)


def is_log(_: Connection, wanted: Annotated[bool, Flag(name="--logs/--no-logs")]) -> ColumnElement[bool]:
    """Only spans of log lines, or only the others."""
    return part_spans.c.is_log == wanted


def internal(_: Connection, wanted: Annotated[bool, Flag(name="--internal/--public")]) -> ColumnElement[bool]:
    """Only spans in internal notes, or only those in public text."""
    return part_state.c.internal == wanted
