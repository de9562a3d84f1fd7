"""The neural network, from features to scores, and the decoding of its scores into typed ranges of tokens.

It knows no characters or files. `kernel` has faster forms of its layers for CPUs.
"""
