"""Log lines: the grammar of their headers, which the model, the error groups and the templates all use.

`detection` tells whether a text is a log, `headers` separates a header from its message, and `files` reads log files.
"""
