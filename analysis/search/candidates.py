"""The first stage of a search: the engine finds candidates by the query's rarest terms, and by its meaning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from .bags import Bag, Entries, in_subject, only_in_spans
from .documents import Key, Query, Scope
from .engine import Engine, Lookup
from .meaning.word_vectors import packed
from .records import EVERY_DOCUMENT, Record, microseconds, own_term, source_tag, start_of_names
from .runs import Flags, Floats, Integers, bounds, owners, places, totals
from .words import Form

CANDIDATES = 30
_NEAREST, _NEAREST_TO_PLAIN_WORDS = 8, 28
"""By meaning. People say a thing in many ways, but have one spelling for an identifier."""
_EVERYDAY_SHARE = 1e-5
_PLAIN_SHARES = (0.6, 0.9)
QUERY_TERMS = 20
_TERMS_HOWEVER_COMMON = 3
_COMMON_PER_ROOT = 14
"""A term is too common to look up if this many documents, times the square root of all, have it. So the work of a
search grows far more slowly than the store."""
_DOUBTFUL_TERMS = 48
_SUBJECT_TERM_BOOST = 3.0
_SPAN_TERM_BOOST = 0.5  # else the many rare terms of a pasted log would outweigh what its author says
_ERROR_TERM_BOOST = 6.0
_GLOSSED_TERM_BOOST = 0.3
_SAME_GROUP_BOOST = 100.0
_ENGLISH_DOCUMENTS = 100
"""A store counts as having this many documents of plain English besides, or in a small one every word would be rare."""
_WORDS_PER_DOCUMENT = 80
_RAREST_SHARE = 5e-5


@dataclass(frozen=True, slots=True)
class Terms:
    """The entries of all queries of a batch, and more about each."""

    entries: Entries
    forms: NDArray[np.uint8]
    query: Integers
    rarity: Floats
    """The inverse document frequency, up to 1 whatever the size of the index."""
    boosts: Floats
    """The weight for how often and where it occurs."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """All that ranking needs, for a batch of queries."""

    queries: Sequence[Query]
    bags: Sequence[Bag]
    terms: Terms
    familiarity: Floats
    """How much more usual each query's terms are in the store than in English, as a mean of logarithms."""
    plainness: Floats
    """Of each query: 0 for a technical text, up to 1 for one in everyday words."""
    encoded: Sequence[bytes | None]
    """Each query's vector from a full encoder, if it has one."""
    notes: Flags
    documents: int
    records: list[Record]
    """Query by query, and then by name."""
    asker: Integers
    """The query of each record."""
    runs: list[tuple[int, int]]
    """The records of each query."""


class TermCounts:
    """Asks the engine about a term once, however many queries have it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, dict[int, int]] = {"public": {}, "notes": {}}

    def of(self, field: str, terms: Sequence[int]) -> Integers:
        known = self._known[field]
        if new := list(set(terms).difference(known)):
            known.update(zip(new, self._engine.frequencies(field, new), strict=True))
        return np.fromiter(map(known.__getitem__, terms), np.intp, len(terms))


def find_candidates(
    engine: Engine,
    counts: TermCounts,
    queries: Sequence[Query],
    scopes: Sequence[Scope],
    at_least: int,
    encoded: Sequence[bytes | None],
) -> Candidates:
    """The queries have their bags. `encoded` holds None unless the index has a full encoder's vectors."""
    bags = [one.bag for one in queries if one.bag]
    entries = np.frombuffer(b"".join([bag.entries.tobytes() for bag in bags]), bags[0].entries.dtype)
    forms, query = np.concatenate([bag.forms for bag in bags]), owners([len(bag.entries) for bag in bags])
    notes = np.array([scope.notes for scope in scopes])

    own = [own_term(one.exclude) if one.exclude else EVERY_DOCUMENT for one in queries]
    counted = counts.of("public", [EVERY_DOCUMENT, *own, *entries["term"].tolist()])
    documents, frequency = int(counted[0]), counted[1 + len(own) :]
    own_copies = (counted[1 : 1 + len(own)] * [one.exclude is not None for one in queries])[query]
    if (noted := notes[query]).any():
        frequency[noted] += counts.of("notes", entries["term"][noted].tolist())
    english_shares = np.concatenate([bag.english_shares for bag in bags])
    in_english = (1 - np.exp(-_WORDS_PER_DOCUMENT * english_shares)).clip(_RAREST_SHARE)
    # The query and the document that it is compared with say nothing of how usual a term is.
    others = (frequency - own_copies - 1).clip(0)
    shares = (others + _ENGLISH_DOCUMENTS * in_english) / (documents + _ENGLISH_DOCUMENTS)
    rarity = np.log(shares.clip(_RAREST_SHARE, 0.9)) / math.log(_RAREST_SHARE)
    terms = Terms(entries, forms, query, rarity, _boosts(entries, forms))
    plainness = _plainness(terms, english_shares, len(queries))

    all_clauses = _clauses(terms, frequency, own_copies, documents, notes)
    lookups = [
        Lookup(
            clauses=[*clauses, *(("public", own_term(key), _SAME_GROUP_BOOST) for key in one.same_group)],
            vector=finding_vector(packed(bag.meaning[0]), its_encoded),
            tags=_tags(scope),
            before_us=None if one.before is None else microseconds(one.before),
            limit=max(CANDIDATES + len(one.same_group), at_least + 1),  # one may be the asking ticket
            nearest=_NEAREST + round(plain * (_NEAREST_TO_PLAIN_WORDS - _NEAREST)),
        )
        for one, scope, bag, its_encoded, clauses, plain in zip(
            queries, scopes, bags, encoded, all_clauses, plainness.tolist(), strict=True
        )
    ]
    found = [_others(some, one.exclude) for one, some in zip(queries, engine.find(lookups), strict=True)]
    asker = owners([len(some) for some in found])
    return Candidates(
        queries=queries,
        bags=bags,
        terms=terms,
        familiarity=_familiarity(terms, frequency - own_copies, in_english, documents, len(queries)),
        plainness=plainness,
        encoded=encoded,
        notes=notes,
        documents=documents,
        records=list(chain.from_iterable(found)),
        asker=asker,
        runs=bounds(asker, len(queries)),
    )


