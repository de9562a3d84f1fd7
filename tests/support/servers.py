"""Real servers for tests, through `deploy/local-services`."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

LOCAL_SERVICES = Path(__file__).parents[2] / "deploy" / "local-services"
_MISSING_PROGRAM = 3


def unavailable(reason):
    """Skips a test for want of a program. CI must run everything, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(f"NOT TESTED: {reason}")


def local_services(*arguments):
    """Runs the command, and returns the variables that it exports."""
    done = subprocess.run([sys.executable, LOCAL_SERVICES, *arguments], capture_output=True, text=True)
    if done.returncode == _MISSING_PROGRAM:
        unavailable(done.stderr.strip())
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)
    return dict(shlex.split(line)[1].split("=", 1) for line in done.stdout.splitlines())


def conda_programs(name, *packages):
    """The `bin` folder of conda-forge packages, installed once into the user's cache as `name`."""
    with local_services_modules() as modules:
        return modules.programs.conda_prefix(name, *packages) / "bin"


def system_program(name, debian_package, **options):
    """A program of the system, which root installs if it is missing."""
    with local_services_modules() as modules:
        return modules.programs.program(name, debian_package, **options)


@contextmanager
def local_services_modules():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(LOCAL_SERVICES.parent)
        import local_services.kafka
    try:
        yield local_services
    except local_services.programs.MissingError as error:
        unavailable(str(error))


@dataclass(frozen=True)
class Servers:
    """A running set. Its servers are called kafka, redis, postgres and opensearch."""

    folder: Path
    environment: dict[str, str]

    @property
    def database_url(self):
        return self.environment["TICKETSEG_DATABASE_URL"]

    @property
    def kafka_bootstrap_servers(self):
        return self.environment["TICKETSEG_KAFKA_BOOTSTRAP_SERVERS"]

    @property
    def redis_url(self):
        return self.environment["TICKETSEG_REDIS_URL"]

    def kill(self, name):
        """SIGKILL. Only for a set from `own_servers`: other tests rely on the `servers` fixture."""
        local_services("kill", self.folder, name)

    def start(self, *names):
        """Starts dead servers on their old ports and data, and waits until they answer."""
        local_services("up", self.folder, *names)

    def command(self, action, *names):
        local_services(action, self.folder, *names)


@contextmanager
def own_servers(folder, *names, secure=False, replicated=False):
    """A set that the caller may break; Kafka, Redis and PostgreSQL unless `names` says otherwise."""
    flags = ["--secure"] * secure + ["--replicated"] * replicated
    try:
        yield Servers(folder, local_services("up", folder, *names, *flags))
    finally:
        local_services("down", folder)


@contextmanager
def common_servers(tmp_path_factory, *names):
    """The set in the folder that TICKETSEG_TEST_SERVICES names, which stays up, or else one for this run."""
    if folder := os.environ.get("TICKETSEG_TEST_SERVICES"):
        running = nullcontext(Servers(Path(folder), local_services("up", folder, *names)))
    else:
        running = own_servers(tmp_path_factory.mktemp("servers"), *names)
    with running as servers:
        if not names:
            _forgo_durability(servers.database_url)
        yield servers


def _forgo_durability(database_url):
    """Creating and dropping a test's tables would mostly be waiting for the disk."""
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET fsync = off")
        connection.execute("SELECT pg_reload_conf()")
