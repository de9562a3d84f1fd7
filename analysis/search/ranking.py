"""The second stage of a search: fitted weights order the candidates, and each hit gets its reason."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from .bags import Bag
from .candidates import Candidates
from .confidence import Weights, confidences, shipped_weights
from .documents import Hit
from .features import FEATURES, UNFITTED, Comparison, compare
from .records import SECTIONS
from .runs import Flags, Floats, Integers, bounds, places
from .words import Form, terms_of

SHARED_TERMS_SHOWN = 6
_SHARED_TERMS_READ = 24
_LEAST_MEANING = 0.4

_Facts = tuple[int, int, int, float, float, bool]
_Shared = tuple[int, bool, int]
"""A term, whether it is a piece of an identifier, and the place of its word in the query."""


def ranking_of(weights: Weights) -> Floats:
    named = weights["ranking"] | UNFITTED
    return np.array([named.get(name, 0) for name in FEATURES])


def rank(candidates: Candidates, limit: int, min_confidence: float) -> list[list[Hit]]:
    """A document scores as its best section, so that a long thread of replies does not dilute its description."""
    found: list[list[Hit]] = [[] for _ in candidates.queries]
    if not candidates.records:
        return found
    comparison = compare(candidates)
    weights = shipped_weights()
    ranking = ranking_of(weights)
    scores = (comparison.features @ ranking).round(4)
    rows = _best_rows(candidates, comparison, scores)
    _, query = np.unique(comparison.query[rows], return_inverse=True)
    chances = confidences(comparison.features[rows], query, candidates.documents, ranking, weights).round(3)
    likely = ((chances >= min_confidence) & _is_alike(comparison.features[rows])).nonzero()[0]
    shown = likely[places(query[likely]) < limit]
    rows = rows[shown]
    same_error = comparison.features[rows, FEATURES.index("same_error")] > 0
    columns = comparison.query[rows], comparison.record[rows], comparison.section[rows], scores[rows], chances[shown]
    facts = cast("Iterator[_Facts]", zip(*(column.tolist() for column in (*columns, same_error)), strict=True))
    for fact, terms in zip(facts, _shared_terms(candidates, comparison, rows), strict=True):
        asker, place, section, score, chance, has_error = fact
        record = candidates.records[place]
        key, subject = record.key_and_subject()
        hit = Hit(
            key=key,
            score=score,
            confidence=chance,
            subject=subject,
            created_at=record.created_at,
            resolved=record.resolved,
            section=SECTIONS[section],
            same_error=has_error,
            shared_terms=_shown_terms(terms, candidates.bags[asker]),
        )
        found[asker].append(hit)
    return found


def _is_alike(features: Floats) -> Flags:
    """The vectors always have a nearest document, however far it is."""
    of = dict(zip(FEATURES, features.T, strict=True))
    return (of["bm25"] > 0) | (of["same_error"] > 0) | (np.maximum(of["meaning"], of["encoder"]) >= _LEAST_MEANING)


def _best_rows(candidates: Candidates, comparison: Comparison, scores: Floats) -> Integers:
    """Query by query, the best row of each candidate, and the best of these first."""
    # Ties go by time and then by name, so that the order depends neither on the engine nor on the order of arrival.
    created_us = np.array([one.created_us for one in candidates.records])[comparison.record]
    rows = np.lexsort((-created_us, -scores, comparison.query))
    return rows[np.sort(np.unique(comparison.record[rows], return_index=True)[1])]


def _shared_terms(candidates: Candidates, comparison: Comparison, rows: Integers) -> list[list[_Shared]]:
    """For each of the rows, those that count most first."""
    hit = np.full(len(comparison.record), -1)
    hit[rows] = np.arange(len(rows))
    hit = hit[comparison.match_rows]
    matches = (hit >= 0).nonzero()[0]
    matches = matches[np.lexsort((-comparison.match_weights[matches], hit[matches]))]
    matches = matches[places(hit[matches]) < _SHARED_TERMS_READ]
    entries, terms = comparison.match_entries[matches], candidates.terms
    sources = np.concatenate([bag.sources for bag in candidates.bags])
    columns = terms.entries["term"][entries], terms.forms[entries] == Form.PIECE.value, sources[entries]
    shared: list[_Shared] = list(zip(*(column.tolist() for column in columns), strict=True))
    return [shared[start:end] for start, end in bounds(hit[matches], len(rows))]


def _shown_terms(shared: Sequence[_Shared], query: Bag) -> tuple[str, ...]:
    """A piece stands alone only if its whole word is not shared: beside `NameNode`, `Node` says nothing."""
    shown: dict[str, None] = {}
    for term, is_piece, source in shared:
        word = query.words[source]
        if is_piece and not any(source == other and not piece for _, piece, other in shared):
            word = next(spelling for spelling, other, _ in terms_of(word) if other == term)
        if word:
            shown[query.glossed.get(word, word)] = None
        if len(shown) == SHARED_TERMS_SHOWN:
            break
    return tuple(shown)
