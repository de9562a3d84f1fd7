"""The fleet's wiring: a role runs one stage in a process of its own, between that stage's servers.

A role is the module of its stage's name, with `run(context, entry)`. A consumer stage needs none: it gets `consumer`.
"""
