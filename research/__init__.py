"""What is studied and measured here: the papers' systems, the recipes of the bundled models, and benchmarks.

Serving imports none of it, except to load a paper's model by its name.
"""
