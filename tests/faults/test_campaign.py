"""The promise under every fault, with default settings.

`TICKETSEG_TEST_LONG=1` draws 100 faults or more for 50,000 events, and `TICKETSEG_TEST_SEED` chooses other ones.
"""

import os
import random
import signal
from itertools import islice

import pytest
from faults import catalogue, checker, workload
from faults.campaign import drawn_rounds, fault_free_outcome, play_round
from faults.catalogue import POINTS, SERVERS, frozen_at, killed_at
from faults.cluster import PIPELINE, Cluster, signal_group

from support.pipeline import ROLES, rows, wait_until

pytestmark = pytest.mark.servers

IS_LONG = bool(os.environ.get("TICKETSEG_TEST_LONG"))
SEED = int(os.environ.get("TICKETSEG_TEST_SEED", "1"))
PROMISED_SECONDS = 60


def short_rounds(roles):
    kills = [killed_at(role, point) for role in roles for point in POINTS[role]]
    return [
        [*kills, catalogue.redis_flushed(), *map(catalogue.scaled, ("ingest", "segment"))],
        [*map(catalogue.silenced, SERVERS)],  # alone, so that no longer fault hides the time that it takes
        [*map(catalogue.server_killed, SERVERS), *(frozen_at(role, POINTS[role][0]) for role in roles)],
    ]


@pytest.mark.timeout(7200 if IS_LONG else 900)
def test_faults_lose_nothing_and_work_resumes_by_itself(breakable, tmp_path):
    roles, settings = list(ROLES), {"partitions": 4, "index_path": tmp_path / "index"}
    rounds = drawn_rounds(roles, SEED, faults=100) if IS_LONG else short_rounds(roles)
    chance, events = random.Random(SEED), workload.events(SEED)
    with Cluster(tmp_path / "faulty", breakable, **settings) as cluster:
        cluster.go_through_proxies()
        cluster.scale(**dict.fromkeys(roles, 2) | {"segment": 3 if IS_LONG else 2})
        cluster.wait_until_ready()
        for kind in ("kills", "hangs") if IS_LONG else ():  # with default settings they take minutes
            cluster.send([workload.poison(kind)])
            wait_until(lambda: rows(cluster.database, STARTED, name=f"default:{cluster.sent[-1].ticket_id}"))
        share = 50_000 // len(rounds) if IS_LONG else 400
        recoveries = [play_round(cluster, faults, events, chance, share=share) for faults in rounds]
        cluster.send(islice(events, max(0, 50_000 - len(cluster.sent)) if IS_LONG else 0))
        cluster.settle(1800)
        catalogue.replay(cluster, ["ingest", "logs"])
        cluster.settle(1800)
        cluster.scale(**dict.fromkeys(roles, 0))

        reference = fault_free_outcome(tmp_path / "reference", breakable, cluster.sent, [*PIPELINE, "logs"], **settings)
        print(f"{len(cluster.sent):,} events, {sum(map(len, rounds))} faults in {len(rounds)} rounds, and a replay")
        print({subject: len(values) for subject, values in reference.items()})
        assert checker.findings(cluster, reference) == {}
        assert checker.findings_of_retrieval(cluster) == {}
        assert all(reference.values())
        assert_every_ticket_is_accounted_for(cluster)
        assert cluster.unexplained_ends() == []
        lines = cluster.log_lines()
        assert [line for line in lines if line["event"] in {"crashed", "a batch failed", "cannot work"}] == []
        assert {"lease expired", "waiting for a server"} <= {line["event"] for line in lines}
        assert max(recoveries) < PROMISED_SECONDS


STARTED = "SELECT 1 FROM inbox JOIN leases ON id = lease_ref WHERE started AND ticket_name = :name"


def assert_every_ticket_is_accounted_for(cluster):
    """By the input alone, in case both runs lose the same."""
    named = {event.ticket_id for event in cluster.sent}
    unreadable, poison = ({name for name in named if name.startswith(kind)} for kind in ("unreadable", "poison"))
    assert {
        row["ticket_id"] for row in rows(cluster.database, "SELECT ticket_id FROM ticket_state")
    } == named - unreadable
    letters = cluster.dead_letters()
    assert {letter["ticket_id"] for letter in letters if letter["stage"] == "segment"} == poison
    assert len(letters) == len(poison) + len(unreadable)


def test_the_checker_fails_when_the_commit_order_is_broken(breakable, tmp_path):
    events = [workload.event(name, body=f"E: {name}") for name in ("kept", "unsent", "unstored")]
    with Cluster(tmp_path / "broken", breakable, variables={"FAULT_WRONG_ORDER": "1"}) as cluster:
        cluster.scale(**dict.fromkeys(PIPELINE, 1))
        cluster.send(events[:1])
        cluster.settle()
        for event, role, point in ((events[1], "relay", "before sending"), (events[2], "ingest", "before the commit")):
            wait_for_the_kill = cluster.arm(role, point, signal.SIGKILL)
            cluster.send([event])
            wait_for_the_kill()
            cluster.settle()
        found = checker.findings(cluster, fault_free_outcome(tmp_path / "reference", breakable, events, PIPELINE))
    assert found["tickets"] == [("unstored",)]
    assert found["stored and never routed"] == [("unsent", "description")]
    assert sorted(found["routed for logs"]) == [("unsent", "description"), ("unstored", "description")]


def test_a_worker_goes_on_when_redis_goes_silent_as_it_acknowledges(breakable, tmp_path):
    """With one worker, as a second would hide the loss of the first."""
    with Cluster(tmp_path, breakable) as cluster:
        cluster.go_through_proxies()
        cluster.scale(**dict.fromkeys(PIPELINE, 1))
        wait_for_the_freeze = cluster.arm("segment", "before the task's acknowledgement", signal.SIGSTOP)
        cluster.send([workload.event("before", body="E: before")])
        group = wait_for_the_freeze()
        cluster.proxies["redis"].silence()
        signal_group(group, signal.SIGCONT)
        cluster.send([workload.event("after", body="E: after")])
        cluster.settle(2 * PROMISED_SECONDS)
        assert [line["tickets"] for line in cluster.log_lines() if line["event"] == "segmented"] == [
            ["default:before"],
            ["default:after"],
        ]
