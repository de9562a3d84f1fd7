"""Judging whether a resolved error is back. The caller holds `analysed_parts.lock`.

Each sighting since the resolution gets a verdict of its own, from which `storage.errors.states` derives the state.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row

from ...analysis.regressions.posts import Post
from ...analysis.regressions.quoting import only_quotes
from ...analysis.regressions.versions import runs_older
from ...schemas.events import DESCRIPTION_PART, SUBJECT_PART
from ...storage.errors import regressions
from ...storage.tickets import parts, spans
from ..pipeline.batching import sliced

_AT_ONCE = 100
_EARLIER_PARTS = 20


def follow(tx: Connection, ticket_refs: Collection[int]) -> None:
    """For when these tickets' sightings have been written."""
    if ticket_refs and (resolved := regressions.resolved_of_tickets(tx, ticket_refs)):
        _judge(tx, resolved)


def review(tx: Connection, fingerprints: Collection[str] | None = None) -> None:
    """Judges afresh, for when these groups, or all, have been given other tickets or another resolution."""
    if resolved := regressions.resolved(tx, fingerprints):
        regressions.forget(tx, resolved)
        _judge(tx, resolved)


def _judge(tx: Connection, group_refs: Collection[int]) -> None:
    for some in sliced(regressions.unjudged(tx, group_refs), _AT_ONCE):
        found = regressions.load(tx, some)
        verdicts = {
            seen.id: _is_regression(tx, seen, post) for seen, post in zip(found, _posts(tx, found), strict=True)
        }
        regressions.store(tx, verdicts)


def _is_regression(tx: Connection, seen: Row[Any], post: Post) -> bool:
    def earlier() -> Iterator[Post]:
        yield from _posts(tx, regressions.earlier_parts(tx, seen, _EARLIER_PARTS))

    if post.part_id == SUBJECT_PART:
        post = post.followed_by(next((one for one in earlier() if one.part_id == DESCRIPTION_PART), None))
    if only_quotes(post, (seen.start_offset, seen.end_offset), is_repeat=seen.is_repeat):
        return False
    return not (seen.resolved_in and runs_older(seen.resolved_in, post, earlier(), seen.source, seen.attributes))


def _posts(tx: Connection, rows: Sequence[Row[Any]]) -> list[Post]:
    stored = spans.load(tx, {row.part_ref for row in rows})
    return [
        Post(row.part_id, parts.part_text(row.text, row.markup), stored[row.part_ref], row.author_role) for row in rows
    ]
