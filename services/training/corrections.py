"""Fine-tunes the present model on the stored corrections, and compares the two. It changes no setting and no span."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...model.catalog import describe
from ...model.training.datasets import rehearsal_tickets
from ...model.training.examples import Example
from ...model.training.scoring import Comparison, mean_interval, score
from ...schemas.errors import BadInputError, SettingError
from ...schemas.spans import Label, Mark
from ..queries.access import operator_access
from ..queries.tickets import stream_corrections
from .evaluation import Evaluation
from .jobs import DEFAULT_EPOCHS, Job

HELD_OUT_ONE_IN = 4
MIN_HELD_OUT_TICKETS = 10
MAX_FORGOTTEN_POINTS = 1.0

Ticket = list[Example]
"""Its corrected parts."""
Verdict = Literal["better", "worse", "forgets", "unclear", "too_few"]


@dataclass(frozen=True, slots=True)
class Scores:
    soft_f1: float
    exact_f1: float
    parts_right: int
    """Those in which every span is exactly the labelled one."""


@dataclass(frozen=True, slots=True)
class OldAndNew:
    tickets: int
    parts: int
    old: Scores
    new: Scores


@dataclass(frozen=True, slots=True)
class Outcome:
    old_model: str
    new_model: str
    trained_tickets: int
    held_out: OldAndNew | None
    """Corrected tickets that the new model was not trained on."""
    general: OldAndNew
    """Labelled tickets that come with ticketseg, and that took no part in this training."""
    verdict: Verdict


def train_from_corrections(job: Job) -> Outcome:
    base, device = job.base or job.settings.model, job.settings.device
    if base == "none":
        raise SettingError("--from-corrections needs a model to start from")
    old_version = describe(base).version
    with operator_access(job.settings) as access:
        training, held_out = split_by_ticket(stream_corrections(access, with_ticket=True))
    if not training:
        raise BadInputError("no correction is stored: correct some spans on the web page of `ticketseg serve` first")
    job.reporter.note(f"corrected tickets: {len(training):,} to learn from, {len(held_out):,} held out")
    from ...model.training.custom import fine_tune

    epochs, progress = job.epochs or DEFAULT_EPOCHS, job.reporter.step
    fine_tune(_parts(training), job.out, base=base, epochs=epochs, seed=job.seed, device=device, progress=progress)
    _, general = rehearsal_tickets()
    # From the folder, so that the figures are those of the weights as they were stored.
    old, new = (Evaluation(model, device, general + _parts(held_out)).comparisons for model in (base, job.out))
    cut = len(general)
    on_general = OldAndNew(cut, cut, _scores(old[:cut]), _scores(new[:cut]))
    old, new = old[cut:], new[cut:]
    on_held_out = OldAndNew(len(held_out), len(old), _scores(old), _scores(new)) if held_out else None
    gains = (before.loss - after.loss for before, after in zip(old, new, strict=True))
    verdict = judge([sum(next(gains) for _ in ticket) for ticket in held_out], on_general)
    return Outcome(old_version, describe(job.out).version, len(training), on_held_out, on_general, verdict)


def split_by_ticket(corrections: Iterable[Mapping[str, Any]]) -> tuple[list[Ticket], list[Ticket]]:
    """Those to train on, and those held out.

    A ticket's name decides, so that what is held out now was also held out when the present model was tuned.
    """
    sides: tuple[dict[str, Ticket], dict[str, Ticket]] = {}, {}
    for row in corrections:
        if row["text"].strip():
            spans = sorted(Mark(span["start"], span["end"], Label(span["label"])) for span in row["spans"])
            is_held_out = hashlib.sha256(row["ticket"].encode()).digest()[0] % HELD_OUT_ONE_IN == 0
            sides[is_held_out].setdefault(row["ticket"], []).append(Example(row["id"], row["text"], tuple(spans)))
    training, held_out = (list(side.values()) for side in sides)
    if not training:
        return held_out, []
    # A text that was sent twice would be learnt in one ticket and tested in the other.
    learnt = {part.text for part in _parts(training)}
    unseen = ([part for part in ticket if part.text not in learnt] for ticket in held_out)
    return training, [ticket for ticket in unseen if ticket]


def judge(gains: Sequence[float], general: OldAndNew) -> Verdict:
    """`gains` has, for each held-out ticket, how many fewer spans the new model misses or gets wrong."""
    if general.old.soft_f1 - general.new.soft_f1 > MAX_FORGOTTEN_POINTS:
        return "forgets"
    if len(gains) < MIN_HELD_OUT_TICKETS:
        return "too_few"
    low, high = mean_interval(gains)
    return "better" if low > 0 else "worse" if high < 0 else "unclear"


def _parts(tickets: Iterable[Ticket]) -> list[Example]:
    return [part for ticket in tickets for part in ticket]


def _scores(comparisons: Sequence[Comparison]) -> Scores:
    scores = score(comparisons)
    right = sum(all(overlap.is_exact for overlap in (*each.wanted, *each.found)) for each in comparisons)
    return Scores(scores["soft"]["f1"], scores["exact"]["f1"], right)
