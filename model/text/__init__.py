"""Texts to tokens and features."""
