"""Every fault. Each strikes a cluster under load, and returns once its cause is gone."""

import signal
import time
from collections.abc import Callable
from typing import NamedTuple

import psutil
import redis
from faults.cluster import signal_group
from kafka import KafkaAdminClient

from support.pipeline import wait_until

# Longer than a lease, a consumer's session, and the time that PostgreSQL lets a transaction stand idle.
_FROZEN_SECONDS = 22
_OUTAGE_SECONDS = (1, 8)
POINTS = {
    "ingest": ("before the commit", "before the offsets"),
    "dispatch": ("before the hint",),
    "segment": ("in the model", "before the commit of spans", "before the task's acknowledgement"),
    "relay": ("before sending", "before the commit of sent rows"),
    "logs": ("before the offsets",),
    "retrieval": ("before the offsets",),
}
SERVERS = ("postgres", "kafka", "redis")


class Fault(NamedTuple):
    target: str
    what: str
    strike: Callable
    """Takes the cluster and a `random.Random`."""

    def __str__(self):
        return f"{self.target} {self.what}"


def killed_at(role, point):
    return Fault(role, f"killed {point}", lambda cluster, _: cluster.arm(role, point, signal.SIGKILL)())


def frozen_at(role, point):
    def strike(cluster, _):
        group = cluster.arm(role, point, signal.SIGSTOP)()
        time.sleep(_FROZEN_SECONDS)
        signal_group(group, signal.SIGCONT)

    return Fault(role, f"frozen {point}", strike)


def killed(role):
    def strike(cluster, chance):
        signal_group(_some_worker(cluster, role, chance).pid, signal.SIGKILL)

    return Fault(role, "killed at a random moment", strike)


def terminated(role):
    def strike(cluster, chance):
        cluster.terminate(_some_worker(cluster, role, chance))

    return Fault(role, "terminated", strike)


def scaled(role):
    """For a consumer, each step is a rebalance."""

    def strike(cluster, chance):
        usual = cluster.replicas[role]
        for replicas in (usual + 1, 1):
            cluster.scale(**{role: replicas})
            time.sleep(chance.uniform(4, 8))
        cluster.scale(**{role: usual})

    return Fault(role, "scaled up and down", strike)


def model_process_killed():
    def strike(cluster, chance):
        worker = psutil.Process(_some_worker(cluster, "segment", chance).pid)
        (child,) = wait_until(worker.children, pause=0.5)
        child.kill()

    return Fault("segment", "loses its model's process", strike)


def server_killed(server):
    def strike(cluster, chance):
        time.sleep(chance.uniform(0.5, 3))
        cluster.servers.kill(server)
        time.sleep(chance.uniform(*_OUTAGE_SECONDS))
        cluster.servers.start(server)

    def strike_between_sends(cluster, chance):
        """So that it is certain which events Kafka has acknowledged."""
        time.sleep(chance.uniform(0.5, 3))
        with cluster.kafka_is_up:
            cluster.close_producer()
            cluster.servers.kill(server)
            time.sleep(chance.uniform(*_OUTAGE_SECONDS))
            cluster.servers.start(server)

    return Fault(server, "killed and restarted", strike_between_sends if server == "kafka" else strike)


def silenced(server):
    def strike(cluster, chance):
        time.sleep(chance.uniform(0.5, 3))
        cluster.proxies[server].silence()

    return Fault(server, "connections go silent", strike)


def redis_flushed():
    def strike(cluster, chance):
        with redis.Redis.from_url(cluster.servers.redis_url) as client:
            for _ in range(200):  # often, as a hint is there only for a moment
                client.flushall()
                time.sleep(chance.uniform(0, 0.03))

    return Fault("redis", "flushed", strike)


def replay(cluster, roles):
    """These consumers forget their offsets, and read their topics again from the start."""
    usual = {role: cluster.replicas[role] for role in roles}
    cluster.scale(**dict.fromkeys(roles, 0))
    groups = [cluster.settings.group(role) for role in roles]
    admin = KafkaAdminClient(bootstrap_servers=cluster.servers.kafka_bootstrap_servers)

    def forgotten():
        admin.delete_groups(groups)
        return not any(admin.list_group_offsets(group)[group] for group in groups)

    wait_until(forgotten, pause=1)
    admin.close()
    cluster.scale(**usual)


def all_faults_of(target):
    if target in SERVERS:
        return [server_killed(target), silenced(target), *([redis_flushed()] if target == "redis" else [])]
    faults = [make(target, point) for point in POINTS[target] for make in (killed_at, frozen_at)]
    faults += [killed(target), terminated(target), scaled(target)]
    return faults + ([model_process_killed()] if target == "segment" else [])


def _some_worker(cluster, role, chance):
    time.sleep(chance.uniform(0.5, 3))
    return chance.choice(wait_until(lambda: cluster.running(role)))
