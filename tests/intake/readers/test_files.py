"""Files as people save them."""

import gzip
import io
import json
import sys
import tracemalloc
from datetime import UTC, datetime

import pytest

from support.helpdesks import CANONICAL, FILES, TEXT, encoded, from_file, mail, mbox, table, workbook
from ticketseg.intake.options import ReadOptions
from ticketseg.intake.readers.files import read_paths, walk
from ticketseg.schemas.errors import SettingError
from ticketseg.schemas.events import TicketEvent
from ticketseg.schemas.updates import Refusal, Skip, Update

BOM = b"\xef\xbb\xbf"
HEADER = ("Ticket ID", "Subject", "Description", "Created")
ROWS = (("7", "Größe; a, b", TEXT, "2026-03-05 09:30"), ("8", "Two", 'say "hi"', "2026-03-25 10:00"))
CLEAN = table(HEADER, *ROWS)


def kinds(items):
    return [type(item) for item in items]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", BOM + CLEAN, {}),
        ("a.CSV.gz", gzip.compress(CLEAN), {}),
        ("a.csv", b"sep=;\r\n" + table(HEADER, *ROWS, delimiter=";"), {}),
        (
            "a.csv",
            table(("Ticket export, March",), (), ("Status", "all"), HEADER, ROWS[0], ("", "", "", ""), ROWS[1], ()),
            {},
        ),
        ("a.csv", table((" id ", "TITLE", "body", "created_at"), *ROWS), {}),
        (
            "a.csv",
            table(("Ref", "Topic", "Essay", "Created"), *ROWS),
            {"id_column": "ref", "subject_column": "Topic", "body_column": "Essay"},
        ),
        ("a.csv", CLEAN.decode().encode("cp1252"), {"encoding": "windows-1252"}),
        ("a.txt", table(HEADER, *ROWS, delimiter="\t").decode().encode("utf-16"), {"encoding": "utf-16"}),
        ("a.csv", CLEAN.decode().encode("utf-16-be"), {"encoding": "utf-16-be"}),
        ("a.csv", CLEAN.decode().encode("utf-32"), {"encoding": "utf-32"}),
        ("a.csv", BOM + CLEAN, {"encoding": "windows-1252"}),
        ("a.csv", CLEAN.replace(b"2026-03-05", b"05/03/2026").replace(b"2026-03-25", b"25/03/2026"), {}),
        ("a.csv", CLEAN.replace(b"2026-03-05 09:30", b"3/5/26 9:30 AM").replace(b"2026-03-25", b"3/25/26"), {}),
        ("a.csv", CLEAN.replace(b"2026-03-05", b"05.03.2026"), {"date_order": "day-first"}),
        ("a.csv", CLEAN.replace(b"2026-03-05 09:30", b"05/Mar/26 10:30 AM GMT+1"), {}),
        (
            "a.xlsx",
            workbook([("Report",), (), HEADER, (7, *ROWS[0][1:3], datetime.fromisoformat(ROWS[0][3])), ROWS[1]]),
            {},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_export_as_people_save_it_equals_the_clean_one(tmp_path, name, content, options):
    clean = from_file(tmp_path, "clean.csv", CLEAN)
    assert [(update.ticket_id, update.subject.text, update.body.text) for update in clean] == [row[:3] for row in ROWS]
    assert clean[0].created_at == datetime(2026, 3, 5, 9, 30, tzinfo=UTC)
    assert from_file(tmp_path, name, content, **options) == clean


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.csv", table(("ID", "Subject", "Essay"), ROWS[0][:3]), "--body-column"),
        ("a.csv", table(("ID", "Description", "Body"), ROWS[0][:3]), '"Description" or "Body"; pass --body-column'),
        ("a.csv", table(("Ref", "Subject", "Body"), ROWS[0][:3]), "--id-column"),
        ("a.csv", table(HEADER, ("7", "a", "b", "05/03/2026")), "--date-order"),
        ("a.csv", table(HEADER, ("7", "a", "b", "5 Mar 2026 9:30 IST")), "--timezone"),
        ("a.csv", table(HEADER, ("1.23457E+11", "a", "b", "")), "rounded the id"),
        ("a.csv", table(HEADER, ROWS[0]).decode().encode("cp1252"), "--encoding"),
        ("a.txt", "Größe".encode("cp1252"), "--encoding"),
        ("a.txt", CLEAN.decode().encode("utf-32"), "--encoding utf-32"),
        ("a.txt", "ab".encode("utf-16") + b"\0\xd8a\0", "not valid UTF-16"),
        ("a.jsonl", json.dumps(CANONICAL).encode("utf-16-le"), "--encoding utf-16-le"),
        ("a.csv", table(HEADER, ROWS[0])[:-60], "check the quotes"),
        ("a.xlsx", workbook([HEADER])[:-30], "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0 old", "save it as xlsx"),
        ("a.jsonl.gz", gzip.compress(encoded(CANONICAL))[:-12], "gzip"),
        ("a.eml", b"just words", "not an e-mail"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_or_broken_file_gets_a_message_that_names_the_cause(tmp_path, name, content, advice):
    (refusal,) = from_file(tmp_path, name, content)
    assert advice in refusal.reason


def test_a_bad_row_names_its_line_and_the_rest_goes_on(tmp_path):
    items = from_file(tmp_path, "a.csv", b'id,body\n1,"a\nb"\n,no id\n3,a,b\n4\n5,' + b"x" * 200_000)
    assert kinds(items) == [Update, Refusal, Refusal, Refusal, Update]
    assert [item.position.partition(".csv ")[2] for item in items[1:4]] == ["line 4", "line 5", "line 6"]
    assert len(items[4].body.text) == 200_000


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a"])
@pytest.mark.parametrize(
    "first", [b"{", b'{"ticket_id": 1,', b"\xff", b"[1]", b'{"a": "' + b"x" * 5_000_000], ids=range(5)
)
def test_a_bad_json_line_costs_no_other(tmp_path, name, first):
    refusal, update = from_file(tmp_path, name, first + b"\r\n\r\n" + encoded(CANONICAL), max_body_chars=1000)
    assert refusal.position.endswith("line 1")
    assert update.body.text == TEXT


@pytest.mark.parametrize(
    "content",
    [
        BOM + encoded([CANONICAL] * 2),
        json.dumps({"tickets": [CANONICAL] * 2, "users": [{"id": 1}], "next_page": None}, indent="\t").encode(),
        json.dumps(CANONICAL, indent=2).encode() * 2,
        b"[\n" + b",\n".join([encoded(CANONICAL)] * 2) + b"\n]",
        (encoded({"tickets": [CANONICAL]}) + b"\n") * 2,
        (BOM + encoded(CANONICAL) + b"\r") * 2,
    ],
    ids=range(6),
)
def test_json_documents(tmp_path, content):
    assert [update.body.text for update in from_file(tmp_path, "a.json", content)] == [TEXT, TEXT]


@pytest.mark.parametrize("damage", [b'{"ticket_id": 2, "bo', b'{"a" 1}]'])
def test_a_json_array_keeps_what_came_before_its_damage(tmp_path, damage):
    body = "😀\\ud800" * 20_000
    first, refusal = from_file(
        tmp_path, "a.json", b"[" + encoded({"ticket_id": 1, "body": f"{body}\ud800"}) + b"," + damage
    )
    assert (first.body.text, refusal.position[-6:]) == (f"{body}\ufffd", "item 2")


def test_an_endless_number_in_a_json_array_is_refused(tmp_path):
    assert kinds(from_file(tmp_path, "a.json", b'[{"ticket_id": ' + b"9" * 5000 + b"}]")) == [Refusal]


def test_servicenows_export(tmp_path):
    header = ("number", "short_description", "description", "state", "work_notes")
    row = ("INC1", "S", "'-bash: x: not found", "Closed", "2026-03-05 09:10:00 - Kim (Work notes)\nSeen\n\n")
    ticket, note = from_file(tmp_path, "a.csv", table(header, row))
    assert (ticket.ticket_id, ticket.body.text, ticket.ticket_fields["status"]) == (
        "INC1",
        "-bash: x: not found",
        "resolved",
    )
    assert (note.body.text, note.part_fields) == ("Seen", {"internal": True})


def test_every_sheet_with_tickets_is_read(tmp_path):
    items = from_file(
        tmp_path, "a.xlsx", workbook([("About",)], [HEADER, ROWS[0]], [HEADER, ("9", "s", "a_x000D_\nb")])
    )
    assert kinds(items) == [Skip, Update, Update]
    assert items[2].body.text == "a\r\nb"


def test_a_folder(tmp_path):
    for name in ("a/log.txt", "b/log.txt", "b/shot.png", ".git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(BOM + b'{"error": 1}\r\nWhy?')
    items = list(read_paths([str(tmp_path)], ReadOptions()))
    assert kinds(items) == [Skip, TicketEvent, TicketEvent, Skip]
    assert items[1].ticket_id != items[2].ticket_id
    assert items[1].body == '{"error": 1}\r\nWhy?'
    files = [entry for entry in walk([str(tmp_path), "-"]) if isinstance(entry, str)]
    assert files == [items[1].ticket_id, items[2].ticket_id, "-"]


@pytest.mark.parametrize("name", FILES)
def test_standard_input_stays_open(monkeypatch, name):
    stream = io.BytesIO(FILES[name])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert any(isinstance(item, TicketEvent) for item in list(read_paths(["-"], ReadOptions())))
    assert not stream.closed


def test_a_missing_file_stops_the_call_before_anything_is_read(tmp_path):
    with pytest.raises(SettingError, match="no such file"):
        read_paths([str(tmp_path), str(tmp_path / "absent")], ReadOptions())


LONG = {**CANONICAL, "body": "word " * 4000}
LARGE_FILES = {
    "a.jsonl": lambda count: (encoded(LONG) + b"\n") * count,
    "a.json": lambda count: encoded({"count": count, "tickets": [LONG] * count}),
    "a.csv": lambda count: table(LONG.keys(), *[LONG.values()] * count),
    "a.mbox": lambda count: mbox(mail(LONG["body"])) * count,
}


@pytest.mark.parametrize("name", LARGE_FILES)
def test_a_large_file_streams(tmp_path, name):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(LARGE_FILES[name](400), 1))  # 8 MB
    tracemalloc.start()
    count = sum(isinstance(item, TicketEvent) for item in read_paths([str(path)], ReadOptions()))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400
    assert peak_bytes < 4_000_000
