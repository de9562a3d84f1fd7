"""The engine for a fleet: an OpenSearch index that any number of processes read and write."""

import base64
import logging
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...schemas.errors import SettingError
from . import engine
from .engine import FIELDS, Hosting, Lookup, Write
from .opensearch_cluster import Cluster, HungUpError, TooLargeError, failure
from .records import Record, token_of

_PURGE_TIMEOUT_S = 3600
_WRITES_PER_REQUEST = 500
_TERMS_PER_REQUEST = 20_000
_BYTES_PER_REQUEST = 5 * 2**20  # half of what Amazon's smaller instances take
_LEAST_LASTING_BYTES = 2**19  # so that stray hang-ups cannot wear the size down for good

_SETTINGS = {"merge.policy.expunge_deletes_allowed": 0}
# A cluster that balances its zones wants a copy in each, and its refusal says how many there are.
_ZONES = re.compile(r"a multiple of total awareness attributes \[(\d+)\]")
_FIELDS = {
    "created": {"type": "long"},
    "record": {"type": "binary"},
    **{field: {"type": "text", "analyzer": "whitespace", "index_options": "freqs"} for field in FIELDS},
}
_VECTOR_FIELD = {
    "type": "knn_vector",
    "data_type": "byte",
    "method": {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"},
}
_NEAREST_BOOST = 100_000  # above any score of terms, so that the nearest are among the hits


class OpenSearchEngine:
    """Goes through an alias, so that a write to a removed index fails and does not make one without mappings."""

    def __init__(self, url: str, name: str, hosting: Hosting) -> None:
        self._cluster = Cluster(url, hosting.ca_file)
        self._request = self._cluster.request
        self._hosting = hosting
        self._shards = 1
        self._name = name
        self._request_bytes = _BYTES_PER_REQUEST
        self._dimensions: int | None = None
        """Of the index's vectors, if the server has the k-NN plugin."""

    def format(self) -> str | None:
        indexes = self._request("GET", f"/{self._name}/_mapping", tolerate="index_not_found_exception")
        for index in indexes.values():
            if found := index["mappings"].get("_meta", {}).get("ticketseg_format"):
                self._dimensions = index["mappings"]["properties"].get("vector", {}).get("dimension")
                self._shards = index["mappings"]["_meta"].get("ticketseg_shards", 1)
                return found
            raise SettingError(f"`{self._name}` in OpenSearch holds other data: give the search index another name.")
        return None

    def create(self, identity: str, dimensions: int, *, reset: bool) -> None:
        path = f"/{self._name}-data"
        if reset and self.format() is not None:
            self._request("DELETE", path, tolerate="index_not_found_exception")

        def put(settings: dict[str, Any], fields: dict[str, Any]) -> None:
            shards = self._hosting.shards
            meta = {"ticketseg_format": engine.FORMAT, "ticketseg_identity": identity, "ticketseg_shards": shards}
            mappings = {"dynamic": "strict", "properties": _FIELDS | fields, "_meta": meta}
            self._put_index(path, settings | {"number_of_shards": shards}, mappings)

        try:
            put(_SETTINGS | {"knn": True}, {"vector": _VECTOR_FIELD | {"dimension": dimensions}})
        except SettingError:
            put(_SETTINGS, {})
            logging.getLogger(__name__).warning("OpenSearch has no k-NN plugin, so vectors order results but find none")

    def _put_index(self, path: str, settings: dict[str, Any], mappings: dict[str, Any]) -> None:
        def put(**replicas: object) -> None:
            body: dict[str, Any] = {"settings": settings | replicas, "mappings": mappings, "aliases": {self._name: {}}}
            self._request("PUT", path, body, tolerate="resource_already_exists_exception", has_no_text=True)

        if self._hosting.replicas is not None:
            put(number_of_replicas=self._hosting.replicas)
            return
        try:
            put(auto_expand_replicas="0-1")
        except SettingError as refusal:
            if not (zones := _ZONES.search(str(refusal))):
                raise
            put(auto_expand_replicas=f"0-{int(zones[1]) - 1}")

    def identity(self) -> str:
        (index,) = self._request("GET", f"/{self._name}/_mapping").values()
        return index["mappings"]["_meta"]["ticketseg_identity"]

    def write(self, writes: Sequence[Write]) -> int:
        applied, max_bytes = 0, self._request_bytes
        waiting = deque((write, self._encoded(write)) for write in writes)
        while waiting:
            some = [waiting.popleft()]
            size = len(some[0][1])
            while waiting and len(some) < _WRITES_PER_REQUEST and size + len(waiting[0][1]) <= max_bytes:
                some.append(waiting.popleft())
                size += len(some[-1][1])
            try:
                applied += self._bulk([encoded for _, encoded in some])
            except TooLargeError:
                write, _ = some[0]
                if len(some) > 1:
                    max_bytes = size // 2
                    self._request_bytes = min(self._request_bytes, max(max_bytes, _LEAST_LASTING_BYTES))
                    waiting.extendleft(reversed(some))
                elif write.record:
                    self._leave_out(write, write.record, size)
                else:
                    raise
        return applied

    def frequencies(self, field: str, terms: Sequence[int]) -> list[int]:
        starts = range(0, len(terms), _TERMS_PER_REQUEST)
        return [count for start in starts for count in self._counted(field, terms[start : start + _TERMS_PER_REQUEST])]

    def _counted(self, field: str, terms: Sequence[int]) -> list[int]:
        tokens = list(map(token_of, terms))
        body = {"doc": {field: " ".join(tokens)}, "term_statistics": True, "positions": False, "offsets": False}
        # Each shard knows only its own documents.
        path, shards = f"/{self._name}/_termvectors", range(self._shards)
        answers = [self._request("POST", path, body, preference=f"_shards:{shard}") for shard in shards]
        known = [answer["term_vectors"].get(field, {}).get("terms", {}) for answer in answers]
        return [sum(terms.get(token, {}).get("doc_freq", 0) for terms in known) for token in tokens]

    def find(self, lookups: Sequence[Lookup]) -> list[list[Record]]:
        kind = "dfs_query_then_fetch" if self._shards > 1 else "query_then_fetch"  # to score by all shards' counts
        header = self._cluster.encode({"search_type": kind, "allow_partial_search_results": False})
        searches = b"".join(header + self._cluster.encode(self._search(lookup)) for lookup in lookups)
        wanted = "responses.status,responses.error.type,responses.hits.hits._source"
        found: list[list[Record]] = []
        for answer in self._request("POST", f"/{self._name}/_msearch", searches, filter_path=wanted)["responses"]:
            if "error" in answer:
                raise failure(answer["status"], answer["error"]["type"])
            hits = answer.get("hits", {}).get("hits", ())
            found.append([Record.unpack(base64.b64decode(hit["_source"]["record"])) for hit in hits])
        return found

    def _search(self, lookup: Lookup) -> dict[str, Any]:
        vector = self._values(lookup.vector)
        # Each shard gives its own nearest. The terms give twice as many, as nothing here favours the recent.
        size = 2 * lookup.limit + (lookup.nearest * self._shards if vector else 0)
        query: dict[str, Any] = _query(lookup, vector) if vector or lookup.clauses else {"match_none": {}}
        return {"query": query, "size": size, "_source": ["record"], "track_total_hits": False}

    def stored(self, ids: Sequence[str]) -> dict[str, Record]:
        documents = self._request("POST", f"/{self._name}/_mget", {"ids": list(ids)}, _source="record")["docs"]
        found = {document["_id"]: document.get("_source", {}).get("record") for document in documents}
        return {one: Record.unpack(base64.b64decode(record)) for one, record in found.items() if record}

    def count(self) -> int:
        return self._request("POST", f"/{self._name}/_count", {"query": {"exists": {"field": "created"}}})["count"]

    def purge(self) -> None:
        self._request("POST", f"/{self._name}/_flush")
        self._request("POST", f"/{self._name}/_forcemerge", only_expunge_deletes="true", timeout_s=_PURGE_TIMEOUT_S)

    def close(self) -> None:
        self._cluster.close()

    def _encoded(self, write: Write) -> bytes:
        return b"".join(map(self._cluster.encode, _bulk_lines(write, self._values(write.vector))))

    def _values(self, vector: bytes) -> list[int]:
        return memoryview(vector).cast("b").tolist() if len(vector) == self._dimensions else []

    def _bulk(self, encoded: Sequence[bytes]) -> int:
        try:
            response = self._request(
                "POST", f"/{self._name}/_bulk", b"".join(encoded), refresh="true", require_alias="true"
            )
        except HungUpError:
            if len(encoded) == 1:
                raise
            self.format()  # raises in an outage; else a proxy hung up before its 413 could be read
            raise TooLargeError("OpenSearch hangs up on a large request.") from None
        results = [item["index"] for item in response["items"]]
        for result in results:
            if "error" in result and result["error"]["type"] != "version_conflict_engine_exception":
                raise failure(result["status"], result["error"]["type"])
        return sum("error" not in result for result in results)

    def _leave_out(self, write: Write, record: Record, size: int) -> None:
        """A marker takes its place, or the text that it replaces could still be found."""
        self._bulk([self._encoded(replace(write, record=None))])
        key, _ = record.key_and_subject()
        logging.getLogger(__name__).warning(
            "the %s %s:%s is left out of the search index, as OpenSearch refuses its %d bytes: "
            "let it take larger requests, then run `ticketseg reindex`",
            *(key.kind, key.source, key.id, size),
        )


def _bulk_lines(write: Write, vector: list[int]) -> tuple[dict[str, Any], dict[str, Any]]:
    # A deletion is an empty document, since OpenSearch forgets the version of a deleted one within a minute.
    action = {"index": {"_id": write.id, "version": write.version, "version_type": "external_gte"}}
    if (record := write.record) is None:
        return action, {}
    document = {"created": record.created_us, "record": base64.b64encode(record.pack()).decode(), **record.fields()}
    return action, {**document, "vector": vector} if vector else document


def _query(lookup: Lookup, vector: list[int]) -> dict[str, Any]:
    filters: list[dict[str, Any]] = [{"terms": {"tags": list(group)}} for group in lookup.tags]
    if lookup.before_us is not None:
        filters.append({"range": {"created": {"lt": lookup.before_us}}})
    wanted: list[dict[str, Any]] = [
        {"term": {field: {"value": token_of(term), "boost": boost}}} for field, term, boost in lookup.clauses
    ]
    passing = {"filter": filters or [{"match_all": {}}]}
    if vector:
        nearest = {"vector": vector, "k": lookup.nearest, "filter": {"bool": passing}, "boost": _NEAREST_BOOST}
        wanted.append({"knn": {"vector": nearest}})
    return {"bool": {"should": wanted, "minimum_should_match": 1, **passing}}
