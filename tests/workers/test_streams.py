"""A stream that fails holds up no other, in the fleet and in one process."""

import json
from collections import Counter

import pytest
from kafka.admin import ConfigResource, ConfigResourceType

from support.pipeline import context_of, new_database, noise, rows, update, wait_until
from support.retrieval import Desk, ticket
from support.roles import measured, running, troubles
from ticketseg.analysis.search import SearchIndex
from ticketseg.schemas.errors import SettingError, UnavailableError
from ticketseg.schemas.routed import Cause, Message, Stream
from ticketseg.services.pipeline.stages.ingest import Ingest
from ticketseg.services.pipeline.stages.relay import Relay, Undelivered
from ticketseg.services.settings import Settings
from ticketseg.storage.db.database import TooSlowError
from ticketseg.storage.queues import outbox
from ticketseg.workers.kafka.producers import Failures, TopicProducer
from ticketseg.workers.topics import prepare_topics, require_topics


def add(database, stream, sizes):
    payloads = [json.dumps({"number": number, "filling": noise(size)}) for number, size in enumerate(sizes)]
    with database.write() as tx:
        outbox.add(tx, [Message(stream, "key", payload.encode()) for payload in payloads])


def arrived(installation, stream):
    topic = installation.settings.topic(stream)
    return [event["number"] for sent_to, _, event in installation.delivered() if sent_to == topic]


def cap(admin, topic, size):
    admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, {"max.message.bytes": str(size)})])


def test_topics_that_refuse_events_or_are_missing_hold_up_nothing_else(installation, admin, monkeypatch):
    for pause in ("_SET_ASIDE_SECONDS", "_LONGEST_PAUSE_SECONDS"):
        monkeypatch.setattr(f"ticketseg.services.pipeline.stages.relay.{pause}", 0.5)
    settings, database = installation.settings, installation.database
    cap(admin, settings.alerts_topic, 100)
    cap(admin, settings.retrieval_topic, 5000)
    admin.delete_topics([settings.logs_topic])
    wait_until(lambda: settings.logs_topic not in admin.list_topics())
    for stream in Stream:
        add(database, stream, [10_000 if number == 7 else 200 for number in range(60)])
    with running("relay", installation):
        wait_until(lambda: measured(database).outbox == {"alerts": 60, "logs": 60, "retrieval": 1})
        wait_until(
            lambda: (
                {name: one.stopped for name, one in troubles(database).items()}
                == {"alerts": True, "logs": True, "retrieval": False}
            )
        )
        (status,) = installation.command("status").rows
        reasons = {trouble["name"]: trouble["reason"] for trouble in status["troubles"]}
        assert f"{settings.alerts_topic} refuses events as too large" in reasons["alerts"]
        assert f"{settings.logs_topic} is missing" in reasons["logs"]
        with pytest.raises(UnavailableError):  # so `logs` waits, and does not end `worker all`
            require_topics(settings, [settings.logs_topic])

        for topic in (settings.alerts_topic, settings.retrieval_topic):
            cap(admin, topic, 100_000)
        list(prepare_topics(settings, create=True))
        wait_until(lambda: not measured(database).outbox and not troubles(database))
    for stream in Stream:
        assert Counter(arrived(installation, stream)) == Counter(range(60)), stream
    assert arrived(installation, Stream.RETRIEVAL) == [*range(7), *range(8, 60), 7]


def test_an_event_is_truncated_to_what_its_topic_takes_once_compressed(installation, admin):
    cap(admin, installation.settings.retrieval_topic, 40_000)
    texts = {"repetitive": "x" * 500_000, "dense": noise(100_000), "short": "Hello"}
    spans = [{"text": noise(60_000)}, {"text": "E: fits"}]
    with installation.database.write() as tx:
        for name, text in texts.items():
            event = {"truncated": False, "text": text, "spans": spans if name == "dense" else []}
            outbox.add(tx, [Message(Stream.RETRIEVAL, name, json.dumps(event).encode())])
    with running("relay", installation):
        wait_until(lambda: not measured(installation.database).outbox)
    assert {key: event for _, key, event in installation.delivered()} == {
        "repetitive": {"truncated": False, "text": texts["repetitive"], "spans": []},
        "dense": {"truncated": True, "text": None, "spans": spans[1:]},
        "short": {"truncated": False, "text": "Hello", "spans": []},
    }


