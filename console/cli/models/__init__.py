"""The commands that train and score models, and export training data.

They load torch only after their arguments are checked.
"""
