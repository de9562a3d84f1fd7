"""The engine for a fleet: an OpenSearch index that any number of processes read and write."""

import base64
import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from opensearchpy import OpenSearch
from opensearchpy.exceptions import SSLError, TransportError

from ...schemas.errors import SettingError, UnavailableError
from . import engine
from .engine import FIELDS, Lookup, Write, check_format
from .records import Record

_TIMEOUT_S = 30
_PURGE_TIMEOUT_S = 3600
_WRITES_PER_REQUEST = 500

_SETTINGS = {
    # Term frequencies come from one shard, so one shard must hold everything.
    "number_of_shards": 1,
    "auto_expand_replicas": "0-1",
    "merge.policy.expunge_deletes_allowed": 0,
}
_MAPPINGS = {
    "dynamic": "strict",
    "properties": {
        "created": {"type": "long"},
        "record": {"type": "binary"},
        **{field: {"type": "text", "analyzer": "whitespace", "index_options": "freqs"} for field in FIELDS},
    },
}


class OpenSearchEngine:
    """Goes through an alias, so that a write to a removed index fails and does not make one without mappings."""

    def __init__(self, url: str, name: str, ca_file: str | None, identity: str, *, create: bool, reset: bool) -> None:
        # The client logs request bodies, and a traceback for each failure that is reported here anyway.
        logging.getLogger("opensearch").setLevel(logging.ERROR)
        try:
            # Given no host, the client would fall back to a default one.
            if not urlsplit(url).hostname:
                raise ValueError
            self._client = OpenSearch(url, ca_certs=ca_file, timeout=_TIMEOUT_S, max_retries=1)
        except ValueError:
            raise SettingError("The OpenSearch URL is not valid.") from None
        self._name = name
        found = self._format()
        if reset and found is not None:
            self._request("DELETE", f"/{name}-data", tolerate="index_not_found_exception")
        if reset or (create and found is None):
            mappings = {**_MAPPINGS, "_meta": {"ticketseg_format": engine.FORMAT, "ticketseg_identity": identity}}
            definition: dict[str, Any] = {"settings": _SETTINGS, "mappings": mappings, "aliases": {name: {}}}
            self._request("PUT", f"/{name}-data", definition, tolerate="resource_already_exists_exception")
            found = self._format()
        check_format(found, f"`{name}` in OpenSearch")

    def identity(self) -> str:
        (index,) = self._request("GET", f"/{self._name}/_mapping").values()
        return index["mappings"]["_meta"]["ticketseg_identity"]

    def write(self, writes: Sequence[Write]) -> int:
        applied = 0
        for start in range(0, len(writes), _WRITES_PER_REQUEST):
            lines = [line for write in writes[start : start + _WRITES_PER_REQUEST] for line in _bulk_lines(write)]
            body = "".join(self._client.transport.serializer.dumps(line) + "\n" for line in lines)
            response = self._request("POST", f"/{self._name}/_bulk", body, refresh="true", require_alias="true")
            for result in (item["index"] for item in response["items"]):
                if "error" not in result:
                    applied += 1
                elif result["error"]["type"] != "version_conflict_engine_exception":
                    raise _failure(result["status"], result["error"]["type"])
        return applied

    def frequencies(self, field: str, terms: Sequence[int]) -> list[int]:
        tokens = [str(term) for term in terms]
        body = {"doc": {field: " ".join(tokens)}, "term_statistics": True, "positions": False, "offsets": False}
        response = self._request("POST", f"/{self._name}/_termvectors", body)
        known = response["term_vectors"].get(field, {}).get("terms", {})
        return [known.get(token, {}).get("doc_freq", 0) for token in tokens]

    def find(self, lookup: Lookup) -> list[Record]:
        body = {"query": _query(lookup), "size": lookup.limit, "_source": ["record"], "track_total_hits": False}
        response = self._request("POST", f"/{self._name}/_search", body, allow_partial_search_results="false")
        return [Record.unpack(base64.b64decode(hit["_source"]["record"])) for hit in response["hits"]["hits"]]

    def count(self) -> int:
        return self._request("POST", f"/{self._name}/_count", {"query": {"exists": {"field": "created"}}})["count"]

    def purge(self) -> None:
        self._request("POST", f"/{self._name}/_flush")
        self._request("POST", f"/{self._name}/_forcemerge", only_expunge_deletes="true", timeout_s=_PURGE_TIMEOUT_S)

    def close(self) -> None:
        self._client.close()

    def _format(self) -> str | None:
        indexes = self._request("GET", f"/{self._name}/_mapping", tolerate="index_not_found_exception")
        for index in indexes.values():
            if found := index["mappings"].get("_meta", {}).get("ticketseg_format"):
                return found
            raise SettingError(f"`{self._name}` in OpenSearch holds other data: give the search index another name.")
        return None

    def _request(
        self, method: str, path: str, body: Any = None, *, tolerate: str = "", timeout_s: int = _TIMEOUT_S, **query: str
    ) -> dict[str, Any]:
        transport: Any = self._client.transport
        try:
            return transport.perform_request(method, path, params=query, body=body, timeout=timeout_s)
        except SSLError:
            raise UnavailableError("TLS to OpenSearch failed. If it stays so, check the URL and the CA file.") from None
        except TransportError as error:
            status = error.status_code
            if not isinstance(status, int):
                raise UnavailableError("OpenSearch cannot be reached.") from None
            if error.error == tolerate:
                return {}
            # Only an error's type is told: its reason can quote the request.
            raise _failure(status, error.error if error.error.isidentifier() else "no error type") from None


def _failure(status: int, error_type: str) -> Exception:
    if status in (404, 408, 429) or status >= 500 or error_type == "cluster_block_exception":
        return UnavailableError(f"OpenSearch cannot serve the search index now ({status}, {error_type}).")
    if status in (401, 403):
        return SettingError(f"OpenSearch refused the user or the password ({status}).")
    return SettingError(f"OpenSearch refused a request ({status}, {error_type}).")


def _bulk_lines(write: Write) -> tuple[dict[str, Any], dict[str, Any]]:
    # A deletion is an empty document, since OpenSearch forgets the version of a deleted one within a minute.
    action = {"index": {"_id": write.id, "version": write.version, "version_type": "external_gte"}}
    if (record := write.record) is None:
        return action, {}
    return action, {"created": record.created_us, "record": base64.b64encode(record.pack()).decode(), **record.fields()}


def _query(lookup: Lookup) -> dict[str, Any]:
    filters: list[dict[str, Any]] = [{"terms": {"tags": list(group)}} for group in lookup.tags]
    if lookup.before_us is not None:
        filters.append({"range": {"created": {"lt": lookup.before_us}}})
    terms = [{"term": {field: {"value": str(term), "boost": boost}}} for field, term, boost in lookup.clauses]
    excluded = [] if lookup.exclude_id is None else [{"ids": {"values": [lookup.exclude_id]}}]
    return {"bool": {"should": terms, "minimum_should_match": 1, "filter": filters, "must_not": excluded}}
