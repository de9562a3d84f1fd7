"""One ticket gives one result, whichever way it comes."""

import gzip
import io
import sys

import pytest

from support.helpdesks import FILES, SUBJECT, TEXT, TRACE, from_file
from ticketseg.intake.options import ReadOptions
from ticketseg.intake.readers.files import read_paths
from ticketseg.intake.readers.messages import read_message
from ticketseg.model import Segmenter


class Pipe(io.RawIOBase):
    """Cannot seek, and delivers a few bytes at a time."""

    def __init__(self, content):
        self._content = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._content.readinto(memoryview(buffer)[:7])


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_text(tmp_path, name):
    updates = from_file(tmp_path, name, FILES[name])
    (description,) = [update for update in updates if update.body]
    assert (description.part_id, description.body.text) == ("description", TEXT)
    marks_code = name.startswith(("jira", "github", "page", "html", "freshdesk-api", "cloudevent-base64"))
    expected = [TRACE] if marks_code or name.endswith((".md", ".html")) else []
    assert [TEXT[start:end] for start, end in description.body.code_blocks] == expected
    if not name.startswith("ticket."):
        assert updates[0].subject.text == SUBJECT
        assert {(update.source, update.ticket_id.removesuffix("@example.com")) for update in updates} == {
            ("default", "7")
        }


def test_every_form_gives_the_same_error_span(tmp_path):
    bodies = {name: update.body for name in FILES for update in from_file(tmp_path, name, FILES[name]) if update.body}
    results = Segmenter.load(device="cpu").segment(
        [body.text for body in bodies.values()], [body.code_blocks for body in bodies.values()]
    )
    errors = {
        name: [span.text for span in spans if span.label == "error"]
        for name, spans in zip(bodies, results, strict=True)
    }
    assert errors == {name: [TRACE] for name in FILES}


@pytest.mark.parametrize("name", FILES)
def test_events_survive_publishing_whatever_the_workers_settings(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    events = list(read_paths([str(tmp_path / name)], ReadOptions(source="desk")))
    worker = ReadOptions(mapping={"ticket_id": "ticket_id", "body": "details"})
    values = [event.model_dump_json(exclude_unset=True).encode() for event in events]
    assert [item for value in values for item in read_message(value, worker, position="")] == events


@pytest.mark.parametrize("name", [name for name in FILES if not name.startswith("ticket.")])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_is_recognised_without_a_name(tmp_path, monkeypatch, name, pack):
    content = FILES[name] if name.endswith(".gz") else pack(FILES[name])
    (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Pipe(content))))
    piped = list(read_paths(["-"], ReadOptions()))
    assert piped == list(read_paths([str(tmp_path / name)], ReadOptions()))
    assert piped[0].subject == SUBJECT
