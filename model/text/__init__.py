"""Texts to tokens and features: what the network reads.

It also cuts a long text into windows, and joins their spans again.
"""
