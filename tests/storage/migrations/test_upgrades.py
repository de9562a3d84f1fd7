"""A filled database through upgrades and a restore, and what an analyst's login can do with it."""

import re
import secrets
import subprocess
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import inspect, make_url

from support.formats import contents, rebuild
from support.pipeline import context_of, update
from support.servers import system_program
from ticketseg.schemas.errors import SettingError, UnavailableError
from ticketseg.services.connection import prepare_database
from ticketseg.services.pipeline.stages.log_analysis import LogAnalysis
from ticketseg.storage.db import fence, schema
from ticketseg.storage.filters.selections import SpanSelection
from ticketseg.storage.queues import heartbeats
from ticketseg.storage.search import index_state
from ticketseg.storage.tickets import browsing

RUNBOOK = Path(__file__).parents[3] / "docs" / "how-to" / "query-with-sql.md"
DONE = update("done", subject="Ünïcode", body="Fails:\nE: Unable to locate package nginx", tags=["Äpt"])
on_postgresql = pytest.mark.parametrize(
    "database", [pytest.param("postgresql", marks=pytest.mark.servers)], indirect=True
)


@pytest.fixture
def filled(stages):
    """With a finished ticket, a deleted one, an event yet to leave, a part under a lease and one that waits."""
    stages.finish(DONE, update("gone", body="E: deleted"), update("gone", deleted=True))
    LogAnalysis(context_of(stages)).submit([one.payload for one in stages.sent if one.stream == "logs"])
    stages.store(update("unsent", body="E: unsent"))
    stages.process(*stages.offer())
    stages.store(update("leased", body="E: leased"))
    stages.offer()
    stages.store(update("waiting", body="E: waiting"))
    return stages


def assert_work_goes_on(stages):
    schema.check(stages.database)
    assert stages.store(DONE, update("gone", body="E: back again")).ignored == 2
    for lease_id in stages.column("SELECT id FROM leases"):
        stages.process(lease_id)
    stages.finish(update("new", body="E: new"))
    names = ["done", "leased", "new", "unsent", "waiting"]
    assert stages.column("SELECT ticket_id FROM segments ORDER BY 1") == names
    assert sorted(event["ticket_id"] for event in stages.routed("logs")) == names


@pytest.mark.filterwarnings("ignore:Skipped unsupported reflection")
@pytest.mark.parametrize("revision", ["0005", "0006", "0007", "0008"])
def test_a_filled_database_of_each_earlier_version_is_upgraded(filled, revision):
    database = filled.database
    present = {table.name: its_rows for table, its_rows in contents(database).items()}
    views = [filled.rows(f"SELECT * FROM {view} ORDER BY 2, 3, 4") for view in ("tickets", "parts", "segments")]
    rebuild(database, revision, present)

    with pytest.raises(SettingError, match=f"older schema {revision}: run `ticketseg init`"):
        schema.check(database)
    schema.upgrade(database)
    assert [filled.rows(f"SELECT * FROM {view} ORDER BY 2, 3, 4") for view in ("tickets", "parts", "segments")] == views
    wanted = SpanSelection(ticket=["DONE"], tag=["äPT"], search="locate")
    assert [span["ticket_id"] for span in database.query(browsing.spans, wanted, 9, None).items] == ["done"]
    assert_work_goes_on(filled)


@on_postgresql
def test_analysing_leaves_out_the_texts_of_parts_and_the_words_of_spans(filled):
    with filled.database.write() as tx:
        tx.exec_driver_sql("ANALYZE part_spans, part_state")
    of_parts = filled.column(
        "SELECT attname FROM pg_stats WHERE (schemaname, tablename) = (current_schema(), 'part_state')"
    )
    assert {"ticket_ref", "text", "field_times"}.intersection(of_parts) == {"ticket_ref"}
    analysed = filled.column("SELECT DISTINCT tablename FROM pg_stats WHERE schemaname = current_schema()")
    assert [name for name in analysed if name.startswith("part_spans")] == ["part_spans"]


@on_postgresql
def test_after_an_upgrade_the_earlier_release_waits_and_writes_nothing(filled):
    def write_as(program, revision):
        with filled.database.write() as tx:
            tx.exec_driver_sql(f"SET LOCAL application_name = '{program}'; SET LOCAL {fence.SETTING} = '{revision}'")
            tx.exec_driver_sql("DELETE FROM finished_leases")

    rebuild(filled.database, "0007", {table.name: rows for table, rows in contents(filled.database).items()})
    write_as("ticketseg", "")
    filled.database.transact(heartbeats.renew, heartbeats.Heartbeat.of_this_process("retrieval"), seconds=60)
    prepare_database(filled.database, filled.settings, create=True)
    assert filled.database.query(index_state.in_use) == index_state.HANDED_OVER
    for revision in ("", schema.known_revisions()[-2]):
        with pytest.raises(UnavailableError, match="has to be replaced"):
            write_as("ticketseg", revision)
    write_as("psql", "")
    write_as("ticketseg", schema.known_revisions()[-1])


@on_postgresql
def test_a_restored_backup_goes_on_where_it_was_taken(filled, servers, tmp_path):
    def tool(name, *arguments):
        folder = system_program("initdb", "postgresql", also_in="usr/lib/postgresql/*/bin").resolve().parent
        subprocess.run([folder / name, "--dbname", servers.database_url, *arguments], check=True)

    database, dump = filled.database, tmp_path / "ticketseg.dump"
    tool("pg_dump", "--format=custom", "--schema", database.schema, "--file", dump)
    with database.write() as tx:
        tx.exec_driver_sql(f"DROP SCHEMA {database.schema} CASCADE")
    tool("pg_restore", "--exit-on-error", "--no-owner", dump)
    assert filled.column("SELECT ticket_count FROM error_groups") == [1]
    assert_work_goes_on(filled)


@on_postgresql
def test_an_analysts_login_reads_the_views_and_nothing_else(filled, servers):
    database, login, password = filled.database, f"analyst_{secrets.token_hex(6)}", secrets.token_hex(8)
    (grants,) = re.findall(r"```sql\n(CREATE ROLE analyst .*?)```", RUNBOOK.read_text(), re.DOTALL)
    url = make_url(servers.database_url).set(username=login, password=password).render_as_string(hide_password=False)
    with database.write() as tx:
        views = inspect(tx).get_view_names()
        tx.exec_driver_sql(grants.replace("analyst", login).replace("public", database.schema).replace("...", password))
    try:
        with psycopg.connect(url, autocommit=True, options=f"-c search_path={database.schema}") as analyst:
            counts = {view: analyst.execute(f"SELECT count(*) FROM {view}").fetchone()[0] for view in views}
            assert (counts["tickets"], counts["segments"], counts["error_groups"]) == (4, 2, 1)
            for statement in ("DELETE FROM tickets", "SELECT * FROM installation", "SELECT * FROM outbox"):
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    analyst.execute(statement)
    finally:
        with database.write() as tx:
            tx.exec_driver_sql(f"DROP OWNED BY {login}; DROP ROLE {login}")


def test_finished_work_leaves_no_rows(filled):
    assert_work_goes_on(filled)
    assert filled.column("SELECT sum(parts) FROM finished_leases") == [6]
    with filled.database.write() as tx:
        tx.exec_driver_sql("UPDATE finished_leases SET finished_at = finished_at - 61")
    filled.expire_leases()
    for table in ("inbox", "leases", "finished_leases", "outbox"):
        assert filled.rows(f"SELECT * FROM {table}") == []
