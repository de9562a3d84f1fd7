"""Real tickets, a clock, and a line for each figure. Needs only the standard library."""

import gzip
import json
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

_MAX_TICKET_CHARS = 100_000


def tickets(data: Path, count: int) -> list[str]:
    """Distinct Jira descriptions, as plain text. Short ones are left out, as they would flatter the rate."""
    bodies: set[str] = set()
    for corpus in ("jira-apache", "jira-titanium"):
        with gzip.open(data / corpus / "issues.jsonl.gz") as lines:
            bodies |= {body for line in lines if 600 <= len(body := json.loads(line)["body"]) <= _MAX_TICKET_CHARS}
    return random.Random(0).sample(sorted(bodies), count)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""

    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(repeats))


def report(measure: str, figure: str) -> None:
    print(f"| {measure} | {figure} |", flush=True)
