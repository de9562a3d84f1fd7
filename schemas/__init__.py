"""Immutable values that the other packages share. No I/O."""
