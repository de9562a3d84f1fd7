"""Removing and masking stored text."""
