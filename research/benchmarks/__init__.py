"""The measurements behind the manual's figures. Each runs from a checkout, on the public data sets.

`python -m research.benchmarks DATA` runs those of speed and memory, and each other one names its command.
"""
