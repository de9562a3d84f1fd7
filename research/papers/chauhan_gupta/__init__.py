"""The systems of Chauhan and Gupta, "Improving Segmentation for Technical Support Problems" (ACL 2020).

These are their baselines, their word tagger with its language models, and their answer retrieval.
"""
