"""The commands that take text out of an installation for good.

What they do is in `services.privacy`.
"""