def test_a_transaction_that_times_out_while_kafka_is_silent_loses_nothing(installation, monkeypatch):
    def silent(*_):
        monkeypatch.undo()
        monkeypatch.setattr(outbox, "put_aside", timed_out)
        return Failures([], [0, 1], "no answer")

    def timed_out(*_):
        monkeypatch.undo()
        raise TooSlowError("the transaction was idle for too long")

    monkeypatch.setattr(TopicProducer, "send", silent)
    add(installation.database, Stream.ALERTS, [1, 1])
    with running("relay", installation):
        wait_until(lambda: arrived(installation, Stream.ALERTS) == [0, 1])


def test_an_installation_without_any_output_topic_is_a_wrong_setting(installation):
    absent = {f"{stream}_topic": f"absent.{stream}" for stream in Stream}
    installation.settings, real = installation.settings.model_copy(update=absent), installation.settings
    with pytest.raises(SettingError, match="ticketseg init"), running("relay", installation):
        pass
    installation.settings = real


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def desk(request, tmp_path):
    with new_database(request.param, request, tmp_path) as database:
        yield Desk(database, Settings(index_path=tmp_path / "index", max_outbox=4, batch_parts=1))


def failing(desk, stream):
    return Relay(context_of(desk), stream, lambda messages: Undelivered("it is down", unsent=messages))


def test_a_stopped_stream_does_not_count_towards_the_bound_until_both_routed_ones_have_stopped(desk):
    def is_full():
        return Ingest(context_of(desk)).full_of([Cause.LIVE]) == [Cause.LIVE]

    add(desk.database, Stream.LOGS, [1] * 20)
    desk.store(*(update(str(number), body="Hello") for number in range(20)))
    desk.segment()
    assert (is_full(), measured(desk.database).outbox) == (True, {"logs": 20})

    failing(desk, Stream.LOGS).poll()
    assert not is_full()
    desk.segment()
    assert 4 <= measured(desk.database).outbox["retrieval"] <= 5  # the bound still holds for the others

    failing(desk, Stream.RETRIEVAL).poll()
    assert is_full()


def test_what_was_acknowledged_is_not_sent_again_and_a_failing_stream_backs_off(desk):
    batches = []

    def take_the_first_two(messages):
        batches.append([json.loads(message.payload)["number"] for message in messages])
        return Undelivered("a partition is down", unsent=messages[2:]) if len(batches) == 1 else None

    add(desk.database, Stream.ALERTS, [1] * 5)
    relay = Relay(context_of(desk), Stream.ALERTS, take_the_first_two)
    assert relay.poll() == 2
    assert troubles(desk.database)["alerts"].reason == "a partition is down"
    wait_until(lambda: relay.poll() and not measured(desk.database).outbox)
    assert batches == [[0, 1, 2, 3, 4], [2], [3, 4]]
    assert troubles(desk.database) == {}


@pytest.mark.parametrize("failure", [UnavailableError("OpenSearch cannot be reached."), KeyError("a bug")])
def test_in_one_process_a_failing_index_holds_up_no_other_stream(desk, monkeypatch, failure):
    def fail(*_):
        raise failure

    with monkeypatch.context() as broken:
        broken.setattr(SearchIndex, "write", fail)
        with pytest.raises(UnavailableError, match="stream retrieval are kept"):
            desk.run(*(ticket(number, "Printer", "E: Paper jam in tray 2") for number in range(10)))
    assert rows(desk.database, "SELECT ticket_count FROM error_groups") == [{"ticket_count": 10}]
    assert list(troubles(desk.database)) == ["retrieval"]
    desk.run()
    assert (len(desk.found("printer")), len(desk.events("logs")), len(desk.events("retrieval"))) == (10, 10, 20)
    assert troubles(desk.database) == {}
