"""Helm, Compose and a Kubernetes API server, none of which needs a cluster or a container engine."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from support.servers import conda_programs, own_servers

DEPLOY = Path(__file__).parents[2] / "deploy"
CHART = DEPLOY / "helm" / "ticketseg"


@pytest.fixture(scope="session")
def secured(tmp_path_factory):
    """Servers with TLS and passwords, which these tests may break."""
    # As root, pytest's folder is closed to the account that PostgreSQL runs as.
    with own_servers(tmp_path_factory.mktemp("secured") / "a folder", secure=True) as servers:
        yield servers


@pytest.fixture(scope="session")
def programs():
    packages = ["kubernetes-server=1.34", "kubernetes-client=1.34", "kubernetes-helm=4", "etcd", "docker-compose=5"]
    return conda_programs("kubernetes-1.34", *packages)


@pytest.fixture(scope="session")
def helm(programs):
    """Runs `helm ARGUMENTS` on the chart with the given values, out of reach of the developer's own cluster."""

    def run(*arguments, values):
        return subprocess.run(
            [programs / "helm", *arguments, CHART, "--values", "-"],
            input=yaml.safe_dump(values),
            env={**os.environ, "KUBECONFIG": os.devnull},
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture(scope="session")
def render(helm):
    """The objects of a release called `desk`, by `Kind/name`."""

    def objects(values):
        done = helm("template", "desk", values=values)
        assert done.returncode == 0, done.stderr
        return {f"{item['kind']}/{item['metadata']['name']}": item for item in yaml.safe_load_all(done.stdout) if item}

    return objects


@pytest.fixture(scope="session")
def compose(programs):
    """Runs `docker-compose config` on files of deploy/, with only the given variables set."""

    def run(*files, **variables):
        options = [f"--file={DEPLOY / file}" for file in files]
        command = [programs / "docker-compose", "--env-file", os.devnull, *options, "config", "--format=json"]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def least_values():
    return {"settings": {"kafka_bootstrap_servers": "kafka.example:9092"}}


@pytest.fixture(scope="session")
def full_values():
    return yaml.safe_load(Path(__file__).with_name("values-full.yaml").read_text())
