"""From Kafka to stored and routed, on real servers that share this machine's cores with the workers."""

import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import psutil
import psycopg
from kafka import KafkaProducer

from .common import report
from .segmenting import COMMAND

_ROLES = ("ingest", "dispatch", "segment", "relay")
_SERVICES = Path(__file__).parents[2] / "deploy" / "local-services"
_LATENCY_SECONDS = 20
_PATIENCE_SECONDS = 600


class Fleet:
    def __init__(self, environment: dict[str, str], folder: Path, workers: dict[str, psutil.Process]) -> None:
        self._folder = folder
        self._workers = workers
        self._database = psycopg.connect(environment["TICKETSEG_DATABASE_URL"].replace("+psycopg", ""), autocommit=True)
        servers = environment["TICKETSEG_KAFKA_BOOTSTRAP_SERVERS"]
        self._producer = KafkaProducer(bootstrap_servers=servers, batch_size=200_000)
        self._sent = 0

    def close(self) -> None:
        self._producer.close()
        self._database.close()

    def send(self, text: str) -> str:
        self._sent += 1
        key = str(self._sent)
        self._producer.send("tickets.events", json.dumps({"ticket_id": key, "body": text}).encode(), key=key.encode())
        return f"default:{key}"

    def drain(self, texts: list[str]) -> tuple[float, dict[str, float]]:
        """The wall time to store and route a backlog that waits in Kafka, and each stage's processor time."""
        self._workers["ingest"].suspend()
        for text in texts:
            self.send(text)
        self._producer.flush()
        before, began = self._cpu_seconds(), time.perf_counter()
        self._workers["ingest"].resume()
        self.settle()
        elapsed = time.perf_counter() - began
        return elapsed, {name: spent - before[name] for name, spent in self._cpu_seconds().items()}

    def settle(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        busy = "SELECT EXISTS (SELECT FROM inbox) OR EXISTS (SELECT FROM outbox)"
        # Counting is dear, so it waits for a moment when nothing is in work.
        while self.ask(busy) or self.ask("SELECT count(*) FROM parts WHERE model_version IS NOT NULL") < self._sent:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the pipeline did not finish:\n{(self._folder / 'log').read_text()[-3000:]}")
            time.sleep(0.1)

    def ask(self, query: str) -> int:
        return self._database.execute(query).fetchall()[0][0]

    def stored_at(self) -> dict[str, float]:
        """By the line that a worker logs after its commit."""
        lines = map(json.loads, (self._folder / "log").read_text().splitlines())
        done = (line for line in lines if line["event"] == "segmented")
        return {name: datetime.fromisoformat(line["time"]).timestamp() for line in done for name in line["tickets"]}

    def megabytes(self) -> dict[str, int]:
        return {
            role: max(one.memory_info().rss for one in _with_children(worker)) // 10**6
            for role, worker in self._workers.items()
        }

    def _cpu_seconds(self) -> dict[str, float]:
        servers = {name: psutil.Process(_server_pid(self._folder, name)) for name in ("kafka", "redis", "postgres")}
        return {
            name: sum(sum(one.cpu_times()[:4]) for one in _with_children(process))
            for name, process in (self._workers | servers).items()
        }


def measure(texts: list[str], model_rate: float) -> None:
    """After a share that warms up, ten shares of the texts are drained one by one, and then all at once."""
    size = len(texts) // 11
    warm_up, *shares = (texts[first : first + size] for first in range(0, 11 * size, size))
    with _fleet() as fleet:
        fleet.drain(warm_up)
        singly, memory = zip(*((fleet.drain(share)[0], fleet.megabytes()) for share in shares), strict=True)
        tenfold, costs = fleet.drain(texts[size : 11 * size])
        rate = 10 * size / tenfold
        report("Kafka to stored and routed", f"{rate:,.0f} tickets/s, {rate / model_rate:.2f} of the model's own rate")
        spent = (f"{name} {1000 * total / (10 * size):.2f}" for name, total in costs.items())
        report("Processor time for a ticket", f"{', '.join(spent)} ms")
        report("Ten times the tickets, through Kafka", f"{tenfold / statistics.mean(singly):.1f} times the time")
        again = sum(fleet.drain(share)[0] for share in shares[:3])
        report("Eleven times the stored rows", f"{again / sum(singly[:3]):.1f} times the time for the same tickets")
        for role, last in fleet.megabytes().items():
            after = f"{2 * size:,}, {6 * size:,}, {11 * size:,} and {24 * size:,} tickets"
            report(
                f"Memory of `{role}` after {after}", f"{', '.join(str(memory[n][role]) for n in (0, 4, 9))}, {last} MB"
            )
        tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname !~ 'box$'"
        report("Database size", f"{fleet.ask(tables) / (24 * size) / 1000:.1f} kB a ticket")
        _latency(fleet, texts[: int(rate / 5 * _LATENCY_SECONDS)], rate / 5)
        _latency(fleet, texts[:20], 2)


def _latency(fleet: Fleet, texts: list[str], rate: float) -> None:
    sent_at: dict[str, float] = {}
    began = time.time()
    for number, text in enumerate(texts):
        due = began + number / rate
        time.sleep(max(0.0, due - time.time()))
        sent_at[fleet.send(text)] = due
    fleet.settle()
    stored_at = fleet.stored_at()
    cuts = statistics.quantiles([1000 * (stored_at[k] - at) for k, at in sent_at.items()], n=100, method="inclusive")
    report(f"Publish to stored, at {rate:,.0f} tickets/s", f"median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms")


@contextmanager
def _fleet() -> Iterator[Fleet]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback(subprocess.run, [_SERVICES, "down", folder / "servers"], check=True)
        exports = subprocess.check_output([_SERVICES, "up", folder / "servers"], text=True).splitlines()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TICKETSEG_")}
        environment |= dict(shlex.split(line)[1].split("=", 1) for line in exports)
        subprocess.run([*COMMAND, "init"], env=environment, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        log = stack.enter_context((folder / "log").open("ab"))
        workers: dict[str, psutil.Process] = {}
        for role in _ROLES:
            workers[role] = stack.enter_context(
                psutil.Popen([*COMMAND, "worker", role], env=environment, cwd=folder, stderr=log)
            )
            stack.callback(workers[role].terminate)
        fleet = Fleet(environment, folder, workers)
        stack.callback(fleet.close)
        yield fleet


def _with_children(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _server_pid(folder: Path, name: str) -> int:
    return int((folder / "servers" / f"{name}.pid").read_text().split()[0])
