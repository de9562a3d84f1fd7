"""Labelled data, training and scoring. Serving imports none of it."""
