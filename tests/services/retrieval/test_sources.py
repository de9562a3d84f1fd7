"""Text crosses from one source to another only where a setting says so."""

import pytest

from support.pipeline import rows, update
from support.retrieval import ticket
from ticketseg.services.queries.searching import Scope
from ticketseg.services.tickets import suggestions

PROBLEM = "The printer jams"


def fill(desk):
    desk.import_articles(*(update("1", subject=PROBLEM, body=PROBLEM, source=name) for name in ("kb", "kb-of-a")))
    desk.run(*(ticket(1, PROBLEM, source=name) for name in "abc"))
    desk.run(ticket(2, PROBLEM, source="b"))


def cited(desk):
    stored = rows(desk.database, "SELECT suggested_source FROM suggestions WHERE source = 'b' AND ticket_id = '2'")
    published = desk.events("suggestions", 2)[-1]["suggestions"]
    with desk.searcher() as searcher:
        [asked] = searcher.similar_to_tickets([("b", "2")])
    sources = {one["source"] for one in published}
    assert {row["suggested_source"] for row in stored} == {one.source for one in asked} == sources
    return sources


def test_a_ticket_cites_its_own_source_and_articles(any_desk):
    fill(any_desk)
    assert cited(any_desk) == {"b", "kb", "kb-of-a"}
    with any_desk.searcher() as searcher:
        [asked] = searcher.similar_to_tickets([("b", "2")], scope=Scope(sources=["a"]))
    assert [one.source for one in asked] == ["a"]


@pytest.mark.parametrize(
    ("settings", "sources"),
    [
        ({"source_pools": [["a", "b"], ["a", "c"]]}, {"a", "b", "kb", "kb-of-a"}),
        ({"article_audiences": {"kb-of-a": ["a"]}}, {"b", "kb"}),
        ({"article_audiences": {"kb-of-a": ["a"], "kb": []}}, {"b"}),
    ],
)
def test_settings_pool_sources_and_limit_articles(local_desk, settings, sources):
    desk = local_desk.configured(**settings)
    fill(desk)
    assert cited(desk) == sources


def test_what_the_settings_no_longer_allow_is_retracted(desk):
    fill(desk.configured(source_pools=[["a", "b", "c"]]))
    desk = desk.configured(article_audiences={"kb-of-a": ["a"]})
    with desk.database.write() as tx:
        suggestions.confine(tx, desk.settings.audiences)
    desk.run()
    assert cited(desk) == {"b", "kb"}
    assert desk.events("suggestions", 2)[-1]["cause"] == "retraction"
