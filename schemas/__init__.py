"""The values that the other packages share: events, spans, alerts, suggestions and the kinds of failure.

They are immutable, and there are no rules and no I/O here.
"""
