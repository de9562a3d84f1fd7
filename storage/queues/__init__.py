"""Work that waits: the inbox of the model, the outbox of events, dead letters and purges.

With it, what workers tell each other: their heartbeats, and the troubles that `status` shows.
"""
