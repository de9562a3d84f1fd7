"""What the ranking knows about each section of each candidate. Fitting and searching share this code."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from .bags import ENTRY, ZONES, Entries, in_subject
from .candidates import CANDIDATES, Candidates, Terms
from .meaning.encoders import DIGEST_BYTES
from .meaning.word_vectors import DIMENSIONS, unpacked
from .records import SECTIONS, microseconds, start_of_names
from .runs import Floats, Integers, bounds, largest, owners, totals
from .words import Form

_FORM_BOOSTS = (Form.IDENTIFIER, Form.NUMBER, Form.PIECE)
_NEARNESS_DAYS = (30, 365, 1500)
BOOSTS = (
    *(f"query_{zone}" for zone in ZONES),
    *(f"document_{zone}" for zone in ZONES),
    *(form.name.lower() for form in _FORM_BOOSTS),
)
"""Each is the share of the BM25 score that such terms bring. Beside the score's logarithm, it acts as their boost.
They fade with the query's plainness, as that score's weight does."""
NEARNESS = tuple(f"within_{days}_days" for days in _NEARNESS_DAYS)
OF_QUERY = ("query_length", "query_shortness", "familiarity", "plainness")
"""The same in every row, so they serve the confidence alone."""
UNFITTED = {"has_fix": 0.3, "same_error": 2.0, "encoder": 0.0, "short_query_encoder": 50.0}
"""Weights that the pairs of duplicates cannot give. A fix settles near ties. Developers' duplicates with one error
share their words too, but customers' do not. The fewer the words, the more an encoder is needed: its weight was chosen
on invented customers."""
OF_TEXTS = (
    "bm25",
    "query_subject_covered",
    "document_subject_covered",
    "rarest_term",
    "length",
    "length_gap",
    "query_covered",
    "document_covered",
    "meaning",
    "short_query_meaning",
    "subject_meaning",
    "commonness",
)
"""Each has a second column, times the query's plainness, as everyday words need other weights than technical ones."""
FEATURES = (*OF_TEXTS, *(f"plain_{name}" for name in OF_TEXTS), *UNFITTED, *BOOSTS, *NEARNESS, *OF_QUERY)

ARTICLE_AGE_DAYS = 30
"""An article does not age. It ranks like a ticket this old, which is about the usual age of a duplicate's original."""
_DAY_US = 86_400e6
_USUAL_SECTION_TERMS = 100
SHORT_QUERY_TERMS = 20
_FEW_TERMS = 5
_K1, _B = 1.2, 0.75
_BM25_SCALE = 10  # rarity ends at 1; the usual inverse document frequency, at about 10
_TABLE_BITS = 13
_SUBJECT = 1 << ZONES.index("subject")
_BITS = (np.arange(256)[:, None] >> np.arange(len(ZONES))) & 1
_ZONE_SHARES = _BITS / np.maximum(_BITS.sum(axis=1, keepdims=True), 1)
_FORM_SHARES = np.equal.outer(np.arange(len(Form)), _FORM_BOOSTS).astype(np.float64)


@dataclass(frozen=True, slots=True)
class Comparison:
    """A row for each section that has terms, in the order of the candidates."""

    features: Floats
    """Shape (rows, FEATURES)."""
    query: Integers
    """Each row's place among the queries."""
    record: Integers
    """Each row's place among the candidates."""
    section: Integers
    """Each row's place in `SECTIONS`."""
    match_rows: Integers
    match_entries: Integers
    """For each shared term, its row and its place among the entries of all queries."""
    match_weights: Floats
    """For each shared term, how much it adds to the match."""


