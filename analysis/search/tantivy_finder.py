"""The fields of the embedded index, and how candidates are found in them."""

from collections.abc import Sequence

import numpy as np
import tantivy
from tantivy import DocAddress, FieldType, Occur, Query

from .engine import FIELDS, Lookup
from .records import EVERY_DOCUMENT, Record, token_of
from .vector_files import StoredVectors

_LISTED_PER_FETCHED = 4
_RECENT_GAIN, _RECENT_DAYS, _DAY_US = 1.3, 180, 86_400e6
_MORE_NEAREST = (128, 2048)
_FEW_NEAREST = 4


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("version", fast=True)
    builder.add_integer_field("created", fast=True)
    builder.add_bytes_field("record", stored=True)
    builder.add_integer_field("vector_key", indexed=True, fast=True)
    for field in FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


SCHEMA = _schema()

_Clauses = list[tuple[Occur, Query]]


class Finder:
    """For one batch of lookups, in one commit."""

    def __init__(self, searcher: tantivy.Searcher, vectors: StoredVectors) -> None:
        self._searcher = searcher
        self._vectors = vectors
        self._tagged: dict[tuple[str, ...], _Clauses] = {}
        self._records: dict[tuple[int, int], Record] = {}

    def find(self, lookups: Sequence[Lookup]) -> list[list[Record]]:
        # One more, as the asking ticket is the nearest to itself.
        most = max(one.nearest for one in lookups) + 1
        nearest = self._vectors.nearest([(one.vector, one.before_us) for one in lookups], most)
        return [
            self._fetched(self._addresses(one, keys[: one.nearest + 1]))
            for one, keys in zip(lookups, nearest, strict=True)
        ]

    def _addresses(self, lookup: Lookup, keys: Sequence[int]) -> list[DocAddress]:
        tags = [clause for group in lookup.tags for clause in self._having(tuple(group))]
        by_terms = self._by_terms(lookup, tags) if lookup.clauses else []
        nearest, asked = self._by_keys(keys, lookup, tags), lookup.nearest
        # The vectors know nothing of tags and little of time, so more are asked for where that is likely to matter.
        for count in _MORE_NEAREST if lookup.vector and (tags or len(by_terms) < lookup.limit) else ():
            if len(nearest) >= _FEW_NEAREST or asked >= len(self._vectors):
                break
            [keys], asked = self._vectors.nearest([(lookup.vector, lookup.before_us)], count), count
            nearest = self._by_keys(keys, lookup, tags)
        return by_terms + nearest

    def _by_terms(self, lookup: Lookup, filters: _Clauses) -> list[DocAddress]:
        should, boosted, term_query = Occur.Should, Query.boost_query, Query.term_query
        terms = [
            (should, boosted(term_query(SCHEMA, field, token_of(term), "freq"), boost))
            for field, term, boost in lookup.clauses
        ]
        if lookup.before_us is None:
            return [address for _, address in self._best(terms, filters, lookup.limit)]
        # As an exclusion it costs nothing in a segment without a later document.
        later = Query.range_query(SCHEMA, "created", FieldType.Integer, lookup.before_us, None)
        hits = self._best(terms, [*filters, (Occur.MustNot, later)], _LISTED_PER_FETCHED * lookup.limit)
        addresses = [address for _, address in hits]
        if len(hits) <= lookup.limit:
            return addresses
        # Fetching costs far more than listing, and the ranking will favour the recent.
        days = (lookup.before_us - np.array(self._searcher.fast_field_values("created", addresses), float)) / _DAY_US
        promise = np.array([score for score, _ in hits]) * (1 + _RECENT_GAIN / (1 + days / _RECENT_DAYS))
        return [addresses[place] for place in promise.argpartition(-lookup.limit)[-lookup.limit :].tolist()]

    def _by_keys(self, keys: Sequence[int], lookup: Lookup, filters: _Clauses) -> list[DocAddress]:
        if not keys:
            return []
        terms = [
            (Occur.Should, Query.const_score_query(Query.term_query(SCHEMA, "vector_key", key), len(keys) - place))
            for place, key in enumerate(keys)
        ]
        found = [address for _, address in self._best(terms, filters, len(keys))]
        if lookup.before_us is not None:
            times = self._searcher.fast_field_values("created", found)
            found = [address for address, time in zip(found, times, strict=True) if (time or 0) < lookup.before_us]
        return found[: lookup.nearest]

    def _best(self, terms: _Clauses, filters: _Clauses, limit: int) -> list[tuple[float, DocAddress]]:
        query = Query.boolean_query([(Occur.Must, Query.boolean_query(terms)), *filters])
        return self._searcher.search(query, limit, count=False).hits

    def _having(self, tags: tuple[str, ...]) -> _Clauses:
        """Nothing if every document has one of the tags, as with a single source."""
        if tags not in self._tagged:
            documents = self._searcher.doc_freq("public", token_of(EVERY_DOCUMENT))
            self._tagged[tags] = []
            if all(self._searcher.doc_freq("tags", tag) < documents for tag in tags):
                any_tag = [(Occur.Should, Query.term_query(SCHEMA, "tags", tag, "basic")) for tag in tags]
                self._tagged[tags] = [(Occur.Must, Query.const_score_query(Query.boolean_query(any_tag), 0.0))]
        return self._tagged[tags]

    def _fetched(self, addresses: Sequence[DocAddress]) -> list[Record]:
        distinct = {(address.segment_ord, address.doc): address for address in addresses}
        records, document = self._records, self._searcher.doc
        for place, address in distinct.items():
            if place not in records:
                records[place] = Record.unpack(document(address)["record"][0])
        return [records[place] for place in distinct]
