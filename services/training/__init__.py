"""Training and scoring models on users' own tickets: from labelled files, from markup and from stored corrections.

The learning itself is in `model.training`. Here it gets its data, and torch is imported only once that has been read.
"""
