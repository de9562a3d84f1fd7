"""The systems of two published papers, rebuilt for comparison and trained with `ticketseg train --recipe`.

Each paper has a folder. Here stands what they share: the list of recipes, training runs and model folders.
"""
