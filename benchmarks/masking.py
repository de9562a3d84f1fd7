"""How often masking fires on the public corpora, and what reading a ticket costs.

    python benchmarks/masking.py DATA [--sample 100]

The sample goes to the terminal unmasked, so that each finding can be judged.
"""

import argparse
import json
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ticketseg.intake.files import read_paths
from ticketseg.intake.masking import find
from ticketseg.intake.messages import read_message
from ticketseg.intake.options import ReadOptions
from ticketseg.intake.prepare import prepare
from ticketseg.schemas.events import TicketEvent
from ticketseg.schemas.updates import Refusal

CORPORA = (
    "jira-apache/issues",
    "jira-titanium/issues",
    "github-issues/issues",
    "stackoverflow/threads",
    "redash-forum/threads",
    "askubuntu-posts/posts",
)
TYPICAL_CHARS = 2000
TIMED_EVENTS_PER_CORPUS = 500
MASKED, UNMASKED = ReadOptions(), ReadOptions(mask_secrets=False)


@dataclass
class Survey:
    kinds: Counter[str] = field(default_factory=Counter[str])
    findings: list[str] = field(default_factory=list[str])
    """The first of each ticket's findings of a kind, in its context: one log may repeat a token many times."""
    typical_texts: list[str] = field(default_factory=list[str])


def survey_corpus(path: Path, survey: Survey) -> None:
    tickets: set[str] = set()
    masked: set[tuple[str, str]] = set()
    parts = findings = 0
    typical_texts: list[str] = []
    for item in read_paths([str(path)], UNMASKED):
        if isinstance(item, Refusal):
            print(f"  refused {item.ticket_id}: {item.reason}")
        if not isinstance(item, TicketEvent) or (body := prepare(item, UNMASKED).body) is None:
            continue
        tickets.add(item.ticket_id)
        parts += 1
        if len(body.text) >= TYPICAL_CHARS and len(typical_texts) < TIMED_EVENTS_PER_CORPUS:
            typical_texts.append(body.text[:TYPICAL_CHARS])
        for start, end, kind in find(body.text, MASKED):
            findings += 1
            survey.kinds[kind] += 1
            if (item.ticket_id, kind) not in masked:
                masked.add((item.ticket_id, kind))
                text = body.text
                survey.findings.append(
                    f"{text[max(start - 45, 0) : start]}«{text[start:end][:50]}»{text[end : end + 20]}"
                )
    survey.typical_texts += typical_texts
    with_mask = len({ticket for ticket, _ in masked})
    print(
        f"{path.parent.name}: {len(tickets):,} tickets, {parts:,} bodies, {findings:,} findings "
        f"in {with_mask:,} tickets ({with_mask / len(tickets):.2%})"
    )


def microseconds_per_event(texts: list[str], options: ReadOptions) -> float:
    """Processor time from a Kafka value to an update; the best of five rounds."""
    values = [json.dumps({"ticket_id": number, "body": text}).encode() for number, text in enumerate(texts)]
    rounds: list[float] = []
    for _ in range(5):
        started = time.process_time()
        for value in values:
            for event in read_message(value, options, position="benchmark"):
                assert isinstance(event, TicketEvent)
                prepare(event, options)
        rounds.append(time.process_time() - started)
    return min(rounds) / len(values) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the corpora")
    parser.add_argument("--sample", type=int, default=0, help="print this many findings, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    survey = Survey()
    for corpus in CORPORA:
        survey_corpus(arguments.data / f"{corpus}.jsonl.gz", survey)
    print("findings by kind:", dict(survey.kinds.most_common()))
    for name, options in (("with masking", MASKED), ("without", UNMASKED)):
        cost = microseconds_per_event(survey.typical_texts, options)
        print(f"a plain-text event of {TYPICAL_CHARS:,} characters, {name}: {cost:.0f} µs")
    for finding in random.Random(arguments.seed).sample(survey.findings, min(arguments.sample, len(survey.findings))):
        print(json.dumps(finding, ensure_ascii=False))


if __name__ == "__main__":
    main()
