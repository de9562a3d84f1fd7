"""Apache Kafka from its own Maven artifacts, as one KRaft node or three."""

import base64
import hashlib
import struct
from pathlib import Path

from .programs import cached, install, program
from .sandbox import HOST, USER, write_private
from .server import Server

_VERSION = "4.3.2"
_MECHANISM = "SCRAM-SHA-512"
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>ticketseg</groupId><artifactId>kafka</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
# One compiler tier and one collector thread: the broker starts sooner and leaves the cores to the workers.
_JAVA_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
# Verifying its classes would be a fifth of a start, and sampling its counters wakes an idle broker.
_JAVA_OPTIONS += ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:-UsePerfData"]
_LOG_OPTIONS = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true"]
# ApiVersions v0, the one request that a broker answers before authentication.
_API_VERSIONS_REQUEST = struct.pack(">ihhih", 10, 18, 0, 1, -1)


class Kafka(Server):
    kind = "kafka"

    def launch(self) -> None:
        java = program("java", "default-jre-headless")
        run_class = [java, *_JAVA_OPTIONS, *_LOG_OPTIONS, "-cp", f"{jars()}/*:../kafka-plugins"]
        lines = [f"{name}={value}\n" for name, value in self._properties().items()]
        if (own_properties := self.sandbox.folder / "kafka.properties").exists():
            lines.append(own_properties.read_text())  # of two lines for one name, the later counts
        config = write_private(self.folder / "server.properties", "".join(lines))
        if not (self.folder / "data" / "meta.properties").exists():
            cluster_id = (
                base64.urlsafe_b64encode(hashlib.sha256(self.sandbox.password.encode()).digest()[:16])
                .decode()
                .rstrip("=")
            )
            arguments = ["format", f"--config={config}", f"--cluster-id={cluster_id}"]
            if self.sandbox.secure:
                arguments.append(f"--add-scram={_MECHANISM}=[name={USER},password={self.sandbox.password}]")
            self.run([*run_class, "kafka.tools.StorageTool", *arguments], cwd=self.folder)
        self.spawn([*run_class, "kafka.Kafka", config], cwd=self.folder)

    def answers(self) -> bool:
        with self.connect() as connection:
            connection.sendall(_API_VERSIONS_REQUEST)
            return bool(connection.recv(4))

    def stop(self) -> None:
        brokers = [Kafka(self.sandbox, name) for name in self.sandbox.members(self.kind)]
        if 2 * sum(broker.is_running() for broker in brokers) > len(brokers):
            super().stop()
        else:  # it would wait for a quorum to take over its partitions
            self.kill()

    def variables(self) -> dict[str, str]:
        variables = {"TICKETSEG_KAFKA_BOOTSTRAP_SERVERS": self.addresses}
        if self.sandbox.secure:
            variables |= {
                "TICKETSEG_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
                "TICKETSEG_KAFKA_SASL_MECHANISM": _MECHANISM,
                "TICKETSEG_KAFKA_SASL_USERNAME": USER,
                "TICKETSEG_KAFKA_SASL_PASSWORD": self.sandbox.password,
                "TICKETSEG_KAFKA_SSL_CAFILE": str(self.sandbox.authority),
            }
        return variables

    def _properties(self) -> dict[str, object]:
        ports, brokers = self.sandbox.ports, self.sandbox.members(self.kind)
        internal, controller = (f"{HOST}:{ports[f'{self.name}-{name}']}" for name in ("internal", "controller"))
        voters = (f"{number}@{HOST}:{ports[f'{name}-controller']}" for number, name in enumerate(brokers, 1))
        listeners = f"CLIENT://{HOST}:{self.port},INTERNAL://{internal}"
        protocol = "SASL_SSL" if self.sandbox.secure else "PLAINTEXT"
        properties: dict[str, object] = {
            "process.roles": "broker,controller",
            "node.id": brokers.index(self.name) + 1,
            "controller.quorum.voters": ",".join(voters),
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "INTERNAL",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": f"CLIENT:{protocol},INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "log.dirs": "data",
            "log.cleaner.dedupe.buffer.size": 8 * 2**20,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": len(brokers),
            "default.replication.factor": len(brokers),
            "min.insync.replicas": min(2, len(brokers)),
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "share.coordinator.state.topic.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "metadata.max.idle.interval.ms": 10_000,  # or an idle controller writes and syncs two records a second
        }
        if self.sandbox.secure:
            write_private(
                self.folder / "keystore.pem", self.sandbox.key.read_text() + self.sandbox.certificate.read_text()
            )
            properties |= {
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": "keystore.pem",
                "sasl.enabled.mechanisms": _MECHANISM,
                f"listener.name.client.{_MECHANISM.lower()}.sasl.jaas.config": (
                    "org.apache.kafka.common.security.scram.ScramLoginModule required;"
                ),
            }
        return properties


def jars() -> Path:
    return cached(f"kafka-{_VERSION}", _download)


def _download(folder: Path) -> None:
    maven = program("mvn", "maven")
    folder.mkdir()
    pom = folder / "pom.xml"
    pom.write_text(_POM)
    goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
    install(f"Kafka {_VERSION}", maven, "--batch-mode", "--quiet", "--file", pom, *goal)
