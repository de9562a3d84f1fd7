"""Masks credentials, and personal data on request. A mask keeps the length, so offsets hold.

`search` runs the rules. Those in `patterns` go by syntax, and those in `prose` read sentences with the `lexicon`.
"""

from .search import find, mask

__all__ = ["find", "mask"]
