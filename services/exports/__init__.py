"""Results as files: JSON Lines, CSV, Parquet and Markdown, written piece by piece.

Ticket text stays text in each of them: never a formula, markup or a terminal's escape.
"""
