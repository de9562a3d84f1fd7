"""A parser for each language's stack traces. To add one, write a module with `parse` and list it in `registry`.

They scan the whole text for frames and then read the gaps between them, so that neither indentation, nor a log
header on every line, nor the place of line breaks matters. Every repetition in a pattern is bounded.
"""
