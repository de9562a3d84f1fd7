"""The stages on one database of each kind, with the fixtures that a `conftest.py` takes from here."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from pydantic_core import from_json

from support.pipeline import LineModel, context_of, dispatch_of, new_database, record, rows
from ticketseg.schemas.routed import Cause
from ticketseg.services.inputs.files import InputFiles
from ticketseg.services.pipeline.stages.ingest import Incoming, Ingest
from ticketseg.services.pipeline.stages.relay import relay
from ticketseg.services.pipeline.stages.segment import Segment
from ticketseg.services.settings import Settings
from ticketseg.workers.roles.ingest import read_records


class Stages:
    """The stages on one database, to be called step by step."""

    def __init__(self, database, **settings):
        self.database = database
        self.settings = Settings(**settings)
        self.model = LineModel()
        self.ingest = Ingest(context_of(self))
        self.sent = []
        self._offsets = count()

    def store(self, *updates, cause=Cause.LIVE):
        return self.ingest.submit([Incoming(one, datetime.now(UTC), cause) for one in updates])

    def run(self, *paths, cause=Cause.LIVE, **read):
        """Stores files as `ticketseg run` does."""
        items = InputFiles(list(map(str, paths)), Settings(read=read)).for_storing(self.database)
        now = datetime.now(UTC)
        return self.ingest.submit(
            [Incoming(one, now + timedelta(microseconds=n), cause) for n, one in enumerate(items)]
        )

    def receive(self, *messages):
        """Stores each as a Kafka record of its own."""
        for message in messages:
            self.consume([record(message, next(self._offsets), datetime.now(UTC))])

    def consume(self, records):
        stored = self.ingest.submit(read_records(records, self.settings, self.database))
        assert stored.refusals == []
        return stored

    def texts(self):
        return {row["part_id"]: row["text"] for row in self.rows("SELECT part_id, text FROM parts")}

    def internal_parts(self):
        return self.column("SELECT part_id FROM parts WHERE internal ORDER BY 1")

    def offer(self):
        return dispatch_of(self).offer()

    def process(self, lease_id):
        return Segment(context_of(self), self.model).process(lease_id)

    def expire_leases(self):
        with self.database.write() as tx:
            tx.exec_driver_sql("UPDATE leases SET expires_at = 0")
        dispatch_of(self).reclaim()

    def finish(self, *updates):
        self.store(*updates)
        while leases := self.offer():
            for lease_id in leases:
                self.process(lease_id)
        relay(self.database, self.sent.extend)

    def routed(self, stream="retrieval"):
        return [from_json(message.payload) for message in self.sent if message.stream == stream]

    def rows(self, query):
        return rows(self.database, query)

    def column(self, query):
        return [next(iter(row.values())) for row in self.rows(query)]


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def database(request, tmp_path):
    with new_database(request.param, request, tmp_path) as database:
        yield database


@pytest.fixture
def stages_with(database):
    return lambda **settings: Stages(database, **settings)


@pytest.fixture
def stages(stages_with):
    return stages_with()
