"""Reads labelled tickets: the paper's CSV, our JSON Lines, and the exports of doccano and Label Studio."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from ...schemas.errors import BadInputError, SettingError
from ...schemas.spans import Label, Mark
from ...schemas.updates import Refusal
from .examples import Example

_PAPER_NAMES = {
    "Command / Code": Label.CODE,
    "Command Output / Info Message": Label.OUTPUT,
    "Error Message / Stack Trace": Label.ERROR,
    "File Content (Not Code)": Label.FILE_CONTENT,
    "Path / Url": Label.PATH_URL,
    "Semi-structured Information": Label.SEMI_STRUCTURED,
}
_CSV_COLUMNS = ("ticketid", "text", "label")
_SPAN_LISTS = ("spans", "label", "labels", "entities")
_TICKET_KEYS = ("body", "description", "subject", "fields", "issues", "tickets")
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_WITHOUT_LABELS = "to learn from tickets without labels, use `train --from-markup`"
_CHECKED_TICKETS = 150


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


_LABELS = {_plain(name): label for name, label in (_PAPER_NAMES | {label.value: label for label in Label}).items()}


def read_examples(path: Path) -> Iterator[Example | Refusal]:
    """The file may be gzipped. Its kind is told from its content."""
    content = read_content(path)
    if isinstance(content, Refusal):
        yield content
    else:
        yield from (_read_json if content.lstrip().startswith(("{", "[")) else _read_csv)(content, str(path))


def rehearsal_tickets() -> tuple[list[Example], list[Example]]:
    """Invented, model-labelled tickets of many kinds: those to keep a model from forgetting, and those to check it."""
    examples = [one for one in read_examples(Path(__file__).with_name("rehearsal.jsonl")) if isinstance(one, Example)]
    return examples[_CHECKED_TICKETS:], examples[:_CHECKED_TICKETS]


def read_content(path: Path) -> str | Refusal:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            return file.read()
    except UnicodeDecodeError:
        return Refusal(str(path), "not UTF-8: save it as UTF-8")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return Refusal(str(path), "not a whole gzip file")
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from error


def _read_csv(content: str, name: str) -> Iterator[Example | Refusal]:
    """One row for each stretch of a ticket, prose (`O`) included. A ticket's text is its rows' texts joined."""
    csv.field_size_limit(2**31 - 1)
    tables = (csv.reader(io.StringIO(content, newline=""), delimiter=mark, strict=True) for mark in ",;\t")
    for table in tables:
        if columns := _find_columns(table):
            break
    else:
        yield Refusal(name, f"neither JSON nor a CSV with the columns TicketId, Text and Label; {_WITHOUT_LABELS}")
        return
    tickets: dict[str, Example] = {}
    while True:
        position = f"{name} line {table.line_num + 1}"
        try:
            if (row := next(table, None)) is None:
                break
            if not any(cell.strip() for cell in row):
                continue
            key, text, label = (row[column] for column in columns)
            before = tickets.get(key, Example(key, "", ()))
            end = len(before.text) + len(text)
            span = () if label.strip().upper() == "O" else (Mark(len(before.text), end, _label(label)),)
            tickets[key] = Example(key, before.text + text, before.spans + span)
        except (BadInputError, csv.Error) as error:
            yield Refusal(position, str(error))
        except IndexError:
            yield Refusal(position, "the row has too few cells")
    yield from tickets.values()


def _find_columns(table: Iterator[list[str]]) -> list[int]:
    """Reads up to the header, which a title may stand above."""
    with suppress(csv.Error):
        for row in islice(table, 10):
            if set(_CSV_COLUMNS) <= set(headers := list(map(_plain, row))):
                return list(map(headers.index, _CSV_COLUMNS))
    return []


def _read_json(content: str, name: str) -> Iterator[Example | Refusal]:
    for number, item in enumerate(json_records(content, name)):
        if isinstance(item, Refusal):
            yield item
        elif number == 0 and _is_unlabelled_ticket(item[0]):  # one refusal says it for the whole export
            yield Refusal(name, f"it holds tickets, and no labelled spans; {_WITHOUT_LABELS}")
            return
        else:
            yield _example(*item)


def json_records(content: str, name: str) -> Iterator[tuple[Any, str] | Refusal]:
    """Objects one after another, or in an array, each with its position. They are decoded singly to have a line."""
    decoder = json.JSONDecoder()
    line, start, end, number = 1, 0, 0, 0
    while (gap := _BETWEEN_RECORDS.match(content, end)) and gap.end() < len(content):
        line += content.count("\n", start, gap.end())
        start, number = gap.end(), number + 1
        try:
            record, end = decoder.raw_decode(content, start)
            yield record, f"{name} line {line} (record {number})"
        except (ValueError, RecursionError) as error:
            yield Refusal(f"{name} line {line}", f"not valid JSON: {getattr(error, 'msg', 'too deep or too long')}")
            end = content.find("\n{", start) + 1 or len(content)


def _is_unlabelled_ticket(record: Any) -> bool:
    """It may have `labels` all the same: those of a GitHub issue are its tags."""
    return hasattr(record, "keys") and "text" not in record and not record.keys().isdisjoint(_TICKET_KEYS)


def _example(record: Any, position: str) -> Example | Refusal:
    try:
        text, marks = _text_and_marks(record)
        spans = sorted(_span(mark, text) for mark in marks)
        for before, after in pairwise(spans):
            if before.end > after.start:
                raise BadInputError(f"the spans {before.start}-{before.end} and {after.start}-{after.end} overlap")
    except BadInputError as error:
        return Refusal(position, str(error))
    except (LookupError, TypeError, AttributeError):
        return Refusal(position, "not a labelled ticket: it needs `text`, and spans with a start, an end and a label")
    return Example(str(record.get("id", record.get("ticket_id", position))), text, tuple(spans))


def _text_and_marks(record: Any) -> tuple[str, list[Any]]:
    data = record.get("data", record)
    text = data if isinstance(data, str) else data["text"]
    if not isinstance(text, str):
        raise BadInputError("`text` is not a string")
    if "annotations" in record:
        done = [annotation for annotation in record["annotations"] if not annotation.get("was_cancelled")]
        if not done:
            raise BadInputError("the task has not been annotated: export only those that have")
        return text, [item["value"] for item in done[-1]["result"] if item.get("type", "labels") == "labels"]
    # Label Studio's short form leaves the list out where nothing was marked.
    if "annotation_id" in record and record.keys().isdisjoint(_SPAN_LISTS):
        return text, []
    return text, [record[key] for key in _SPAN_LISTS if key in record][0]  # noqa: RUF015 - none is an IndexError


def _span(mark: Any, text: str) -> Mark:
    fields: Any = mark if hasattr(mark, "keys") else dict(zip(("start", "end", "label"), mark, strict=False))
    start, end = (fields.get(key, fields.get(f"{key}_offset")) for key in ("start", "end"))
    if type(start) is not int or type(end) is not int:
        raise BadInputError("a span's start and end must be whole numbers")
    if not 0 <= start < end <= len(text):
        raise BadInputError(f"the span {start}-{end} is empty or falls outside the text of {len(text)} characters")
    # Label Studio writes the line breaks of a marked text as backslash and n.
    marked = fields.get("text")
    if marked is not None and marked.replace("\\n", " ").split() != text[start:end].replace("\\n", " ").split():
        raise BadInputError(f"the span {start}-{end} does not hold its `text`: offsets must count Unicode code points")
    return Mark(start, end, _label(fields["labels"][0] if "labels" in fields else fields["label"]))


def _label(name: Any) -> Label:
    if label := _LABELS.get(_plain(str(name))):
        return label
    raise BadInputError(f"unknown label {str(name)[:40]!r}: the labels are {', '.join(Label)}")
