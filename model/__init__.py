"""Texts to spans."""
