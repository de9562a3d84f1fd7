"""What changes a stored ticket: events, spans, corrections, erasure and expiry.

Each module here locks and loads through `storage`, applies `rules/`, and writes back, in its caller's transaction.
"""
