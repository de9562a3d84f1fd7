"""Single values from outside: bytes to text, times and their zones, and look-ups in JSON of unknown shape.

Nothing here knows of tickets or of a helpdesk.
"""
