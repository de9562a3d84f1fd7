"""The code in CONTRIBUTING.md works in the package that it is meant for."""

import json
from pathlib import Path

from structlog.testing import capture_logs

from docs.tools.pages import ROOT, blocks
from ticketseg.intake.options import ReadOptions
from ticketseg.services.context import Context
from ticketseg.services.settings import Settings


def load(path):
    [source] = [block.text for block in blocks(ROOT / "CONTRIBUTING.md") if block.note == f"new file: {path}"]
    names = {"__package__": ".".join(["ticketseg", *Path(path).parent.parts])}
    exec(source, names)
    return names


def test_the_helpdesk_reads_its_record():
    helpdesk = load("intake/helpdesks/deskly.py")["HELPDESK"]
    record = {"deskly_case": {"ref": "D-1", "headline": "Down", "story": "It fails"}}
    assert helpdesk.recognises(record)
    assert list(helpdesk.read(record, ReadOptions())) == [{"ticket_id": "D-1", "subject": "Down", "body": "It fails"}]


def test_the_consumer_logs_its_tickets():
    stage = load("services/pipeline/stages/audit.py")["Audit"](Context(Settings(), None))
    event = {"source": "acme", "ticket_id": "7", "part_id": "description", "cause": "live"}
    with capture_logs() as lines:
        stage.submit([json.dumps(event).encode()])
    assert [line["tickets"] for line in lines] == [["acme:7"]]


def test_the_filter_makes_its_condition():
    has_url = load("storage/filters/links.py")["has_url"]
    assert str(has_url(None, True)) == "(ticket_state.url IS NOT NULL) = true"
