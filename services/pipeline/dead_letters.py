"""Giving up on dead letters. Trying them again may need Kafka, and is in `workers.replaying`."""

from collections.abc import Sequence

from ...storage.queues import dead_letters
from ..queries.access import Access
from ..queries.operation import list_dead_letters


def drop_dead_letters(access: Access, ids: Sequence[str] | None) -> int:
    """Those with these ids, which must all exist, or all of them."""
    dropped = [letter["id"] for letter in list_dead_letters(access, ids)]
    access.database.transact(dead_letters.drop, dropped)
    return len(dropped)
