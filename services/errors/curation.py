"""What analysts decide about error groups, each decision in one transaction, and only about groups that they see.

Each returns the groups that it leaves changed, with their `fingerprint`, `title`, `ticket_count` and `muted`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from ...storage.errors import choices
from ..queries.access import Access

Changed = Sequence[Mapping[Any, Any]]


def change(
    access: Access, fingerprints: Sequence[str], *, name: str | None = None, muted: bool | None = None
) -> Changed:
    """None leaves the name or the muting as it is."""

    def set_both(tx: Connection) -> list[str]:
        renamed = [choices.rename(tx, one, name) for one in fingerprints] if name is not None else []
        return [choices.mute(tx, one, muted) for one in fingerprints] if muted is not None else renamed

    return _decide(access, fingerprints, set_both)


def merge(access: Access, fingerprints: Sequence[str], into: str) -> Changed:
    return _decide(access, [into, *fingerprints], lambda tx: [choices.merge(tx, fingerprints, into)])


def unmerge(access: Access, fingerprint: str) -> Changed:
    return _decide(access, [fingerprint], lambda tx: choices.unmerge(tx, fingerprint))


def _decide(access: Access, named: Sequence[str], write: Callable[[Connection], Sequence[str]]) -> Changed:
    with access.read() as tx:
        for fingerprint in named:
            choices.group_ref(tx, fingerprint)
    with access.database.write() as tx:
        changed = write(tx)
    with access.read() as tx:
        return choices.states(tx, changed)
