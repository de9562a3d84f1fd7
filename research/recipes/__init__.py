"""Rebuilds the bundled models: `python -m research.recipes NAME DATA`."""
