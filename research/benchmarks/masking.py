"""How many invented secrets masking misses, how often it fires on the public corpora, and what it costs.

    python research/benchmarks/masking.py [DATA] [--errors] [--sample 100]

The sample goes to the terminal unmasked, so that each finding can be judged.
"""

import argparse
import json
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from ticketseg.intake.masking import find, mask
from ticketseg.intake.options import ReadOptions
from ticketseg.intake.prepare import prepare
from ticketseg.intake.readers.files import read_paths
from ticketseg.schemas.events import TicketEvent
from ticketseg.schemas.updates import Refusal

CASES = Path(__file__).with_name("masking_cases")
CORPORA = (
    "firefox-support/questions",
    "customer-care/conversations",
    "jira-apache/issues",
    "jira-titanium/issues",
    "github-issues/issues",
    "stackoverflow/threads",
    "redash-forum/threads",
    "askubuntu-posts/posts",
)
MASKED, UNMASKED = ReadOptions(), ReadOptions(mask_secrets=False)


@dataclass
class Survey:
    kinds: Counter[str] = field(default_factory=Counter[str])
    findings: list[str] = field(default_factory=list[str])
    """The first of each ticket's findings of a kind, in its context: one log may repeat a token many times."""
    tickets: int = 0
    microseconds: float = 0


def score_cases(path: Path, *, show_errors: bool) -> None:
    """A secret counts as masked when all of it is, and a look-alike when any of it is."""
    secrets: Counter[str] = Counter()
    hidden: Counter[str] = Counter()
    look_alikes = wrong = overreaching = 0
    kind = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            kind = line[3:]
            continue
        pieces = re.split("[⟦⟧]", line.replace("⏎", "\n"))
        masked = mask("".join(pieces), MASKED)
        starts = accumulate(map(len, pieces), initial=0)
        results = [masked[start : start + len(piece)] for start, piece in zip(starts, pieces, strict=False)]
        found = sum(not result.replace("*", "").strip() for result in results[1::2])
        overreaches = results[::2] != pieces[::2]
        if len(pieces) == 1:
            look_alikes, wrong = look_alikes + 1, wrong + overreaches
        else:
            secrets[kind] += len(pieces) // 2
            hidden[kind] += found
            overreaching += overreaches
        if show_errors and (overreaches or found < len(pieces) // 2):
            print(f"  {masked!r}")
    print(
        f"{path.stem}: {hidden.total()} of {secrets.total()} secrets masked ({hidden.total() / secrets.total():.1%}), "
        f"{wrong} of {look_alikes} look-alikes ({wrong / look_alikes:.1%}); "
        f"more than the secret in {overreaching} cases"
    )
    print("  " + ", ".join(f"{kind} {hidden[kind]}/{count}" for kind, count in secrets.items()))


def texts_by_ticket(path: Path) -> dict[str, list[str]]:
    """Each ticket's subject and bodies, as masking gets them."""
    tickets: defaultdict[str, list[str]] = defaultdict(list)
    for item in read_paths([str(path)], UNMASKED):
        if isinstance(item, Refusal):
            print(f"  refused {item.ticket_id}: {item.reason}")
        elif isinstance(item, TicketEvent):
            update = prepare(item, UNMASKED)
            tickets[item.ticket_id] += (part.text for part in (update.subject, update.body) if part)
    return tickets


def survey_corpus(path: Path, survey: Survey) -> None:
    tickets = list(texts_by_ticket(path).values())
    findings = with_mask = 0
    for texts in tickets:
        found = [(text, finding) for text in texts for finding in find(text, MASKED)]
        first_of_kind: dict[str, str] = {}
        for text, (start, end, kind) in found:
            survey.kinds[kind] += 1
            context = f"{text[max(start - 45, 0) : start]}«{text[start:end][:50]}»{text[end : end + 20]}"
            first_of_kind.setdefault(kind, context)
        survey.findings += first_of_kind.values()
        findings, with_mask = findings + len(found), with_mask + bool(found)
    cost = microseconds_per_ticket(tickets)
    survey.tickets += len(tickets)
    survey.microseconds += cost * len(tickets)
    characters = sum(len(text) for texts in tickets for text in texts)
    print(
        f"{path.parent.name}: {len(tickets):,} tickets, {findings:,} findings "
        f"in {with_mask:,} tickets ({with_mask / len(tickets):.2%}); "
        f"{cost:.0f} µs a ticket of {characters / len(tickets):,.0f} characters"
    )


def microseconds_per_ticket(tickets: list[list[str]]) -> float:
    """Processor time; the best of three rounds."""
    rounds: list[float] = []
    for _ in range(3):
        started = time.process_time()
        for texts in tickets:
            for text in texts:
                mask(text, MASKED)
        rounds.append(time.process_time() - started)
    return min(rounds) / len(tickets) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds the corpora")
    parser.add_argument("--errors", action="store_true", help="print the invented cases that come out wrong")
    parser.add_argument("--sample", type=int, default=0, help="print this many findings, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for path in sorted(CASES.glob("*.txt")):
        score_cases(path, show_errors=arguments.errors)
    if arguments.data is None:
        return
    survey = Survey()
    for corpus in CORPORA:
        survey_corpus(arguments.data / f"{corpus}.jsonl.gz", survey)
    print("findings by kind:", dict(survey.kinds.most_common()))
    print(f"masking the subject and bodies of an average ticket: {survey.microseconds / survey.tickets:.0f} µs")
    for finding in random.Random(arguments.seed).sample(survey.findings, min(arguments.sample, len(survey.findings))):
        print(json.dumps(finding, ensure_ascii=False))


if __name__ == "__main__":
    main()
