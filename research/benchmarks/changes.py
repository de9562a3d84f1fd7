"""What an edit, a deletion and one more comment cost through `serve` on SQLite, beside a new ticket."""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil

from .common import records, report, tickets

Event = dict[str, Any]

_COMMAND = [sys.executable, "-m", "ticketseg.console"]
_EVENTS = 20
_RESENT_EVENTS = 5
_THREADS = {"small": 3, "long": 2000}
_START = datetime(2024, 1, 1, tzinfo=UTC)
_TOKEN = "benchmark"
_UPKEEP_SECONDS = 2.5  # so that what the server does at its next look is counted too
_PATIENCE_SECONDS = 900


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def less(self, other: "Cost") -> "Cost":
        return Cost(self.seconds - other.seconds, self.megabytes - other.megabytes)

    def beside(self, other: "Cost") -> str:
        return f"{self}: {self.seconds / other.seconds:.2f} and {self.megabytes / other.megabytes:.2f} times as much"

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s of processor, {self.megabytes:,.1f} MB written"


class Server:
    def __init__(self, process: psutil.Process, url: str, database: Path) -> None:
        self._process = process
        self._url = url
        self._database = database

    def cost(self, events: Iterable[Event]) -> Cost:
        """Each event is sent when the one before it has passed every stage, so that none shares its work."""
        before = self._spent()
        with httpx.Client(headers={"Authorization": f"Bearer {_TOKEN}"}, timeout=300, trust_env=False) as client:
            for event in events:
                client.post(f"{self._url}/v1/events", json=event).raise_for_status()
                self._settle()
        time.sleep(_UPKEEP_SECONDS)
        self._settle()
        return self._spent().less(before)

    def _settle(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        busy = "SELECT 1 FROM inbox UNION SELECT 1 FROM outbox UNION SELECT 1 FROM purges WHERE NOT followed_in_index"
        with closing(sqlite3.connect(self._database, timeout=300)) as database:
            while database.execute(busy).fetchall():
                if time.monotonic() > deadline:
                    raise TimeoutError("the server did not finish")
                time.sleep(0.05)

    def _spent(self) -> Cost:
        return _spent_by([self._process, *self._process.children(recursive=True)])


class Texts:
    """Jira descriptions: the long ones as tickets, and the short ones as comments."""

    def __init__(self, data: Path, stored: int) -> None:
        self.stored = stored
        self._bodies = tickets(data, stored + 2 * _EVENTS)
        issues = records(data / "jira-apache" / "issues.jsonl.gz")
        self._comments = list(dict.fromkeys(one["body"] for one in issues if 50 <= len(one["body"]) < 600))

    def ticket(self, number: int, ticket_id: str | None = None) -> Event:
        body = self._bodies[number]
        return {"ticket_id": ticket_id or str(number), "subject": " ".join(body.split()[:10]), "body": body}

    def edit(self, number: int) -> Event:
        return {"ticket_id": str(number), "body": f"{self._bodies[number]}\nIt also happens after a restart."}

    def comment(self, ticket_id: str, number: int) -> Event:
        """They count down to 0 in a stored thread and go on from there, so that every thread gets the same new ones."""
        fields = {"author_role": "agent" if number % 2 else "customer", "created_at": _time(number)}
        return {"ticket_id": ticket_id, "part_id": f"c{number}", "body": self._comments[number], **fields}

    def jira_webhook(self, ticket_id: str, first: int, last: int) -> Event:
        """Of the last comment. It brings the whole thread, as Jira's events about an issue do."""
        comments = [
            {"id": f"c{number}", "body": self._comments[number], "created": _time(number), "jsdPublic": True}
            for number in range(first, last + 1)
        ]
        ticket = self.ticket(0)
        fields = {"summary": ticket["subject"], "description": ticket["body"], "updated": _time(last)}
        issue = {"id": ticket_id, "fields": fields | {"comment": {"comments": comments}}}
        return {"webhookEvent": "jira:issue_updated", "issue": issue, "comment": comments[-1]}

    def history(self) -> Iterable[Event]:
        yield from (self.ticket(number) | {"created_at": _time(number)} for number in range(self.stored))
        for name, length in _THREADS.items():
            yield self.ticket(0, name)
            yield from (self.comment(name, number) for number in range(-length, 0))
            yield self.jira_webhook(f"jira-{name}", -length, -1)


def measure(server: Server, texts: Texts) -> None:
    fresh = [texts.ticket(texts.stored + number) for number in range(2 * _EVENTS)]
    warming = [texts.edit(texts.stored - 1), *(texts.comment("0", number) for number in range(_EVENTS))]
    server.cost([*fresh[:_EVENTS], *warming])
    report(f"{_EVENTS} new tickets", str(new := server.cost(fresh[_EVENTS:])))
    report(f"{_EVENTS} one-line edits", server.cost(map(texts.edit, range(1, _EVENTS + 1))).beside(new))
    deletions = ({"ticket_id": str(number), "deleted": True} for number in range(_EVENTS + 1, 2 * _EVENTS + 1))
    report(f"{_EVENTS} deletions", server.cost(deletions).beside(new))

    # Each on a small ticket of its own, or that would not stay small.
    small = server.cost(texts.comment(str(2 * _EVENTS + 1 + number), number) for number in range(_EVENTS))
    report(f"{_EVENTS} comments, each a ticket's first", str(small))
    long = server.cost(texts.comment("long", number) for number in range(_EVENTS))
    report(f"{_EVENTS} comments on a ticket of {_THREADS['long']:,}", long.beside(small))

    # A thread that came from a file is read whole once more, with its first webhook.
    for which, numbers in (
        ("The first", range(_RESENT_EVENTS)),
        ("The next", range(_RESENT_EVENTS, 2 * _RESENT_EVENTS)),
    ):
        small, long = (
            server.cost(texts.jira_webhook(f"jira-{name}", -length, number) for number in numbers)
            for name, length in _THREADS.items()
        )
        report(f"{which} {len(numbers)} comments that each come with their thread, of {_THREADS['small']}", str(small))
        report(f"The same with a thread of {_THREADS['long']:,}", long.beside(small))


def _time(number: int) -> str:
    return (_START + timedelta(minutes=number)).isoformat()


def _run(folder: Path, *arguments: str, events: Iterable[Event] = ()) -> Cost:
    lines = "".join(f"{json.dumps(event)}\n" for event in events).encode()
    before = _spent_by([psutil.Process()])  # a child counts once it has ended
    command = [*_COMMAND, *arguments]
    subprocess.run(command, input=lines, cwd=folder, env=_environment(), stdout=subprocess.DEVNULL, check=True)
    return _spent_by([psutil.Process()]).less(before)


def _spent_by(processes: Sequence[psutil.Process]) -> Cost:
    counters: list[Any] = [one.io_counters() for one in processes]  # only Linux has `write_chars`
    written = sum(one.write_chars for one in counters)
    return Cost(sum(sum(one.cpu_times()[:4]) for one in processes), written / 1e6)


def filled(folder: Path, texts: Texts) -> Path:
    store = folder / f"{texts.stored}-tickets"
    if not store.exists():
        (unfinished := store.with_suffix(".unfinished")).mkdir(parents=True, exist_ok=True)
        _run(unfinished, "run", "--history", "-", events=texts.history())
        unfinished.rename(store)
    return store


def _environment() -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.startswith("TICKETSEG_")}
    return others | {"TICKETSEG_API_TOKEN": _TOKEN}


@contextmanager
def serving(folder: Path) -> Generator[Server]:
    log = folder / "log"
    command = [*_COMMAND, "serve", "--port", "0"]
    with log.open("w") as file, psutil.Popen(command, cwd=folder, env=_environment(), stderr=file) as process:
        try:
            while not (ready := [line for line in log.read_text().splitlines() if '"serving"' in line]):
                if process.poll() is not None:
                    raise RuntimeError(f"the server did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield Server(process, json.loads(ready[0])["url"], folder / "ticketseg.db")
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m research.benchmarks.changes", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--tickets", type=int, default=20_000, help="how many are stored beforehand")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled database, for later runs to copy")
    arguments = parser.parse_args()
    texts = Texts(arguments.data, arguments.tickets)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(filled(arguments.keep or Path(scratch), texts), Path(scratch) / "copy"))
        print("| Measure | Figure |\n|---|---|")
        with serving(folder) as server:
            measure(server, texts)
        # No ticket is that old, so the command only purges what the server has gathered, and then has nothing to do.
        purging, idle = (_run(folder, "erase", "--older-than", "2000-01-01") for _ in range(2))
        report("The one purge that follows all these", str(purging.less(idle)))


if __name__ == "__main__":
    main()
