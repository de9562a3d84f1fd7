"""Leases, poison, bounds and the outbox."""

import pytest

from support.pipeline import dispatch_of, update, wait_until
from ticketseg.schemas.errors import UnavailableError
from ticketseg.schemas.routed import Cause
from ticketseg.services.pipeline.resegmenting import preview, queue_outdated
from ticketseg.services.pipeline.stages.relay import relay
from ticketseg.storage.queues import inbox
from ticketseg.workers.replaying import replay


def tickets(*bodies):
    return [update(body, body=body) for body in bodies]


def raise_on_poison(texts):
    if "poison" in texts:
        raise ValueError(f"cannot read {texts}")


def test_a_ticket_that_raises_is_dead_lettered_alone(stages):
    stages.model.before = raise_on_poison
    stages.finish(*tickets("a", "poison", "b"))
    assert stages.column("SELECT ticket_id FROM parts WHERE model_version IS NOT NULL ORDER BY 1") == ["a", "b"]
    assert stages.rows("SELECT ticket_id, reason FROM dead_letters") == [
        {"ticket_id": "poison", "reason": "the model raised ValueError, in 3 attempts alone"}
    ]
    assert stages.model.batches.count(["poison"]) == 3
    stages.finish(update("poison", body="mended"))
    assert stages.rows("SELECT * FROM dead_letters") == []


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)  # the tests beside it run the same statements on both
def test_a_large_batch_that_failed_is_cut_into_pieces_before_parts_are_tried_alone(stages):
    stages.model.before = raise_on_poison
    stages.finish(*tickets("poison", *map(str, range(95))))
    assert sorted(map(len, stages.model.batches)) == [1] * (3 + 3) + [4] * 24 + [96]
    assert stages.column("SELECT ticket_id FROM dead_letters") == ["poison"]


def test_a_ticket_that_kills_its_worker_is_dead_lettered(stages):
    stages.store(*tickets("poison"))
    for _ in range(1 + 3):
        (lease_id,) = stages.offer()
        with stages.database.write() as tx:
            assert inbox.start(tx, lease_id, seconds=60)
        stages.expire_leases()
    stages.finish()
    assert stages.model.batches == []
    assert "died" in stages.column("SELECT reason FROM dead_letters")[0]


def test_a_worker_that_outlives_its_lease_commits_nothing_and_costs_no_attempt(stages):
    stages.store(*tickets("E: slow"))
    stages.model.before = lambda _: stages.expire_leases()
    for _ in range(6):
        assert stages.process(*stages.offer()) == 0
    assert stages.rows("SELECT * FROM segments") == []
    stages.model.before = lambda _: None
    stages.finish()
    assert stages.column("SELECT text FROM segments") == ["E: slow"]


def test_a_lease_is_renewed_while_the_model_works(stages_with):
    stages, deadlines = stages_with(lease_seconds=1), set()

    def is_renewed():
        deadlines.update(stages.column("SELECT expires_at FROM leases"))
        return len(deadlines) > 1

    stages.model.before = lambda _: wait_until(is_renewed, seconds=30)
    stages.store(*tickets("a"))
    assert stages.process(*stages.offer()) == 1
    assert len(deadlines) == 2


@pytest.mark.parametrize("failure", [None, "its worker died"], ids=["first try", "attempt alone"])
def test_being_stopped_hands_the_batch_back_at_no_cost(stages, failure):
    counted = []

    def stop(texts):
        if texts == ["a"]:
            counted.extend(stages.column("SELECT attempts FROM inbox"))
            raise SystemExit

    stages.store(*tickets("a"))
    with stages.database.write() as tx:
        inbox.release(tx, inbox.offer(tx, max_parts=1, max_chars=1, seconds=60).lease_id, failure)
    stages.model.before = stop
    with pytest.raises(SystemExit):
        stages.process(*stages.offer())
    assert counted == [1 if failure else 0]
    assert stages.rows("SELECT lease_ref, failure, attempts FROM inbox") == [
        {"lease_ref": None, "failure": failure, "attempts": 0}
    ]


def test_a_lost_hint_is_sent_again_and_a_double_one_does_no_harm(stages):
    stages.store(*tickets("a"))
    (lease_id,) = stages.offer()
    stages.expire_leases()
    assert dispatch_of(stages).overdue() == [lease_id]
    assert [stages.process(lease_id), stages.process(lease_id)] == [1, 0]


