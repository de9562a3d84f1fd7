"""`ticketseg templates`: the template of each line of a log file."""

from collections import Counter
from enum import StrEnum
from typing import Annotated

import typer

from ....services.settings import load_settings
from ..output import complain, counted, for_people, write_csv, write_json_lines


class TableFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"


TableFormatFlag = Annotated[
    TableFormat | None, typer.Option("--format", help="Without it: text on a terminal, JSON Lines otherwise.")
]


def templates(
    logfile: Annotated[str, typer.Argument(metavar="LOGFILE", help="Plain or gzip; - is standard input.")],
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as utf-16 or windows-1252.", show_default="utf-8")
    ] = None,
    output: TableFormatFlag = None,
) -> None:
    """Find the template of each line of a log file, with no database. As text: each template once, with its count."""
    from ....analysis.templates.drain import MAX_LINE_CHARS, mine
    from ....intake.logs.files import read_log

    options = load_settings({"read": {"encoding": encoding}}).read
    found = mine(read_log(logfile, options, MAX_LINE_CHARS))
    rows = ({"template_id": template.template_id, "template": template.text} for template in found)
    if output is TableFormat.CSV:
        write_csv(["template_id", "template"], rows)
    elif not for_people(output):
        write_json_lines(rows)
    elif counts := Counter(found):
        from ..log_display import console, show_templates

        show_templates(["Lines"], (([count], one.text, one.template_id) for one, count in counts.most_common()))
        console.print(f"\n{counted(counts.total(), 'line')}, {counted(len(counts), 'template')}", style="dim")
    else:
        complain("the log has no lines")