def compare(candidates: Candidates) -> Comparison:
    """Compares every query with each of its candidates, all at once. There must be a candidate."""
    ours, queries = candidates.terms, len(candidates.queries)
    record, section, sizes, theirs = _sections(candidates)
    rows, query = len(record), candidates.asker[record]
    starts = sizes.cumsum() - sizes
    their_counts, their_zones = theirs["count"].copy(), theirs["zones"].copy()
    length = np.add.reduceat(their_counts, starts, dtype=np.int32) / _USUAL_SECTION_TERMS
    their_subject_terms = np.add.reduceat(their_zones & _SUBJECT, starts, dtype=np.int32).clip(1)
    is_unglossed = ours.forms != Form.GLOSSED.value
    our_subject = ours.rarity * in_subject(ours.entries)
    our_mass = ours.boosts * ours.rarity**2 * is_unglossed
    meaning, subject_meaning, commonness = _cosines(candidates, record, section)
    encoder = _encoder_cosines(candidates, record, meaning) * (section == 0)
    our_sizes, plainness = np.bincount(ours.query, minlength=queries)[query], candidates.plainness[query]
    shortness = 1 / (1 + our_sizes / SHORT_QUERY_TERMS)

    def of_query(values: Floats) -> Floats:
        return totals(ours.query, values, queries)[query]

    # From here on, arrays have an element for each shared term.
    their, our = _shared(theirs["term"], query.astype(np.uint32).repeat(sizes), ours, queries)
    row = owners(np.diff(their.searchsorted(starts), append=len(their)))
    counts, zones, rarity, forms = their_counts[their], their_zones[their], ours.rarity[our], ours.forms[our]
    saturation = counts / (counts + (_K1 * (1 - _B + _B * length))[row])
    term_scores = (_BM25_SCALE * ours.boosts * ours.rarity)[our] * saturation
    in_their_subject, subject_rarity = zones & _SUBJECT, our_subject[our]

    def total(values: Floats) -> Floats:
        return totals(row, values, rows)

    def shares(kinds: NDArray[np.uint8], table: Floats) -> Floats:
        """The score that each of the table's columns brings. Of its rows, few occur."""
        occurs = np.bincount(kinds, minlength=len(table)) > 0
        width = int(np.count_nonzero(occurs))
        by_kind = totals(row * width + (occurs.cumsum() - 1).take(kinds), term_scores, rows * width)
        return by_kind.reshape(rows, width) @ table[occurs] * ((1 - plainness) / bm25)[:, None]

    same_group, of_error = _same_group(candidates)[record], forms == Form.ERROR.value
    bm25 = 1 + total(term_scores)
    of_texts = [
        np.log(bm25),
        total(subject_rarity) / _or_one(of_query(our_subject)),
        total(rarity * in_their_subject) / their_subject_terms,
        np.maximum(largest(row, rarity, rows), same_group),  # a group counts as its fingerprint would
        np.log1p(length),
        np.abs(np.log((our_sizes + _FEW_TERMS) / (sizes + _FEW_TERMS))),
        total(our_mass[our]) / _or_one(of_query(our_mass)),
        total((ours.rarity * is_unglossed)[our]) / (sizes + 1),
        meaning,
        meaning * shortness,
        subject_meaning * (section == 0),
        commonness,
    ]
    columns = [
        *of_texts,
        *(column * plainness for column in of_texts),
        np.array([one.has_fix for one in candidates.records])[record],
        np.maximum(largest(row[of_error], rarity[of_error], rows), same_group),
        encoder,
        encoder * shortness,
        shares(ours.entries["zones"][our], _ZONE_SHARES),
        shares(zones, _ZONE_SHARES),
        shares(forms, _FORM_SHARES),
        _nearness(candidates)[record],
        np.log1p(of_query(our_mass)),
        shortness,
        candidates.familiarity[query],
        plainness,
    ]
    return Comparison(np.column_stack(columns), query, record, section, row, our, term_scores * rarity)


def _or_one(divisors: Floats) -> Floats:
    return divisors + (divisors == 0)


def _sections(candidates: Candidates) -> tuple[Integers, Integers, Integers, Entries]:
    """For each row its record, its section and the number of its entries. Then all these entries."""
    sections = [section for record in candidates.records for section in record.sections]
    sizes = np.fromiter(map(len, sections), np.intp, len(sections)).reshape(-1, len(SECTIONS)) // ENTRY.itemsize
    sizes[:, SECTIONS.index("notes")] *= candidates.notes[candidates.asker]
    record, section = sizes.nonzero()
    joined = b"".join(compress(sections, sizes.ravel().tolist()))
    return record, section, sizes[record, section], np.frombuffer(joined, ENTRY)


