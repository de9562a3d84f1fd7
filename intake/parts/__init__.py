"""The parts of a ticket that every format builds in the same way: attachments and further text fields.

The rules for whether a part is internal are here too.
"""
