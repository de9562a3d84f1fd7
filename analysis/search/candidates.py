"""The first stage of a search: the engine finds candidates by the query's most distinctive terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors.codes import ErrorCodes
from .bags import Bag, bag_of, in_subject, only_in_spans
from .documents import Query, Scope
from .engine import Engine, Lookup
from .records import EVERY_DOCUMENT, Record, id_of, microseconds, own_term, source_tag
from .words import Form

CANDIDATES = 64
QUERY_TERMS = 32
MAX_TERMS = 128
"""With a clause for each of three fields, well under OpenSearch's 1,024."""
_SUBJECT_TERM_BOOST = 3.0
_SPAN_TERM_BOOST = 0.5  # else the many rare terms of a pasted log would outweigh what its author says
_ERROR_TERM_BOOST = 6.0
_SUBJECT_FIELD_BOOST = 0.3

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Candidates:
    """All that ranking needs."""

    query: Bag
    rarity: Floats
    """The inverse document frequency of each of the query's entries, up to 1 whatever the size of the index."""
    boosts: Floats
    """The weight of each entry for how often and where it occurs."""
    before_us: int | None
    records: list[Record]
    notes: bool


def find_candidates(engine: Engine, query: Query, scope: Scope, codes: ErrorCodes, at_least: int) -> Candidates:
    bag = bag_of(query.subject, query.text, codes)
    terms = bag.entries["term"].tolist()
    own = [] if query.exclude is None else [own_term(query.exclude)]
    documents, *counted = engine.frequencies("public", [EVERY_DOCUMENT, *terms, *own])
    frequency, own_copies = np.array(counted[: len(terms)]), sum(counted[len(terms) :])
    if scope.notes and terms:
        frequency = np.maximum(frequency, engine.frequencies("notes", terms))
    rarity = _rarity(frequency, documents)
    boosts = 1 + np.log(bag.entries["count"], dtype=np.float64)
    boosts[in_subject(bag.entries)] *= _SUBJECT_TERM_BOOST
    boosts[only_in_spans(bag.entries)] *= _SPAN_TERM_BOOST
    boosts[bag.forms == Form.ERROR.value] = _ERROR_TERM_BOOST

    before_us = None if query.before is None else microseconds(query.before)
    lookup = Lookup(
        clauses=_clauses(bag, boosts * _selected_terms(boosts * rarity, frequency, own_copies), scope),
        tags=_tags(scope),
        before_us=before_us,
        exclude_id=None if query.exclude is None else id_of(query.exclude),
        limit=max(CANDIDATES, at_least),
    )
    records = engine.find(lookup) if lookup.clauses else []
    return Candidates(bag, rarity, boosts, before_us, records, scope.notes)


def _rarity(frequency: NDArray[np.intp], documents: int) -> Floats:
    """BM25's, as a share of that of a term in one document."""
    documents = max(documents, 1)
    return np.log((documents + 1) / (frequency.clip(1, documents) + 0.5)) / np.log((documents + 1) / 1.5)


def _selected_terms(merit: Floats, frequency: NDArray[np.intp], own_copies: int) -> NDArray[np.bool_]:
    """Which terms to look up. The others would cost most of the time, and bring more noise than signal."""
    best = np.argsort(-merit, kind="stable")
    best = best[frequency[best] > 0]
    # Terms that perhaps only the asking ticket has cost next to nothing, and must not crowd out the rest.
    elsewhere = frequency[best] > own_copies
    selected = np.zeros(len(merit), np.bool_)
    selected[best[elsewhere][:QUERY_TERMS]] = True
    selected[best[~elsewhere][: MAX_TERMS - QUERY_TERMS]] = True
    return selected


def _clauses(bag: Bag, weights: Floats, scope: Scope) -> list[tuple[str, int, float]]:
    fields = {"public": weights, "subject": weights * in_subject(bag.entries) * _SUBJECT_FIELD_BOOST}
    if scope.notes:
        fields["notes"] = weights
    return [
        (field, term, boost)
        for field, boosts in fields.items()
        for term, boost in zip(bag.entries["term"][boosts > 0].tolist(), boosts[boosts > 0].tolist(), strict=True)
    ]


def _tags(scope: Scope) -> list[list[str]]:
    groups: list[list[str]] = [
        [source_tag(source) for source in scope.sources],
        [] if scope.ticket_sources is None else ["article", *map(source_tag, scope.ticket_sources)],
        [] if scope.article_sources is None else ["ticket", *map(source_tag, scope.article_sources)],
        [scope.kind] if scope.kind else [],
        ["settled"] if scope.resolved_only else [],
    ]
    return [group for group in groups if group]