def _shared(
    theirs: NDArray[np.uint32], asker: NDArray[np.uint32], ours: Terms, queries: int
) -> tuple[Integers, Integers]:
    """The places of equal terms in each. A table of the terms' high bits spares most of them the binary search."""
    theirs, our_terms = theirs.copy(), ours.entries["term"]
    possible = np.zeros(queries << _TABLE_BITS, np.bool_)
    possible[ours.query << _TABLE_BITS | our_terms >> (32 - _TABLE_BITS)] = True
    their = possible.take(asker << _TABLE_BITS | theirs >> (32 - _TABLE_BITS)).nonzero()[0]
    sought, present = asker[their].astype(np.int64) << 32 | theirs[their], ours.query << 32 | our_terms
    our = present.searchsorted(sought)
    equal = present.take(our, mode="clip") == sought
    return their[equal], our[equal]


def _cosines(candidates: Candidates, record: Integers, section: Integers) -> tuple[Floats, Floats, Floats]:
    """For each row: of its section with the query, of their subjects, and its mean with the other candidates.

    The last is its commonness. A text that is like many others is close to the query by chance.
    """
    packed = [one.vectors for one in candidates.records]
    vectors = unpacked(b"".join(packed)).reshape(-1, DIMENSIONS)
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // DIMENSIONS
    firsts = sizes.cumsum() - sizes
    runs = bounds(candidates.asker.repeat(sizes), len(candidates.bags))
    cosines = np.concatenate(
        [
            vectors[slice(*run)] @ np.vstack([bag.meaning, vectors[firsts[slice(*records)]].sum(axis=0)]).T
            for bag, run, records in zip(candidates.bags, runs, candidates.runs, strict=True)
        ]
    )
    first = firsts[record]
    own = np.choose(section, [first, first + 2, first + sizes[record] - 1])
    others = np.bincount(candidates.asker)[candidates.asker[record]] - 1
    commonness = (cosines[own, 2] - np.vecdot(vectors[own], vectors[first])) / others.clip(CANDIDATES)
    return cosines[own, 0], cosines[first + 1, 1], commonness


def _same_group(candidates: Candidates) -> Floats:
    found = np.zeros(len(candidates.records))
    for query, (start, end) in zip(candidates.queries, candidates.runs, strict=True):
        if starts := tuple(map(start_of_names, query.same_group)):
            found[start:end] = [
                not one.is_article and one.names.startswith(starts) for one in candidates.records[start:end]
            ]
    return found


def _encoder_cosines(candidates: Candidates, record: Integers, summed: Floats) -> Floats:
    """Zeros without a full encoder. For a document that it has not read, the summed vectors stand in."""
    cosines = np.zeros(len(candidates.records))
    for asked, (start, end) in zip(candidates.encoded, candidates.runs, strict=True):
        if asked:
            theirs = [one.encoded[DIGEST_BYTES:] for one in candidates.records[start:end]]
            read = np.array([len(vector) == len(asked) for vector in theirs], np.bool_)
            vectors = unpacked(b"".join(compress(theirs, read))).reshape(-1, len(asked))
            cosines[start:end] = np.nan
            cosines[start:end][read] = vectors @ unpacked(asked)
    return np.where(np.isnan(cosines[record]), summed, cosines[record])


def _nearness(candidates: Candidates) -> Floats:
    """From 1 down to 0 with age, so that being recent is a bounded gain and being old costs no more than that."""
    before_us = np.array([np.inf if one.before is None else microseconds(one.before) for one in candidates.queries])
    days = (before_us[candidates.asker] - [one.created_us for one in candidates.records]) / _DAY_US
    days[np.isfinite(days) & [one.is_article for one in candidates.records]] = ARTICLE_AGE_DAYS
    return 1 / (1 + np.divide.outer(days, _NEARNESS_DAYS))
