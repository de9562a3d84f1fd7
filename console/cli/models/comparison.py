"""Shows a model that was tuned on corrections beside the present one."""

from dataclasses import asdict
from pathlib import Path

from ....services.training.corrections import HELD_OUT_ONE_IN, MIN_HELD_OUT_TICKETS, Outcome, Verdict
from ..output import complain, counted, printable, write_json_lines

_VERDICTS: dict[Verdict, str] = {
    "better": "The new model is better on the held-out corrections.",
    "worse": "The new model is worse on the held-out corrections. Keep the present one.",
    "forgets": "The new model has become worse on other tickets. Keep the present one, or train with fewer --epochs.",
    "unclear": "The difference on the held-out corrections may be chance. Correct more tickets, and train again.",
    "too_few": f"There are too few corrections to tell which model is better. That takes "
    f"{MIN_HELD_OUT_TICKETS} held-out tickets, and about one in {HELD_OUT_ONE_IN} is held out.",
}


def show_comparison(outcome: Outcome, out: Path, *, as_text: bool) -> None:
    advice = (
        f"{_VERDICTS[outcome.verdict]}\nNothing was switched. `ticketseg resegment --dry-run --model {out}` shows what "
        "would change. To switch, set `model` to that folder."
    )
    if not as_text:
        write_json_lines([asdict(outcome)])
        complain(advice)
        return
    print(printable(f"Old: {outcome.old_model}\nNew: {outcome.new_model}, in {out}"))
    for title, both in (
        ("Held-out corrections", outcome.held_out),
        ("Tickets of the bundled training data", outcome.general),
    ):
        if both:
            print(f"\n{title + ', ' + counted(both.tickets, 'ticket'):<40}{'Old':>7}{'New':>7}")
            print(f"{'  Soft F1':<40}{both.old.soft_f1:7.1f}{both.new.soft_f1:7.1f}")
            print(f"{'  Exact F1':<40}{both.old.exact_f1:7.1f}{both.new.exact_f1:7.1f}")
            print(f"{f'  Parts wholly right, of {both.parts:,}':<40}{both.old.parts_right:7,}{both.new.parts_right:7,}")
    print(f"\n{printable(advice)}")
