"""What retrieval keeps in the database: articles, suggestions, and which index is in use.

The index itself is in `analysis/search`.
"""
