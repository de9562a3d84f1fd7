"""Tickets, their parts, spans and corrections, and the digests of the events that they have seen.

`state` locks and saves whole tickets; `browsing`, `threads` and `names` only read.
"""
