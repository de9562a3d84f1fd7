"""Secrets that people tell in sentences, such as "my password is ..." or "I log in with admin / ...".

`sentences` finds each mention of a secret, `links` ties the values near it to it, and a module for each kind decides.
"""
