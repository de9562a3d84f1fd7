"""A filter is one function and one line in a list, and then every door has it."""

import json
import subprocess
import sys

from support.web import new_desk

NEW_FILTER = '''
from sqlalchemy import ColumnElement, Connection

from ticketseg.storage.tickets.tables import ticket_state


def has_url(_: Connection, wanted: bool) -> ColumnElement[bool]:
    """Only tickets with a link to their helpdesk, or only those without."""
    return ticket_state.c.url.is_not(None) == wanted
'''
# In a process of its own, as the doors take their flags and parameters from the list when they are imported.
USE_IT = """
import json
from links import has_url
from ticketseg.storage.filters import TICKET_FILTERS

TICKET_FILTERS.append(has_url)

from fastapi.testclient import TestClient
from typer.testing import CliRunner
from ticketseg.console.cli.main import app
from ticketseg.console.web.app import create_app
from ticketseg.services.serving.state import ServerState
from ticketseg.services.settings import Settings

client = TestClient(create_app(ServerState(Settings(), None)), "http://localhost")
commands = ["segments --has-url", "segments --format csv --has-url", "errors --has-url", "errors templates --has-url"]
shown = {one: CliRunner().invoke(app, one).stdout for one in [*commands, "segments --help"]}
for route in ["segments", "segments/export", "tickets", "errors", "templates"]:
    shown[route] = client.get(f"/v1/{route}?has_url=true").text
print(json.dumps(shown))
"""


def test_a_new_filter_exists_in_the_commands_the_api_and_the_export(request, tmp_path):
    with new_desk("sqlite", request, tmp_path) as desk:
        text = "E: The {0} is stuck\nMar  1 09:12:01 web1 app[7]: {0} overflows"
        desk.feed(
            {"ticket_id": 1, "subject": "wombat", "body": text.format("wombat"), "url": "https://desk.example/1"},
            {"ticket_id": 2, "subject": "numbat", "body": text.format("numbat")},
        )
    (tmp_path / "links.py").write_text(NEW_FILTER)
    environment = {"TICKETSEG_DATABASE_URL": f"sqlite:///{desk.database.file}"}
    shown = json.loads(subprocess.check_output([sys.executable, "-c", USE_IT], cwd=tmp_path, env=environment))
    assert "Only tickets with a link" in shown.pop("segments --help")
    assert len(shown) == 9
    for door, text in shown.items():
        assert ("wombat" in text, "numbat" in text) == (True, False), door
