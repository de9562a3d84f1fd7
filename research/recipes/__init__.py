"""Rebuilds the bundled models: `python -m research.recipes NAME DATA`.

Our own labels and invented tickets are kept here. The public corpora are not.
"""
