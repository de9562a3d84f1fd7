"""The comment cells of a Jira export.

An export has no comment ids, and time and author cannot stand in for them: two comments often share a minute.
So an exported comment is a part named after its minute, and a comment that arrives with its id replaces that part.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from ..changes import Change, digest
from ..options import ReadOptions
from ..parts.privacy import presumed
from ..values.times import read_time

_COMMENT_CELL = re.compile(r"([^;\n]{0,20}\d:\d\d[^;\n]{0,20});[^;\n]{0,200};")


def exported_id(created: datetime, text: str | None = None) -> str:
    """The text tells apart the comments of one minute. A lone comment is named without it, so that an edit finds it."""
    minute = f"exported-{created:%Y%m%dT%H%MZ}"
    return minute if text is None else f"{minute}-{digest(''.join(text.split()))}"


def is_comment_cell(cell: str) -> bool:
    return _COMMENT_CELL.match(cell) is not None


def read_comment_cells(cells: Sequence[str], options: ReadOptions) -> list[Change]:
    """Each cell is `date;author;text`."""
    comments = [(read_time(cell.partition(";")[0], options), cell.split(";", 2)[2]) for cell in cells]
    in_minute = Counter(exported_id(created) for created, _ in comments if created)
    return [
        {
            "part_id": exported_id(created, text if in_minute[exported_id(created)] > 1 else None),
            "body": text,
            "body_format": options.body_format or "jira",
            "created_at": created,
            **presumed(options),  # the export holds internal and restricted comments, and marks neither
        }
        for created, text in comments
        if created
    ]
