"""Error spans to faults: parsing traces, picking the telling message, and the fingerprint that names a group.

The rules for when a group is new or spiking belong here too.
"""
