"""`ticketseg segments`: stored spans."""

import sys
from contextlib import closing
from typing import Annotated, Literal

import typer

from ....schemas.errors import SettingError
from ....services.exports.formats import segments_file
from ....services.queries.tickets import SpanSelection, stream_spans
from ..database import opened
from ..display import show_span
from ..options import FORMAT, DatabaseFlag, with_filter_flags
from ..output import complain, for_people, write_bytes


@with_filter_flags
def segments(
    wanted: SpanSelection,
    limit: Annotated[int | None, typer.Option(min=1, max=2**62, metavar="N", help="List at most N spans.")] = None,
    db: DatabaseFlag = None,
    output: Annotated[Literal["text", "jsonl", "csv", "parquet"] | None, FORMAT] = None,
) -> None:
    """List or export the stored spans, in the order in which they were stored.

    A span has to meet every filter, and one of the values of a repeated filter. Its time is when its part was written.
    """
    if output == "parquet" and sys.stdout.isatty():
        raise SettingError("Parquet is not for a terminal: add `> FILE.parquet`")
    with opened(db) as access, closing(stream_spans(access, wanted, limit)) as spans:
        if output != "text" and not for_people(output):
            write_bytes(segments_file(output or "jsonl", spans))
        elif not sum(1 for _ in map(show_span, spans)):
            complain(f"no stored span matches{'; *WORD also looks inside words' if wanted.search else ''}")
