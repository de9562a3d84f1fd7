"""Finds the earlier tickets and the articles that are most like a problem, in tantivy or OpenSearch.

An `engine` stores records and finds `candidates` by their terms. `features` and `ranking` then order them.
"""

from .documents import Deletion, Document, Hit, Key, Passage, Query, Scope
from .engine import NoIndexError
from .index import SearchIndex

__all__ = ["Deletion", "Document", "Hit", "Key", "NoIndexError", "Passage", "Query", "Scope", "SearchIndex"]