def _others(records: list[Record], asking: Key | None) -> list[Record]:
    if asking:
        own, is_article = start_of_names(asking), asking.kind == "article"
        records = [one for one in records if not one.names.startswith(own) or one.is_article != is_article]
    return sorted(records, key=attrgetter("names"))


def _boosts(entries: Entries, forms: NDArray[np.uint8]) -> Floats:
    boosts = 1 + np.log(entries["count"], dtype=np.float64)
    boosts[in_subject(entries)] *= _SUBJECT_TERM_BOOST
    boosts[only_in_spans(entries)] *= _SPAN_TERM_BOOST
    boosts[forms == Form.ERROR.value] = _ERROR_TERM_BOOST
    boosts[forms == Form.GLOSSED.value] *= _GLOSSED_TERM_BOOST
    return boosts


def _plainness(terms: Terms, english_shares: Floats, queries: int) -> Floats:
    counted = (terms.forms != Form.NUMBER.value) & (terms.forms < Form.ERROR.value)
    everyday = (terms.forms == Form.WORD.value) & (english_shares >= _EVERYDAY_SHARE) & ~only_in_spans(terms.entries)
    shares = totals(terms.query, everyday, queries) / totals(terms.query, counted, queries).clip(1)
    return np.interp(shares, _PLAIN_SHARES, (0, 1))


def _familiarity(terms: Terms, frequency: Integers, in_english: Floats, documents: int, queries: int) -> Floats:
    weights = np.where(only_in_spans(terms.entries), 0.2, 1) * (1 + in_subject(terms.entries))
    weights *= terms.forms < Form.ERROR.value
    ratios = (frequency.clip(0) / in_english + 20) / (documents + 20)
    sums = totals(terms.query, weights * np.log(ratios).clip(-2, 2), queries)
    return sums / totals(terms.query, weights, queries).clip(1e-9)


def finding_vector(summed: bytes, encoded: bytes | None) -> bytes:
    """The one that the engine's vector index holds. Zeros point nowhere."""
    vector = summed if encoded is None else encoded
    return vector if vector.strip(b"\0") else b""


def _clauses(
    terms: Terms, frequency: Integers, own_copies: Integers, documents: int, notes: Flags
) -> list[list[tuple[str, int, float]]]:
    """What each query looks up. Its other terms would cost most of the time, and bring more noise than signal."""
    order = np.lexsort((-terms.boosts * terms.rarity, terms.query))
    order = order[(frequency > own_copies.clip(max=1))[order]]

    def best(eligible: Flags, count: int) -> Flags:
        ordered = order[eligible[order]]
        chosen = np.zeros(len(eligible), np.bool_)
        chosen[ordered[places(terms.query[ordered]) < count]] = True
        return chosen

    too_many, elsewhere = _COMMON_PER_ROOT * math.sqrt(documents), frequency > own_copies
    wanted = best(elsewhere & (frequency <= too_many), QUERY_TERMS) | best(elsewhere, _TERMS_HOWEVER_COMMON)
    # Terms that perhaps only earlier versions of the asking ticket have must not crowd out the rest.
    wanted |= best(~elsewhere, _DOUBTFUL_TERMS)
    clauses: list[list[tuple[str, int, float]]] = [[] for _ in notes]
    for field, chosen in (("public", wanted), ("notes", wanted & notes[terms.query])):
        columns = terms.query[chosen], terms.entries["term"][chosen], terms.boosts[chosen]
        for query, term, boost in zip(*(column.tolist() for column in columns), strict=True):
            clauses[int(query)].append((field, term, boost))
    return clauses


def _tags(scope: Scope) -> list[list[str]]:
    groups: list[list[str]] = [
        [source_tag(source) for source in scope.sources],
        [] if scope.ticket_sources is None else ["article", *map(source_tag, scope.ticket_sources)],
        [] if scope.article_sources is None else ["ticket", *map(source_tag, scope.article_sources)],
        [scope.kind] if scope.kind else [],
        ["settled"] if scope.resolved_only else [],
    ]
    return [group for group in groups if group]
