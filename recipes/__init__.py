"""Rebuilds the bundled models: `python -m recipes NAME DATA`."""
