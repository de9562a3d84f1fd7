"""How a text becomes terms, and a pasted text a query."""

import json
import zlib

from hypothesis import given, settings
from hypothesis import strategies as st

from support.search import ticket, with_error
from ticketseg.analysis.search import Passage, Query
from ticketseg.analysis.search.bags import MAX_SECTION_CHARS, ZONES, bag_of
from ticketseg.analysis.search.confidence import PAIR, TOPIC, shipped_weights
from ticketseg.analysis.search.engine import FORMAT
from ticketseg.analysis.search.features import FEATURES
from ticketseg.analysis.search.meaning.glossary import GLOSSARY_PATH
from ticketseg.analysis.search.meaning.word_vectors import VECTORS_PATH
from ticketseg.analysis.search.records import Record, records_of
from ticketseg.analysis.search.words import split_words, terms_of
from ticketseg.schemas.spans import Label, Span

QUOTA = "E: The disk quota is exceeded"


def zones_by_word(bag):
    return {
        bag.words[source] or "fingerprint": (count, [zone for bit, zone in enumerate(ZONES) if zones >> bit & 1])
        for (_, count, zones), source in zip(bag.entries.tolist(), bag.sources, strict=True)
    }


def test_identifiers_give_their_pieces():
    pieces = {word: [piece for piece, _, _ in terms_of(word)[1:]] for word in ("HTTPServer2Pool", "max_age", "URLs")}
    assert pieces == {"HTTPServer2Pool": ["HTTP", "Server2", "Pool"], "max_age": ["max", "age"], "URLs": []}


def test_words_end_at_punctuation_in_any_script():
    assert split_words("a.b/c:d") == split_words("“a.b/c：d”") == ["a", "b", "c", "d"]
    assert split_words("db连接失败 错 त्रुटि") == ["db", "त्रुटि", "连接", "接失", "失败", "错"]


def test_a_term_remembers_its_count_and_its_segments():
    assert zones_by_word(bag_of("disk", [with_error("the disk", "fatal: disk quota exceeded")])) == {
        "disk": (3, ["subject", "prose", "error"]),
        **{word: (1, ["error"]) for word in ("fatal", "quota", "exceeded")},
        "fingerprint": (1, ["error"]),
    }


def test_an_error_at_the_end_of_a_huge_ticket_is_kept():
    log = "begin " + "noise " * 50_000 + "finish"
    dumps = [Passage(log, [Span(0, len(log), Label.OUTPUT, 0.9, False, log)])] * 8
    bag = bag_of("", [*dumps, with_error("finally", "segfault in worker thread")])
    assert {"begin", "finish", "finally", "segfault", "fingerprint"} <= zones_by_word(bag).keys()
    assert sum(map(len, bag.words)) <= MAX_SECTION_CHARS


def test_a_short_first_line_of_prose_is_the_subject():
    pasted = with_error("apt fails\nIt says:", "E: broken")
    query = Query.from_text(pasted.text, pasted.spans)
    assert query.subject == "apt fails"
    assert zones_by_word(bag_of(query.subject, query.text))["apt"] == (1, ["subject"])
    assert zones_by_word(bag_of(query.subject, query.text))["broken"] == (1, ["error"])
    assert Query.from_text("word " * 100).subject == ""
    assert Query.from_text("\n\n apt fails\nagain").subject == "apt fails"


def test_a_pasted_error_keeps_its_fingerprint_whatever_its_length():
    for error, subject in ((QUOTA, QUOTA), (f"{QUOTA}\nE: held packages", "")):
        pasted = with_error("", error)
        query = Query.from_text(pasted.text, pasted.spans)
        assert (query.subject, "fingerprint" in zones_by_word(bag_of(query.subject, query.text))) == (subject, True)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())), st.text(st.characters(exclude_categories=())))
def test_any_text_gives_a_record_that_reads_back(subject, text):
    [record] = records_of([ticket("1", subject, text)], [b""])
    assert Record.unpack(record.pack()) == record
    assert all(token.isalnum() for token in record.fields()["public"].split())


def test_what_is_stored_changes_only_with_the_format():
    """If this fails, old indexes no longer match: raise `FORMAT`, then update both values."""
    text = Passage("Größe 连接 2 connections: ls -l", [Span(24, 29, Label.CODE, 0.9, False, "ls -l")])
    [record] = records_of([ticket("1", "Running getFileStatus", text)], [b""])
    # The vectors' last bit may differ between processors, so their files stand in for them.
    stored = [record._replace(vectors=b"").pack(), json.dumps(record.fields()).encode()]
    stored += [path.read_bytes() for path in (VECTORS_PATH, GLOSSARY_PATH)]
    assert (FORMAT.partition(".")[0], zlib.crc32(b"".join(stored))) == ("4", 1132686761)


def test_the_shipped_weights_are_those_of_the_features():
    ranking, pair, topic = shipped_weights().values()
    assert (ranking.keys() - set(FEATURES), tuple(pair), tuple(topic)) == (set(), PAIR, (*TOPIC, "hidden"))
