"""Webhooks and posted events."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import psutil
import pytest
from fastapi.testclient import TestClient

from support import helpdesks
from support.helpdesks import signed
from support.pipeline import rows
from support.web import SECRET, PatternModel
from ticketseg.console.web.app import create_app
from ticketseg.intake.limits import max_message_bytes
from ticketseg.schemas.errors import SettingError, UnavailableError
from ticketseg.services.serving.readers import Readers
from ticketseg.services.serving.state import ServerState
from ticketseg.services.settings import Settings, load_settings

WEBHOOKS = {"token": {"kind": "token", "secret": SECRET}}


def deliver(client, payload, kind="token", secret=SECRET):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return client.post(f"/webhooks/{kind}", content=body, headers=signed(kind, body, secret))


def texts(desk, source, ticket_id):
    query = "SELECT text FROM parts WHERE source = :source AND ticket_id = :id"
    return [row["text"] for row in rows(desk.database, query, source=source, id=ticket_id)]


@pytest.mark.parametrize("kind", ["zendesk", "jira", "github", "zammad", "freshdesk", "servicenow"])
def test_a_helpdesks_webhook_is_stored_once_and_only_with_its_secret(desk, kind):
    payload = getattr(helpdesks, kind)()
    assert deliver(desk.client, payload, kind, secret="guessed").status_code == 401
    assert desk.items("tickets", "source", source=kind) == []

    assert deliver(desk.client, payload, kind).json()["taken"] > 0
    assert desk.items("tickets", "source", source=kind) == [kind]
    again = deliver(desk.client, payload, kind)
    assert (again.status_code, again.json()["taken"]) == (200, 0)
    desk.settle()
    [error] = desk.items("segments", "text", source=kind, label="error")
    assert error.startswith("Traceback")


def test_githubs_form_is_read_like_its_json(desk):
    form = urlencode({"payload": json.dumps({"ticket_id": "form", "body": "1 + 1 = 2 & é"})}).encode()
    assert deliver(desk.client, form).status_code == 200
    assert texts(desk, "token", "form") == ["1 + 1 = 2 & é"]


def test_a_source_without_a_secret_is_refused(desk, monkeypatch):
    assert deliver(desk.client, {"ticket_id": 1}, "unknown").status_code == 404
    monkeypatch.setenv("TICKETSEG_WEBHOOKS__ACME__KIND", "jira")
    with pytest.raises(SettingError, match=r"webhooks\.acme\.secret"):
        load_settings()
    monkeypatch.setenv("TICKETSEG_WEBHOOKS__ACME__SECRET", "0123")
    assert load_settings().webhooks["acme"].secret.get_secret_value() == "0123"


def test_a_webhook_cannot_touch_another_source(desk):
    source = desk.feed({"ticket_id": "1", "body": "mine"})
    assert deliver(desk.client, {"source": source, "ticket_id": "1", "deleted": True}).status_code == 422
    assert texts(desk, source, "1") == ["mine"]


@pytest.mark.parametrize(("body", "reason"), [(b'{"body": "private', "not valid JSON"), (b"[" * 5000, "nested deeper")])
def test_an_unreadable_webhook_is_one_dead_letter_without_its_text(desk, body, reason):
    for _ in range(2):
        answer = deliver(desk.client, body)
    [refusal] = answer.json()["refusals"]
    assert answer.status_code == 422
    assert reason in refusal["reason"]
    [letter] = rows(desk.database, "SELECT * FROM dead_letters WHERE position = :at", at=refusal["position"])
    assert "private" not in str(letter)


def test_the_longest_body_passes_in_its_widest_spelling_and_a_larger_request_does_not(desk):
    body = "😀" * desk.state.settings.read.max_body_chars
    assert deliver(desk.client, {"ticket_id": "wide", "body": body}).status_code == 200
    assert texts(desk, "token", "wide") == [body]
    deliver(desk.client, {"ticket_id": "wide", "deleted": True})

    too_large = b" " * (max_message_bytes(desk.state.settings.read) + 1)
    for content in (too_large, iter([too_large])):  # with a length, and chunked
        assert desk.client.post("/webhooks/token", content=content).status_code == 413


def test_simultaneous_events_of_a_new_ticket_are_all_stored(desk):
    events = [{"ticket_id": "busy", "part_id": f"c{number}", "body": f"{number}"} for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert {answer.status_code for answer in pool.map(lambda event: deliver(desk.client, event), events)} == {200}
    assert sorted(texts(desk, "token", "busy")) == list("01234567")


def test_posted_events_wait_while_the_backlog_is_full_and_webhooks_do_not(desk, monkeypatch):
    monkeypatch.setattr(desk.state.ingest, "full_of", lambda causes: causes)
    assert desk.client.post("/v1/events", json={"ticket_id": "later"}).status_code == 429
    assert deliver(desk.client, {"ticket_id": "now"}).status_code == 200


def test_a_connection_that_was_closed_while_idle_loses_no_webhook(desk):
    if desk.database.file:
        pytest.skip("SQLite has no connection to lose")
    desk.state.for_intake.engine.dispose()
    with desk.state.for_intake.read() as pooled, desk.database.read() as tx:
        pid = pooled.exec_driver_sql("SELECT pg_backend_pid()").scalar_one()
        pooled.rollback()
        tx.exec_driver_sql(f"SELECT pg_terminate_backend({pid}, 30000)")
    assert deliver(desk.client, {"ticket_id": "after", "body": "kept"}).status_code == 200
    assert texts(desk, "token", "after") == ["kept"]


def test_an_outage_is_never_answered_with_success():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = Settings(database_url=f"postgresql://u:pw@127.0.0.1:{closed.getsockname()[1]}/x", webhooks=WEBHOOKS)
        with ServerState(settings, PatternModel) as state:
            client = TestClient(create_app(state), "http://localhost")
            for answer in (deliver(client, {"ticket_id": 1}), client.get("/v1/tickets"), client.get("/v1/corrections")):
                assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5")
            assert client.get("/healthz").status_code == 200


def test_reading_keeps_its_deadline_off_the_main_thread_and_outlives_its_process():
    settings = Settings(read_deadline_seconds=0.01)
    slow = json.dumps({"ticket_id": 1, "body": "<p>a</p>" * 100_000, "body_format": "html"}).encode()
    others = set(psutil.Process().children())
    readers = Readers(settings)
    with ThreadPoolExecutor(1) as thread:
        [refusal] = thread.submit(readers.read, slow, settings.read, "here", {}).result()
    assert "took more than" in refusal.reason

    for child in set(psutil.Process().children()) - others:
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    with pytest.raises(UnavailableError):
        readers.read(slow, settings.read, "here", {})
    assert len(readers.read(b"{}", settings.read, "here", {})) == 1
    readers.close()
