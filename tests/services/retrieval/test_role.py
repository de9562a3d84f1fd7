"""The role through real Kafka and PostgreSQL, with commands beside it."""

import pytest

from support.pipeline import Fleet, rows, update, wait_until, write_events
from support.retrieval import Desk, files_holding, ticket

MARKER = "Qzxjvwkpfh"


def suggested(fleet):
    events = [event for topic, _, event in fleet.delivered() if topic == fleet.settings.suggestions_topic]
    return [
        (event["ticket_id"], event["cause"], [one["ticket_id"] for one in event["suggestions"]]) for event in events
    ]


def feed(desk, *updates):
    desk.store(*updates)
    desk.segment()


@pytest.mark.servers
def test_one_replica_writes_the_embedded_index_and_another_stands_by(servers, tmp_path):
    with Fleet(tmp_path, servers, retention_days=36_500) as fleet:
        desk = Desk(fleet.database, fleet.settings)
        fleet.start("relay")
        first = fleet.start("retrieval")
        feed(desk, ticket(1, f"Printer of {MARKER} jams"))
        wait_until(lambda: suggested(fleet))
        fleet.start("retrieval")
        feed(desk, ticket(2, "Printer smokes"))
        wait_until(lambda: ("2", "new", ["1"]) in suggested(fleet))
        wait_until(lambda: "for several retrieval replicas, set TICKETSEG_OPENSEARCH_URL" in fleet.logs)

        refused = fleet.command("run", write_events(tmp_path / "more.jsonl", [{"ticket_id": 9, "body": "Hello"}]))
        assert (refused.returncode, "workers are running" in refused.stderr) == (2, True)
        assert files_holding(tmp_path / "ticketseg", MARKER)
        erased = fleet.command("erase", "1")
        assert (erased.returncode, erased.rows[0]["purged"]) == (0, True)
        assert files_holding(tmp_path, MARKER) == set()
        wait_until(lambda: ("2", "retraction", []) in suggested(fleet))

        first.terminate()
        assert first.wait(60) == 0
        feed(desk, ticket(3, f"Printer of {MARKER} burns"))
        wait_until(lambda: ("3", "new", ["2"]) in suggested(fleet))
        desk.store(update("3", deleted=True, minute=1))
        wait_until(lambda: not rows(fleet.database, "SELECT * FROM purges"))
        assert files_holding(tmp_path, MARKER) == set()
        assert sorted(number for number, cause, _ in suggested(fleet) if cause == "new") == ["1", "2", "3"]
        assert '"level": "error"' not in fleet.logs


@pytest.mark.servers
def test_replicas_share_opensearch_and_keep_the_retention_period(servers, opensearch_settings, tmp_path):
    with Fleet(tmp_path, servers, retention_days=365, **opensearch_settings) as fleet:
        desk = Desk(fleet.database, fleet.settings)
        feed(desk, update("old", subject=MARKER, created_at=ticket(0, "").created_at.replace(year=2001)))
        for role in ("relay", "retrieval", "retrieval"):
            fleet.start(role)
        wait_until(lambda: fleet.logs.count('"consuming"') == 2 and not desk.tables_holding(MARKER))
        feed(desk, *(update(str(number), subject=f"Printer {number} jams") for number in range(30)))

        def news():
            return sorted(int(name) for name, cause, _ in suggested(fleet) if cause == "new" and name != "old")

        wait_until(lambda: len(news()) >= 30)
        assert news() == list(range(30))
        with desk.stage() as stage:
            assert stage.index.count() == 30
        assert "standing by" not in fleet.logs
        assert '"level": "error"' not in fleet.logs
