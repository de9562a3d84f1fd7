"""Retention and purges in a fleet that has neither `retrieval` nor `logs`."""

import threading

import pytest

from support.pipeline import OneProcess, rows, update, wait_until
from support.retrieval import START, Desk, files_holding, ticket
from support.roles import measured, running
from ticketseg.services.context import Context
from ticketseg.services.privacy import erasure
from ticketseg.services.privacy.upkeep import Upkeep
from ticketseg.storage.db import schema

MARKER = "Qzxjvwkpfh"


def test_replicas_of_dispatch_expire_and_purge(installation, tmp_path):
    desk = Desk(installation.database, installation.settings)
    old = START.replace(year=2001)
    desk.run(update("old", subject=MARKER, body=f"E: {MARKER} cannot print", created_at=old), ticket(1, "Printer"))
    assert files_holding(tmp_path, MARKER)
    installation.settings = installation.settings.model_copy(update={"retention_days": 5000})
    with running("dispatch", installation), running("dispatch", installation):
        wait_until(lambda: not desk.tables_holding(MARKER) and not measured(desk.database).purges.notes, pause=0.5)
    assert (files_holding(tmp_path, MARKER), desk.found("printer")) == (set(), ["1"])


def test_a_purge_does_not_hold_up_dispatching(installation, monkeypatch):
    purging, finished = threading.Event(), threading.Event()
    monkeypatch.setattr(erasure, "purge", lambda *_: purging.set() or finished.wait(120))
    with running("dispatch", installation):
        assert purging.wait(60)
        Desk(installation.database, installation.settings).store(ticket(1, "Printer"))
        wait_until(lambda: rows(installation.database, "SELECT 1 FROM leases"), 60)
        finished.set()


@pytest.fixture
def one_file(tmp_path):
    wiring = OneProcess(tmp_path)
    with wiring.database:
        schema.upgrade(wiring.database)
        yield wiring


def test_an_index_on_another_host_is_left_to_its_role_and_shows_as_overdue(one_file, tmp_path, monkeypatch):
    database = one_file.database
    elsewhere = Desk(database, one_file.settings).configured(index_path=tmp_path / "on-another-host")
    elsewhere.run(ticket(1, MARKER, f"E: {MARKER} cannot print"))
    elsewhere.store(update("1", deleted=True, minute=1))
    scrubs, scrub = [], database.scrub
    monkeypatch.setattr(database, "scrub", lambda: scrubs.append(scrub()))
    for _ in range(3):
        Upkeep(Context(one_file.settings, database)).do_what_is_due()
    assert (len(scrubs), elsewhere.tables_holding(MARKER)) == (1, set())

    with database.write() as tx:
        tx.exec_driver_sql("UPDATE purges SET noted_at = noted_at - 3600")
    (status,) = one_file.command("status").rows
    assert (status["purge_overdue"], status["purges_due"], status["purges_due_in_index_only"]) == (True, 1, 1)
    with elsewhere.stage() as stage:
        Upkeep(Context(elsewhere.settings, database), stage).do_what_is_due()
    assert (len(scrubs), measured(database).purges.notes, files_holding(tmp_path, MARKER)) == (1, 0, set())
