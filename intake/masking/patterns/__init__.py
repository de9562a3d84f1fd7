"""Secrets and personal data that are known by their shape or by the syntax around them.

Examples are a token with a known prefix, an assignment, an option of a command and a card number.
"""
