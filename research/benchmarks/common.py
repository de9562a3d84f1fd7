"""Real tickets, a clock, and a line for each figure. Needs only the standard library."""

import gzip
import json
import random
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_MAX_TICKET_CHARS = 100_000


def records(*paths: Path) -> Iterator[dict[str, Any]]:
    """Those of gzipped JSON Lines files."""
    for path in paths:
        with gzip.open(path) as lines:
            yield from map(json.loads, lines)


def tickets(data: Path, count: int) -> list[str]:
    """Distinct Jira descriptions, as plain text. Short ones are left out, as they would flatter the rate."""
    issues = records(data / "jira-apache" / "issues.jsonl.gz", data / "jira-titanium" / "issues.jsonl.gz")
    bodies = {issue["body"] for issue in issues if 600 <= len(issue["body"]) <= _MAX_TICKET_CHARS}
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
