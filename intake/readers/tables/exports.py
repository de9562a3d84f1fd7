"""Rows of an export, from whichever kind of file, to events."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from ....schemas.errors import BadInputError
from ....schemas.updates import Skip
from ...changes import Changes
from ...events import Item, to_items
from ...helpdesks.jira import is_comment_cell
from ...options import ReadOptions
from ...values.times import DateOrder, ambiguous_date, is_ambiguous, order_shown_by
from .columns import Columns
from .rows import columns_of, read_row

Row = tuple[str, list[str] | BadInputError]
"""A position, and the cells there or why they cannot be read."""

_HEADER_SEARCH_ROWS = 30
_LONGEST_HEADER = 300
_ROWS_SEARCHED_FOR_DATES = 1000


def find_header(rows: Iterable[Row], options: ReadOptions) -> tuple[int, Columns]:
    """The index and columns of the row that looks most like a header. Titles and notes may stand above it."""
    best = (0, columns_of((), options))
    for index, (_, cells) in enumerate(islice(_filled(rows), _HEADER_SEARCH_ROWS)):
        if isinstance(cells, list):
            columns = columns_of([cell[:_LONGEST_HEADER] for cell in cells], options)
            if columns.recognised > best[1].recognised:
                best = (index, columns)
    return best


def is_export(columns: Columns) -> bool:
    return "ticket_id" in columns.single and "body" in columns.single


def read_table(open_rows: Callable[[], Iterator[Row]], options: ReadOptions) -> Iterator[Item]:
    """`open_rows` starts from the top each time: the header and the order of dates are found first."""
    header_index, columns = find_header(open_rows(), options)
    if not is_export(columns):  # a header in the wrong encoding is the likelier cause
        for _, cells in islice(_filled(open_rows()), 1):
            if isinstance(cells, BadInputError):
                raise cells
    _check_columns(columns, options)

    def data_rows() -> Iterator[Row]:
        return islice(_filled(open_rows()), header_index + 1, None)

    if options.date_order is None:
        options = options.model_copy(update={"date_order": _date_order(data_rows(), columns)})
    for position, cells in data_rows():
        if isinstance(cells, list) and tuple(cells) == columns.headers:
            yield Skip(position, "the header again")
        else:
            yield from to_items(_changes(columns, cells, options), options, position)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not isinstance(row[1], list) or any(map(str.strip, row[1])))


def _check_columns(columns: Columns, options: ReadOptions) -> None:
    named = {"ticket_id": options.id_column, "subject": options.subject_column, "body": options.body_column}
    for field, column in named.items():
        if column and field not in columns.single:
            raise BadInputError(f'there is no column "{column}", which --{field.removeprefix("ticket_")}-column names')
    columns.check_unambiguous()
    missing = [] if "ticket_id" in columns.single else ["id"]
    if "body" not in columns.single and not (columns.is_jira and "replies" in columns.repeated):
        missing.append("body")
    if missing:
        flags = " and ".join(f"--{noun}-column" for noun in missing)
        raise BadInputError(f"no clear {' or '.join(missing)} column; name it with {flags}")


def _date_order(rows: Iterable[Row], columns: Columns) -> DateOrder | None:
    """One date such as 25/03/2026 settles it for the whole table."""
    doubt: BadInputError | None = None
    for count, (position, cells) in enumerate(rows):
        for name, date in _dates(cells, columns) if isinstance(cells, list) else ():
            if order := order_shown_by(date):
                return order
            if doubt is None and is_ambiguous(date):
                doubt = BadInputError(f'{position}, "{name.strip()}": {ambiguous_date(date)}')
        if doubt is None and count > _ROWS_SEARCHED_FOR_DATES:
            break
    if doubt:
        raise doubt
    return None


def _dates(cells: Sequence[str], columns: Columns) -> Iterator[tuple[str, str]]:
    times = (columns.single.get("created_at"), columns.single.get("updated_at"))
    for index, (name, cell) in enumerate(zip(columns.headers, cells, strict=False)):
        if index in times:
            yield name, cell
        elif index in columns.repeated.get("replies", ()) and is_comment_cell(cell):
            yield name, cell.partition(";")[0]


def _changes(columns: Columns, cells: list[str] | BadInputError, options: ReadOptions) -> Changes:
    if isinstance(cells, BadInputError):
        raise cells
    width = max(index for index, header in enumerate(columns.headers, 1) if header.strip())
    if any(map(str.strip, cells[len(columns.headers) :])):
        raise BadInputError(f"{len(cells)} cells, but the header has {width}; a cell with a separator needs quotes")
    if len(cells) <= max(columns.single["ticket_id"], columns.single.get("body", 0)):
        raise BadInputError(f"{len(cells)} cells, but the header has {width}; a cell with a line break needs quotes")
    if not cells[columns.single["ticket_id"]].strip():
        raise BadInputError(f'no ticket id: "{columns.headers[columns.single["ticket_id"]].strip()}" is empty')
    if columns.is_servicenow:  # it puts an apostrophe before what a spreadsheet would take for a formula
        cells = [cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell for cell in cells]
    yield from read_row(columns, cells + [""] * (len(columns.headers) - len(cells)), options)
