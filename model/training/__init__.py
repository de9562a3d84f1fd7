"""Labelled data, the training loop, calibration and scores: what `train` and `evaluate` need.

Serving imports none of it.
"""
