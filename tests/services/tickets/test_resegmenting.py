"""`resegment` and `status` on a database that another model has filled."""

from datetime import UTC, datetime, timedelta

import pytest

from support.pipeline import BODY_WITH_ERROR, PLAIN_BODY, ticketseg, update
from ticketseg.model.catalog import describe
from ticketseg.storage.queues.tables import inbox

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture
def command(stages, tmp_path):
    stages.finish(update("error", body=BODY_WITH_ERROR), update("plain", body=PLAIN_BODY))

    def run(*arguments, **environment):
        done = ticketseg(*arguments, "--db", f"sqlite:///{stages.database.file}", environment=environment, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.rows

    return run


def test_resegment_shows_what_would_change_and_then_resumes_what_was_queued(command, stages):
    (change,) = command("resegment", "--dry-run")
    assert (change["ticket_id"], change["removed"]) == ("error", [])
    assert "error" in [span["label"] for span in change["added"]]

    # With Redis set it only queues, which is also what a killed call leaves behind.
    assert [row["queued"] for row in command("resegment", TICKETSEG_REDIS_URL="redis://redis.example")] == [2]
    with stages.database.write() as tx:
        tx.execute(inbox.update().values(queued_at=datetime.now(UTC) - timedelta(hours=1)))
    (status,) = command("status")
    assert (status["backlog_by_cause"], status["model_versions"]) == ({"resegment": 2}, {"lines-1": 2})
    assert status["oldest_waiting_seconds"] // 3600 == 1
    assert stages.rows("SELECT * FROM segments") == []

    assert command("resegment") == [{"model_version": describe("open").version, "queued": 0, "segmented": 2}]
    assert stages.column("SELECT text FROM segments ORDER BY start_offset") == [one["text"] for one in change["added"]]
    assert stages.column("SELECT ticket_count FROM error_groups") == [1]


def test_status_shows_the_rate_of_the_last_minute(command, stages):
    with stages.database.write() as tx:
        tx.exec_driver_sql("UPDATE finished_leases SET finished_at = finished_at + 600, parts = 90")
        tx.exec_driver_sql("INSERT INTO finished_leases VALUES (1, 0, 1000)")
    assert [status["parts_per_second"] for status in command("status")] == [1.5]
