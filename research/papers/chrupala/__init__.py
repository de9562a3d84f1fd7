"""The systems of Chrupała, "Text segmentation with character-level text embeddings" (2013).

A CRF over characters finds code, with or without the states of a recurrent network as features.
"""
