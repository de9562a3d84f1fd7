"""Spans to fingerprints, log templates and search results. Knows no broker."""
