"""Fits and measures the search for similar tickets: `python -m research.benchmarks.retrieval STEP`.

fit      fits the ranking and the confidence on half of the trials, and writes the weights that ship
quality  measures them on the other half and on `customer-care`, then again with Apache left out of the fitting
parts    measures Apache's duplicates beside whole-text BM25, and with parts of the search left out or added
groups   measures what the error groups add, in the database `--db` that `ticketseg run` has filled with Apache's issues
encoder  measures a full encoder, `--encoder`, on `customer-care` and the invented customers
speed    measures the `retrieval` stage for a live ticket, with as many stored as `--stored` says
"""

import argparse
import json
import re
from pathlib import Path

from ticketseg.analysis.search.confidence import WEIGHTS_PATH, shipped_weights

from . import corpora
from .fitting import fit
from .parts import measure_groups, measure_parts
from .quality import print_quality
from .speed import measure_speed
from .trials import Trial, care_trials, foreign_questions, forum_trials, helpdesk_trials, invented_trials, trials_of

CHECKOUT = Path(__file__).resolve().parents[3]


def all_trials(data: Path) -> list[Trial]:
    foreign = foreign_questions(data)
    trials = [*invented_trials(foreign), *helpdesk_trials(foreign), *care_trials(data, foreign)]
    trials += forum_trials(data, foreign)
    for name in corpora.NAMES:
        corpus = corpora.load(data, name)
        trials += trials_of(corpus, foreign)
        if name != "stackoverflow":
            trials += trials_of(corpus.as_messages(), foreign)
    return trials


def fit_weights(trials: list[Trial]) -> None:
    written = json.dumps(fit([one for one in trials if one.for_fitting]), indent=2)
    WEIGHTS_PATH.write_text(re.sub(r"\[[^]]*]", lambda row: json.dumps(json.loads(row[0])), written) + "\n")


def measure_quality(trials: list[Trial]) -> None:
    print_quality("The shipped weights", [one for one in trials if not one.for_fitting], shipped_weights())
    others = [one for one in trials if one.for_fitting and not one.corpus.startswith("jira-apache")]
    # The foreign questions that were fitted on against Titanium stay out.
    apache = [one for one in trials if one.corpus == "jira-apache" and (one.pair or not one.for_fitting)]
    print_quality("Fitted without any of Apache", apache, fit(others))


def measure_encoder(data: Path, name: str) -> None:
    from ticketseg.services.queries.searching import NamedEncoder

    encoder = NamedEncoder(name, "auto")
    foreign = foreign_questions(data)
    trials = [
        *care_trials(data, foreign, encoder),
        *invented_trials(foreign, encoder),
        *helpdesk_trials(foreign, encoder),
    ]
    print_quality(f"With {name}", [one for one in trials if not one.for_fitting], shipped_weights())


def main() -> None:
    steps = {
        "fit": lambda: fit_weights(all_trials(given.data)),
        "quality": lambda: measure_quality(all_trials(given.data)),
        "parts": lambda: measure_parts(given.data),
        "groups": lambda: measure_groups(given.data, given.db),
        "encoder": lambda: measure_encoder(given.data, given.encoder),
        "speed": lambda: measure_speed(given.data, given.stored, given.opensearch),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--data", type=Path, default=CHECKOUT.parent / "shared/data", help="the corpora's folder")
    parser.add_argument("--db", type=Path, default=Path("ticketseg.db"))
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--stored", type=int, nargs="+", default=[30_000, 300_000], metavar="N")
    parser.add_argument("--opensearch", metavar="URL", help="for `speed`, use its index `ticketseg-benchmark`")
    given = parser.parse_args()
    if missing := [name for name in corpora.NAMES if not (given.data / name).is_dir()]:
        parser.error(f"{given.data} lacks {', '.join(missing)}")
    steps[given.step]()


if __name__ == "__main__":
    main()
