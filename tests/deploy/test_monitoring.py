"""The alert rules and the dashboard, against promtool and the program's metrics."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from support.servers import system_program
from ticketseg.services.telemetry import metrics

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "deploy" / "monitoring" / "alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
PANELS = json.loads(ALERTS.with_name("dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]


@pytest.fixture(scope="module")
def promtool():
    program = system_program("promtool", "prometheus")

    def run(*arguments):
        done = subprocess.run([program, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_each_alert_fires_on_its_trouble_and_none_on_a_healthy_fleet(promtool):
    cases = Path(__file__).with_name("alert-cases.yaml")
    assert f"{len(RULES)} rules found" in promtool("check", "rules", ALERTS)
    assert "SUCCESS" in promtool("test", "rules", cases)
    assert [rule["alert"] for rule in RULES if rule["alert"] not in cases.read_text()] == []


def test_the_dashboards_queries_are_valid(promtool, tmp_path):
    rules = [{"record": f"q{n}", "expr": query.replace("$__rate_interval", "1m")} for n, query in enumerate(QUERIES)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    assert f"{len(QUERIES)} rules found" in promtool("check", "rules", tmp_path / "rules.yaml")


def test_alerts_and_dashboard_use_only_metrics_and_labels_that_exist():
    series = {one.name + "_bucket" * isinstance(one, metrics.Histogram): one for one in metrics.ALL}
    for query in [*QUERIES, *(rule["expr"] for rule in RULES)]:
        names = re.findall(r"ticketseg_\w+", query)
        assert names
        assert set(names) <= set(series)
        labels = set(re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))) | set(
            re.findall(r'(\w+)="', query)
        )
        assert labels <= {"job", "instance", "le", "role"}.union(*(series[name].labels for name in names)), query
    assert set(re.findall(r"ticketseg_\w+", " ".join(QUERIES))) == set(series)
