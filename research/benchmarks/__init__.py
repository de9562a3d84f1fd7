"""Measurements. `python -m research.benchmarks DATA` runs those of speed and memory."""
