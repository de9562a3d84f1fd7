"""How events change what is stored and routed."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import permutations

import pytest
from sqlalchemy import event, inspect

from support.pipeline import context_of, update
from ticketseg.schemas.updates import PartText, Refusal

CREATED = datetime(2026, 2, 1, tzinfo=UTC)


def test_the_order_of_arrival_does_not_matter(stages):
    def events(ticket_id):
        return [
            update(ticket_id, subject="old", body="E: first", status="open", created_at=CREATED, minute=1),
            update(ticket_id, status="resolved", minute=4),
            update(ticket_id, subject="new", body="E: second", minute=3),
            update(ticket_id, part_id="c1", body="a note", internal=True, minute=2),
        ]

    orders = list(permutations(range(4)))
    for step in range(4):
        stages.finish(*(events(str(number))[order[step]] for number, order in enumerate(orders)))

    assert len(stages.rows("SELECT DISTINCT subject, status, created_at, updated_at FROM tickets")) == 1
    parts = stages.column("SELECT text FROM (SELECT DISTINCT text, internal, created_at, updated_at FROM parts) p")
    assert sorted(parts) == ["E: second", "a note", "new"]
    latest = {(one["ticket_id"], one["part_id"]): one for one in sorted(stages.routed(), key=lambda e: e["revision"])}
    assert len(latest) == 3 * len(orders)
    assert {(one["status"], one["subject"]) for one in latest.values()} == {("resolved", "new")}


def test_an_unchanged_text_is_not_segmented_again(stages):
    stages.finish(update(body="E: boom", status="open", minute=1))
    stages.finish(update(body="E: boom", status="resolved", minute=2))
    stages.finish(update(tags=["routed-nowhere"], minute=3))
    assert stages.model.batches == [["E: boom"]]
    assert [(one["revision"], one["status"], len(one["spans"])) for one in stages.routed("logs")] == [
        (1, "open", 1),
        (2, "resolved", 1),
    ]


def test_a_status_change_during_inference_is_in_the_routed_event(stages):
    stages.model.before = lambda _: stages.store(update(status="resolved", minute=2))
    stages.finish(update(body="E: boom", status="open", minute=1))
    assert [(one["revision"], one["status"], one["cause"]) for one in stages.routed()] == [(2, "resolved", "live")]


def test_spans_of_a_text_that_was_edited_during_inference_are_dropped(stages):
    stages.model.before = lambda _: stages.store(update(body="E: new", minute=2))
    stages.finish(update(body="E: old", minute=1))
    assert stages.column("SELECT text FROM segments") == ["E: new"]
    assert [one["text"] for one in stages.routed()] == ["E: new"]


def test_a_deletion_leaves_no_text_and_does_not_wait_for_the_model(stages):
    stages.store(update(subject="private", body="E: private", tags=["private"], minute=1))
    stages.process(*stages.offer())  # its events now wait in the outbox
    stages.store(update(part_id="c1", body="private too", minute=2))
    stages.store(update(deleted=True, minute=3))
    with stages.database.read() as tx:
        names = inspect(tx).get_table_names()
    assert "private" not in str([stages.rows(f"SELECT * FROM {name}") for name in names])
    stages.finish()
    assert [one["deleted"] for one in stages.routed()] == [True] * 3
    assert [one["deleted"] for one in stages.routed("logs")] == [True]


def test_only_a_later_restore_lifts_a_deletion(stages):
    created = update(body="E: boom", minute=1)
    stages.finish(created)
    stages.finish(update(deleted=True, minute=5))
    stages.finish(created, update(part_id="c1", body="later", minute=6), update(restored=True, minute=4))
    assert stages.rows("SELECT * FROM parts") == stages.rows("SELECT * FROM tickets") == []
    stages.finish(update(restored=True, minute=7), created, update(deleted=True, minute=5))
    assert stages.column("SELECT text FROM segments") == ["E: boom"]
    assert [(one["revision"], one["deleted"]) for one in stages.routed()] == [(1, False), (2, True), (3, False)]


def test_the_deletion_of_a_part_covers_it_before_it_is_seen(stages):
    stages.finish(update(part_id="c1", deleted=True, minute=1))
    stages.finish(update(part_id="c1", body="gone", minute=2), update(part_id="c2", body="kept", minute=2))
    assert stages.column("SELECT text FROM parts") == ["kept"]


def test_sources_keep_the_same_id_apart(stages):
    stages.finish(update(body="one", source="a"), update(body="two", source="b"))
    stages.finish(update(deleted=True, source="a"), update("2", body="three", source="b"))
    assert stages.column("SELECT text FROM parts ORDER BY text") == ["three", "two"]


def test_markup_reaches_the_model_and_marks_quoted_spans(stages):
    stages.finish(update(body=PartText("E: mine\nE: theirs", code_blocks=((0, 7),), quotes=((8, 17),)), minute=1))
    stages.finish(update(status="resolved", minute=2))
    assert stages.model.code_blocks == [((0, 7),)]
    assert stages.column("SELECT text FROM segments WHERE quoted") == ["E: theirs"]
    assert [[span.get("quoted") for span in one["spans"]] for one in stages.routed("logs")] == [[None, True]] * 2


def test_a_refusal_is_one_dead_letter_however_often_it_comes(stages):
    refusal = Refusal("caf\udce9\0.jsonl line 3", "not valid JSON")
    stages.store(refusal, refusal)
    stages.store(refusal)
    assert stages.column("SELECT position FROM dead_letters") == ["caf??.jsonl line 3"]


@pytest.mark.parametrize("value", [float("nan"), "\ud800"], ids=["nan", "surrogate"])
def test_a_value_that_cannot_be_stored_costs_only_its_event(stages, value):
    result = stages.store(update("1", body="a"), update("2", attributes={"odd": value}), update("3", body="c"))
    assert [refusal.ticket_id for refusal in result.refusals] == ["2"]
    assert stages.column("SELECT ticket_id FROM tickets ORDER BY 1") == ["1", "3"]


def test_rival_ingests_store_each_ticket_once(stages):
    def store(minute):
        events = [update(str(number), body=f"version {minute}", minute=minute) for number in range(100)]
        context_of(stages).retry(lambda: stages.store(*events[:: (-1) ** minute]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store, range(4)))
    assert stages.column("SELECT text FROM parts") == ["version 3"] * 100
    assert len(stages.rows("SELECT * FROM inbox")) == 100


def test_the_number_of_statements_does_not_grow_with_the_batch(stages):
    statements = []
    event.listen(stages.database.engine, "before_execute", lambda *_: statements.append(1))

    def count(ids):
        statements.clear()
        stages.finish(*(update(str(one), subject="s", body="E: boom", minute=1) for one in ids))
        stages.finish(*(update(str(one), body="E: again", status="resolved", minute=2) for one in ids))
        stages.finish(*(update(str(one), deleted=True, minute=3) for one in ids))
        return len(statements)

    assert count(range(2)) == count(range(2, 100))
