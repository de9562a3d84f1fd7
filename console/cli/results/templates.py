"""`ticketseg templates`: the template of each line of a log file."""

from collections import Counter
from typing import Annotated

import typer

from ....analysis.templates.drain import MAX_LINE_CHARS, mine
from ....intake.logs.files import read_log
from ....services.settings import load_settings
from ..display import console, show_templates
from ..options import TableFormatFlag
from ..output import complain, counted, for_people, write_table


def templates(
    logfile: Annotated[str, typer.Argument(help="A plain or gzipped log file; - is standard input.")],
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The file's encoding, such as utf-16 or windows-1252.", show_default="utf-8"),
    ] = None,
    output: TableFormatFlag = None,
) -> None:
    """Find the template of each line of a log file: the line with <*> for the parts that vary. Nothing is stored.

    As text, each template is shown once with its count. The other formats have a row for each line.
    """
    options = load_settings({"read": {"encoding": encoding}}).read
    found = mine(read_log(logfile, options, MAX_LINE_CHARS))
    if not for_people(output):
        rows = ({"template_id": one.template_id, "template": one.text} for one in found)
        write_table(output, ["template_id", "template"], rows)
    elif counts := Counter(found):
        show_templates(["Lines"], (([count], one.text, one.template_id) for one, count in counts.most_common()))
        console.print(f"\n{counted(counts.total(), 'line')}, {counted(len(counts), 'template')}", style="dim")
    else:
        complain("the log has no lines")
