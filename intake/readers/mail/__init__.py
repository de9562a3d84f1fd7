"""Tickets as e-mail, from eml and mbox files.

A thread is a ticket, its first message the description, and each reply a part.
"""
