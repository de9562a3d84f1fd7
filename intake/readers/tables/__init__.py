"""Tickets as rows: CSV, TSV and Excel exports, and plain JSON records, whose keys count as columns.

Columns are recognised by their names, which `column_names.toml` lists.
"""
