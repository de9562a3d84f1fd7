"""How much is unfinished, and how fast it goes."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from ..db import dialects
from . import purges, troubles
from .purges import Due
from .tables import dead_letters, finished_leases, inbox, outbox
from .troubles import Trouble

_RATE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Backlog:
    parts: dict[str, int]
    """By cause, waiting or in work."""
    oldest_seconds: dict[str, float]
    """By cause."""
    outbox: dict[str, int]
    """By stream."""
    dead_letters: int
    parts_per_second: float
    """Segmented in the last minute."""
    purges: Due
    troubles: list[Trouble]


def measure(tx: Connection) -> Backlog:
    by_cause = tx.execute(
        select(inbox.c.cause, func.count(), func.min(inbox.c.queued_at)).group_by(inbox.c.cause)
    ).all()
    recent = finished_leases.c.finished_at > dialects.clock(tx) - _RATE_SECONDS
    finished = tx.scalar(select(func.sum(finished_leases.c.parts)).where(recent)) or 0
    now = datetime.now(UTC)
    return Backlog(
        parts={cause: count for cause, count, _ in by_cause},
        oldest_seconds={cause: round(max(0, (now - oldest).total_seconds()), 1) for cause, _, oldest in by_cause},
        outbox=dict(tx.execute(select(outbox.c.stream, func.count()).group_by(outbox.c.stream)).all()),
        dead_letters=tx.execute(select(func.count()).select_from(dead_letters)).scalar_one(),
        parts_per_second=round(finished / _RATE_SECONDS, 2),
        purges=purges.measure(tx),
        troubles=troubles.present(tx),
    )


def note_finished(tx: Connection, parts: int) -> None:
    """A row for each commit, as workers would queue for a shared counter."""
    tx.execute(finished_leases.insert().values(id=secrets.randbits(53), finished_at=dialects.clock(tx), parts=parts))


def prune_finished(tx: Connection) -> None:
    old = select(finished_leases.c.id).where(finished_leases.c.finished_at < dialects.clock(tx) - _RATE_SECONDS)
    tx.execute(finished_leases.delete().where(finished_leases.c.id.in_(old.with_for_update(skip_locked=True))))
