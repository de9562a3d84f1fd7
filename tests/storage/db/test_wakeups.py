"""Telling a waiting role that it has work."""

import pytest

from support.pipeline import update
from ticketseg.storage.db import wakeups
from ticketseg.storage.db.wakeups import listening


@pytest.mark.parametrize("database", [pytest.param("postgresql", marks=pytest.mark.servers)], indirect=True)
def test_new_work_wakes_the_role_that_waits_for_it_and_no_other(stages):
    with listening(stages.database, "inbox") as for_inbox, listening(stages.database, "outbox") as for_outbox:
        assert not for_inbox(0.05)
        stages.store(update(body="a"))
        assert (for_inbox(30), for_inbox(0.05), for_outbox(0.05)) == (True, False, False)
        stages.process(*stages.offer())
        assert for_outbox(30)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_without_notifications_every_wait_is_short(database, monkeypatch):
    slept = []
    monkeypatch.setattr(wakeups.time, "sleep", slept.append)
    with listening(database, "inbox") as wait:
        wait(3600)
    assert slept == [0.1]
