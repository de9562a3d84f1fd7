"""The rules of edits, deletions, expiry and routing.

They work on tickets in memory and on the times that they are given: no database, no clock and no settings.
"""
