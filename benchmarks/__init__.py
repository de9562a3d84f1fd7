"""Measurements. `python -m benchmarks DATA` runs those of speed and memory."""
