"""Reads invented helpdesks. `# NAME` starts one, a paragraph is a problem, and a line is `[subject | ]body`."""

import re
from pathlib import Path

Problem = list[tuple[str, str]]
"""The subject, which may be empty, and the body of each message about it."""


def read_helpdesks(path: Path) -> list[list[Problem]]:
    _, *helpdesks = re.split(r"^# .*", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return [
        [[line.rpartition(" | ")[::2] for line in problem.splitlines()] for problem in helpdesk.strip().split("\n\n")]
        for helpdesk in helpdesks
    ]
