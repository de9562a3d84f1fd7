"""Statements that PostgreSQL cancels: every stage goes on in smaller batches, and loses nothing."""

from datetime import UTC, datetime

import pytest
from kafka import KafkaProducer

from support.pipeline import as_line, context_of, rows, update, wait_until
from support.retrieval import Desk, ticket
from support.roles import measured, running, troubles
from ticketseg.schemas.routed import Stream
from ticketseg.services.pipeline.batch_limits import StuckError
from ticketseg.services.pipeline.stages.relay import Relay
from ticketseg.services.privacy import erasure
from ticketseg.storage.db.database import TooSlowError

TICKETS = [ticket(number, "Printer", f"E: Paper jam in tray {number}") for number in range(12)]


@pytest.fixture
def desk(installation):
    return Desk(installation.database, installation.settings)


def slow_down(database, action, table, when="(SELECT count(*) FROM changed) > 3"):
    """From now on such statements end as a timeout does. Returns a function that ends this."""
    with database.write() as tx:
        tx.exec_driver_sql(f"""
            CREATE FUNCTION slow_{table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF {when} THEN RAISE query_canceled; END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER slow AFTER {action} ON {table}
            REFERENCING {"OLD" if action == "DELETE" else "NEW"} TABLE AS changed
            FOR EACH STATEMENT EXECUTE FUNCTION slow_{table}()""")

    def mend():
        with database.write() as tx:
            tx.exec_driver_sql(f"DROP FUNCTION slow_{table} CASCADE")

    return mend


def count(desk, table):
    return rows(desk.database, f"SELECT count(*) FROM {table}")[0]["count"]


def test_a_real_timeout_is_told_from_an_outage(desk):
    with pytest.raises(TooSlowError), desk.database.read() as tx:
        tx.exec_driver_sql("SET LOCAL statement_timeout = 1; SELECT pg_sleep(5)")


def test_the_stages_of_one_process_make_their_batches_smaller(desk):
    slow_down(desk.database, "INSERT", "ticket_state")
    slow_down(desk.database, "INSERT", "part_spans")
    slow_down(desk.database, "DELETE", "outbox")
    desk.run(*TICKETS)
    assert (count(desk, "segments"), count(desk, "dead_letters"), count(desk, "outbox")) == (12, 0, 0)
    assert len(desk.events("logs")) == 12  # each once, though its row could not be deleted at first
    assert set(troubles(desk.database)) >= {"ingest", "segment", "relay of logs", "relay of retrieval"}


def test_batches_grow_back_and_status_says_so(desk):
    relay = Relay(context_of(desk), Stream.RETRIEVAL, lambda _messages: None)
    desk.store(*TICKETS)
    desk.segment()
    mend = slow_down(desk.database, "DELETE", "outbox")
    assert 0 < relay.poll() <= 3
    assert "smaller" in troubles(desk.database)["relay of retrieval"].reason
    mend()
    for number in range(100):
        if not troubles(desk.database):
            break
        desk.store(update(f"meanwhile {number}", body="Hello"))
        desk.segment()
        relay.poll()
    assert troubles(desk.database) == {}
    desk.store(*(update(f"later {number}", body="Hello") for number in range(50)))
    desk.segment()
    assert relay.poll() == 50


def test_the_consumers_of_a_fleet_make_their_batches_smaller(installation, desk):
    desk.store(*TICKETS)
    desk.segment()
    with running("relay", installation):
        wait_until(lambda: not count(desk, "outbox"))
    slow_down(desk.database, "INSERT", "fault_sightings")
    slow_down(desk.database, "UPDATE", "suggestion_sets")
    with running("logs", installation), running("retrieval", installation):
        wait_until(lambda: count(desk, "error_sightings") == 12 == count(desk, "suggestion_sets WHERE revision > 0"))
    assert set(troubles(desk.database)) == {"logs", "retrieval"}


def test_expiry_and_the_purge_make_their_batches_smaller_and_pass_a_ticket_that_times_out_alone(desk):
    desk.run(*TICKETS)
    when = "(SELECT count(*) > 3 OR bool_or(ticket_id = '5') FROM changed)"
    mend = slow_down(desk.database, "UPDATE", "ticket_state", when)
    slow_down(desk.database, "DELETE", "fault_sightings")
    with pytest.raises(TooSlowError):
        erasure.expire(desk.database, datetime.now(UTC))
    assert erasure.purge_from_here(context_of(desk))
    assert rows(desk.database, "SELECT ticket_id FROM error_sightings") == [{"ticket_id": "5"}]
    assert {name: one.stopped for name, one in troubles(desk.database).items()} == {"expiry": True, "purge": False}
    mend()
    assert erasure.expire(desk.database, datetime.now(UTC)) == 1


def test_a_part_that_times_out_alone_waits_at_no_cost_and_holds_up_no_other(desk):
    mend = slow_down(desk.database, "INSERT", "part_spans", "EXISTS (SELECT FROM changed WHERE right(text, 2) = ' 5')")
    with pytest.raises(StuckError):
        desk.run(*TICKETS)
    assert count(desk, "segments") == 11
    assert rows(desk.database, "SELECT failure, attempts FROM inbox") == [{"failure": None, "attempts": 0}]
    assert troubles(desk.database)["segment"].stopped
    mend()
    desk.run()
    assert (count(desk, "segments"), measured(desk.database).dead_letters) == (12, 0)


def test_a_record_that_times_out_alone_stays_in_kafka_and_holds_up_only_its_ticket(installation, desk, servers):
    def send(*events):
        for event in events:
            producer.send(installation.settings.input_topics[0], as_line(event), partition=0).get(30)

    def texts():
        return {row["ticket_id"]: row["text"] for row in installation.view("parts")}

    producer = KafkaProducer(bootstrap_servers=servers.kafka_bootstrap_servers)
    mend = slow_down(desk.database, "INSERT", "part_state", "EXISTS (SELECT FROM changed WHERE text = 'Slow')")
    send({"ticket_id": "a", "body": "A"}, {"ticket_id": "s", "body": "Slow"}, {"ticket_id": "b", "body": "B"})
    with running("ingest", installation):
        wait_until(lambda: "b" in texts())
        send({"ticket_id": "s", "body": "Edited"}, {"ticket_id": "c", "body": "C"})
        wait_until(lambda: "c" in texts())
        assert (set(texts()), troubles(desk.database)["ingest"].stopped) == ({"a", "b", "c"}, True)
        wait_until(lambda: installation.lag() == 4)
        mend()
        wait_until(lambda: installation.lag() == 0)
    producer.close()
    assert (texts()["s"], installation.dead_letters()) == ("Edited", [])
