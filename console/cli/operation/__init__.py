"""The commands that set up, run, watch and repair an installation.

They are an operator's tools, and show no ticket text unless asked for a preview.
"""