def test_history_waits_behind_live_and_never_pauses_it(stages_with):
    stages = stages_with(max_backlog=2)
    stages.store(*tickets("old 1", "old 2"), cause=Cause.HISTORY)
    stages.store(*tickets("new"))
    assert stages.ingest.full_of([Cause.HISTORY, Cause.LIVE]) == [Cause.HISTORY]
    stages.finish()
    assert [sorted(batch) for batch in stages.model.batches] == [["new"], ["old 1", "old 2"]]


def test_dispatch_stops_at_its_bounds(stages_with):
    stages = stages_with(batch_parts=1, max_offered_batches=2, max_outbox=2)
    stages.store(*tickets(*"abcde"))
    leases = stages.offer()
    assert (len(leases), stages.offer()) == (2, [])
    for lease_id in leases:
        stages.process(lease_id)
    assert stages.offer() == []
    relay(stages.database, stages.sent.extend)
    assert len(stages.offer()) == 2


@pytest.mark.parametrize("bound", [{"batch_parts": 3}, {"batch_chars": 3}])
def test_only_a_full_batch_is_offered_behind_one_that_waits(stages_with, bound):
    stages = stages_with(**bound)
    offered = []
    for name in "abcde":
        stages.store(*tickets(name))
        offered.append(stages.offer())
    assert list(map(len, offered)) == [1, 0, 0, 1, 0]
    for [lease_id] in (offered[0], offered[3]):
        stages.process(lease_id)
    stages.process(*stages.offer())
    assert [sorted(batch) for batch in stages.model.batches] == [["a"], ["b", "c", "d"], ["e"]]


def test_events_stay_in_the_outbox_until_they_are_acknowledged(stages):
    def fail(_):
        raise UnavailableError("down")

    stages.store(*tickets("a"))
    stages.process(*stages.offer())
    with pytest.raises(UnavailableError):
        relay(stages.database, fail)
    assert [relay(stages.database, stages.sent.extend) for _ in range(2)] == [1, 0]


def test_resegmenting_keeps_the_old_spans_until_the_new_are_committed(stages):
    stages.finish(*tickets("E: one", "E: two"))
    stages.model.version = "lines-2"
    assert [sum(queue_outdated(stages.database, "lines-2")) for _ in range(2)] == [2, 0]
    assert stages.column("SELECT model_version FROM segments") == ["lines-1"] * 2
    stages.finish(update("E: two", deleted=True), *tickets("live"))
    assert stages.model.batches[1:] == [["live"], ["E: one"]]
    assert stages.rows("SELECT text, model_version FROM segments") == [{"text": "E: one", "model_version": "lines-2"}]
    assert (stages.routed("logs")[-1]["revision"], stages.routed("logs")[-1]["cause"]) == (2, "resegment")


def test_a_dry_run_shows_what_would_change_and_changes_nothing(stages):
    stages.finish(*tickets("E: one"))
    stages.model.version = "finds-nothing"
    stages.model.segment = lambda texts, _: [[] for _ in texts]
    (part,) = preview(stages.database, stages.model)
    assert ([span["text"] for span in part["removed"]], part["added"]) == (["E: one"], [])
    assert stages.column("SELECT model_version FROM segments") == ["lines-1"]


def test_a_part_that_could_not_be_segmented_still_tells_consumers_that_it_turned_internal(stages):
    stages.model.before = raise_on_poison
    stages.finish(update(body="fine", minute=1))
    stages.finish(update(body="poison", minute=2))
    stages.finish(update(part_id="description", internal=True, minute=3))
    assert [(one["text"], one["internal"]) for one in stages.routed()[1:]] == [("poison", False), ("poison", True)]


def test_a_replayed_part_is_segmented(stages):
    stages.model.before = raise_on_poison
    stages.finish(*tickets("poison"))
    stages.model.before = lambda _: None
    results = replay(stages.database, stages.settings, stages.rows("SELECT * FROM dead_letters"))
    assert [result.outcome for result in results] == ["queued"]
    stages.finish()
    assert (stages.rows("SELECT * FROM dead_letters"), len(stages.routed())) == ([], 1)


def test_spans_that_cannot_be_stored_cost_only_their_ticket(stages):
    segment = stages.model.segment
    stages.model.segment = lambda texts, _: [
        spans * len(text.split()) for text, spans in zip(texts, segment(texts), strict=True)
    ]
    stages.finish(*tickets("E:once", "E: twice"))
    assert stages.column("SELECT text FROM segments") == ["E:once"]
    assert stages.column("SELECT ticket_id FROM dead_letters") == ["E: twice"]
