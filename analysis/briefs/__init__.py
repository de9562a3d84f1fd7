"""The brief of a ticket: its symptom, attempts, request and errors, and a digest of its thread.

`sentences` cuts the prose, `classifier` and `statements` pick from it, and `digest` fits the thread into a length.
"""

from .brief import Ticket, brief_of, briefs_of, symptom_of
from .parts import Part

__all__ = ["Part", "Ticket", "brief_of", "briefs_of", "symptom_of"]
