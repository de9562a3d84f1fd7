"""`deploy/local-services`, on one secured set that these tests may break."""

import socket
import subprocess
import sys
from urllib.parse import urlsplit

import kafka
import psycopg
import pytest
import redis

from support.servers import LOCAL_SERVICES, local_services, own_servers

pytestmark = pytest.mark.servers


def kafka_options(servers):
    return {
        "bootstrap_servers": servers.kafka_bootstrap_servers,
        "security_protocol": servers.environment["TICKETSEG_KAFKA_SECURITY_PROTOCOL"],
        "sasl_mechanism": servers.environment["TICKETSEG_KAFKA_SASL_MECHANISM"],
        "sasl_plain_username": servers.environment["TICKETSEG_KAFKA_SASL_USERNAME"],
        "sasl_plain_password": servers.environment["TICKETSEG_KAFKA_SASL_PASSWORD"],
        "ssl_cafile": servers.environment["TICKETSEG_KAFKA_SSL_CAFILE"],
    }


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def call(*arguments, **options):
    return subprocess.run([sys.executable, LOCAL_SERVICES, *arguments], capture_output=True, text=True, **options)


def test_up_again_leaves_running_servers_alone(secured):
    pids = {file.name: file.read_text() for file in secured.folder.glob("*.pid")}
    assert local_services("up", secured.folder) == secured.environment
    assert len(pids) == 3
    assert {file.name: file.read_text() for file in secured.folder.glob("*.pid")} == pids


def test_killed_kafka_returns_with_its_records(secured):
    producer = kafka.KafkaProducer(**kafka_options(secured))
    producer.send("kept", b"record").get(timeout=60)
    producer.close()

    secured.kill("kafka")
    assert not is_listening(int(secured.kafka_bootstrap_servers.split(":")[1]))
    secured.start("kafka")

    consumer = kafka.KafkaConsumer(
        "kept", auto_offset_reset="earliest", consumer_timeout_ms=60_000, **kafka_options(secured)
    )
    assert next(consumer).value == b"record"
    consumer.close()


def test_killed_postgres_returns_with_its_rows(secured):
    with psycopg.connect(secured.database_url, autocommit=True) as held_open:
        assert held_open.pgconn.ssl_in_use
        held_open.execute("CREATE TABLE kept AS SELECT 7 AS value")
        secured.kill("postgres")
        with pytest.raises(psycopg.OperationalError):
            held_open.execute("SELECT 1")
    secured.start("postgres")

    with psycopg.connect(secured.database_url) as connection:
        assert connection.execute("SELECT value FROM kept").fetchall() == [(7,)]


def test_killed_redis_returns_with_its_keys(secured):
    with redis.Redis.from_url(secured.redis_url) as client:
        client.set("kept", "value")

    secured.kill("redis")
    assert not is_listening(urlsplit(secured.redis_url).port)
    secured.start("redis")

    with redis.Redis.from_url(secured.redis_url) as client:
        assert client.get("kept") == b"value"


def test_secured_servers_require_tls_and_the_password(secured):
    password = urlsplit(secured.database_url).password
    with pytest.raises(psycopg.OperationalError, match="no encryption"):
        psycopg.connect(secured.database_url, sslmode="disable")
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(secured.database_url, password="mistyped")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(secured.redis_url.replace(password, "mistyped")).ping()


def test_down_stops_only_its_own_servers(secured, tmp_path):
    with own_servers(tmp_path, "redis") as other:
        port = urlsplit(other.redis_url).port
        assert is_listening(port)
    assert not is_listening(port)
    assert is_listening(urlsplit(secured.redis_url).port)
    assert call("down", tmp_path).returncode == 0


def test_a_taken_port_is_named(tmp_path):
    with own_servers(tmp_path, "redis") as servers:
        port = urlsplit(servers.redis_url).port
    with socket.create_server(("127.0.0.1", port)):
        done = call("up", tmp_path, "redis")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"another program has taken 127.0.0.1:{port}" in done.stderr


def test_a_missing_program_is_named_with_its_package(tmp_path):
    done = call("up", tmp_path, "redis", env={"PATH": str(tmp_path)})
    assert (done.returncode, done.stdout) == (3, "")
    assert "apt-get install redis-server" in done.stderr
