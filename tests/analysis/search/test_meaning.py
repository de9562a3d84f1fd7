"""What vectors and glosses find that words alone would not, and what the confidence keeps from being shown."""

from dataclasses import replace

import numpy as np
import pytest

from support.search import NOW, found, ticket, with_error
from ticketseg.analysis.search import Key, Passage, Query, Scope, SearchIndex
from ticketseg.analysis.search.bags import bag_of
from ticketseg.analysis.search.words import Form
from ticketseg.services.settings import Settings

FLOOR = Settings.model_fields["min_confidence"].default
STORE = [
    ticket("keyboard", "Keyboard types wrong letters", "After the update some keys give the wrong characters."),
    ticket("certificate", "Certificate has expired", "The browser warns that the website's certificate is invalid."),
    ticket("backup", "Nightly backup fails", "The backup of the database stops because the disk is full."),
    ticket("car", "Automobile", "The vehicle has a flat tyre."),
    ticket("vote", "Leader election hangs", "The follower never calls back after the quorum is lost."),
]


def shown(index, query):
    return found(index, query, min_confidence=FLOOR)


class Topics:
    """An encoder that knows two topics, by words that the shipped vectors do not."""

    name = "topics"

    def __init__(self):
        self.batches = []

    def encode(self, texts):
        self.batches.append(list(texts))
        return np.array([[0.25] * 16 + [0] * 16 if "zork" in text else [0] * 16 + [0.25] * 16 for text in texts])


def test_a_ticket_is_found_without_a_shared_word(index):
    index.write(STORE)
    hit = index.search(Query.from_text("My car's wheel is punctured"), min_confidence=FLOOR)[0]
    assert (hit.key.id, hit.shared_terms) == ("car", ())


def test_vectors_find_only_within_the_scope_and_before_the_query(index):
    near = [ticket(f"{n}", "Automobile", f"The vehicle has {n} flat tyres.", source="other") for n in range(40)]
    index.write([*STORE, *near, ticket("later", "Automobile", "The vehicle has a flat tyre.", days_ago=-1)])
    asked = Query(subject="My car's wheel is punctured", before=NOW)
    assert found(index, asked, Scope(sources=["desk"])) == ["car"]


@pytest.mark.parametrize(
    ("text", "twin"),
    [
        ("Nächtliche Sicherung schlägt fehl\nDas Datenbankbackup bricht ab, weil die Festplatte voll ist.", "backup"),
        ("Le certificat a expiré\nLe navigateur dit que le certificat du site n'est pas valide.", "certificate"),
        ("El teclado escribe letras incorrectas después de la actualización", "keyboard"),
        ("网站的证书已过期，浏览器显示警告", "certificate"),
    ],
)
def test_a_ticket_finds_its_english_twin(tmp_path, text, twin):
    index = SearchIndex.open(tmp_path, create=True)
    index.write(STORE)
    hit = index.search(Query.from_text(text), min_confidence=0.2)[0]
    assert hit.key.id == twin
    assert hit.shared_terms
    assert all(term in text for term in hit.shared_terms)


@pytest.mark.parametrize("text", ["die", "The war file will die", "Chat on example.com is a pain"])
def test_english_is_not_glossed(text):
    assert Form.GLOSSED not in bag_of(text, []).forms
    assert bag_of(text, []).glossed == {}


@pytest.mark.parametrize("text", ["I want my money back", "Sourdough does not rise\nIt stays flat after a night."])
def test_one_shared_word_is_listed_only_on_request(tmp_path, text):
    index = SearchIndex.open(tmp_path, create=True)
    index.write(STORE)
    assert found(index, text)
    assert shown(index, text) == []


def test_a_small_store_is_silent_on_a_foreign_problem_that_sounds_a_little_alike(tmp_path):
    index = SearchIndex.open(tmp_path, create=True)
    index.write(STORE)
    asked = (
        "Browser is slow\nThe browser takes minutes to open any website since the update. "
        "Videos stutter, tabs freeze, the fan is loud and scrolling lags."
    )
    assert found(index, asked)
    assert shown(index, asked) == []


def test_a_single_word_is_shown_but_is_no_sure_match(tmp_path):
    index = SearchIndex.open(tmp_path, create=True)
    index.write(STORE)
    assert FLOOR < index.search(Query.from_text("backup"))[0].confidence < 0.3


def test_confidence_changes_little_with_the_size_of_the_store(tmp_path):
    index, confidences = SearchIndex.open(tmp_path, create=True), []
    words = ["invoice", "parcel", "login", "screen", "battery", "camera", "refund", "calendar", "printer", "flight"]
    others = [ticket(f"{n}", f"{words[n % 10]} {words[n // 10 % 10]} trouble {n}") for n in range(1500)]
    for documents in (STORE, others):
        index.write(documents)
        confidences.append(
            index.search(Query.from_text("Database backup fails at night\nThe disk is full."))[0].confidence
        )
    assert min(confidences) > 0.5
    assert confidences[1] == pytest.approx(confidences[0], abs=0.15)


