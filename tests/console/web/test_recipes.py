"""The SQL of docs/how-to/query-with-sql.md gives the right answers on both databases."""

import re
from pathlib import Path

import pytest

from support.web import new_desk

PAGE = (Path(__file__).parents[3] / "docs/how-to/query-with-sql.md").read_text()
RECIPES = {
    section.partition("\n")[0]: re.findall(r"```sql\n(.*?)```", section, re.DOTALL)
    for section in PAGE.split("\n### ")[1:]
}
ERROR = "E: Unable to lock the store"
BODY = f"$ apt update\n{ERROR}\nIt is in /etc/apt\nMar  1 09:12:01 web1 app[7]: gave up"
EXPECTED = {
    "What tickets hold": {("error", 3, 2), ("code", 2, 2), ("path_url", 2, 2), ("output", 2, 2)},
    "Tickets with an error, by day": {("2026-03-01", 1), ("2026-03-02", 1)},
    "The paths that customers name most": {("/etc/apt", 2)},
    "The command before each error": {("s", "1", "$ apt update", ERROR), ("s", "2", "$ apt update", ERROR)},
    "Errors with the most open tickets": {(ERROR, 1)},
    "Errors by product": {("agent", ERROR, 1), (None, ERROR, 1)},
    "Errors by tag": {("linux", 2), ("vip", 1)},
    "Open tickets whose error a resolved ticket had": {("s", "2", "s", "1")},
    "Open tickets without any error or log": {("s", "3", "Hello")},
    "Log lines that many tickets share": {("gave up", 2, 2)},
    "The spans that the model is least sure of": {("s", n, "description", "path_url", 0.5) for n in "12"},
}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def database(request, tmp_path_factory):
    with new_desk(request.param, request, tmp_path_factory.mktemp("recipes")) as desk:
        first = {"ticket_id": 1, "status": "solved", "tags": ["linux"], "created_at": "2026-03-01T23:30:00Z"}
        second = {"ticket_id": 2, "status": "open", "tags": ["linux", "vip"], "created_at": "2026-03-02T09:00:00Z"}
        desk.feed(
            first | {"body": BODY, "attributes": {"product": "agent"}},
            second | {"body": f"{BODY}\nAgain:\n{ERROR}"},
            {"ticket_id": 3, "status": "open", "subject": "Hello"},
            source="s",
        )
        yield desk.database


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(database, name):
    [query] = [sql for sql in RECIPES[name] if not sql.startswith("-- PostgreSQL" if database.file else "-- SQLite")]
    with database.read() as tx:
        found = tx.exec_driver_sql(query).all()
    assert {tuple(str(cell) if hasattr(cell, "year") else cell for cell in row) for row in found} == EXPECTED[name]
