"""A model's figures on the evaluation sets: `python -m research.benchmarks.accuracy DATA [--model NAME]`."""

import argparse
import gzip
import json
import random
import statistics
from itertools import accumulate, groupby
from pathlib import Path

from research.recipes.data import read_invented
from ticketseg.model import Label, Segmenter, Span
from ticketseg.model.training.datasets import read_examples
from ticketseg.model.training.examples import Example
from ticketseg.model.training.scoring import compare, score
from ticketseg.schemas.spans import Mark

from .common import report
from .lay_text import PARTS, questions, score_lay_text

_MAILS = Path(__file__).with_name("mails.txt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--model", default="open")
    parser.add_argument("--spans-only", action="store_true", help="only the sets with typed spans")
    arguments = parser.parse_args()
    segmenter = Segmenter.load(arguments.model)
    report("Model", segmenter.version)
    for name in ("askubuntu/val.csv.gz", "mixed-cases/cases.jsonl", "cases/spans.jsonl"):
        _spans(segmenter, name, [item for item in read_examples(arguments.data / name) if isinstance(item, Example)])
    if not arguments.spans_only:
        _lay_text(segmenter, arguments.data)
        _bug_report_lines(segmenter, arguments.data)
        _mails(segmenter)
        _pasted_logs(segmenter, arguments.data)


def _spans(segmenter: Segmenter, name: str, examples: list[Example]) -> None:
    scores = score(list(map(compare, examples, segmenter.segment([example.text for example in examples]))))
    report(
        name,
        f"soft F1 {scores['soft']['f1']} {scores['soft_f1_interval']}, exact {scores['exact']['f1']}, untyped "
        f"{scores['untyped']['f1']}, span ratio {scores['span_ratio']}, calibration error "
        f"{scores['calibration_error']}, {scores['by_label']}",
    )


def _lay_text(segmenter: Segmenter, data: Path) -> None:
    for part in PARTS:
        examples = questions(data, part)
        scores = score_lay_text(examples, segmenter.segment([example.text for example in examples]))
        for measure, count, total in (
            ("a retold error found whole", scores.found_whole, scores.errors),
            ("plain prose with a stray span", scores.with_stray_span, scores.plain_questions),
        ):
            report(f"firefox-support, part `{part}`: {measure}", f"{count} of {total}, {count / total:.1%}")


def _covered(text: str, spans: list[Span] | list[Mark]) -> set[int]:
    """The positions in the spans that are not white space."""
    return {at for span in spans for at in range(span.start, span.end) if not text[at].isspace()}


def _bug_report_lines(segmenter: Segmenter, data: Path) -> None:
    """Fences are removed, the labels are rater 1's, and a line is an artifact when most of it is in spans."""
    with gzip.open(data / "bug-report-lines" / "issues.jsonl.gz") as file:
        pairs = [zip(issue["lines"], issue["rater1"], strict=True) for issue in map(json.loads, file)]
    issues = [[(line, mark) for line, mark in issue if not line.lstrip().startswith("```")] for issue in pairs]
    texts = ["\n".join(line for line, _ in issue) for issue in issues]
    right: dict[int, list[bool]] = {0: [], 1: []}
    for issue, text, spans in zip(issues, texts, segmenter.segment(texts), strict=True):
        covered = _covered(text, spans)
        for (line, mark), end in zip(issue, accumulate(len(line) + 1 for line, _ in issue), strict=True):
            if mark in right and line.strip():
                inside = len(covered.intersection(range(end - len(line) - 1, end)))
                right[mark].append((2 * inside > len("".join(line.split()))) == (mark == 0))
    artifacts, prose = statistics.mean(right[0]), statistics.mean(right[1])
    figures = f"{(artifacts + prose) / 2:.3f} (artifact lines {artifacts:.3f}, prose lines {prose:.3f})"
    report("bug-report-lines", f"balanced accuracy {figures}")


def _mails(segmenter: Segmenter) -> None:
    mails = read_invented(_MAILS)
    taken: list[float] = []
    found: list[float] = []
    for mail, spans in zip(mails, segmenter.segment([mail.text for mail in mails]), strict=True):
        ours, theirs = (
            _covered(mail.text, [span for span in side if span.label != Label.PATH_URL]) for side in (spans, mail.spans)
        )
        prose = _covered(mail.text, [Mark(0, len(mail.text), Label.CODE)]) - _covered(mail.text, list(mail.spans))
        taken.append(len(prose & ours) / len(prose))
        if theirs:
            found.append(len(theirs & _covered(mail.text, spans)) / len(theirs))
    figures = f"{statistics.mean(taken):.1%} of prose and {statistics.mean(found):.1%} of artifacts in spans"
    report(f"{len(mails)} model-written e-mails", figures)


def _pasted_logs(segmenter: Segmenter, data: Path) -> None:
    """An excerpt is found when most of it is in spans with `is_log`."""
    with gzip.open(data / "loghub" / "lines.jsonl.gz") as file:
        systems = [[row["raw"] for row in rows] for _, rows in groupby(map(json.loads, file), lambda r: r["system"])]
    chance = random.Random(0)
    starts = [(lines, chance.randrange(len(lines) - 12)) for lines in systems for _ in range(50)]
    excerpts = ["\n".join(lines[start : start + chance.randint(1, 12)]) for lines, start in starts]
    lead_ins = ("Since this morning the service keeps stalling. I found this:\n\n", "Does this mean anything?\n")
    texts = [f"{lead_ins[n % 2]}{excerpt}\n\nWhat should we do next?" for n, excerpt in enumerate(excerpts)]
    found = [
        2 * sum(len(span.text) for span in spans if span.is_log) > len(excerpt)
        for excerpt, spans in zip(excerpts, segmenter.segment(texts), strict=True)
    ]
    report(f"{len(found)} Loghub excerpts in prose", f"{statistics.mean(found):.1%} found with is_log")


if __name__ == "__main__":
    main()
