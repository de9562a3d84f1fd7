"""The command, the API and the view give the same brief, and it follows its ticket."""

import json

import pytest
from typer.testing import CliRunner

from support.pipeline import at, rows, write_events
from support.web import PatternModel, new_desk
from ticketseg.console.cli.main import app
from ticketseg.schemas.errors import SettingError
from ticketseg.services.briefs import view
from ticketseg.services.context import Context
from ticketseg.services.pipeline.reindexing import reindex
from ticketseg.services.privacy import erasure

ERROR = "E: Unable to locate package libfoo"
FIELDS = ("symptom", "tried", "ask", "errors", "environment", "digest")
TICKET = {
    "ticket_id": "1",
    "subject": "Cannot install",
    "body": f"The installation fails on Ubuntu 24.04:\n{ERROR}\nI already tried this:\n$ apt update\nHow can I fix it?",
    "updated_at": at(0),
}
NOTE = {"ticket_id": "1", "part_id": "n", "body": "Quokka is on Windows 11.\nE: No quokka left", "internal": True}
REPLY = {"ticket_id": "1", "part_id": "r", "body": "The wombat mirror is down.", "updated_at": at(1)}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def shared_desk(request, tmp_path_factory):
    with new_desk(request.param, request, tmp_path_factory.mktemp("briefs")) as desk:
        yield desk


@pytest.fixture
def desk(shared_desk):
    """With the ticket under a new `source`."""
    shared_desk.source = shared_desk.feed(TICKET, NOTE, REPLY)
    yield shared_desk
    erasure.erase(shared_desk.database, [(shared_desk.source, "1")])


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ticketseg.services.pipeline.stages.segment.load_model", lambda settings: PatternModel())
    monkeypatch.setattr("signal.signal", lambda number, handler: None)

    def call(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        done.rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        return done

    return call


def in_view(desk):
    found = rows(desk.database, f"SELECT {', '.join(FIELDS)} FROM briefs")
    for row in found if desk.database.file else ():
        row.update({name: json.loads(row[name]) for name in FIELDS[:-1]})
    return found


def asked(desk, **parameters):
    return desk.get("brief", source=desk.source, ticket_id="1", **parameters)


def test_the_view_follows_edits_corrections_privacy_and_erasure(desk):
    def after(*events):
        desk.feed(*events, source=desk.source)
        assert in_view(desk) == [asked(desk)]
        return asked(desk)

    first = after(TICKET)
    assert first["errors"] == [{"part_id": "description", "start": 40, "end": 40 + len(ERROR), "text": ERROR}]
    assert [one["text"] for one in first["tried"]] == ["I already tried this:\n$ apt update"]
    assert first["environment"] == [{"name": "Ubuntu", "version": "24.04"}]
    assert first["digest"].endswith("Comment: The wombat mirror is down.")
    assert "quokka" not in str(first).lower()

    assert {"name": "product", "version": "3.1"} in after({"ticket_id": "1", "attributes": {"version": "3.1"}})[
        "environment"
    ]
    assert "gecko" in after(REPLY | {"body": "The gecko mirror is down.", "updated_at": at(2)})["digest"]

    # At once, before any stage has heard of it.
    hiding = {"source": desk.source, "ticket_id": "1", "part_id": "r", "internal": True}
    desk.client.post("/v1/events", json=[hiding]).raise_for_status()
    assert "gecko" not in str(rows(desk.database, "SELECT * FROM ticket_briefs"))
    assert "gecko" not in str(after(TICKET))

    name = {"source": desk.source, "ticket_id": "1"}
    [description] = [one for one in desk.get("ticket", **name)["parts"] if one["part_id"] == "description"]
    correction = name | {"part_id": "description", "text_version": description["text_version"], "spans": []}
    desk.client.put("/v1/corrections", json=correction).raise_for_status()
    assert after(TICKET)["errors"] == []

    erasure.erase(desk.database, [(desk.source, "1")])
    assert rows(desk.database, "SELECT * FROM ticket_briefs") == []
    desk.settle()
    assert rows(desk.database, "SELECT * FROM ticket_briefs") == []
    assert desk.client.get("/v1/brief", params=name).status_code == 404


def test_internal_notes_count_only_on_request_and_for_those_who_may_see_them(desk):
    assert "(internal): Quokka" in asked(desk, notes=True)["digest"]
    assert len(asked(desk, max_chars=60)["digest"]) <= 60
    name = {"source": desk.source, "ticket_id": "1", "notes": True}
    assert desk.with_token("read").get("/v1/brief", params=name).json() == asked(desk)
    assert desk.with_token("read", sources=["other"]).get("/v1/brief", params=name).status_code == 404
    assert desk.client.get("/v1/brief", params=name | {"max_chars": 0}).status_code == 422


def test_a_brief_that_an_edit_has_overtaken_is_not_kept(desk, monkeypatch):
    context, make = Context(desk.state.settings, desk.database), view.made_of

    def make_while_edited(*arguments):
        desk.client.post("/v1/events", json=[REPLY | {"source": desk.source, "deleted": True, "updated_at": at(5)}])
        return make(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(view, "made_of", make_while_edited)
        view.BriefKeeper(context).rebuild()
    assert in_view(desk) == []
    reindex(context, {})
    assert in_view(desk) == [asked(desk)]


def test_a_ticket_whose_brief_fails_costs_no_other_its_own(desk, monkeypatch):
    make, other = view.made_of, desk.feed(TICKET)

    def fail_for_the_other(tickets, *arguments):
        assert all(one.source != other for one in tickets)
        return make(tickets, *arguments)

    monkeypatch.setattr(view, "made_of", fail_for_the_other)
    view.BriefKeeper(Context(desk.state.settings, desk.database)).rebuild()
    kept = in_view(desk)
    erasure.erase(desk.database, [(other, "1")])
    assert kept == [asked(desk)]


def test_files_give_the_briefs_that_the_database_gives(command, tmp_path):
    stale = TICKET | {"body": "An older text.", "updated_at": "2020-01-01"}
    gone = [{"ticket_id": "2", "body": "It hangs."}, {"ticket_id": "2", "deleted": True}]
    events = write_events(tmp_path / "tickets.jsonl", [TICKET, *gone, NOTE, REPLY, stale])
    public, whole = command("brief", events).rows, command("brief", events, "--internal", "--max-chars", 400).rows
    assert not list(tmp_path.glob("*.db"))
    assert [list(row) for row in public] == [["source", "ticket_id", "ticket_key", *FIELDS]]
    assert ("Quokka" in str(public), "Quokka" in str(whole)) == (False, True)

    command("run", events)
    assert command("brief", "--ticket", "1").rows == public
    assert command("brief", "--ticket", "1", "--internal", "--max-chars", 400).rows == whole
    assert "How can I fix it?" in command("brief", "--ticket", "1", "--format", "text").stdout


def test_what_cannot_be_read_is_named_and_the_rest_is_shown(command, tmp_path):
    events = write_events(tmp_path / "tickets.jsonl", [TICKET, b"{broken"])
    command("run", events)
    for done in (command("brief", events), command("brief", "--ticket", "1", "7")):
        assert (done.exit_code, len(done.rows)) == (1, 1)
        assert "line 2" in done.stderr or "no ticket 7" in done.stderr
    with pytest.raises(SettingError, match="give a file"):
        command("brief")
