"""CSV and TSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import IO

from ....schemas.errors import BadInputError
from ...events import Item
from ...limits import max_message_bytes, too_large
from ...options import ReadOptions
from ..streams import seekable
from ..text import bounded_lines, check_decoded, open_text
from .columns import Columns
from .exports import Row, find_header, read_table


def find_dialect(head: str, options: ReadOptions) -> tuple[str, Columns]:
    """The delimiter that gives the best header, and that header. `csv.Sniffer` is misled by cells that hold code."""
    dialects = (
        (delimiter, find_header(_rows(io.StringIO(head, newline=""), "", delimiter, options), options)[1])
        for delimiter in ",;\t|"
    )
    return max(dialects, key=lambda dialect: dialect[1].recognised)


def read_delimited(stream: IO[bytes], name: str, options: ReadOptions, head: str) -> Iterator[Item]:
    delimiter, columns = find_dialect(head, options)
    is_padded = len(columns.headers) > 1 and all(header.startswith(" ") for header in columns.headers[1:])
    with seekable(stream) as whole, open_text(whole, options) as text:

        def open_rows() -> Iterator[Row]:
            text.seek(0)
            return _rows(_lines(text, options), name, delimiter, options, is_padded=is_padded)

        yield from read_table(open_rows, options)


def _lines(text: IO[str], options: ReadOptions) -> Iterator[str]:
    for line in bounded_lines(text, options):
        if line is None:
            raise BadInputError(f"a line is {too_large(options)}; the rest of the file is not read")
        yield line


def _rows(
    lines: Iterable[str], name: str, delimiter: str, options: ReadOptions, *, is_padded: bool = False
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), min(max_message_bytes(options), 2**31 - 1)))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
    while True:
        position = f"{name} line {reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            yield position, BadInputError(f"not valid CSV, up to line {reader.line_num}: {error}; check the quotes")
            continue
        if cells is None:
            return
        try:
            check_decoded("".join(cells), options)
        except BadInputError as error:
            yield position, error
        else:
            yield position, cells
