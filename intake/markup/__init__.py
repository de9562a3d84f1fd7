"""HTML, Markdown, Jira markup and ADF to text, with line structure and the indentation of code intact.

Each markup has a module that feeds one `TextWriter`. `quotes` finds what an e-mail reply repeats.
"""

from .conversion import to_text

__all__ = ["to_text"]
