"""Files that are sent to the server."""

import gzip
import io
import json
import secrets
from datetime import UTC, datetime
from unittest.mock import Mock

import openpyxl
import pytest

from support.pipeline import rows
from ticketseg.intake.options import ReadOptions
from ticketseg.schemas.errors import UnavailableError
from ticketseg.services.queries.access import OPERATOR, Access
from ticketseg.services.serving import imports

CSV = "Ticket ID;Subject;Description\n1;Größe;E: The tern has left\n"
MAIL = "Message-ID: <1>\nSubject: Größe\nContent-Type: text/plain; charset=utf-8\n\nE: The tern has left\n"


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in CSV.splitlines():
        book.active.append(line.split(";"))
    book.save(file)
    return file.getvalue()


def json_lines(*events):
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


@pytest.fixture
def source():
    return f"import-{secrets.token_hex(4)}"


def send(client, name, content, **options):
    """The last line, with the refusals of all."""
    answer = client.post("/v1/imports", params={"name": name, **options}, content=content).raise_for_status()
    lines = [json.loads(line) for line in answer.text.splitlines()]
    return lines[-1] | {"refusals": [(one["position"], one["reason"]) for line in lines for one in line["refusals"]]}


def test_each_kind_of_file_is_read_and_sending_it_again_changes_nothing(desk, source):
    files = {
        "export.csv": CSV.encode("utf-16"),
        "export.xlsx": workbook(),
        "export.jsonl.gz": gzip.compress(json_lines({"id": 1, "title": "Größe", "body": "E: The tern has left"})),
        "mail.eml": MAIL.encode(),
    }
    for name, content in files.items():
        first, again = (send(desk.client, name, content, source=f"{source} {name}") for _ in range(2))
        assert (first["state"], first["taken"], again["taken"], again["ignored"]) == ("done", 1, 0, 1), name
    assert desk.get("imports")["waiting_parts"] > 0
    desk.settle()
    assert desk.get("imports")["waiting_parts"] == 0
    sources = [f"{source} {name}" for name in files]
    assert desk.items("tickets", "subject", source=sources) == ["Größe"] * 4
    assert desk.items("segments", "text", source=sources) == ["E: The tern has left"] * 4


def test_an_import_is_masked_history_that_raises_no_alert_and_gets_no_suggestion(desk, source):
    ticket = {"subject": "Auk", "body": "E: The auk is stuck\npassword = hunter2secret"}
    now = datetime.now(UTC).isoformat()
    content = json_lines(*(ticket | {"ticket_id": number, "created_at": now} for number in range(12)))
    send(desk.client, "today.jsonl", content, source=source)
    desk.settle()
    assert desk.items("errors", "ticket_count", source=source) == [12]
    assert desk.items("alerts", "kind", source=source) == []
    stored = desk.get("ticket", source=source, ticket_id="11")
    assert (stored["suggestions"], "hunter2" in str(stored)) == (None, False)


def test_refusals_name_their_causes_and_the_option_that_they_ask_for_helps(desk, source):
    content = f"{CSV}2;Fine;It works\n".encode("windows-1252")
    done = send(desk.client, "old.csv", content, source=source)
    [(position, reason)] = done["refusals"]
    assert (done["taken"], position.startswith("old.csv"), "--encoding" in reason) == (1, True, True)
    assert send(desk.client, "old.csv", content, source=source, encoding="windows-1252")["refused"] == 0
    assert sorted(desk.items("tickets", "subject", source=source)) == ["Fine", "Größe"]
    assert send(desk.client, "a.pdf", b"%PDF-1.7")["refusals"] == [("a.pdf", "a PDF file, which is not read")]
    assert send(desk.client, "a.csv", b"")["skipped"] == {"an empty file": 1}


def test_a_wrong_request_is_refused_before_its_file_is_read(desk):
    def refusal(query, **more):
        answer = desk.client.post(f"/v1/imports?name=a.csv&{query}", **more)
        return answer.status_code, answer.json()["detail"]

    assert refusal("encoding=nope") == (422, "encoding: nope is not a known text encoding")
    assert refusal("mask_secrets=false")[0] == 422
    assert refusal("", files={"file": CSV})[0] == 415
    limit = desk.get("imports")["max_bytes"]
    status, detail = refusal("", headers={"Content-Length": f"{limit + 1}"})
    assert (status, f"{limit:,} bytes" in detail) == (413, True)


def test_a_token_imports_only_into_its_sources_and_uncovers_no_note(desk, source):
    other = desk.feed({"ticket_id": "1", "body": "Theirs"})
    desk.feed({"ticket_id": "1", "part_id": "note", "body": "Hidden", "internal": True}, source=source)
    feeder = desk.with_token("read", "ingest", sources=[source])
    assert feeder.post("/v1/imports", params={"name": "a.csv", "source": other}, content=CSV).status_code == 403
    content = json_lines(
        {"source": other, "ticket_id": "1", "deleted": True},
        {"source": other, "ticket_id": "2", "created_at": "soon"},
        {"ticket_id": "1", "part_id": "note", "internal": False},
        {"ticket_id": "2", "body": "Ours"},
    )
    done = send(feeder, "a.jsonl", content)
    assert (done["tickets"], [" may not " in reason for _, reason in done["refusals"]]) == (1, [True] * 3)
    assert desk.items("tickets", "ticket_id", source=other) == ["1"]
    assert desk.get("ticket", source=source, ticket_id="1")["parts"][0]["internal"]
    assert rows(desk.database, f"SELECT id FROM dead_letters WHERE source = '{other}'") == []

    send(desk.client, "b.csv", CSV, source=other)
    [own] = feeder.get("/v1/audit", params={"action": "imported"}).json()["items"]
    assert (own["via"], own["details"]) == ("token", {"source": source, "bytes": len(content)})
    assert feeder.get("/v1/audit", params={"action": "created_token"}).json()["items"] == []
    assert desk.items("audit", "id", source=source) == [own["id"]]


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_an_import_that_was_stopped_is_completed_by_the_next(desk, source):
    content = json_lines(*({"ticket_id": number, "status": "open"} for number in range(300)))
    upload = imports.Upload("a.jsonl", content, datetime.now(UTC), ReadOptions(source=source))
    steps = imports.import_file(desk.state, Access(desk.database, desk.state.settings, OPERATOR), upload)
    first = next(one for one in steps if one.taken)
    steps.close()
    assert desk.items("audit", "action", source=source) == ["imported"]
    done = send(desk.client, "a.jsonl", content, source=source)
    assert (first.taken < 300, done["ignored"], done["taken"]) == (True, first.taken, 300 - first.taken)


@pytest.mark.parametrize("desk", ["sqlite"], indirect=True)
def test_an_import_waits_for_a_full_backlog_and_tells_of_an_outage(desk, source, monkeypatch):
    full_of = Mock(side_effect=[["history"], [], UnavailableError("the database is gone")])
    monkeypatch.setattr(desk.state.ingest, "full_of", full_of)
    monkeypatch.setattr(imports, "PATIENCE_SECONDS", 0)
    content = json_lines(*({"ticket_id": number, "status": "open"} for number in range(300)))
    answer = desk.client.post("/v1/imports", params={"name": "a.jsonl", "source": source}, content=content)
    lines = [json.loads(line) for line in answer.text.splitlines()]
    assert [line["taken"] for line in lines if line["state"] == "waiting"] == [0]
    assert (lines[-1]["state"], lines[-1]["failure"]) == ("failed", "a server is unavailable: import the file again")
    assert lines[-1]["taken"] == len(desk.items("tickets", "ticket_id", source=source, limit=500)) > 0
