"""The way of a ticket: the stages, their contract, and the wiring that runs them all in one process.

The fleet's wiring of the same stages is in `workers`.
"""
