"""Where settings come from, the guard around readers, and the documents made from the code."""

import json
import os
from pathlib import Path

import pytest
from pydantic_core import from_json, to_json

from ticketseg.intake.options import ReadOptions
from ticketseg.schemas.errors import SettingError
from ticketseg.schemas.events import TicketEvent
from ticketseg.schemas.routed import RoutedEvent, fit
from ticketseg.workers.settings import Settings, load_settings
from ticketseg.workers.stages.reading import read_guarded

DOCS = Path(__file__).parents[2] / "docs"


def test_flags_win_over_variables_which_win_over_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = 'model = "file"\ndevice = "file"\npartitions = 3\n[read]\nsource = "file"\nmax_body_chars = 5\n'
    Path("ticketseg.toml").write_text(file, encoding="utf-8-sig")
    for name, value in {"MODEL": "env", "DEVICE": "env", "READ__SOURCE": "env", "INPUT_TOPICS": "a, b"}.items():
        monkeypatch.setenv(f"TICKETSEG_{name}", value)
    settings = load_settings({"model": "flag", "device": None, "read": {"encoding": "utf-16", "source": None}})
    assert (settings.model, settings.device, settings.partitions) == ("flag", "env", 3)
    assert settings.read == ReadOptions(source="env", max_body_chars=5, encoding="utf-16")
    assert settings.ingest_topics == ("a", "b", "a.history")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"partitons": 3}, "partitons: there is no such setting"),
        ({"read": {"body_format": "rtf"}}, "read.body_format"),
        ({"logs_topic": "tickets.events"}, "a name of its own"),
    ],
)
def test_a_wrong_setting_is_named(flags, message):
    with pytest.raises(SettingError, match=message):
        load_settings(flags)


def spin():
    while True:
        pass


@pytest.mark.parametrize(("read", "reason"), [(spin, "more than 0.05 seconds"), (lambda: 1 / 0, "ZeroDivisionError")])
def test_a_reader_that_hangs_or_raises_gives_a_refusal(read, reason):
    (refusal,) = read_guarded(read, ReadOptions(), "offset 7", Settings(read_deadline_seconds=0.05))
    assert refusal.position == "offset 7"
    assert reason in refusal.reason


def test_a_large_event_drops_its_text_and_then_spans():
    spans = [{"text": "small"}, {"text": "é" * 500}, {"text": "small too"}]
    payload = to_json({"truncated": False, "text": "x" * 2000, "spans": spans})
    assert fit(payload, len(payload)) == payload
    assert from_json(fit(payload, 2000)) == {"truncated": True, "text": None, "spans": spans}
    assert from_json(fit(payload, 1000)) == {"truncated": True, "text": None, "spans": spans[::2]}


def test_every_setting_is_documented():
    page = (DOCS / "configuration.md").read_text()
    assert [name for name in Settings.model_fields | ReadOptions.model_fields if f"`{name}`" not in page] == []


@pytest.mark.parametrize(("name", "model"), [("ticket-event", TicketEvent), ("routed-event", RoutedEvent)])
def test_the_json_schemas_are_current(name, model):
    """`TICKETSEG_TEST_REGENERATE=1` writes them anew."""
    path = DOCS / "schemas" / f"{name}.json"
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | model.model_json_schema()
    if os.environ.get("TICKETSEG_TEST_REGENERATE"):
        path.write_text(json.dumps(schema, indent=2) + "\n")
    assert json.loads(path.read_text()) == schema
