"""Excel workbooks. Every sheet that has an export's header is read."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from lxml.etree import XMLSyntaxError  # pyright: ignore[reportAttributeAccessIssue, reportUnknownVariableType]
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from ....schemas.errors import BadInputError
from ....schemas.updates import Refusal, Skip
from ...events import Item
from ...options import ReadOptions
from ..streams import seekable
from .exports import Row, find_header, read_table

MAX_SHARED_TEXT_BYTES = 512 * 2**20
"""A workbook keeps all its texts in one list, which has to be held in memory."""

_DAMAGE: Any = (zipfile.BadZipFile, zlib.error, ParseError, XMLSyntaxError, LookupError, ValueError, TypeError, OSError)


def read_workbook(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    with seekable(stream) as whole:
        try:
            yield from _read_sheets(whole, name, options)
        except _DAMAGE:
            raise BadInputError("not an xlsx workbook, or a damaged one; unpack a zip file first") from None


def _read_sheets(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    entries = zipfile.ZipFile(stream).infolist()
    if sum(entry.file_size for entry in entries if "worksheets/" not in entry.filename) > MAX_SHARED_TEXT_BYTES:
        raise BadInputError(
            f"the workbook's texts are over the limit of {MAX_SHARED_TEXT_BYTES:,} bytes; save it as CSV"
        )
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        sheets: list[Any] = load_workbook(stream, read_only=True, data_only=True, keep_links=False).worksheets
    places = [f"{name} sheet {number}" if len(sheets) > 1 else name for number in range(1, len(sheets) + 1)]
    headers = [find_header(_rows(sheet, ""), options)[1] for sheet in sheets]
    has_tickets = ["ticket_id" in columns.single and columns.recognised > 1 for columns in headers]
    for sheet, place, is_export in zip(sheets, places, has_tickets, strict=True):
        if any(has_tickets) and not is_export:
            yield Skip(place, "a sheet without tickets")
            continue
        try:
            yield from read_table(partial(_rows, sheet, place), options)
        except BadInputError as error:
            yield Refusal(place, str(error))


def _rows(sheet: Any, place: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # exporters often state a wrong size, which would cut the sheet short
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        width = max(width, len(values))  # empty cells at a row's end are not stored
        yield f"{place} row {number}", [_text(value) for value in values] + [""] * (width - len(values))


def _text(value: Any) -> str:
    return "" if value is None else unescape(value) if isinstance(value, str) else str(value)
