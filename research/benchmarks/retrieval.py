"""Fits and measures the search for similar tickets: `python -m research.benchmarks.retrieval STEP`.

fit      fits the ranking on half of the pairs, and writes the weights that ship
quality  measures MRR on the other half, beside whole-text BM25 and with parts of the ranking left out
speed    measures indexing and queries at 30,000 tickets
"""

import argparse
import gc
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ticketseg.analysis.search import Document, Query, SearchIndex
from ticketseg.analysis.search.candidates import Floats
from ticketseg.analysis.search.features import FEATURES, NEARNESS

from .retrieval_baseline import whole_text_ranks
from .retrieval_corpora import NAMES, Corpus, Pair, load
from .retrieval_fitting import Example, example_of, fit, is_old, rank_of

CHECKOUT = Path(__file__).resolve().parents[2]
DEPTH = 50
BATCH = 1000
SPEED_TICKETS = 30_000
SPEED_QUERIES = 1000
BASELINE, SHIPPED, NO_SEGMENTS, NO_NEARNESS = "Whole-text BM25", "ticketseg", "without segments", "without nearness"


@contextmanager
def empty_index(opensearch_url: str | None) -> Iterator[SearchIndex]:
    with (
        TemporaryDirectory() as folder,
        SearchIndex.open(opensearch_url or folder, name="ticketseg-benchmark", reset=True) as index,
    ):
        yield index


def fill(index: SearchIndex, documents: Sequence[Document]) -> None:
    for start in range(0, len(documents), BATCH):
        index.write(documents[start : start + BATCH])


def examples_of(index: SearchIndex, corpus: Corpus, *, for_fitting: bool) -> list[Example]:
    return [example_of(index, pair) for pair in corpus.pairs if pair.for_fitting == for_fitting]


def fit_weights(data: Path, opensearch_url: str | None) -> None:
    examples: list[Example] = []
    for name in NAMES:
        corpus = load(data, name)
        with empty_index(opensearch_url) as index:
            fill(index, corpus.documents)
            examples += examples_of(index, corpus, for_fitting=True)
    weights = json.dumps(dict(zip(FEATURES, fit(examples).round(2).tolist(), strict=True)), indent=2)
    (CHECKOUT / "analysis/search/weights.json").write_text(weights + "\n")
    print(f"Fitted on {len(examples)} pairs:\n{weights}")


def searched_rank(index: SearchIndex, pair: Pair) -> float:
    keys = [hit.key for hit in index.search(pair.query, limit=DEPTH)]
    return keys.index(pair.target.key) + 1 if pair.target.key in keys else np.inf


def measure_quality(data: Path, opensearch_url: str | None) -> None:
    """The shipped ranking goes through `search`. Each reduced one is fitted afresh, on the same half as it was."""
    ranks: dict[str, dict[str, list[float]]] = {}
    old: dict[str, list[bool]] = {}
    fitting: dict[str, list[Example]] = {NO_SEGMENTS: [], NO_NEARNESS: []}
    held_out: dict[tuple[str, str], list[Example]] = {}
    for name in NAMES:
        corpus = load(data, name)
        pairs = [pair for pair in corpus.pairs if not pair.for_fitting]
        old[name] = [is_old(pair) for pair in pairs]
        ranks[name] = {BASELINE: whole_text_ranks(corpus.documents, pairs, DEPTH)}
        for variant, source in ((NO_NEARNESS, corpus), (NO_SEGMENTS, corpus.without_spans())):
            with empty_index(opensearch_url) as index:
                fill(index, source.documents)
                fitting[variant] += examples_of(index, source, for_fitting=True)
                held_out[name, variant] = examples_of(index, source, for_fitting=False)
                if source is corpus:
                    ranks[name][SHIPPED] = [searched_rank(index, pair) for pair in pairs]
    weights = {NO_SEGMENTS: fit(fitting[NO_SEGMENTS]), NO_NEARNESS: fit(fitting[NO_NEARNESS], without=NEARNESS)}
    for name in NAMES:
        for variant, variant_weights in weights.items():
            ranks[name][variant] = [rank_of(example, variant_weights) for example in held_out[name, variant]]
        print_quality(name, {variant: np.array(values) for variant, values in ranks[name].items()}, old[name])


def print_quality(name: str, ranks: dict[str, Floats], old: list[bool]) -> None:
    reciprocal = {variant: (values <= DEPTH) / values for variant, values in ranks.items()}
    resamples = np.random.default_rng(0).integers(len(old), size=(2000, len(old)))
    resampled = {variant: values[resamples].mean(axis=1) for variant, values in reciprocal.items()}
    print(f"\n{name}: {len(old)} pairs, {sum(old)} of them a year or more apart. In brackets, 95% intervals.")
    for variant, values in reciprocal.items():
        low, high = np.percentile(resampled[variant] / resampled[BASELINE], [2.5, 97.5])
        print(
            f"  {variant:18} MRR {values.mean():.3f}",
            f"{values.mean() / reciprocal[BASELINE].mean():.2f} times BM25 [{low:.2f}, {high:.2f}]",
            f"in the top 10: {(ranks[variant] <= 10).mean():.0%}",
            f"MRR of old pairs {values[old].mean():.3f}" if any(old) else "",
            sep="   ",
        )
    low, high = np.percentile(resampled[SHIPPED] - resampled[NO_SEGMENTS], [2.5, 97.5])
    print(f"  segments add {(reciprocal[SHIPPED] - reciprocal[NO_SEGMENTS]).mean():+.3f} [{low:+.3f}, {high:+.3f}]")


def timed(action: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """Milliseconds by the clock, and of this process's CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    action(*arguments)
    return (time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000


def print_times(what: str, times: Sequence[tuple[float, float]]) -> None:
    clock, cpu = np.array(times).T
    median, p99 = np.percentile(clock, [50, 99])
    spread = f" (median {median:.2f}, p99 {p99:.2f})" if len(times) > 1 else ""
    print(f"{what}: {clock.mean():.2f} ms{spread}, CPU {cpu.mean():.2f} ms")


def measure_speed(data: Path, opensearch_url: str | None) -> None:
    tickets = [ticket for name in NAMES[:2] for ticket in load(data, name).documents][:SPEED_TICKETS]
    sample = tickets[:: len(tickets) // SPEED_QUERIES]
    gc.freeze()  # a worker holds no corpus for the collector to walk
    latest = max(ticket.created_at for ticket in tickets)
    with empty_index(opensearch_url) as index:
        clock, cpu = timed(fill, index, tickets)
        print_times(f"Indexing a ticket, in batches of {BATCH}", [(clock / len(tickets), cpu / len(tickets))])
        # As for a new ticket, the whole index is earlier.
        queries = [Query(subject=item.subject, text=item.text, before=latest, exclude=item.key) for item in sample]
        print_times(f"A query among {index.count()} tickets", [timed(index.search, query) for query in queries])
        print_times("Writing a ticket alone", [timed(index.write, [ticket]) for ticket in sample[:50]])
        print_times("A purge", [timed(index.purge)])


def main() -> None:
    commands = {"fit": fit_weights, "quality": measure_quality, "speed": measure_speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--data", type=Path, default=CHECKOUT.parent / "shared/data", help="the corpora's folder")
    parser.add_argument("--opensearch", metavar="URL", help="use its index `ticketseg-benchmark` in place of tantivy")
    arguments = parser.parse_args()
    if missing := [name for name in NAMES if not (arguments.data / name).is_dir()]:
        parser.error(f"{arguments.data} lacks {', '.join(missing)}")
    commands[arguments.command](arguments.data, arguments.opensearch)


if __name__ == "__main__":
    main()
