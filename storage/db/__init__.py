"""Connections, transactions, the schema's version, and statements that every family uses.

Whatever differs between SQLite and PostgreSQL is here, and otherwise only in the migrations.
"""
