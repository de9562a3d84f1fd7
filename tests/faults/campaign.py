"""Rounds of simultaneous faults under steady load, and the fault-free run to compare with."""

import random
import time
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import chain, islice, repeat

from faults import catalogue, checker
from faults.cluster import Cluster

_SEND_EVERY_SECONDS = 0.5


def drawn_rounds(roles, seed, *, faults):
    """At least this many faults, and each kind at least once. A round strikes one server and every role."""
    chance = random.Random(seed)

    def dealt(kinds):
        while True:
            yield from chance.sample(kinds, len(kinds))

    kinds = [catalogue.all_faults_of(role) for role in roles]
    kinds.append([fault for server in catalogue.SERVERS for fault in catalogue.all_faults_of(server)])
    decks = list(map(dealt, kinds))
    rounds, unseen = [], {fault for some in kinds for fault in some}
    while unseen or sum(map(len, rounds)) < faults:
        rounds.append([next(deck) for deck in decks])
        unseen -= set(rounds[-1])
    return rounds


def play_round(cluster, faults, events, chance, *, share):
    """Returns the seconds from the end of the last fault until every event sent so far has passed every role.

    The round's `share` of events comes in its first 20 seconds, and then a trickle for the faults that wait for work.
    """
    sizes = chain(repeat(share // 40, 40), repeat(5))

    def strike(fault, its_chance):
        fault.strike(cluster, its_chance)
        return time.monotonic()

    with ThreadPoolExecutor(len(faults)) as pool:
        strikes = [pool.submit(strike, fault, random.Random(chance.random())) for fault in faults]
        while wait(strikes, _SEND_EVERY_SECONDS).not_done:
            cluster.send(islice(events, next(sizes)))
    healed_at = max(one.result() for one in strikes)
    cluster.send(islice(events, 100))  # enough to reach every partition
    cluster.settle(with_poison=False)
    seconds = time.monotonic() - healed_at
    print(
        f"caught up after {seconds:4.1f} s, at event {len(cluster.sent):,}: {'; '.join(map(str, faults))}", flush=True
    )
    return seconds


def fault_free_outcome(folder, servers, events, roles, **settings):
    with Cluster(folder, servers, variables={"FAULT_FREE": "1"}, **settings) as cluster:
        cluster.scale(**dict.fromkeys(roles, 1))
        cluster.send(events)
        cluster.settle(1800)
        return checker.outcome(cluster)
