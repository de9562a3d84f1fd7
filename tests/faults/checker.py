"""The one checker: what a run left in the database and the routed topics, against what a fault-free run left."""

from collections import defaultdict

from support.pipeline import rows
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


def findings(fleet, reference):
    """What is wrong with a finished run: for each subject, the keys at fault."""
    found = outcome(fleet)
    wrong = {
        subject: [key for key in values | reference[subject] if values.get(key) != reference[subject].get(key)]
        for subject, values in found.items()
    }
    routed = found["routed for retrieval"]
    wrong["stored and never routed"] = [
        key
        for key, (part, *_) in found["parts"].items()
        if part["model_version"] and (key not in routed or routed[key][0]["revision"] != part["revision"])
    ]
    contents = defaultdict(set)
    for topic, key, event in fleet.delivered():
        contents[event["event_id"]].add((topic, key, str(event)))
    wrong["one event id with two contents"] = [identity for identity, seen in contents.items() if len(seen) > 1]
    return {subject: keys for subject, keys in wrong.items() if keys}


def findings_of_retrieval(fleet):
    """Suggestions depend on what was indexed first, so these are checked against the run's own database."""
    with fleet.database.read() as tx:
        stored = threads.load(tx, threads.refs_after(tx, 0, 10**9))
    unsegmented = {letter["ticket_id"] for letter in fleet.dead_letters()}  # never routed, so never indexed
    with open_index(fleet.database, fleet.settings) as index:
        missing = sum(not (one.is_empty or one.ticket_id in unsegmented) for one in stored) - index.count()
    routed = {event["ticket_id"] for topic, _, event in fleet.delivered() if topic == fleet.settings.suggestions_topic}
    suggested = {row["ticket_id"] for row in rows(fleet.database, "SELECT ticket_id FROM suggestions")}
    wrong = {"missing from the index": missing, "suggested and never routed": sorted(suggested - routed)}
    return {subject: keys for subject, keys in wrong.items() if keys}


def _grouped(some_rows, columns):
    groups = defaultdict(list)
    for row in some_rows:
        groups[tuple(row[name] for name in columns)].append(row)
    return dict(groups)


def _latest(fleet, topic):
    """As a consumer keeps them."""
    events = sorted((event for sent_to, _, event in fleet.delivered() if sent_to == topic), key=lambda e: e["revision"])
    return {(event["ticket_id"], event["part_id"]): [_stated(event)] for event in events}


def _stated(event):
    """Without what depends on which events met in a batch: the cause, and the ticket's fields in a retraction."""
    return event | dict.fromkeys(("cause", *(("status", "subject", "ticket_key") if event["deleted"] else ())))
