"""Every read that a command or a route makes, for a given caller. `access` alone decides who may see what.

Each function takes an `Access` and reads through it, so it needs no rule of its own about sources or internal text.
"""
