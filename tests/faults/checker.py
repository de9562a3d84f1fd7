"""The one checker: what a run left, against its input alone and against what a fault-free run left.

Each function gives the keys at fault for each subject, and leaves out the subjects that have none.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from faults import workload

from support.pipeline import rows
from ticketseg.analysis.search import Query, Scope
from ticketseg.services.queries.searching import open_index
from ticketseg.storage.tickets import threads

_KEYS = {
    "tickets": ("ticket_id",),
    "parts": ("ticket_id", "part_id"),
    "segments": ("ticket_id", "part_id", "start_offset"),
    "error_groups": ("fingerprint",),
    "error_sightings": ("ticket_id", "part_id", "start_offset"),
}


def outcome(fleet):
    """For each subject, the distinct values found under each key. More than one is a fault of its own."""
    found = {view: _grouped(rows(fleet.database, f"SELECT * FROM {view}"), key) for view, key in _KEYS.items()}
    # A poison ticket's reason says how it failed, and in a fault-free run it only raises.
    letters = "SELECT stage, ticket_id, part_id, kafka_partition, kafka_offset FROM dead_letters"
    found["dead letters"] = _grouped(rows(fleet.database, letters), ("ticket_id", "kafka_partition", "kafka_offset"))
    found["routed for retrieval"] = _latest(fleet, fleet.settings.retrieval_topic)
    # Whether log analysis hears of a part at all depends on whether its error was edited away in time.
    for_logs = _latest(fleet, fleet.settings.logs_topic)
    found["routed for logs"] = {key: events for key, events in for_logs.items() if events[0]["spans"]}
    return found


def findings(fleet, reference, erased=()):
    """What was routed of an `erased` ticket depends on when it was erased, so it need only be retracted."""
    found = outcome(fleet)
    routed = found["routed for retrieval"]
    found["routed for retrieval"] = {
        key: events for key, events in routed.items() if not (key[0] in erased and events[0]["deleted"])
    }
    wrong = {
        subject: [key for key in values | reference[subject] if values.get(key) != reference[subject].get(key)]
        for subject, values in found.items()
    }
    wrong["stored and never routed"] = [
        key
        for key, (part, *_) in found["parts"].items()
        if part["model_version"] and (key not in routed or routed[key][0]["revision"] != part["revision"])
    ]
    contents = defaultdict(set)
    for topic, key, event in fleet.delivered():
        contents[event["event_id"]].add((topic, key, str(event)))
    wrong["one event id with two contents"] = [identity for identity, seen in contents.items() if len(seen) > 1]
    return _at_fault(wrong)


def findings_of_texts(campaign):
    """By the input alone, in case a fault-free run would do the same wrong."""
    cluster = campaign.cluster
    living = workload.living_texts(cluster.sent, campaign.erased)
    parts = _grouped(rows(cluster.database, "SELECT ticket_id, part_id, text FROM parts"), _KEYS["parts"])
    stored = {key: [part["text"] for part in some] for key, some in parts.items()}
    routed = {key: event["text"] for key, (event,) in _latest(cluster, cluster.settings.retrieval_topic).items()}
    return _at_fault(
        {
            "not stored once": [key for key, text in living.items() if stored.get(key) != [text]],
            "not routed": [key for key, text in living.items() if routed.get(key) != text and "poison" not in text],
            "removed and stored": [key for key in stored if key not in living],
            "removed and not retracted": [key for key, text in routed.items() if text and key not in living],
        }
    )


def findings_of_dead_letters(cluster):
    """No outage makes one. An unreadable record that the sender had to repeat makes two."""
    letters = cluster.dead_letters()
    found = {letter["ticket_id"] for letter in letters if letter["ticket_id"]}
    poison, unreadable = (
        {event.ticket_id for event in cluster.sent if event.ticket_id.startswith(kind)}
        for kind in ("poison", "unreadable")
    )
    missing = len(unreadable) - sum(letter["ticket_id"] is None for letter in letters)
    return _at_fault({"dead letter or not": sorted(found ^ poison, key=str), "unreadable and lost": max(missing, 0)})


def findings_of_notes(campaign):
    helpdesks = campaign.cluster.helpdesks.values()
    notes = {ticket_id: one.notes(ticket_id) for one in helpdesks for ticket_id in one.tickets}
    # One whose description has yet to come has nothing to be said about it.
    living = workload.living_texts(campaign.cluster.sent, campaign.erased)
    owed = {one.ticket_id for one in campaign.cluster.sent if one.is_owed_a_note}
    history = {one.ticket_id for one in campaign.cluster.sent if one.history}
    return _at_fault(
        {
            "no note": sorted(one for one in owed if (one, "description") in living and not notes[one]),
            "several notes": [ticket_id for ticket_id, some in notes.items() if len(some) > 1],
            "a note on history": [ticket_id for ticket_id, some in notes.items() if some and ticket_id in history],
            "a public note": [ticket_id for ticket_id, some in notes.items() if not all(one.private for one in some)],
        }
    )


class Mark(NamedTuple):
    """A moment at which no work was waiting."""

    gone: set[str]
    """The words that had been edited away, deleted or erased."""
    said: Counter
    """How often each word had been in an event or a note."""


def mark(campaign):
    cluster = campaign.cluster
    sent = _words(event.value.decode() for event in cluster.sent)
    living = _words(workload.living_texts(cluster.sent, campaign.erased).values())
    notes = (note.body for one in cluster.helpdesks.values() for name in one.tickets for note in one.notes(name))
    return Mark(sent.keys() - living, _words(notes) + _words(str(event) for _, _, event in cluster.delivered()))


def findings_of_removal(campaign):
    """After a purge, no removed word may be in any table, in the index or in the suggestions that a consumer keeps."""
    cluster, now = campaign.cluster, mark(campaign)
    wrong = {}
    for table in rows(cluster.database, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"):
        held = rows(cluster.database, f"SELECT CAST(t AS text) AS row FROM {table['tablename']} t")
        wrong[f"removed and in {table['tablename']}"] = sorted(now.gone & _words(one["row"] for one in held).keys())
    suggested = _newest(cluster, cluster.settings.suggestions_topic, ("ticket_id",)).values()
    wrong["removed and suggested"] = sorted(now.gone & _words(map(str, suggested)).keys())
    # A note may be on its way as a round ends, so a word has until the end of the next.
    wrong["removed and sent again"] = sorted(
        {
            word
            for earlier, later in zip(campaign.marks, campaign.marks[1:], strict=False)
            for word in earlier.gone
            if now.said[word] > later.said[word]
        }
    )
    with open_index(cluster.database, cluster.settings) as index:
        wrong["removed and indexed"] = [
            word
            for word in sorted(now.gone)
            if any(word in hit.shared_terms for hit in index.search(Query.from_text(word, ()), Scope(notes=True)))
        ]
    return _at_fault(wrong)


def findings_of_retrieval(fleet):
    """Suggestions depend on what was indexed first, so these are checked against the run's own database."""
    with fleet.database.read() as tx:
        stored = threads.load(tx, threads.refs_after(tx, 0, 10**9))
    unsegmented = {letter["ticket_id"] for letter in fleet.dead_letters()}
    with open_index(fleet.database, fleet.settings) as index:
        # These are never routed, so only an index that was filled from the database has them.
        unsegmented -= {hit.key.id for hit in index.search(Query.from_text("poison", ()), limit=100)}
        missing = sum(not (one.is_empty or one.ticket_id in unsegmented) for one in stored) - index.count()
    routed = {event["ticket_id"] for topic, _, event in fleet.delivered() if topic == fleet.settings.suggestions_topic}
    suggested = {row["ticket_id"] for row in rows(fleet.database, "SELECT ticket_id FROM suggestions")}
    wrong = {"missing from the index": missing, "suggested and never routed": sorted(suggested - routed)}
    return _at_fault(wrong)


