"""Finds meaning in spans: which fault an error shows, which template a log line has, and which tickets are alike.

It knows no database and no broker.
"""
