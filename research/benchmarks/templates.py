"""Grouping accuracy and speed of the template miner on Loghub's raw lines.

python -m research.benchmarks.templates LINES.jsonl.gz    # JSON Lines with system, raw, content and event_id
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from ticketseg.analysis.templates.drain import mine
from ticketseg.intake.logs.headers import read_record

from .common import records


def grouping_accuracy(found: Sequence[str], truth: Sequence[str]) -> float:
    """The share of lines whose group holds exactly the lines of their true event."""
    found_sizes, true_sizes = Counter(found), Counter(truth)
    pairs = Counter(zip(found, truth, strict=True))
    exact = (size for (ours, theirs), size in pairs.items() if size == found_sizes[ours] == true_sizes[theirs])
    return sum(exact) / len(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=Path)
    systems: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in records(parser.parse_args().lines):
        systems[row["system"]].append(row)

    print("| System | Grouping accuracy | Templates | True events | Headers exact | Lines per CPU second |")
    print("|---|---|---|---|---|---|")
    accuracies: list[float] = []
    for system, rows in systems.items():
        started = time.process_time()
        found = [template.template_id for template in mine(row["raw"] for row in rows)]
        speed = len(rows) / (time.process_time() - started)
        truth = [row["event_id"] for row in rows]
        accuracies.append(grouping_accuracy(found, truth))
        headers = mean(read_record(row["raw"]).message == row["content"].strip() for row in rows)
        counts = f"{len(set(found))} | {len(set(truth))}"
        print(f"| {system} | {accuracies[-1]:.3f} | {counts} | {headers:.3f} | {speed:,.0f} |")
    print(f"| Mean | {mean(accuracies):.3f} | | | | |")


if __name__ == "__main__":
    main()