def all_findings(campaign):
    """All that need no fault-free run."""
    cluster = campaign.cluster
    found = findings_of_texts(campaign) | findings_of_notes(campaign) | findings_of_removal(campaign)
    return found | findings_of_dead_letters(cluster) | findings_of_retrieval(cluster)


def _at_fault(wrong):
    return {subject: keys for subject, keys in wrong.items() if keys}


def _words(texts):
    return Counter(re.findall(workload.WORD, " ".join(texts)))


def _grouped(some_rows, columns):
    groups = defaultdict(list)
    for row in some_rows:
        groups[tuple(row[name] for name in columns)].append(row)
    return dict(groups)


def _newest(fleet, topic, columns):
    """As a consumer keeps them: of two with the same revision, the first."""
    events = [event for sent_to, _, event in fleet.delivered() if sent_to == topic]
    return {key: max(some, key=lambda event: event["revision"]) for key, some in _grouped(events, columns).items()}


def _latest(fleet, topic):
    return {key: [_stated(event)] for key, event in _newest(fleet, topic, _KEYS["parts"]).items()}


def _stated(event):
    """Without what depends on which events met in a batch: the cause, and the ticket's fields in a retraction.

    A retraction that is still unsent when the subject changes gets the new subject, and with it a new id.
    """
    of_retraction = ("event_id", "status", "subject", "ticket_key", "ticket_removal")
    return event | dict.fromkeys(("cause", *(of_retraction if event["deleted"] else ())))
