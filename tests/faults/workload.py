"""A seeded, endless stream of short events: creations, edits, comments and deletions, with duplicates and disorder."""

import heapq
import json
import random
from itertools import count
from typing import NamedTuple

from support.pipeline import at

_ERRORS = ("Unable to locate package", "Could not get lock", "Broken packages", "Failed to fetch the index")


class Event(NamedTuple):
    ticket_id: str
    value: bytes
    history: bool = False


def event(ticket_id, *, history=False, **fields):
    return Event(ticket_id, json.dumps({"ticket_id": ticket_id, **fields}).encode(), history)


def poison(kind):
    """The launcher's model `raises`, `hangs` or `kills` its process on this one."""
    return event(f"poison-{kind}", body=f"poison: {kind}")


def events(seed):
    chance = random.Random(seed)
    pending = []
    for number in count():
        due = number
        for order, one in enumerate(_life_of_a_ticket(f"t{number}", chance)):
            heapq.heappush(pending, (due, number, order, one))
            due += chance.choice((0, 1, 5, 100))  # some meet in one batch, and some find the ticket long done
        if number % 2000 == 10:
            yield event(f"poison-{number}", body="poison: raises")
            yield Event(f"unreadable-{number}", b'{"ticket_id": "cut off')
        while pending and pending[0][0] <= number:
            yield heapq.heappop(pending)[-1]


def _life_of_a_ticket(ticket_id, chance):
    def text():
        error = f"\nE: {chance.choice(_ERRORS)}" if chance.random() < 0.4 else ""
        return f"Try {chance.randrange(1000)} failed.{error}"

    later = [
        {"body": text()},
        {"body": text()},
        {"part_id": "c1", "body": text(), "internal": chance.random() < 0.3},
        {"part_id": "c1", "body": text()},
        {"part_id": "c1", "deleted": True},
        {"status": "solved"},
        {"tags": ["urgent"]},
        {"attributes": {"product": "agent"}},
        {"deleted": True} if chance.random() < 0.3 else {"url": f"https://desk.example/{ticket_id}"},
    ]
    changes = [{"subject": f"Trouble {ticket_id}", "body": text(), "status": "open", "created_at": at(0)}]
    changes += chance.sample(later, chance.randrange(len(later)))
    changes = [change | {"updated_at": at(minute)} for minute, change in enumerate(changes)]
    if chance.random() < 0.1:
        changes.append({"part_id": "timeless", "body": text()})
    if chance.random() < 0.25:
        chance.shuffle(changes)
    changes += chance.choices(changes, k=chance.choice((0, 0, 1, 2)))
    history = chance.random() < 0.8  # a live ticket costs a search for suggestions
    return [event(ticket_id, history=history, **change) for change in changes]
