"""Log messages to templates, in which a wildcard stands for whatever varies.

`drain` is the miner, and `excerpts` applies it to the logs that people paste into tickets.
"""
