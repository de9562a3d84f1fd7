"""What each part of the search adds, on the duplicates of Apache's trackers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ticketseg.analysis.briefs import symptom_of
from ticketseg.analysis.search import Key, Passage, Query
from ticketseg.analysis.search.confidence import shipped_weights
from ticketseg.analysis.search.features import NEARNESS
from ticketseg.analysis.search.ranking import ranking_of
from ticketseg.analysis.search.runs import Floats
from ticketseg.services.queries.access import operator_access
from ticketseg.services.queries.searching import document_of
from ticketseg.services.settings import load_settings
from ticketseg.storage.search import group_peers
from ticketseg.storage.tickets import threads

from ..common import records
from . import corpora
from .baseline import whole_text_ranks
from .corpora import Corpus, Pair
from .fitting import fit_ranking
from .quality import DEPTH, gain, reciprocal_ranks
from .trials import Trial, linked_trials, store_of

_MEANING = ("meaning", "short_query_meaning", "subject_meaning", "commonness")


def measure_parts(data: Path) -> None:
    """Each variant's ranking is fitted afresh on one half of the pairs and measured on the other, both ways round."""
    corpus = corpora.load(data, "jira-apache")
    size, plain = len(corpus.documents), corpus.without_spans()
    with store_of(corpus.documents) as index:
        whole = linked_trials(index, corpus, corpus.pairs, size)
        boosted = [replace(pair, query=_with_symptom(pair.query)) for pair in corpus.pairs]
        variants = {"with the symptom boosted": _crossed(linked_trials(index, corpus, boosted, size))}
    with store_of(plain.documents) as index:
        variants["without spans"] = _crossed(linked_trials(index, plain, plain.pairs, size))
    variants["without vectors in the ranking"] = _crossed(whole, _MEANING)
    variants["without nearness in time"] = _crossed(whole, NEARNESS)
    variants["whole-text BM25"] = 1 / np.array(whole_text_ranks(corpus.documents, corpus.pairs, DEPTH))
    usual = _crossed(whole)
    print(f"{len(usual)} pairs: MRR {usual.mean():.3f}")
    for name, values in variants.items():
        print(f"  {name}: {values.mean():.3f}, a change of {gain(values, usual)}")


def measure_groups(data: Path, database: Path) -> None:
    with operator_access(load_settings({"database_url": f"sqlite:///{database}"})) as access, access.read() as tx:
        stored = threads.load(tx, threads.refs_after(tx, 0, 1_000_000))
        peers = group_peers.of_tickets(tx, [one.ref for one in stored])
    documents = {one.ticket_id: document_of(one) for one in stored}
    same_group = {one.ticket_id: [Key(*name) for name in peers.get(one.ref, ())] for one in stored}
    links = [(link["query"], link["target"]) for link in records(data / "jira-apache/duplicates.jsonl.gz")]
    corpus = Corpus("jira-apache", list(documents.values()), [])

    def ranks(groups_of: Callable[[str], Sequence[Key]]) -> Floats:
        pairs = [
            Pair(replace(Query.from_ticket(documents[query]), same_group=groups_of(query)), documents[target])
            for query, target in links
            if query in documents and target in documents
        ]
        return reciprocal_ranks(linked_trials(index, corpus, pairs, len(documents)), ranking_of(shipped_weights()))

    with store_of(corpus.documents) as index:
        with_groups, without = ranks(same_group.__getitem__), ranks(lambda _: ())
    print(f"{len(without)} pairs among {len(documents)} tickets: MRR {with_groups.mean():.3f}")
    print(f"  beyond shared fingerprints, groups add {gain(with_groups, without)}")


def _crossed(trials: Sequence[Trial], without: Sequence[str] = ()) -> Floats:
    halves = [fit_ranking([one for one in trials if one.for_fitting != half], without) for half in (False, True)]
    return np.concatenate([reciprocal_ranks([one], halves[one.for_fitting]) for one in trials])


def _with_symptom(query: Query) -> Query:
    """Said three times over, its terms weigh about twice as much."""
    symptom = symptom_of(query.subject, query.text[0].text, query.text[0].spans)
    return replace(query, text=[*query.text, Passage(symptom), Passage(symptom)])
