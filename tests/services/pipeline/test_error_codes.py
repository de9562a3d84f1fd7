"""A team's own error codes, from the settings to the groups."""

from collections import defaultdict

import pytest

from support.pipeline import Fleet, OneProcess, rows
from ticketseg.schemas.errors import SettingError
from ticketseg.services.settings import load_settings

VARIABLE = "TICKETSEG_ERRORS__CODES"
TICKETS = [
    {"ticket_id": "prose", "body": "Since Monday every second customer runs into PAY-1001 at the till."},
    {"ticket_id": "subject", "subject": "PAY-1001 again", "body": "Please call me."},
    {"ticket_id": "message", "body": "It stops with:\n\nError: payment failed with PAY-1001\n\nWhy?"},
    {"ticket_id": "other", "body": "It stops with:\n\nError: payment failed with PAY-2002\n\nWhy?"},
]
GROUPS = {"PAY-1001": {"prose", "subject", "message"}, "PAY-2002": {"other"}}


def groups(pipeline):
    query = "SELECT title, ticket_id FROM error_sightings JOIN error_groups USING (fingerprint)"
    found = defaultdict(set)
    for row in rows(pipeline.database, query):
        found[row["title"]].add(row["ticket_id"])
    return found


@pytest.mark.parametrize(
    ("value", "patterns"),
    [
        (r"[A-Z]{2,3}-\d+", (r"[A-Z]{2,3}-\d+",)),
        (r"['PAY-\d{4}', 'E\d{1,2}']", (r"PAY-\d{4}", r"E\d{1,2}")),
        (r'["PAY-\\d{4}"]', (r"PAY-\d{4}",)),
        ("4711", ("4711",)),
        ("[]", ()),
    ],
)
def test_the_variable_holds_one_pattern_or_a_list_and_wins_over_the_file(monkeypatch, tmp_path, value, patterns):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ticketseg.toml").write_text("[errors]\ncodes = ['OLD-\\d']")
    assert load_settings().errors.codes == (r"OLD-\d",)
    monkeypatch.setenv(VARIABLE, value)
    assert load_settings().errors.codes == patterns


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (r'["PAY-\d"]', "single quotes"),
        (r"\d*", "empty"),
        ("(?=x)", "RE2"),
        (r"A-\d{2,4},B-\d", "or several"),
        (r"'A-\d'", "or several"),
    ],
)
def test_a_wrong_pattern_stops_the_start(monkeypatch, value, reason):
    monkeypatch.setenv(VARIABLE, value)
    with pytest.raises(SettingError, match=f"errors.codes: .*{reason}"):
        load_settings()


def test_resegment_gives_stored_tickets_new_codes_and_takes_them_back(tmp_path):
    pipeline = OneProcess(tmp_path)
    pipeline.feed(TICKETS)
    articles = '{"id": "title", "title": "PAY-1001", "body": "Restart."}\n{"id": "body", "body": "Hi.\\nSee PAY-1001."}'
    (tmp_path / "articles.jsonl").write_text(articles)
    pipeline.command("articles", "import", "articles.jsonl")
    before = groups(pipeline)
    assert before != GROUPS
    (tmp_path / "ticketseg.toml").write_text("[errors]\ncodes = ['PAY-\\d{4}']")
    assert pipeline.command("resegment").rows[0]["segmented"] == 5
    assert groups(pipeline) == GROUPS
    pipeline.command("reindex")
    results = pipeline.command("similar", "Error: payment failed with PAY-1001").rows[0]["results"]
    same = {row["ticket_id"] for row in results if row["reason"].startswith("same error")}
    assert same == GROUPS["PAY-1001"] | {"title", "body"}
    assert pipeline.command("resegment").rows[0]["queued"] == 0
    (tmp_path / "ticketseg.toml").unlink()
    pipeline.command("resegment")
    assert groups(pipeline) == before


@pytest.mark.servers
def test_the_workers_group_tickets_by_their_codes(tmp_path, servers):
    with Fleet(tmp_path, servers, index_path=tmp_path / "index") as fleet:
        fleet.environment[VARIABLE] = r"PAY-\d{4}"
        fleet.start("all")
        fleet.feed(TICKETS)
        fleet.settle_consumers()
        assert groups(fleet) == GROUPS
