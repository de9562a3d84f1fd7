"""The faults of the servers: Kafka's three brokers, PostgreSQL and its standby, Redis, the index and the helpdesks."""

import signal
import threading
import time
from contextlib import closing, contextmanager, suppress

import httpx
import psycopg
import redis
from faults.catalogue import Fault
from faults.cluster import signal_group
from faults.disks import filled
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from support.stand_ins.server import Refuse

BROKERS = {1: "kafka", 2: "kafka-2", 3: "kafka-3"}
_OUTAGE_SECONDS = (1, 8)


def _in_a_moment(chance):
    time.sleep(chance.uniform(0.5, 3))


def _for_a_while(chance):
    time.sleep(chance.uniform(*_OUTAGE_SECONDS))


@contextmanager
def _down(cluster, *names, how="kill"):
    cluster.servers.command(how, *names)
    yield
    cluster.servers.start(*names)


@contextmanager
def _frozen(cluster, name):
    group = int((cluster.servers.folder / f"{name}.pid").read_text())
    signal_group(group, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_group(group, signal.SIGCONT)


def killed(server):
    def strike(cluster, chance):
        _in_a_moment(chance)
        with _down(cluster, server):
            _for_a_while(chance)

    return Fault(server, "killed and restarted", strike)


def silenced(server):
    def strike(cluster, chance):
        _in_a_moment(chance)
        for proxy in cluster.proxies[server]:
            proxy.silence()

    return Fault(server, "connections go silent", strike)


# Kafka


def _partitions(cluster, brokers):
    """The installation's, as these brokers see them. None while they do not answer."""
    addresses = [cluster.servers.kafka_bootstrap_servers.split(",")[number - 1] for number in brokers]
    options = {"bootstrap_servers": addresses, "request_timeout_ms": 5000, "bootstrap_timeout_ms": 5000}
    with suppress(KafkaError), closing(KafkaAdminClient(**options)) as admin:
        topics = admin.describe_topics([*cluster.topics, "__consumer_offsets"])
        return [partition for topic in topics for partition in topic["partitions"]]
    return None


def _wait_for_partitions(cluster, what, condition, brokers=BROKERS):
    def look():
        partitions = _partitions(cluster, brokers)
        return partitions and all(map(condition, partitions)) and partitions

    return cluster.wait_for(f"every partition {what}", look, pause=2)


def wait_for_replicas(cluster):
    return _wait_for_partitions(cluster, "has three replicas", lambda one: len(one["isr_nodes"]) == len(BROKERS))


def leader_lost(what, away):
    """It stays away until other brokers lead all its partitions."""

    def strike(cluster, chance):
        leader = chance.choice(wait_for_replicas(cluster))["leader_id"]
        others = BROKERS.keys() - {leader}
        _in_a_moment(chance)
        with away(cluster, BROKERS[leader]):
            _wait_for_partitions(cluster, "has a new leader", lambda one: one["leader_id"] in others, others)
        wait_for_replicas(cluster)

    return Fault("kafka", f"loses a leader that is {what}", strike)


def brokers_killed(number):
    def strike(cluster, chance):
        _in_a_moment(chance)
        with _down(cluster, *chance.sample(list(BROKERS.values()), number)):
            _for_a_while(chance)
        wait_for_replicas(cluster)

    return Fault("kafka", f"loses {number} of its 3 brokers", strike)


leader_killed = leader_lost("killed", _down)
KAFKA = [
    leader_killed,
    leader_lost("shut down", lambda cluster, name: _down(cluster, name, how="down")),
    leader_lost("frozen", _frozen),
    brokers_killed(2),
    brokers_killed(3),
    silenced("kafka"),
]


# PostgreSQL


def primary_and_standby(servers):
    return sorted(("postgres", "postgres-2"), key=lambda name: (servers.folder / name / "data/standby.signal").exists())


def configure_primary(servers, statement):
    with psycopg.connect(servers.database_url, autocommit=True, target_session_attrs="primary") as connection:
        connection.execute("SET default_transaction_read_only = off")
        connection.execute(f"ALTER SYSTEM {statement}")
        connection.execute("SELECT pg_reload_conf()")


def rows_of_primary(servers, query):
    with psycopg.connect(servers.database_url, target_session_attrs="primary") as connection:
        return connection.execute(query).fetchall()


def _wait_for_the_standby(cluster):
    def is_synchronous():
        query = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'"
        with suppress(psycopg.OperationalError):
            return rows_of_primary(cluster.servers, query)

    cluster.wait_for("the standby has caught up", is_synchronous, pause=0.5)


def wait_until_replayed(cluster):
    ((written,),) = rows_of_primary(cluster.servers, "SELECT CAST(pg_current_wal_lsn() AS text)")
    query = f"SELECT 1 FROM pg_stat_replication WHERE flush_lsn >= '{written}'"
    cluster.wait_for("the standby has all that was written", lambda: rows_of_primary(cluster.servers, query))


def _of_postgres(what, strike):
    def strike_and_heal(cluster, chance):
        _wait_for_the_standby(cluster)
        _in_a_moment(chance)
        strike(cluster, chance, *primary_and_standby(cluster.servers))
        _wait_for_the_standby(cluster)

    return Fault("postgres", what, strike_and_heal)


def _promote(cluster, chance, primary, standby):
    """Until the promotion, the only server that answers is read-only."""
    with _down(cluster, primary):
        _for_a_while(chance)
        cluster.servers.command("promote", standby)


def _promote_in_silence(cluster, chance, primary, standby):
    """As when the primary's host is gone, and no connection is told."""
    for proxy in cluster.proxies["postgres"]:
        proxy.silence()
    _promote(cluster, chance, primary, standby)


def _kill_the_primary(cluster, chance, primary, _standby):
    with _down(cluster, primary):
        _for_a_while(chance)


def _kill_the_standby(cluster, chance, _primary, standby):
    """Every commit waits for it."""
    with _down(cluster, standby):
        _for_a_while(chance)


def _turn_read_only(cluster, chance, _primary, _standby):
    with cluster.expecting("read-only"):
        configure_primary(cluster.servers, "SET default_transaction_read_only = on")
    _for_a_while(chance)
    configure_primary(cluster.servers, "RESET default_transaction_read_only")


def _fill_its_disk(cluster, chance, primary, _standby):
    """A server that cannot write its log ends itself."""
    log = cluster.servers.folder / f"{primary}.log"
    before = log.read_bytes().count(b"No space left")
    with filled(cluster.servers.folder / primary):
        cluster.wait_for("PostgreSQL lacks space", lambda: log.read_bytes().count(b"No space left") > before, pause=1)
        time.sleep(chance.uniform(5, 20))
    cluster.servers.start(primary)


standby_promoted = _of_postgres("fails, and its standby is promoted", _promote)
POSTGRES = [
    standby_promoted,
    _of_postgres("vanishes in silence, and its standby is promoted", _promote_in_silence),
    _of_postgres("killed and restarted", _kill_the_primary),
    _of_postgres("loses its standby", _kill_the_standby),
    _of_postgres("turns read-only", _turn_read_only),
    _of_postgres("has a full disk", _fill_its_disk),
    silenced("postgres"),
]


# Redis


def _flush(cluster, chance):
    with redis.Redis.from_url(cluster.servers.redis_url) as client:
        for _ in range(200):  # often, as a hint is there only for a moment
            client.flushall()
            time.sleep(chance.uniform(0, 0.03))


redis_flushed = Fault("redis", "flushed", _flush)
REDIS = [redis_flushed, killed("redis"), silenced("redis")]


# The search index


def _fill_the_disk_of_the_index(cluster, chance):
    time.sleep(chance.uniform(0.5, 15))
    with filled(cluster.settings.index_path.parent):
        with cluster.expecting("has 0 MB free", role="retrieval"):
            pass
        _for_a_while(chance)


def _freeze_opensearch(cluster, chance):
    _in_a_moment(chance)
    with _frozen(cluster, "opensearch"):
        time.sleep(chance.uniform(10, 35))


def _refusing(what, sign, begin, end):
    def strike(cluster, chance):
        index = f"{cluster.environment['TICKETSEG_OPENSEARCH_URL']}/{cluster.settings.opensearch_index}-data"
        with httpx.Client(base_url=index, timeout=120, trust_env=False) as client:
            with cluster.expecting(sign, role="retrieval"):
                begin(client).raise_for_status()
            _for_a_while(chance)
            end(client).raise_for_status()

    return Fault("opensearch", what, strike)


def _block_writes(blocked):
    return lambda client: client.put("_settings", json={"index.blocks.write": blocked})


EMBEDDED_INDEX = [Fault("index", "has a full disk", _fill_the_disk_of_the_index)]
OPENSEARCH = [
    killed("opensearch"),
    Fault("opensearch", "frozen", _freeze_opensearch),
    silenced("opensearch"),
    _refusing("blocks writes", "cluster_block_exception", _block_writes(True), _block_writes(False)),
    _refusing(
        "has its index closed", "index_closed_exception", lambda one: one.post("_close"), lambda one: one.post("_open")
    ),
]


# The helpdesks


def _helpdesk(what, failure, **when):
    """Strikes whichever is the first to be asked."""

    def strike(cluster, _chance):
        struck = threading.Event()

        def fail():
            struck.set()
            raise failure

        for helpdesk in cluster.helpdesks.values():
            helpdesk.on(fail, **when)
        cluster.wait_for(f"a helpdesk {what}", struck.is_set)
        for helpdesk in cluster.helpdesks.values():
            helpdesk.recover()

    return Fault("helpdesk", what, strike)


answer_lost = _helpdesk("takes a note and hangs up", ConnectionAbortedError(), writes=True, after=True)
HELPDESKS = [
    answer_lost,
    _helpdesk("takes a note and answers 502", Refuse(502), writes=True, after=True),
    _helpdesk("hangs up on a note", ConnectionAbortedError(), writes=True),
    _helpdesk("answers 503", Refuse(503)),
    _helpdesk("asks for a pause", Refuse(429, Retry_After=3), writes=True),
]