def test_the_many_tickets_of_an_outage_do_not_make_each_other_unlikely(tmp_path):
    index, subject = SearchIndex.open(tmp_path, create=True), "NameNode OOM in FSImageLoader"
    text = "hdfs namenode fsimage loader hits GC overhead on {} after HA failover".format
    index.write([*STORE, *(ticket(f"{n}", subject, text(f"node {n}")) for n in range(60))])
    hits = index.search(Query(subject=subject, text=[Passage(text("a node"))]), limit=5)
    assert [hit.confidence > 0.5 for hit in hits] == [True] * 5


@pytest.mark.parametrize(
    ("error", "matches"), [("E: Lease 7 of volume photos has expired", True), ("Internal Server Error", False)]
)
def test_a_specific_error_matches_in_a_store_of_one_and_a_banner_does_not(tmp_path, error, matches):
    index = SearchIndex.open(tmp_path, create=True)
    index.write([ticket("1", "Holiday album", with_error("My pictures from Spain will not show since Monday.", error))])
    asked = Query(subject="Payroll", text=[with_error("Accounting cannot close the quarter's books.", error)])
    [hit] = index.search(asked)
    assert (hit.same_error, hit.confidence >= 0.5) == (matches, matches)


def test_what_two_tickets_share_besides_an_error_adds_to_the_confidence(tmp_path):
    index, error = SearchIndex.open(tmp_path, create=True), "E: Lease 7 of volume photos has expired"
    twin = ticket("twin", "Holiday album", with_error("My pictures from Spain will not show.", error))
    index.write([twin, ticket("other", "Payroll", with_error("Accounting cannot close the quarter's books.", error))])
    first, second = index.search(Query(subject=twin.subject, text=twin.text))
    assert (first.key.id, first.confidence > second.confidence >= 0.5) == ("twin", True)


def test_a_ticket_of_the_same_group_is_found_without_anything_else_in_common(index):
    index.write(STORE)
    [hit] = index.search(Query(subject="qwzx", same_group=[Key("desk", "vote")]), min_confidence=FLOOR)
    assert (hit.key.id, hit.same_error) == ("vote", True)


def test_a_ticket_with_a_fix_stands_above_its_equal(tmp_path):
    index = SearchIndex.open(tmp_path, create=True)
    index.write([ticket("newer", "Disk is full"), ticket("fixed", "Disk is full", days_ago=12, has_fix=True)])
    first, second = index.search(Query(subject="Disk is full", before=NOW))
    assert (first.key.id, first.confidence) == ("fixed", second.confidence)


def test_confidence_falls_with_the_rank(tmp_path):
    index = SearchIndex.open(tmp_path, create=True)
    old = ticket("old", "The disk is full", "No space is left.", days_ago=3000)
    index.write([*STORE, old, ticket("recent", "The disk is full", "No space is left on the laptop.", days_ago=1)])
    hits = index.search(Query(subject=old.subject, text=old.text, before=NOW))
    confidences = [hit.confidence for hit in hits]
    assert ([hit.key.id for hit in hits[:2]], confidences) == (["recent", "old"], sorted(confidences, reverse=True))


def test_internal_text_gives_no_vector_to_a_public_search(tmp_path):
    index = SearchIndex.open(tmp_path, create=True)
    index.write([ticket("noted", notes=[Passage("The vehicle has a flat tyre.")])])
    assert found(index, "My car's wheel is punctured") == []


def test_an_encoder_finds_and_reads_each_ticket_once_in_a_batch(place):
    encoder = Topics()
    old, other, new = ticket("old", "zorkmid"), ticket("other", "plugh"), ticket("new", "unzorked", days_ago=0)
    with SearchIndex.open(**place, create=True, encoder=encoder) as index:
        encoder.batches.clear()
        index.write([old, other, new])
        index.write([replace(old, version=1, replies=[Passage("xyzzy")])])
        assert shown(index, Query.from_ticket(new)) == ["old"]
        assert encoder.batches == [["zorkmid", "plugh", "unzorked"]]


def test_an_index_is_read_without_its_encoder_and_replaced_by_a_writer_with_another(place):
    with SearchIndex.open(**place, create=True, encoder=Topics()) as index:
        index.write(STORE)
    with SearchIndex.open(**place) as reader:
        assert shown(reader, "The backup fails")[0] == "backup"
    with SearchIndex.open(**place, create=True) as writer:
        assert writer.count() == 0
