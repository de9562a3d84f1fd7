"""Finds the earlier tickets and the articles that are most like a problem, in tantivy or OpenSearch."""

from .documents import Deletion, Document, Hit, Key, Passage, Query, Scope
from .engine import NoIndexError
from .index import SearchIndex

__all__ = ["Deletion", "Document", "Hit", "Key", "NoIndexError", "Passage", "Query", "Scope", "SearchIndex"]
