"""Connections, transactions and the schema's version."""
