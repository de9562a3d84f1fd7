"""The role `logs` on real Kafka and PostgreSQL."""

import pytest

from support.logs import DISK_FULL, NO_USER, Desk
from support.pipeline import Fleet, group_lag, update, wait_until
from ticketseg.workers.kafka import Admin, Producer


@pytest.mark.servers
def test_two_replicas_group_what_kafka_delivers_twice_and_raise_each_alert_once(tmp_path, servers):
    with Fleet(tmp_path, servers) as fleet, Producer(fleet.settings) as producer, Admin(fleet.settings) as admin:
        desk, topic = Desk(fleet.database), fleet.settings.logs_topic

        def deliver(messages):
            twice = [message for message in messages if message.stream == "logs"] * 2
            producer.send((topic, message.key.encode(), message.payload) for message in twice)
            wait_until(lambda: group_lag(admin, fleet.settings.group("logs"), [topic]) == 0)

        replicas = [fleet.start("logs") for _ in range(2)]
        wait_until(lambda: fleet.logs.count('"consuming"') == 2)
        created = desk.route(*(update(str(n), body=NO_USER if n % 10 else DISK_FULL) for n in range(40)))
        deliver(created)
        assert desk.counts() == {"NullPointerException": 36, "IOException": 4}
        assert sorted(alert["kind"] for alert in desk.alerts()) == ["new", "new", "spiking"]

        deliver(desk.route(*(update(str(n), deleted=True) for n in range(0, 40, 10))) + created)
        assert desk.counts() == {"NullPointerException": 36}
        assert len(desk.alerts()) == 3
        for replica in replicas:
            replica.terminate()
        assert [replica.wait(60) for replica in replicas] == [0, 0]
        assert "disk is full" not in fleet.logs
