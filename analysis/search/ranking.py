"""The second stage of a search: fitted weights order the candidates, and each hit gets its reason."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from .candidates import Candidates, Floats
from .documents import Hit
from .features import FEATURES, compare
from .records import SECTIONS
from .words import terms_of, words_by_term

SHARED_TERMS_SHOWN = 6


@cache
def shipped_weights() -> Floats:
    """Written by `benchmarks/retrieval.py fit`."""
    weights = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    return np.array([weights[name] for name in FEATURES])


def rank(candidates: Candidates, limit: int) -> list[Hit]:
    """A document scores as its best section, so that a long thread of replies does not dilute its description."""
    if not candidates.records:
        return []
    comparison = compare(candidates)
    scores: list[float] = (comparison.features @ shipped_weights()).round(4).tolist()
    places: list[int] = comparison.record.tolist()
    records = [candidates.records[place] for place in places]
    matching_rows: set[int] = set(comparison.match_rows.tolist())
    best_rows: dict[int, int] = {}
    # Ties are settled here, so that the order depends neither on the engine nor on the order of arrival.
    for row in sorted(matching_rows, key=lambda row: (-scores[row], -records[row].created_us, records[row].names, row)):
        best_rows.setdefault(places[row], row)

    query, words = candidates.query, words_by_term(candidates.query.words)
    hits: list[Hit] = []
    for row in list(best_rows.values())[:limit]:
        matches = comparison.match_rows == row
        strongest_first = np.argsort(-comparison.match_weights[matches], kind="stable")
        terms = query.entries["term"][comparison.match_entries[matches][strongest_first]].tolist()
        key, subject = records[row].key_and_subject()
        hit = Hit(
            key=key,
            score=scores[row],
            subject=subject,
            created_at=records[row].created_at,
            resolved=records[row].resolved,
            section=SECTIONS[int(comparison.section[row])],
            same_errors=tuple(query.fingerprints[term] for term in terms if term in query.fingerprints),
            shared_terms=_shown_terms([term for term in terms if term in words], words),
        )
        hits.append(hit)
    return hits


def _shown_terms(terms: list[int], words: dict[int, str]) -> tuple[str, ...]:
    """A piece stands alone only if its whole word is not shared: beside `NameNode`, `Node` says nothing."""
    shared = set(terms)
    shown: dict[str, None] = {}
    for term in terms:
        spellings = terms_of(words[term])
        whole_is_shared = spellings[0][1] in shared
        shown[next(spelling for spelling, other, _ in spellings if whole_is_shared or other == term)] = None
        if len(shown) == SHARED_TERMS_SHOWN:
            break
    return tuple(shown)
