"""The commands that show what was found: spans, error groups, log templates and similar tickets.

`serve` shows the same over HTTP, and is the one place where the command line starts `console.web`.
"""
